#include "support/system/filter.hpp"

#include <algorithm>
#include <atomic>

#include "support/error.hpp"
#include "support/system/windows/win32.hpp"

namespace tepui {
namespace {

/// A file that a child can read or write while nothing here waits on a pipe. It goes when its last handle is closed.
win32::OwnedHandle file_for_child(std::string_view contents) {
  static std::atomic<unsigned> serial = 0;
  const std::wstring path = win32::text_from([](wchar_t* text, DWORD size) { return GetTempPathW(size, text); }) +
                            win32::to_utf16(format("tepui-{}-{}", GetCurrentProcessId(), serial++));
  win32::OwnedHandle file = win32::open_file(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                                             FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
  if (!file || !win32::write_all(file.get(), contents))
    fail("cannot write a temporary file: {}", win32::error_text(GetLastError()));
  SetFilePointer(file.get(), 0, nullptr, FILE_BEGIN);
  SetHandleInformation(file.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  return file;
}

/// CreateProcess alone would look in the current folder first.
std::wstring find_on_path(const std::string& program) {
  const std::wstring name = win32::to_utf16(program);
  const std::wstring folders =
      win32::text_from([](wchar_t* text, DWORD size) { return GetEnvironmentVariableW(L"PATH", text, size); });
  if (folders.empty()) return {};
  return win32::text_from([&](wchar_t* text, DWORD size) {
    return SearchPathW(folders.c_str(), name.c_str(), L".exe", size, text, nullptr);
  });
}

}  // namespace

Filtered run_filter(std::string program, std::string argument, std::string_view input, size_t max_bytes) {
  const std::wstring path = find_on_path(program);
  if (path.empty()) return {.start_error = win32::error_text(ERROR_FILE_NOT_FOUND)};
  const win32::OwnedHandle input_file = file_for_child(input), output_file = file_for_child("");
  STARTUPINFOW start = {.cb = sizeof start,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = input_file.get(),
                        .hStdOutput = output_file.get(),
                        .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  std::wstring command = L'"' + path + L"\" " + win32::to_utf16(argument);
  PROCESS_INFORMATION child = {};
  if (!CreateProcessW(path.c_str(), command.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &start, &child))
    return {.start_error = win32::error_text(GetLastError())};
  const win32::OwnedHandle process(child.hProcess), thread(child.hThread);
  WaitForSingleObject(process.get(), INFINITE);

  Filtered result;
  DWORD status = 0;
  SetFilePointer(output_file.get(), 0, nullptr, FILE_BEGIN);
  result.succeeded = GetExitCodeProcess(process.get(), &status) && status == 0 &&
                     win32::read_rest(output_file.get(), max_bytes, result.output);
  result.output.resize(std::min(result.output.size(), max_bytes));
  return result;
}

}  // namespace tepui

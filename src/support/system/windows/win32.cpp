#include "support/system/windows/win32.hpp"

#include <algorithm>
#include <system_error>

namespace tepui::win32 {
namespace {

/// ReadFile and WriteFile count in 32 bits.
constexpr size_t kMostBytesAtOnce = size_t{1} << 30;

bool write_to_console(HANDLE console, std::wstring_view text) {
  for (DWORD written = 0; !text.empty(); text.remove_prefix(written))
    if (!WriteConsoleW(console, text.data(), static_cast<DWORD>(text.size()), &written, nullptr)) return false;
  return true;
}

}  // namespace

std::wstring to_utf16(std::string_view text) {
  const int size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string to_utf8(std::wstring_view text) {
  constexpr int kMostBytesOfUnit = 3;
  const int size = static_cast<int>(text.size());
  std::string narrow(kMostBytesOfUnit * text.size(), '\0');
  narrow.resize(
      WideCharToMultiByte(CP_UTF8, 0, text.data(), size, narrow.data(), kMostBytesOfUnit * size, nullptr, nullptr));
  return narrow;
}

std::string error_text(DWORD error) {
  if (error == ERROR_SHARING_VIOLATION) return "Another process has it open";
  if (error == ERROR_MOD_NOT_FOUND) return "It, or a library that it needs, is not there";
  return std::system_category().default_error_condition(static_cast<int>(error)).message();
}

OwnedHandle open_file(const std::wstring& path, DWORD access, DWORD creation, DWORD flags) {
  constexpr DWORD kShared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return OwnedHandle(CreateFileW(path.c_str(), access, kShared, nullptr, creation, flags, nullptr));
}

bool write_all(HANDLE file, std::string_view bytes) {
  if (DWORD mode = 0; GetConsoleMode(file, &mode)) return write_to_console(file, to_utf16(bytes));
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written))
    if (!WriteFile(file, bytes.data(), static_cast<DWORD>(std::min(bytes.size(), kMostBytesAtOnce)), &written, nullptr))
      return false;
  return true;
}

bool read_rest(HANDLE file, size_t max_bytes, std::string& bytes) {
  constexpr size_t kChunkBytes = 64 << 10;
  for (DWORD count = 1; count != 0 && bytes.size() <= max_bytes;) {
    const size_t size = bytes.size();
    bytes.resize(size + kChunkBytes);
    const bool has_read = ReadFile(file, &bytes[size], kChunkBytes, &count, nullptr);
    bytes.resize(size + count);
    if (!has_read) return GetLastError() == ERROR_BROKEN_PIPE;  // That is how a pipe ends.
  }
  return true;
}

}  // namespace tepui::win32

#include "support/system/shared_library.hpp"

#include <string>

#include "support/error.hpp"
#include "support/system/system_paths.hpp"
#include "support/system/windows/win32.hpp"

namespace tepui {
namespace {

/// Of the program or DLL that holds this code.
std::filesystem::path own_folder() {
  static const wchar_t kInThisModule = 0;
  HMODULE own = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     &kInThisModule, &own);
  const std::wstring file =
      win32::text_from([&](wchar_t* text, DWORD size) { return GetModuleFileNameW(own, text, size); });
  return std::filesystem::path(file).parent_path();
}

}  // namespace

SharedLibrary::SharedLibrary(std::string_view description, const char* module, const char* system_library) {
  std::string reasons;
  const auto load = [&](const std::filesystem::path& path) {
    // A library's own needs are looked for beside it.
    handle_ = LoadLibraryExW(path.c_str(), nullptr, path.is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
    if (handle_ != nullptr) return true;
    const DWORD error = GetLastError();
    reasons += format("\n  {}: {}", path_text(path), win32::error_text(error));
    return false;
  };
  const std::filesystem::path folder = own_folder(), name = format("{}.dll", module);
  if (load(folder / name) || load((folder / TEPUI_MODULE_FOLDER / name).lexically_normal()) || load(name)) return;
  if (system_library == nullptr || !load(system_library)) fail("cannot load {}:{}", description, reasons);
}

void* SharedLibrary::symbol(const char* name) const {
  const FARPROC address = GetProcAddress(static_cast<HMODULE>(handle_), name);
  if (address == nullptr) fail("the library has no function {}", name);
  return reinterpret_cast<void*>(address);
}

}  // namespace tepui

#include "support/system/shared_library.hpp"

#include <dlfcn.h>

#include <string>
#include <vector>

#include "support/error.hpp"

namespace tepui {

SharedLibrary::SharedLibrary(std::string_view description, const char* module, const char* system_library) {
  const std::string name = format("{}.so", module);
  std::vector<std::string> paths = {"$ORIGIN/" + name, format("$ORIGIN/{}/{}", TEPUI_MODULE_FOLDER, name), name};
  if (system_library != nullptr) paths.emplace_back(system_library);
  std::string reasons;
  for (const std::string& path : paths) {
    // This is dlopen, which the sanitizers wrap: it would then take $ORIGIN and the run path from their library.
    handle_ = dlmopen(LM_ID_BASE, path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    reasons += format("\n  {}", dlerror());
  }
  fail("cannot load {} ($ORIGIN is the folder of the program or library that holds Tepui):{}", description, reasons);
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("{}", dlerror());
  return address;
}

}  // namespace tepui

#include "support/shared_library.hpp"

#include <dlfcn.h>

#include <string>

#include "support/error.hpp"

namespace tepui {

SharedLibrary::SharedLibrary(std::string_view description, std::initializer_list<const char*> paths) {
  std::string reasons;
  for (const char* path : paths) {
    handle_ = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    reasons += format("{}{}", reasons.empty() ? "" : "; ", dlerror());
  }
  fail("cannot load {}: {}", description, reasons);
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("{}", dlerror());
  return address;
}

}  // namespace tepui

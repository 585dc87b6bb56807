// Libraries that are loaded on first use, so that a process which does not need them does not pay for them.
#pragma once

#include <string_view>

namespace tepui {

/// Stays loaded until the process ends.
class SharedLibrary {
 public:
  /// Looks for Tepui's own file, `module` with .so or .dll added, beside the program or shared library that holds this
  /// code, then where an installation has it relative to that, then on the run path (on Windows, where DLLs are looked
  /// for). Last comes the system's library, if one is named. `description` names the library in errors.
  SharedLibrary(std::string_view description, const char* module, const char* system_library = nullptr);

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  void* handle_ = nullptr;
};

}  // namespace tepui

/// The function `name` of `library`, with the type that its header declares.
#define TEPUI_FUNCTION_OF(library, name) (library).function<decltype(name)>(#name)

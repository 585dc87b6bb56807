// Libraries that are loaded on first use, so that a process which does not need them does not pay for them.
#pragma once

#include <initializer_list>
#include <string_view>

namespace tepui {

/// Stays loaded until the process ends.
class SharedLibrary {
 public:
  /// Loads the first of `paths` that can be. `description` names the library in errors.
  SharedLibrary(std::string_view description, std::initializer_list<const char*> paths);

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

// The library's values as Python's, and back. The classes that users see are written in Python, in ../tepui.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

#include "tepui/tepui.hpp"

namespace tepui::python {

namespace nb = nanobind;

/// Text passes as UTF-8. Other bytes, which paths and names in SPIR-V may have, pass as Python's surrogate escapes.
nb::str to_python(std::string_view text);
/// From `str` or `bytes`.
std::string to_string(nb::handle text);

nb::object to_python(const Interface& interface);
nb::object to_python(const Parameter& parameter);
nb::object to_python(const Compiled& compiled);

/// From the dictionaries that _native.pyi describes. The first leaves out the include callback.
SourceOptions to_source_options(const nb::dict& options);
CompileOptions to_compile_options(const nb::dict& options);

/// Raises the exception of that name in tepui._errors.
[[noreturn]] void raise_error(const char* exception, std::string_view message);

template <class T>
const T& value_of(const Result<T>& result) {
  if (!result) raise_error(result.error().internal ? "InternalError" : "Error", result.error().message);
  return *result;
}

}  // namespace tepui::python

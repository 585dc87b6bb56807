// A kernel's dispatch on the memory of Python's objects.
#pragma once

#include "conversions.hpp"

namespace tepui::python {

/// _native.pyi describes the arguments and the result.
nb::tuple dispatch(const Kernel& kernel, const nb::dict& settings, const nb::list& buffers);

}  // namespace tepui::python

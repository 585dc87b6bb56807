// The preprocessor's own limits, beside those of support/limits.hpp. docs/limits.md lists them.
#pragma once

#include <cstdint>

#include "support/limits.hpp"

namespace tepui::limits {

constexpr uint32_t kMacroParameters = 1024;
/// Of macros in the arguments of macros, and of operators and brackets in an `#if`.
constexpr uint32_t kPreprocessorDepth = 256;
/// Of all that `#`, `##` and the built-in macros make.
constexpr uint32_t kMadeTextBytes = 32 << 20;

}  // namespace tepui::limits

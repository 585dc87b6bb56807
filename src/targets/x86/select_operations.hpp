// Selects the instructions of wave code that only compute. Each select_ function defines the value at `at` and returns
// true, or returns false if that instruction is not of its subject.
#pragma once

#include "targets/x86/forms.hpp"

namespace tepui::x86 {

/// Integers and Booleans, in select_integers.cpp.
bool select_integer(Forms& forms, ir::Value at);
/// The test that a uniform Boolean stands for, so that a branch or a choice can make it again and use its flags.
Comparison as_comparison(Forms& forms, ir::Value condition);

/// Floats and doubles, in select_floats.cpp.
bool select_float(Forms& forms, ir::Value at);

/// Operations across lanes, in select_lanes.cpp. `mask` has the active ones.
bool select_across_lanes(Forms& forms, ir::Value at, Vector mask);

}  // namespace tepui::x86

#pragma once

#include <functional>

#include "generated/program.hpp"

namespace tepui::generated {

/// Takes statements and expressions out of a program for as long as `still_fails` holds. That must be false for a
/// program that does not compile, or that the evaluator refuses.
Program reduce(Program program, const std::function<bool(const Program&)>& still_fails);

}  // namespace tepui::generated

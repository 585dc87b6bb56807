// Checks statements. After an error in one, it goes on with the next.
#pragma once

#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

/// For the current function, in the scope of its parameters.
const Statement* check_function_body(Context& context, const syntax::Statement& body);

}  // namespace tepui::hlsl::check

// HLSL's built-in functions, as rows of a table.
#pragma once

#include "hlsl/builtins/signature.hpp"

namespace tepui::hlsl::builtins {

/// `name` has its namespace.
bool is_function(std::string_view name);
Match match_function(const Request& request);

/// The one opcode that computes each component of the function from those of its arguments, if there is one.
std::optional<ir::Op> elementwise_opcode(const BuiltinFunction& function, Basic arguments);

}  // namespace tepui::hlsl::builtins

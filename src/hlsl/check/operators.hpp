// Operators on checked operands: the language's own, and those that a struct defines.
#pragma once

#include "hlsl/check/nodes.hpp"

namespace tepui::hlsl::check {

const Expression* check_prefix(Context& context, std::string_view symbol, const Expression* operand,
                               source::Position position);
/// `++` or `--`.
const Expression* check_step(Context& context, std::string_view symbol, const Expression* operand, bool is_postfix,
                             source::Position position);
/// With assignments and the comma.
const Expression* check_binary(Context& context, std::string_view symbol, const Expression* left,
                               const Expression* right, source::Position position);
const Expression* check_conditional(Context& context, const Expression* condition, const Expression* if_true,
                                    const Expression* if_false, source::Position position);

/// Fails, with the reason, unless the program may assign `place`.
void require_writable(Context& context, const Expression& place, std::string_view use);

}  // namespace tepui::hlsl::check

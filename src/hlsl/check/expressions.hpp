// Checks an expression from its leaves up. The result may still have a literal type, which its use must settle.
#pragma once

#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

const Expression* check_expression(Context& context, const syntax::Expression& syntax);
const Expression* check_name(Context& context, const syntax::Name& name);
/// For `sizeof` and `decltype`, which call nothing.
const Type* unevaluated_type(Context& context, const syntax::Expression& syntax);
/// `this`, or null outside a method.
const Expression* current_object(Context& context, source::Position position);

}  // namespace tepui::hlsl::check

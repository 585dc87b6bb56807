// Calls of functions, methods, operators and constructors, and the passing of their arguments.
#pragma once

#include "hlsl/check/nodes.hpp"

namespace tepui::hlsl::check {

const Expression* check_call(Context& context, const syntax::Expression& call);

/// The call of an operator that the source defines for these operands, or null if there is none of that symbol.
const Expression* call_operator(Context& context, std::string_view symbol, List<const Expression*> operands,
                                source::Position position);
const Expression* call_object_method(Context& context, const Expression* object, const syntax::NamePart& name,
                                     Operands arguments);
const Expression* subscript_object(Context& context, const Expression* object, const Expression* index,
                                   source::Position position);

/// `value`, which is a static member that was reached through `object`, after whatever evaluating that does.
const Expression* after_effects_of(Context& context, const Expression* object, const Expression* value);

}  // namespace tepui::hlsl::check

// Makes the nodes of checked expressions.
#pragma once

#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

using Operands = std::vector<const Expression*>;

Expression* make(Context& context, ExpressionKind kind, const Type* type, source::Position position,
                 Operands operands = {});
/// A part of `whole`, which is a place if that is.
Expression* make_part(Context& context, ExpressionKind kind, const Type* type, source::Position position,
                      Operands operands);
const Expression* make_constant(Context& context, const Type* type, uint64_t bits, source::Position position);
const Expression* make_variable(Context& context, const Variable& variable, source::Position position);
const Expression* make_field(Context& context, const Expression* structure, uint32_t index, source::Position position);
/// The part of `structure` that is this base of it, or itself.
const Expression* make_base(Context& context, const Expression* structure, const Type* base);
const Expression* make_swizzle(Context& context, const Expression* whole, const Type* type, List<uint8_t> components,
                               source::Position position);

/// The Constant that a node on constant scalars comes to, or else the node.
const Expression* folded(Context& context, const Expression* node);
/// The same value where only a value may stand, as in `+x`.
const Expression* read_only(Context& context, const Expression* value);

}  // namespace tepui::hlsl::check

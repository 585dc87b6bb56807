// Expressions of specialization constants, as the size of a workgroup may be.
#include "hlsl/lower/parts.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::lowering {
namespace {

using ir::Op;

ir::Value specialized(Context& context, Op op, const Type* type, ir::Values operands) {
  const ir::Inst header{.op = Op::SpecConstantOp, .type = context.types.plain(type)};
  return context.module.add_global(header, operands, {info(op).number});
}

ir::Value converted_constant(Context& context, const Expression& conversion) {
  const Type* from = conversion.operands[0]->type;
  const Type* to = conversion.type;
  const ir::Value value = global_constant(context, *conversion.operands[0]);
  Emitter& code = context.code;
  if (context.types.plain(from) == context.types.plain(to)) return value;
  if (from->basic == Basic::Bool)
    return specialized(context, Op::Select, to, {value, code.constant(to, 1).id, code.constant(to, 0).id});
  if (to->basic == Basic::Bool) return specialized(context, Op::INotEqual, to, {value, code.constant(from, 0).id});
  // A specialization constant cannot be bitcast, but a sum may have another signedness than its operands.
  return specialized(context, Op::IAdd, to, {value, code.constant(from, 0).id});
}

bool can_be_specialized(const Type* type) {
  return type->components() == 1 &&
         (type->basic == Basic::Bool || (is_integer(type->basic) && info(type->basic).bits == 32));
}

}  // namespace

ir::Value global_constant(Context& context, const Expression& expression) {
  const At at(context.reporter, expression.position);
  if (const std::optional<std::vector<uint64_t>> bits = evaluate(expression))
    return context.code.constant(expression.type, bits->front()).id;
  const auto all_operands = [&] {
    std::vector<ir::Value> operands;
    for (const Expression* operand : expression.operands) operands.push_back(global_constant(context, *operand));
    return operands;
  };
  if (can_be_specialized(expression.type)) {
    switch (expression.kind) {
      case ExpressionKind::Variable: {
        const Variable& variable = *expression.variable;
        if (find_attribute(variable.attributes, AttributeKind::VkConstantId))
          return load(context, external_place(context, variable)).id;
        if (!variable.initializer || !has(variable.qualifiers, Qualifiers::Const)) break;
        return global_constant(context, *variable.initializer);
      }
      case ExpressionKind::Convert: return converted_constant(context, expression);
      case ExpressionKind::Unary:
      case ExpressionKind::Binary:
        return specialized(context, opcode(expression.op, expression.operands[0]->type->basic), expression.type,
                           all_operands());
      case ExpressionKind::Conditional:
      case ExpressionKind::Select: return specialized(context, Op::Select, expression.type, all_operands());
      default: break;
    }
  }
  context.reporter.abandon("this is not an expression of 32-bit integer constants and specialization constants");
}

}  // namespace tepui::hlsl::lowering

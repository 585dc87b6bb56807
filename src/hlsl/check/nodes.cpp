#include "hlsl/check/nodes.hpp"

#include "hlsl/check/structs.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::check {

Expression* make(Context& context, ExpressionKind kind, const Type* type, source::Position position,
                 Operands operands) {
  Expression& node = context.unit.expressions.emplace_back();
  node.kind = kind;
  node.type = type;
  node.position = position;
  for (const Expression* operand : operands) node.depth = std::max<uint16_t>(node.depth, operand->depth + 1);
  if (node.depth > limits::kNesting)
    context.stop(position, format("this is nested deeper than the limit of {} levels", limits::kNesting));
  node.operands = std::move(operands);
  return &node;
}

Expression* make_part(Context& context, ExpressionKind kind, const Type* type, source::Position position,
                      Operands operands) {
  Expression* const part = make(context, kind, type, position, std::move(operands));
  part->is_place = part->operands.front()->is_place;
  part->is_writable = part->operands.front()->is_writable;
  return part;
}

const Expression* make_constant(Context& context, const Type* type, uint64_t bits, source::Position position) {
  Expression* const constant = make(context, ExpressionKind::Constant, type, position);
  constant->bits = bits;
  return constant;
}

const Expression* make_variable(Context& context, const Variable& variable, source::Position position) {
  Expression* const node = make(context, ExpressionKind::Variable, variable.type, position);
  node->variable = &variable;
  node->is_place = true;
  const bool is_uniform = variable.storage == Storage::External || variable.storage == Storage::BufferMember;
  node->is_writable = !is_uniform && !has(variable.qualifiers, Qualifiers::Const);
  return node;
}

const Expression* make_field(Context& context, const Expression* structure, uint32_t index, source::Position position) {
  const Field& field = structure->type->structure->fields[index];
  Expression* const node = make_part(context, ExpressionKind::Field, field.type, position, {structure});
  node->index = index;
  if (has(field.qualifiers, Qualifiers::Const)) node->is_writable = false;
  return node;
}

const Expression* make_base(Context& context, const Expression* structure, const Type* base) {
  const std::optional<std::vector<uint32_t>> path = path_to_base(structure->type, base);
  if (!path)
    context.fail(structure->position, "'{}' does not inherit from '{}'", describe(structure->type), describe(base));
  for (const uint32_t index : *path) structure = make_field(context, structure, index, structure->position);
  return structure;
}

const Expression* make_swizzle(Context& context, const Expression* whole, const Type* type, List<uint8_t> components,
                               source::Position position) {
  Expression* const node = make_part(context, ExpressionKind::Swizzle, type, position, {whole});
  for (const uint8_t component : components) {
    if (std::ranges::find(node->components, component) != node->components.end()) node->is_writable = false;
    node->components.push_back(component);
  }
  return node;
}

const Expression* folded(Context& context, const Expression* node) {
  if (node->type->kind != TypeKind::Single && node->type->kind != TypeKind::Enum) return node;
  for (const Expression* operand : node->operands)
    if (operand->kind != ExpressionKind::Constant) return node;
  const std::optional<std::vector<uint64_t>> value = evaluate(*node);
  return value ? make_constant(context, node->type, value->front(), node->position) : node;
}

const Expression* read_only(Context& context, const Expression* value) {
  if (!value->is_writable) return value;
  Expression& copy = context.unit.expressions.emplace_back(*value);
  copy.is_writable = false;
  return &copy;
}

}  // namespace tepui::hlsl::check

#include "hlsl/tree/constants.hpp"

#include "hlsl/builtins/functions.hpp"
#include "ir/evaluate.hpp"
#include "ir/numbers.hpp"

namespace tepui::hlsl {
namespace {

using ir::Op;
using LeafBits = std::vector<uint64_t>;

/// Larger values are left to the optimizer, so that a short text cannot ask for much memory here.
constexpr size_t kMaxConstantLeaves = 1 << 16;

struct OperatorOpcodes {
  Op floats, signed_integers, unsigned_integers, booleans = Op::Nop;
};
/// In the order of Operator.
constexpr OperatorOpcodes kOperatorOpcodes[] = {
    {Op::FNegate, Op::SNegate, Op::SNegate},
    {Op::Nop, Op::Not, Op::Not},
    {Op::Nop, Op::Nop, Op::Nop, Op::LogicalNot},
    {Op::FAdd, Op::IAdd, Op::IAdd},
    {Op::FSub, Op::ISub, Op::ISub},
    {Op::FMul, Op::IMul, Op::IMul},
    {Op::FDiv, Op::SDiv, Op::UDiv},
    {Op::FRem, Op::SRem, Op::UMod},
    {Op::Nop, Op::ShiftLeftLogical, Op::ShiftLeftLogical},
    {Op::Nop, Op::ShiftRightArithmetic, Op::ShiftRightLogical},
    {Op::Nop, Op::BitwiseAnd, Op::BitwiseAnd, Op::LogicalAnd},
    {Op::Nop, Op::BitwiseOr, Op::BitwiseOr, Op::LogicalOr},
    {Op::Nop, Op::BitwiseXor, Op::BitwiseXor, Op::LogicalNotEqual},
    {Op::FOrdEqual, Op::IEqual, Op::IEqual, Op::LogicalEqual},
    {Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual, Op::LogicalNotEqual},
    {Op::FOrdLessThan, Op::SLessThan, Op::ULessThan},
    {Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual},
    {Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan},
    {Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual},
};
static_assert(std::size(kOperatorOpcodes) == static_cast<size_t>(Operator::GreaterEqual) + 1);

ir::Shape shape_of_basic(Basic basic) {
  const BasicInfo& about = info(basic);
  return {.kind = about.kind, .bits = about.bits, .length = 1, .is_signed = about.is_signed};
}

/// Adds what each leaf of `type` is. False for a type that evaluate() does not handle.
bool list_leaves(const Type* type, std::vector<Basic>& leaves) {
  if (type->is_numeric() || type->kind == TypeKind::Enum) {
    leaves.insert(leaves.end(), type->components(), type->basic);
    return leaves.size() <= kMaxConstantLeaves;
  }
  if (type->kind == TypeKind::Struct) {
    const auto list_field = [&](const Field& field) { return !field.bit_width && list_leaves(field.type, leaves); };
    return !type->structure->fields.empty() && std::ranges::all_of(type->structure->fields, list_field);
  }
  if (type->kind != TypeKind::Array) return false;
  for (uint32_t element = 0; element < type->count; ++element)
    if (!list_leaves(type->element, leaves)) return false;
  return type->count != 0;
}

/// For a type that list_leaves() takes.
size_t count_leaves(const Type* type) {
  if (type->kind == TypeKind::Array) return type->count * count_leaves(type->element);
  if (type->kind != TypeKind::Struct) return type->components();
  size_t count = 0;
  for (const Field& field : type->structure->fields) count += count_leaves(field.type);
  return count;
}

/// A value, or a part of a variable's, which is then not copied.
struct Known {
  LeafBits own;
  std::span<const uint64_t> borrowed;

  std::span<const uint64_t> leaves() const { return own.empty() ? borrowed : own; }
};

std::optional<Known> known(const Expression& expression);

std::optional<Known> known_part(const Expression& expression) {
  const Expression& whole = *expression.operands[0];
  const std::optional<Known> all = known(whole);
  if (!all) return std::nullopt;
  const size_t size = count_leaves(expression.type);
  size_t first = 0;
  if (expression.kind == ExpressionKind::Field) {
    for (const Field& field : std::span(whole.type->structure->fields).first(expression.index))
      first += count_leaves(field.type);
  } else {
    const std::optional<Known> index = known(*expression.operands[1]);
    if (!index || index->leaves()[0] >= all->leaves().size() / size) return std::nullopt;
    first = index->leaves()[0] * size;
  }
  const std::span<const uint64_t> part = all->leaves().subspan(first, size);
  if (all->own.empty()) return Known{.borrowed = part};
  return Known{.own = LeafBits(part.begin(), part.end())};
}

/// For the kinds that convert their operands' leaves to the result's.
std::optional<Known> known_leaves(const Expression& expression) {
  Known result;
  std::vector<Basic> from, to;
  for (const Expression* operand : expression.operands) {
    const std::optional<Known> value = known(*operand);
    if (!value || !list_leaves(operand->type, from)) return std::nullopt;
    result.own.insert(result.own.end(), value->leaves().begin(), value->leaves().end());
  }
  if (from.empty() || !list_leaves(expression.type, to)) return std::nullopt;
  from.resize(to.size(), Basic(from.front()));
  result.own.resize(to.size(), uint64_t(result.own.front()));
  for (size_t leaf = 0; leaf < to.size(); ++leaf) {
    const std::optional<uint64_t> bits = convert_bits(result.own[leaf], from[leaf], to[leaf]);
    if (!bits) return std::nullopt;
    result.own[leaf] = *bits;
  }
  return result;
}

std::optional<Known> known_elementwise(const Expression& expression, Op op) {
  constexpr size_t kMaxOperands = 3;
  if (expression.operands.size() > kMaxOperands) return std::nullopt;
  std::vector<Known> operands;
  for (const Expression* operand : expression.operands) {
    std::optional<Known> value = known(*operand);
    if (!value || !operand->type->is_numeric() || value->leaves().size() != expression.type->components())
      return std::nullopt;
    operands.push_back(std::move(*value));
  }
  if (op == Op::Bitcast) return std::move(operands.front());

  const ir::Shape input = shape_of_basic(expression.operands.front()->type->basic);
  const bool shifts = op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical || op == Op::ShiftRightArithmetic;
  Known result;
  for (uint32_t component = 0; component < expression.type->components(); ++component) {
    FixedVector<uint64_t, kMaxOperands> bits;
    for (const Known& operand : operands) bits.push_back(operand.leaves()[component]);
    if (shifts) bits[1] %= input.bits;
    const std::optional<uint64_t> value =
        ir::evaluate(op, shape_of_basic(expression.type->basic), input, {bits.begin(), bits.size()});
    if (!value) return std::nullopt;
    result.own.push_back(*value);
  }
  return result;
}

std::optional<Known> known_choice(const Expression& expression) {
  if (expression.operands[0]->type->components() != 1) return known_elementwise(expression, Op::Select);
  const std::optional<Known> condition = known(*expression.operands[0]);
  if (!condition) return std::nullopt;
  const size_t chosen = condition->leaves()[0] != 0 ? 1 : 2;
  const size_t other = 3 - chosen;
  if (expression.kind == ExpressionKind::Select && !known(*expression.operands[other])) return std::nullopt;
  return known(*expression.operands[chosen]);
}

std::optional<Known> known(const Expression& expression) {
  switch (expression.kind) {
    case ExpressionKind::Constant: return Known{.borrowed = {&expression.bits, 1}};
    case ExpressionKind::Variable:
      if (!expression.variable->constant) return std::nullopt;
      return Known{.borrowed = *expression.variable->constant};
    case ExpressionKind::Field:
    case ExpressionKind::Element: return known_part(expression);
    case ExpressionKind::Swizzle: {
      const std::optional<Known> all = known(*expression.operands[0]);
      if (!all) return std::nullopt;
      Known picked;
      for (const uint8_t component : expression.components) picked.own.push_back(all->leaves()[component]);
      return picked;
    }
    case ExpressionKind::Convert:
    case ExpressionKind::Fill:
    case ExpressionKind::Construct:
    case ExpressionKind::Flatten: return known_leaves(expression);
    case ExpressionKind::Unary:
    case ExpressionKind::Binary:
      return known_elementwise(expression, opcode(expression.op, expression.operands[0]->type->basic));
    case ExpressionKind::Conditional:
    case ExpressionKind::Select: return known_choice(expression);
    case ExpressionKind::BuiltinCall: {
      if (expression.operands.empty() || !expression.type->is_numeric()) return std::nullopt;
      const std::optional<Op> op =
          builtins::elementwise_opcode(*expression.builtin, expression.operands[0]->type->basic);
      return op ? known_elementwise(expression, *op) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

}  // namespace

ir::Op opcode(Operator op, Basic operands) {
  const OperatorOpcodes& row = kOperatorOpcodes[static_cast<size_t>(op)];
  if (operands == Basic::Bool) return row.booleans;
  if (is_float(operands)) return row.floats;
  return info(operands).is_signed ? row.signed_integers : row.unsigned_integers;
}

std::optional<uint64_t> convert_bits(uint64_t bits, Basic from, Basic to) {
  const ir::Shape input = shape_of_basic(from);
  const ir::Shape result = shape_of_basic(to);
  if (input.kind == result.kind && input.bits == result.bits) return bits;
  if (to == Basic::Bool)
    return ir::evaluate(is_float(from) ? Op::FUnordNotEqual : Op::INotEqual, result, input, {bits, 0});
  Op op = Op::FConvert;
  if (is_float(from) && !is_float(to)) op = result.is_signed ? Op::ConvertFToS : Op::ConvertFToU;
  if (!is_float(from) && is_float(to)) op = input.is_signed ? Op::ConvertSToF : Op::ConvertUToF;
  if (!is_float(from) && !is_float(to)) op = input.is_signed ? Op::SConvert : Op::UConvert;
  return ir::evaluate(op, result, input, {bits});
}

int64_t integer_value(uint64_t bits, Basic basic) {
  return info(basic).is_signed ? ir::sign_extend(bits, info(basic).bits) : static_cast<int64_t>(bits);
}

std::optional<std::vector<uint64_t>> evaluate(const Expression& expression) {
  const std::optional<Known> value = known(expression);
  if (!value) return std::nullopt;
  return LeafBits(value->leaves().begin(), value->leaves().end());
}

}  // namespace tepui::hlsl

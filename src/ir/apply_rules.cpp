// Matches expressions against the algebraic rules, and builds the replacements.
#include <algorithm>

#include "ir/effects.hpp"
#include "ir/numbers.hpp"
#include "ir/rules.hpp"
#include "ir/simplify.hpp"

namespace tepui::ir {
namespace {

using Node = const PatternNode*;

Node skip(Node node) {
  for (int pending = 1; pending > 0; ++node) pending += node->role == PatternNode::Operation ? node->number - 1 : -1;
  return node;
}

uint64_t number_bits(Shape shape, int number) {
  return shape.kind == Kind::Float ? from_double(number, shape.bits)
                                   : truncate(static_cast<uint64_t>(number), shape.bits);
}

inline uint64_t summary_of(const Builder& builder, Value operand) {
  const Module& module = builder.module();
  if (!module.is_constant(operand)) return opcode_bit(builder[operand].op);
  return module.splat_bits(operand) ? opcode_bit(Op::Nop) | module.small_numbers(operand) * number_bit(kLeastNumber)
                                    : 0;
}

class Matcher {
 public:
  Matcher(Builder& builder, const Expression& root) : builder_(builder), module_(builder.module()), root_(root) {}

  Value apply(const Rule& rule) {
    if (!match_operands(rule.from.nodes.data(), root_.op, root_.operands)) return {};
    match_.result = module_.shape(root_.type);
    match_.shape = builder_.shape_of(root_.operands[0]);
    const bool has_floats = match_.result.kind == Kind::Float || match_.shape.kind == Kind::Float;
    const FloatMode mode = float_mode_of(module_, flags_);
    if (has_floats && mode == FloatMode::Opaque) return {};
    if (rule.floats == Rule::Fast && mode != FloatMode::Fast) return {};
    match_.is_relaxed = has(flags_, Flags::RelaxedPrecision);
    if (rule.condition && !(computed_ = rule.condition(match_))) return {};
    // A Select may have one condition for a whole vector, and then the condition cannot take a vector's place.
    if (rule.to.nodes[0].op != Op::Select)
      for (const PatternNode& node : std::span(rule.to.nodes).first(rule.to.size))
        if (node.role == PatternNode::Any &&
            builder_.shape_of(match_.values[node.number]).length != match_.result.length)
          return {};
    Node node = rule.to.nodes.data();
    const Value value = build(node, root_.type, true);
    return builder_.type_of(value) == root_.type ? value : builder_.emit(Op::Bitcast, root_.type, {value});
  }

 private:
  bool match_operands(Node node, Op op, Values operands) {
    const auto in_order = [&](Values values) {
      Node operand = node + 1;
      return std::ranges::all_of(values,
                                 [&](Value value) { return match(std::exchange(operand, skip(operand)), value); });
    };
    const auto bound = match_.values;
    if (in_order(operands)) return true;
    match_.values = bound;
    return is(op, Trait::Commutative) && in_order({operands[1], operands[0]});
  }

  bool match(Node node, Value value) {
    if (node->role == PatternNode::Operation) {
      if (!value.is_local() || builder_[value].op != node->op) return false;
      const Inst& inst = builder_[value];
      if (has(inst.flags, Flags::Decorated) || !match_operands(node, inst.op, inst.operands())) return false;
      flags_ = (flags_ | (inst.flags & Flags::NoContraction)) & (inst.flags | ~Flags::RelaxedPrecision);
      return true;
    }
    if (node->role == PatternNode::Any) return bind(node, value);
    const std::optional<uint64_t> bits = module_.splat_bits(value);
    if (!bits) return false;
    if (node->role == PatternNode::Number) {
      // Only Fast rules have a float zero, and they hold for either sign of it.
      const Shape shape = builder_.shape_of(value);
      return shape.kind == Kind::Float ? to_double(*bits, shape.bits) == node->number
                                       : *bits == number_bits(shape, node->number);
    }
    if (match_.values[node->number]) return match_.bits[node->number] == *bits;
    match_.bits[node->number] = *bits;
    return bind(node, value);
  }

  bool bind(Node node, Value value) {
    Value& variable = match_.values[node->number];
    if (!variable) variable = value;
    return variable == value;
  }

  /// A constant that is an operand takes the type of the operand before it, and so does an operation on constants.
  Value build(Node& cursor, Type type, bool is_root) {
    const PatternNode node = *cursor++;
    switch (node.role) {
      case PatternNode::Number: return module_.constant(type, number_bits(module_.shape(type), node.number));
      case PatternNode::Computed: return module_.constant(type, *computed_);
      case PatternNode::Operation: break;
      default: return match_.values[node.number];
    }
    FixedVector<Value, 3> operands;
    for (int index = 0; index < node.number; ++index)
      operands.push_back(build(cursor, index == 0 ? type : builder_.type_of(operands[index - 1]), false));
    return builder_.emit(node.op, is_root ? type : builder_.type_of(operands[0]), operands, {}, flags_);
  }

  Builder& builder_;
  Module& module_;
  const Expression& root_;
  Match match_;
  Flags flags_ = root_.flags;
  std::optional<uint64_t> computed_;
};

}  // namespace

Value apply_rules(Builder& builder, const Expression& expression) {
  const uint64_t telling = telling_bits(expression.op);
  if (telling == 0) return {};
  const Values operands = expression.operands;
  uint64_t summary = kAlwaysBit | (operands.size() > 1 && operands[0] == operands[1] ? kTwinsBit : 0);
  for (const Value operand : operands) summary |= summary_of(builder, operand);
  if ((summary & telling) == 0 || builder.module().shape(expression.type).length == 0) return {};
  for (const Rule& rule : rules_for(expression.op))
    if ((rule.from.under_root & ~summary) == 0)
      if (const Value value = Matcher(builder, expression).apply(rule)) return value;
  return {};
}

bool are_opposites(const Inst& a, const Inst& b) {
  if (a.operand_count != 2 || b.operand_count != 2 || a.operand(0) != b.operand(0) || a.operand(1) != b.operand(1) ||
      (a.flags | b.flags) != Flags::None)
    return false;
  return std::ranges::any_of(rules_for(Op::LogicalNot), [&](const Rule& rule) {
    return rule.from.nodes[1].op == a.op && rule.to.nodes[0].op == b.op;
  });
}

}  // namespace tepui::ir

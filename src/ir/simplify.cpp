#include "ir/simplify.hpp"

#include <algorithm>

#include "ir/memory.hpp"

namespace tepui::ir {
namespace {

constexpr size_t kMaxIndices = 16;

bool differs_in_sign_only(Shape a, Shape b) {
  return a.kind == Kind::Int && b.kind == Kind::Int && a.bits == b.bits && a.length == b.length;
}

inline Value without_sign_cast(const Builder& builder, Value value) {
  const Inst& inst = builder[value];
  const bool is_cast = inst.op == Op::Bitcast && !has(inst.flags, Flags::NonUniform | Flags::Decorated) &&
                       differs_in_sign_only(builder.shape_of(value), builder.shape_of(inst.operand(0)));
  return is_cast ? inst.operand(0) : value;
}

Value simplify_bitcast(Builder& builder, const Expression& cast) {
  const Value operand = cast.operands[0];
  const Inst& source = builder[operand];
  const Shape shape = builder.module().shape(cast.type);
  if (source.type == cast.type) return operand;
  if (shape.length == 0 || builder.shape_of(operand).length == 0 || has(source.flags, ~Flags::RelaxedPrecision))
    return {};
  if (source.op == Op::Bitcast && builder.shape_of(source.operand(0)).length != 0)
    return builder.emit(Op::Bitcast, cast.type, source.operands());
  // A relaxed integer may be narrowed by its type's sign, so its type must stay.
  if (is(source.op, Trait::Signless) && source.flags == Flags::None &&
      differs_in_sign_only(shape, builder.shape_of(operand)))
    return builder.emit(source.op, cast.type, source.operands());
  return {};
}

Value simplify_access_chain(Builder& builder, const Expression& chain) {
  const Inst& base = builder[chain.operands[0]];
  if (chain.operands.size() == 1 && base.type == chain.type && chain.flags == Flags::None) return chain.operands[0];
  const bool joins = is_access_chain(base.op) && !has(base.flags, Flags::Decorated);
  if (chain.operands.size() + (joins ? base.operand_count : 0) > kMaxIndices) return {};

  FixedVector<Value, kMaxIndices> operands(joins ? base.operands() : Values(chain.operands.first(1)));
  bool changed = joins;
  for (const Value index : chain.operands.subspan(1)) {
    operands.push_back(builder.shape_of(index).bits == 32 ? without_sign_cast(builder, index) : index);
    changed |= operands[operands.size() - 1] != index;
  }
  if (!changed) return {};
  const Flags inherited = joins ? base.flags & Flags::NonUniform : Flags::None;
  return builder.emit(joins && base.op != chain.op ? Op::AccessChain : chain.op, chain.type, operands, {},
                      chain.flags | inherited);
}

/// A load of one component of an input, or from a table of constants at constant indices.
Value simplify_load(Builder& builder, const Expression& load) {
  Module& module = builder.module();
  const Inst& pointer = builder[load.operands[0]];
  const bool is_chain = is_access_chain(pointer.op);
  const Inst& variable = is_chain ? builder[pointer.operand(0)] : pointer;
  if (variable.op != Op::Variable) return {};
  const Type whole = module.pointee(variable.type);
  if (is_chain && pointer.operand_count == 2 && module.shape(whole).length > 1 && load.literals.empty()) {
    const uint64_t lane = module.scalar_bits(pointer.operand(1)).value_or(UINT64_MAX);
    if (lane < module.shape(whole).length)
      return builder.extract(builder.emit(Op::Load, whole, {pointer.operand(0)}, {}, load.flags),
                             static_cast<uint32_t>(lane));
  }
  if (variable.operand_count == 0) return {};
  Value value = variable.operand(0);
  for (size_t position = 1; is_chain && value && position < pointer.operand_count; ++position) {
    const uint64_t index = module.scalar_bits(pointer.operand(position)).value_or(UINT64_MAX);
    if (index >= module.element_count(module[value].type)) return {};
    value = module.constant_element(value, static_cast<uint32_t>(index));
  }
  return value;
}

Value simplify_dynamic_index(Builder& builder, const Expression& expression) {
  const Value vector = expression.operands[0];
  const uint64_t index = builder.module().scalar_bits(expression.operands.back()).value_or(UINT64_MAX);
  if (index >= builder.shape_of(vector).length) return {};
  const auto literal = static_cast<uint32_t>(index);
  if (expression.op == Op::VectorExtractDynamic) return builder.extract(vector, literal);
  return builder.emit(Op::CompositeInsert, expression.type, {expression.operands[1], vector}, {literal},
                      expression.flags);
}

/// The scalar that a vector was built from in all components.
Value splatted(const Builder& builder, Value vector) {
  const Inst& inst = builder[vector];
  const bool is_splat = inst.op == Op::CompositeConstruct && inst.operand_count == builder.shape_of(vector).length &&
                        std::ranges::count(inst.operands(), inst.operand(0)) == inst.operand_count;
  return is_splat ? inst.operand(0) : Value();
}

/// Whether two loads of handles read one descriptor, through variables that share a binding.
bool load_one_descriptor(const Builder& builder, Value first, Value second) {
  if (builder[first].op != Op::Load || builder[second].op != Op::Load) return false;
  const Inst* a = &builder[builder[first].operand(0)];
  const Inst* b = &builder[builder[second].operand(0)];
  if (is_access_chain(a->op) && is_access_chain(b->op)) {
    if (!std::ranges::equal(a->operands().subspan(1), b->operands().subspan(1))) return false;
    a = &builder[a->operand(0)];
    b = &builder[b->operand(0)];
  }
  const auto agree_on = [&](spv::Decoration which) {
    const std::optional<Words> of_a = builder.module().decoration(*a, which);
    const std::optional<Words> of_b = builder.module().decoration(*b, which);
    return of_a && of_b && std::ranges::equal(*of_a, *of_b);
  };
  return agree_on(spv::Decoration::DescriptorSet) && agree_on(spv::Decoration::Binding);
}

/// The image of a combined descriptor, with that descriptor's own sampler.
Value simplify_sampled_image(const Builder& builder, const Expression& pair) {
  const Inst& image = builder[pair.operands[0]];
  const bool is_whole = image.op == Op::Image && builder.type_of(image.operand(0)) == pair.type &&
                        load_one_descriptor(builder, image.operand(0), pair.operands[1]);
  return is_whole ? image.operand(0) : Value();
}

Value simplify_by_opcode(Builder& builder, const Expression& expression) {
  const Values operands = expression.operands;
  switch (expression.op) {
    case Op::Undef: return builder.module().undef(expression.type);
    case Op::CopyObject: return operands[0];
    case Op::Bitcast: return simplify_bitcast(builder, expression);
    case Op::Load: return simplify_load(builder, expression);
    case Op::VectorExtractDynamic:
    case Op::VectorInsertDynamic: return simplify_dynamic_index(builder, expression);
    case Op::CompositeExtract:
    case Op::CompositeInsert:
    case Op::CompositeConstruct:
    case Op::VectorShuffle:
    case Op::CopyLogical: return simplify_composite(builder, expression);
    case Op::Select:
      if (const std::optional<bool> known = builder.known(operands[0])) return operands[*known ? 1 : 2];
      if (operands[1] == operands[2] || builder.module().is_undef(operands[2])) return operands[1];
      if (builder.module().is_undef(operands[1])) return operands[2];
      if (const Value condition = splatted(builder, operands[0]); condition && builder.module().version >= 0x10400)
        return builder.emit(Op::Select, expression.type, {condition, operands[1], operands[2]}, {}, expression.flags);
      break;
    case Op::FMul:
      for (const size_t side : {1, 0})
        if (const Value scalar = splatted(builder, operands[side]))
          return builder.emit(Op::VectorTimesScalar, expression.type, {operands[1 - side], scalar}, {},
                              expression.flags);
      break;
    case Op::SampledImage: return simplify_sampled_image(builder, expression);
    case Op::Image:
      if (builder[operands[0]].op == Op::SampledImage &&
          builder.type_of(builder[operands[0]].operand(0)) == expression.type)
        return builder[operands[0]].operand(0);
      break;
    default: break;
  }
  return apply_rules(builder, expression);
}

}  // namespace

Values canonical_operands(const Builder& builder, const Expression& expression, std::array<Value, 2>& storage) {
  const Values operands = expression.operands;
  Value first = operands.front(), last = operands.back();
  if (is(expression.op, Trait::Signless) && !has(expression.flags, Flags::RelaxedPrecision)) {
    first = without_sign_cast(builder, first);
    last = without_sign_cast(builder, last);
  }
  // Global values already compare after local ones.
  const bool are_global = first.is_global() && last.is_global();
  const auto rank = [&](Value value) { return std::pair(builder.module().is_constant(value), value); };
  const bool swaps = is(expression.op, Trait::Commutative) && (are_global ? rank(last) < rank(first) : last < first);
  storage = {swaps ? last : first, swaps ? first : last};
  return {storage.data(), operands.size()};
}

Value simplify(Builder& builder, const Expression& expression) {
  Module& module = builder.module();
  if (is_access_chain(expression.op)) return simplify_access_chain(builder, expression);
  if (!expression.type || module.shape(expression.type).storage_only) return {};
  if (!expression.operands.empty() &&
      std::ranges::all_of(expression.operands, [&](Value operand) { return module.is_constant(operand); }))
    if (const Value folded = fold(module, expression)) return folded;
  const Value simpler = simplify_by_opcode(builder, expression);
  const bool loses_non_uniform =
      has(expression.flags, Flags::NonUniform) && simpler.is_local() && !has(builder[simpler].flags, Flags::NonUniform);
  return loses_non_uniform ? Value() : simpler;
}

}  // namespace tepui::ir

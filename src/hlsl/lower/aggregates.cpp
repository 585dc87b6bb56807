// The parts of values: fields, bit-fields and elements.
#include "hlsl/lower/aggregates.hpp"

#include "ir/numbers.hpp"

namespace tepui::hlsl::lowering {
namespace {

using ir::Op;

/// The integers of one width that a bit-field is computed in.
Basic integer_of(uint32_t bits, bool is_signed) {
  if (bits == 16) return is_signed ? Basic::Int16 : Basic::Uint16;
  if (bits == 64) return is_signed ? Basic::Int64 : Basic::Uint64;
  return is_signed ? Basic::Int : Basic::Uint;
}

}  // namespace

const Type* word_type(Context& context, ir::Type member) {
  const ir::Shape shape = context.module.shape(member);
  return context.unit.types.single(integer_of(shape.bits, shape.is_signed));
}

Value extract_bits(Context& context, Value word, const Field& bit_field) {
  Emitter& code = context.code;
  const uint32_t bits = info(word.type->basic).bits;
  const uint32_t width = bit_field.bit_width.value_or(bits);
  if (width == 0) return code.constant(bit_field.type, 0);
  const bool is_signed = info(bit_field.type->basic).is_signed;
  Value value = code.convert(word, integer_of(bits, is_signed));
  // Vulkan has the instructions for bit-fields on 32 bits only.
  if (bits == 32) {
    value = code.emit(is_signed ? Op::BitFieldSExtract : Op::BitFieldUExtract, value.type,
                      {value.id, code.uint(bit_field.bit_offset).id, code.uint(width).id});
  } else {
    value = code.binary(Operator::ShiftLeft, value, code.constant(value.type, bits - width - bit_field.bit_offset));
    value = code.binary(Operator::ShiftRight, value, code.constant(value.type, bits - width));
  }
  return {bit_field.type, code.convert(value, bit_field.type->basic).id};
}

Value insert_bits(Context& context, Value word, const Field& bit_field, Value value) {
  Emitter& code = context.code;
  const uint32_t bits = info(word.type->basic).bits;
  const uint32_t width = bit_field.bit_width.value_or(bits);
  if (width == 0) return word;
  value = code.convert(value, word.type->basic);
  if (bits == 32)
    return code.emit(Op::BitFieldInsert, word.type,
                     {word.id, value.id, code.uint(bit_field.bit_offset).id, code.uint(width).id});
  const uint64_t mask = ir::truncate(UINT64_MAX, width) << bit_field.bit_offset;
  value = code.binary(Operator::ShiftLeft, value, code.constant(word.type, bit_field.bit_offset));
  value = code.binary(Operator::BitAnd, value, code.constant(word.type, mask));
  return code.binary(Operator::BitOr, code.binary(Operator::BitAnd, word, code.constant(word.type, ~mask)), value);
}

const Type* element_type(Context& context, const Type* whole) {
  if (whole->kind == TypeKind::Array) return whole->element;
  if (whole->kind == TypeKind::Matrix) return context.unit.types.vector(whole->basic, whole->columns);
  return context.unit.types.single(whole->basic);
}

uint32_t element_count(const Type* whole) {
  if (whole->kind == TypeKind::Array) return whole->count;
  return whole->kind == TypeKind::Matrix ? whole->rows : whole->columns;
}

Value as_index(Context& context, Value index) {
  const BasicInfo& facts = info(index.type->basic);
  if (facts.kind == ir::Kind::Int && facts.bits == 32) return index;
  return context.code.convert(index, Basic::Uint);
}

Place addressable(Context& context, Value value) {
  if (context.module.is_constant(value.id))
    return {.type = value.type, .pointer = context.module.constant_table(value.id)};
  Place copy = temporary(context, value.type);
  store(context, copy, value);
  return copy;
}

Value field(Context& context, Value structure, uint32_t index) {
  const Field& declared = structure.type->structure->fields[index];
  const uint32_t member = context.types.member_indices(structure.type, Layout::Plain)[index];
  if (member == TypeMap::kNoMember) return {declared.type};
  const ir::Value part = context.code.extract(structure.id, member);
  if (!declared.bit_width) return {declared.type, part};
  return extract_bits(context, {word_type(context, context.code.type_of(part)), part}, declared);
}

Value element(Context& context, Value whole, Value index) {
  const Type* type = element_type(context, whole.type);
  if (whole.type->is_numeric() && element_count(whole.type) == 1) return {type, whole.id};
  index = as_index(context, index);
  if (const std::optional<uint64_t> known = context.module.scalar_bits(index.id)) {
    if (*known >= element_count(whole.type)) return context.code.undefined(type);
    return {type, context.code.extract(whole.id, static_cast<uint32_t>(*known))};
  }
  if (whole.type->is_numeric() && !has_rows(whole.type))
    return context.code.emit(Op::VectorExtractDynamic, type, {whole.id, index.id});
  return load(context, element(context, addressable(context, whole), index));
}

Value construct(Context& context, const Type* type, Values parts) {
  const ir::Type whole = context.types.plain(type);
  std::vector<ir::Value> members;
  if (type->kind == TypeKind::Array) {
    for (const Value part : parts) members.push_back(part.id);
    return {type, context.code.construct(whole, members)};
  }
  const std::vector<uint32_t>& indices = context.types.member_indices(type, Layout::Plain);
  for (size_t index = 0; index < parts.size(); ++index) {
    const Field& declared = type->structure->fields[index];
    const uint32_t member = indices[index];
    if (member == TypeMap::kNoMember) continue;
    if (!declared.bit_width) {
      members.push_back(is_precise(declared) ? context.code.precise(parts[index]).id : parts[index].id);
      continue;
    }
    const Type* word = word_type(context, context.module.element_type(whole, member));
    if (member == members.size()) members.push_back(context.code.zero(word).id);
    members.back() = insert_bits(context, {word, members.back()}, declared, parts[index]).id;
  }
  return {type, context.code.construct(whole, members)};
}

}  // namespace tepui::hlsl::lowering

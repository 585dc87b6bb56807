// Operations that only rearrange lists of scalars, or the bits in them.
#include <algorithm>

#include "wave/operations.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

/// A VectorShuffle has this index for a component that is undefined.
constexpr uint32_t kUndefinedComponent = UINT32_MAX;

/// The scalars of `whole` that belong to the element that `indices` lead to.
Parts element_parts(Types& types, Parts whole, ir::Type type, ir::Words indices) {
  const ir::Module& module = types.module();
  uint64_t first = 0;
  for (const uint32_t index : indices) {
    if (index >= module.element_count(type)) fail("index {} is out of range", index);
    const ir::Type inner = module.element_type(type, index);
    if (module[type].op == Op::TypeStruct) {
      for (uint32_t i = 0; i < index; ++i) first += types.size_of(module.element_type(type, i)).scalars;
    } else {
      first += index * types.size_of(inner).scalars;
    }
    type = inner;
  }
  return whole.slice(first, types.size_of(type).scalars);
}

Parts zero_parts(ValueMap& values, ir::Type type) {
  const std::span<const Format> formats = values.types().formats(type);
  return values.generate(formats.size(),
                         [&](size_t i) { return values.scalars().constant(values.types().carrier(formats[i]), 0); });
}

/// The bits of a logical pointer to the start of the first buffer, or of shared memory, are zero. So a null one has an
/// offset that is in no range.
void mark_null_pointers(ValueMap& values, ir::Type type, Parts zeros) {
  const ir::Module& module = values.types().module();
  if (!module.shape(type).holds_handle) return;
  if (module.is_pointer(type)) zeros[0] = integer_constant(values.scalars(), 64, UINT32_MAX);
  for (uint32_t index = 0; index < module.element_count(type); ++index)
    mark_null_pointers(values, module.element_type(type, index), element_parts(values.types(), zeros, type, {index}));
}

Parts null_parts(ValueMap& values, ir::Type type) {
  const Parts parts = zero_parts(values, type);
  mark_null_pointers(values, type, parts);
  return parts;
}

Parts lower_insert(ValueMap& values, const ir::Inst& inst) {
  const Parts old = values.operand(inst, 1);
  const Parts inserted = values.operand(inst, 0);
  const Parts result = values.generate(old.size(), [&](size_t i) { return old[i]; });
  const Parts replaced = element_parts(values.types(), result, inst.type, inst.literals());
  std::ranges::copy(inserted, replaced.slice(0, inserted.size()).begin());
  return result;
}

Parts lower_construct(ValueMap& values, const ir::Inst& inst) {
  if (inst.operand_count == 0) return zero_parts(values, inst.type);
  const Parts result = values.allocate(values.types().formats(inst.type).size());
  size_t filled = 0;
  for (const ir::Value piece : inst.operands())
    for (const Scalar scalar : values.parts(piece)) result[filled++] = scalar;
  return result.slice(0, filled);
}

Parts lower_shuffle(ValueMap& values, const ir::Inst& inst) {
  const Parts first = values.operand(inst, 0);
  const Parts second = values.operand(inst, 1);
  return values.generate(inst.literal_count, [&](size_t i) {
    const uint32_t index = inst.literal(i) == kUndefinedComponent ? 0 : inst.literal(i);
    return index < first.size() ? first[index] : second[index - first.size()];
  });
}

}  // namespace

Parts lower_composite(ValueMap& values, const ir::Inst& inst) {
  Types& types = values.types();
  switch (inst.op) {
    case Op::ConstantNull: return null_parts(values, inst.type);
    case Op::Undef: return zero_parts(values, inst.type);
    case Op::ExpectKHR:
    case Op::CopyObject:
    case Op::CopyLogical: return values.operand(inst, 0);
    case Op::CompositeExtract:
      return element_parts(types, values.operand(inst, 0), values.type_of(inst.operand(0)), inst.literals());
    case Op::CompositeInsert: return lower_insert(values, inst);
    case Op::ConstantComposite:
    case Op::CompositeConstruct: return lower_construct(values, inst);
    case Op::ConstantCompositeReplicateEXT:
    case Op::CompositeConstructReplicateEXT: {
      const Parts piece = values.operand(inst, 0);
      const size_t period = std::max<size_t>(piece.size(), 1);
      return values.generate(types.formats(inst.type).size(), [&](size_t i) { return piece[i % period]; });
    }
    case Op::VectorShuffle: return lower_shuffle(values, inst);
    case Op::VectorExtractDynamic: return values.list({pick(values.operand(inst, 0), values.word_operand(inst, 1))});
    case Op::VectorInsertDynamic: {
      const Parts old = values.operand(inst, 0);
      const Scalar inserted = values.operand(inst, 1)[0];
      const Scalar index = values.word_operand(inst, 2);
      return values.generate(old.size(), [&](size_t i) { return select(equal(index, double(i)), inserted, old[i]); });
    }
    case Op::Bitcast:
    case Op::PackDouble2x32:
    case Op::UnpackDouble2x32: {
      const Parts source = values.operand(inst, 0);
      const std::span<const Format> to = types.formats(inst.type);
      return reinterpret(values, source, values.format_of(inst.operand(0)), to.front(), to.size());
    }
    case Op::ConvertPtrToU:
    case Op::ConvertUToPtr: {
      const Scalar source = values.operand(inst, 0)[0];
      const uint32_t from_width = values.format_of(inst.operand(0)).bits;
      return values.list({resize(source, from_width, types.format_of(inst.type).bits, false)});
    }
    default: return {};
  }
}

Parts reinterpret(ValueMap& values, Parts parts, Format from, Format to, size_t count) {
  Scalars& scalars = values.scalars();
  const auto bits_at = [&](uint32_t position) { return to_bits(parts[position / from.bits], from); };
  return values.generate(count, [&](size_t i) {
    const auto position = static_cast<uint32_t>(i * to.bits);
    Scalar bits = bits_at(position);
    if (to.bits < from.bits) bits = integer(Op::ShiftRightLogical, from.bits, bits, scalars.word(position % from.bits));
    bits = resize(bits, from.bits, to.bits, false);
    for (uint32_t done = from.bits; done < to.bits; done += from.bits) {
      const Scalar piece = resize(bits_at(position + done), from.bits, to.bits, false);
      const Scalar shifted = integer(Op::ShiftLeftLogical, to.bits, piece, scalars.word(done));
      bits = integer(Op::BitwiseOr, to.bits, bits, shifted);
    }
    return from_bits(bits, to);
  });
}

}  // namespace tepui::wave

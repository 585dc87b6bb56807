#include "wave/pointer.hpp"

#include <algorithm>
#include <numeric>

#include "ir/block_layout.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

/// A pointer to an array of descriptors has no offset. That word has their stride, and above it the last index.
constexpr uint32_t kDescriptorStrideBits = 8;

/// An index is searched for constant terms through this many operations.
constexpr int kDeepestTerm = 3;

/// Whether multiplying out the sums, differences and constant multiples down to `depth` would leave a constant.
bool has_constant_term(Scalar x, int depth) {
  if (x.constant()) return true;
  if (depth == 0) return false;
  const ir::Inst& inst = x.definition();
  const auto operand = [&](size_t i) { return Scalar(x.scalars(), inst.operand(i)); };
  if (inst.op == Op::IMul) return operand(1).constant() && has_constant_term(operand(0), depth - 1);
  if (inst.op != Op::IAdd && inst.op != Op::ISub) return false;
  return has_constant_term(operand(0), depth - 1) || has_constant_term(operand(1), depth - 1);
}

/// Constant terms go to the displacement, so that neighbouring accesses share an offset. They are not taken out of an
/// index from a 64-bit base, where the sum does not wrap.
void add_terms(Pointer& pointer, Scalar index, uint32_t stride, int depth) {
  if (const auto constant = index.constant()) {
    pointer.displacement += static_cast<uint32_t>(*constant) * stride;
    return;
  }
  if (pointer.buffer.is_double() || !has_constant_term(index, depth)) {
    pointer.offset = pointer.offset + index * stride;
    return;
  }
  const Op op = index.definition().op;
  const Scalar left(index.scalars(), index.definition().operand(0));
  const Scalar right(index.scalars(), index.definition().operand(1));
  if (op == Op::IMul) {
    add_terms(pointer, left, stride * static_cast<uint32_t>(*right.constant()), depth - 1);
  } else {
    add_terms(pointer, left, stride, depth - 1);
    add_terms(pointer, right, op == Op::ISub ? -stride : stride, depth - 1);
  }
}

/// A target's variable is reached by comparing the offset with each value that it may have. So an index stays whole,
/// since its terms may wrap around, and the offset counts in the largest unit that divides all the strides.
void add_whole_index(Pointer& pointer, Scalar index, uint32_t stride) {
  const uint32_t unit = std::gcd(pointer.offset_unit, stride);
  const uint32_t old_units = pointer.offset_unit / unit;
  const uint32_t units = stride / unit;
  pointer.offset = pointer.offset * old_units + index * units;
  pointer.offset_unit = unit;
}

}  // namespace

Pointer pointer_to(TargetVariable& variable, ir::Type pointee, Scalars& scalars) {
  const Scalar zero = scalars.word(0);
  return {.pointee = pointee, .buffer = zero, .offset = zero, .word_stride = 1, .target_variable = &variable};
}

Scalar bits_of(const Pointer& pointer) {
  if (pointer.buffer_count != 0) {
    TEPUI_ASSERT(pointer.buffer_stride < 1U << kDescriptorStrideBits);
    const uint32_t last = std::min(pointer.buffer_count - 1, UINT32_MAX >> kDescriptorStrideBits);
    return join(pointer.offset.like(last << kDescriptorStrideBits | pointer.buffer_stride), pointer.buffer);
  }
  const Scalar offset = pointer.offset + pointer.displacement;
  if (pointer.buffer.is_double()) return integer(Op::IAdd, 64, pointer.buffer, resize(offset, 32, 64, false));
  return join(offset, pointer.buffer);
}

Scalar descriptor_in(Scalar array_bits, Scalar index) {
  const Scalar last = low(array_bits) >> kDescriptorStrideBits;
  const Scalar stride = low(array_bits) & ((1U << kDescriptorStrideBits) - 1);
  return high(array_bits) + min(index, last) * stride;
}

uint64_t words_of_pointee(Types& types, const Pointer& pointer) {
  const TypeSize size = types.size_of(pointer.pointee);
  return pointer.is_padded ? size.padded_words : size.words;
}

void advance(Pointer& pointer, Scalar index, uint32_t stride) {
  if (pointer.target_variable && !index.constant()) {
    add_whole_index(pointer, index, stride);
    return;
  }
  const uint32_t before = pointer.displacement;
  add_terms(pointer, index, stride, kDeepestTerm);
  if (!index.constant()) pointer.borrowed += pointer.displacement - before;
}

Pointer element_of(Types& types, Pointer pointer, Scalar index) {
  const ir::Module& module = types.module();
  const ir::Type outer = pointer.pointee;
  pointer.pointee = module.element_type(outer, 0);
  if (!pointer.pointee) fail("it has too many indices");
  if (const uint32_t count = std::exchange(pointer.buffer_count, 0)) {
    pointer.buffer = pointer.buffer + min(index, count - 1) * pointer.buffer_stride;
    return pointer;
  }

  uint32_t stride = 0;
  if (pointer.word_stride) {
    const auto words = static_cast<uint32_t>(words_of_pointee(types, pointer));
    stride = pointer.plane_count ? words / pointer.plane_count * kWordBytes : words * pointer.word_stride;
    if (module[pointer.pointee].op != Op::TypeArray) pointer.plane_count = 0;
  } else if (module[outer].op == Op::TypeMatrix || module[outer].op == Op::TypeVector) {
    stride = module[outer].op == Op::TypeMatrix ? pointer.column_stride : pointer.row_stride;
    if (stride == 0) stride = types.format_of(outer).bytes();
  } else {
    stride = ir::array_stride(module, outer);
  }
  pointer.array_stride = stride;
  advance(pointer, index, stride);
  return pointer;
}

Pointer member_of(Types& types, Pointer pointer, uint32_t index) {
  const ir::Module& module = types.module();
  const ir::Type structure = pointer.pointee;
  pointer.pointee = module.element_type(structure, index);
  if (!pointer.pointee) fail("member {} is out of range", index);
  pointer.array_stride = 0;
  if (!pointer.word_stride) {
    const ir::MemberLayout layout = ir::member_layout(module, structure, index);
    pointer.displacement += layout.offset;
    pointer.column_stride = layout.column_stride;
    pointer.row_stride = layout.row_stride;
    return pointer;
  }

  uint64_t words = 0;
  for (uint32_t i = 0; i < index; ++i) {
    const TypeSize earlier = types.size_of(module.element_type(structure, i));
    words = pointer.is_padded ? earlier.start_after(words) + earlier.padded_words : words + earlier.words;
  }
  if (pointer.is_padded) words = types.size_of(pointer.pointee).start_after(words);
  pointer.displacement += static_cast<uint32_t>(words) * pointer.word_stride;
  return pointer;
}

void for_each_scalar(Types& types, const Pointer& pointer, const std::function<void(const Pointer&, Format)>& visit) {
  const uint32_t count = types.module().element_count(pointer.pointee);
  if (count == 0) {
    visit(pointer, types.format_of(pointer.pointee));
    return;
  }
  const bool is_struct = types.module()[pointer.pointee].op == Op::TypeStruct;
  Scalars& scalars = pointer.offset.scalars();
  for (uint32_t i = 0; i < count; ++i) {
    const Pointer inner = is_struct ? member_of(types, pointer, i) : element_of(types, pointer, scalars.word(i));
    for_each_scalar(types, inner, visit);
  }
}

}  // namespace tepui::wave

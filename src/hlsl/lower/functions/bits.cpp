// The functions on the bits of numbers. Vulkan counts, finds and reverses bits only in words of 32, so other widths are
// made of those.
#include "hlsl/lower/functions/groups.hpp"

namespace tepui::hlsl::lowering {
namespace {

using builtins::Operation;
using ir::Op;

constexpr uint32_t kByteBits = 8, kWordBits = 32, kWordBytes = 4;

Value with_constant(Emitter& code, Operator op, Value value, uint64_t bits) {
  return code.binary(op, value, code.constant(value.type, bits));
}

uint32_t width_of(Value value) { return info(value.type->basic).bits; }

/// An integer of 16 or 32 bits as a uint, with zeros above it.
Value zero_extended(Emitter& code, Value value) {
  return code.convert(width_of(value) == kWordBits ? value : code.convert(value, Basic::Uint16), Basic::Uint);
}

struct WordPair {
  Value low, high;
};
WordPair split_words(Emitter& code, Value wide) {
  const Value low = code.convert(wide, Basic::Uint);
  return {.low = low, .high = code.convert(with_constant(code, Operator::ShiftRight, wide, kWordBits), Basic::Uint)};
}

Value on_words(Emitter& code, Op op, Value words) { return code.elementwise(op, words.type, {words}); }

Value count_bits(Emitter& code, Value value) {
  if (width_of(value) <= kWordBits) return on_words(code, Op::BitCount, zero_extended(code, value));
  const WordPair words = split_words(code, value);
  const Value in_low = on_words(code, Op::BitCount, words.low);
  return code.binary(Operator::Add, in_low, on_words(code, Op::BitCount, words.high));
}

/// The position of a bit that `op` finds in a high word. All ones, for none, stays that.
Value position_in_high(Emitter& code, Op op, Value high) {
  return with_constant(code, Operator::BitOr, on_words(code, op, high), kWordBits);
}

Value lowest_bit(Emitter& code, Value value) {
  if (width_of(value) <= kWordBits) return on_words(code, Op::FindILsb, code.convert(value, Basic::Uint));
  const WordPair words = split_words(code, value);
  const Value in_low = on_words(code, Op::FindILsb, words.low);
  return code.elementwise(Op::UMin, in_low.type, {in_low, position_in_high(code, Op::FindILsb, words.high)});
}

/// In a signed integer, the highest bit that differs from the sign.
Value highest_bit(Emitter& code, Value value) {
  const bool is_signed = info(value.type->basic).is_signed;
  if (width_of(value) <= kWordBits)
    return on_words(code, is_signed ? Op::FindSMsb : Op::FindUMsb, code.convert(value, Basic::Uint));
  if (is_signed)
    value = code.binary(Operator::BitXor, value, with_constant(code, Operator::ShiftRight, value, width_of(value) - 1));
  const WordPair words = split_words(code, value);
  const Value in_low = on_words(code, Op::FindUMsb, words.low);
  return code.elementwise(Op::SMax, in_low.type, {in_low, position_in_high(code, Op::FindUMsb, words.high)});
}

Value reverse_bits(Emitter& code, Value value) {
  const Basic basic = value.type->basic;
  if (width_of(value) == kWordBits) return on_words(code, Op::BitReverse, value);
  if (width_of(value) < kWordBits) {
    const Value reversed = on_words(code, Op::BitReverse, code.convert(value, Basic::Uint));
    return code.convert(with_constant(code, Operator::ShiftRight, reversed, kWordBits - width_of(value)), basic);
  }
  const WordPair words = split_words(code, value);
  const Value high = code.convert(on_words(code, Op::BitReverse, words.low), basic);
  const Value low = code.convert(on_words(code, Op::BitReverse, words.high), basic);
  return code.binary(Operator::BitOr, with_constant(code, Operator::ShiftLeft, high, kWordBits), low);
}

/// Makes each component of a value of `type` from its index.
Value by_components(Emitter& code, const Type* type, const std::function<Value(uint32_t)>& compute) {
  FixedVector<ir::Value, 16> components;
  for (uint32_t index = 0; index < type->components(); ++index) components.push_back(compute(index).id);
  return code.from_components(type, components);
}

/// Each component of the result is `op` on a pair of those of `firsts` and `seconds`.
Value pack_pairs(const BuiltinCall& call, Op op, Value firsts, Value seconds) {
  Emitter& code = call.code;
  return by_components(code, call.result, [&](uint32_t index) {
    const Value pair = code.from_components(call.types().vector(firsts.type->basic, 2),
                                            {code.component(firsts, index).id, code.component(seconds, index).id});
    return code.emit(op, call.types().single(call.result->basic), {pair.id});
  });
}

/// `op` makes a pair of each component of the first argument. This gives one `member` of each, as a value of `type`.
Value unpack_pairs(const BuiltinCall& call, Op op, const Type* type, uint32_t member) {
  Emitter& code = call.code;
  return by_components(code, type, [&](uint32_t index) {
    const Value pair = code.emit(op, call.types().vector(type->basic, 2), {code.component(call[0], index).id});
    return code.component(pair, member);
  });
}

/// A vector of four with the offset of each byte in a word.
Value byte_offsets(Emitter& code, const Type* type) {
  return by_components(code, type, [&](uint32_t index) { return code.uint(index * kByteBits); });
}

/// The four bytes of a word, as ints or uints, and extended as such.
Value bytes_of(const BuiltinCall& call, Value word, Basic basic) {
  Emitter& code = call.code;
  const Value whole = code.convert(word, basic);
  const Op extract = info(basic).is_signed ? Op::BitFieldSExtract : Op::BitFieldUExtract;
  return by_components(code, call.types().vector(basic, kWordBytes), [&](uint32_t index) {
    return code.emit(extract, whole.type, {whole.id, code.uint(index * kByteBits).id, code.uint(kByteBits).id});
  });
}

Value pack_bytes(const BuiltinCall& call, Value values) {
  Emitter& code = call.code;
  const Value bytes = with_constant(code, Operator::BitAnd, code.convert(values, Basic::Uint), UINT8_MAX);
  const Value placed = code.binary(Operator::ShiftLeft, bytes, byte_offsets(code, bytes.type));
  return code.convert(fold_components(call.context, Operator::BitOr, placed), call.result->basic);
}

Value pack_clamped_bytes(const BuiltinCall& call) {
  const Type* const type = call[0].type;
  const bool is_signed = call.result->basic == Basic::PackedInt8;
  const Value least = call.code.number(type, is_signed ? INT8_MIN : 0);
  const Value greatest = call.code.number(type, is_signed ? INT8_MAX : UINT8_MAX);
  return pack_bytes(call, call.code.elementwise(Op::SClamp, type, {call[0], least, greatest}));
}

/// msad4: component i adds up how far the reference's bytes are from the four bytes of the source that start at byte i.
/// A reference byte of 0 is left out.
Value masked_differences(const BuiltinCall& call) {
  Emitter& code = call.code;
  const Value reference = bytes_of(call, call[0], Basic::Uint);
  const Value is_masked = with_constant(code, Operator::Equal, reference, 0);
  const Value source[] = {bytes_of(call, code.component(call[1], 0), Basic::Uint),
                          bytes_of(call, code.component(call[1], 1), Basic::Uint)};
  const Value sums = by_components(code, call.result, [&](uint32_t start) {
    const Value window = code.emit(Op::VectorShuffle, reference.type, {source[0].id, source[1].id},
                                   {start, start + 1, start + 2, start + 3});
    const Value distances = on_words(code, Op::SAbs, code.binary(Operator::Subtract, reference, window));
    return fold_components(call.context, Operator::Add, code.select(is_masked, code.zero(reference.type), distances));
  });
  return code.binary(Operator::Add, call[2], sums);
}

Value packed_dot_product(const BuiltinCall& call) {
  Features& features = call.context.features;
  features.require(spv::Capability::DotProduct, "SPV_KHR_integer_dot_product");
  features.require(spv::Capability::DotProductInput4x8BitPacked);
  const Op op = info(call.result->basic).is_signed ? Op::SDot : Op::UDot;
  const auto format = static_cast<uint32_t>(spv::PackedVectorFormat::PackedVectorFormat4x8Bit);
  return call.code.binary(Operator::Add, call.code.emit(op, call.result, {call[0].id, call[1].id}, {format}), call[2]);
}

Value half_dot_product(const BuiltinCall& call) {
  Emitter& code = call.code;
  const Value left = code.convert(call[0], Basic::Float);
  const Value right = code.convert(call[1], Basic::Float);
  return code.binary(Operator::Add, code.emit(Op::Dot, call.result, {left.id, right.id}), call[2]);
}

/// Each pair of components is one number, with its low word first.
Value add_word_pairs(const BuiltinCall& call) {
  Emitter& code = call.code;
  const Value sums = code.binary(Operator::Add, call[0], call[1]);
  const Value carries = code.convert(code.binary(Operator::Less, sums, call[0]), Basic::Uint);
  const Value carried = by_components(code, call.result, [&](uint32_t index) {
    return index % 2 == 0 ? code.uint(0) : code.component(carries, index - 1);
  });
  return code.binary(Operator::Add, sums, carried);
}

}  // namespace

Value lower_bits(const BuiltinCall& call) {
  Emitter& code = call.code;
  switch (call.function.operation) {
    case Operation::AddUint64: return add_word_pairs(call);
    case Operation::CountBits: return count_bits(code, call[0]);
    case Operation::DotHalves: return half_dot_product(call);
    case Operation::DotPacked: return packed_dot_product(call);
    case Operation::FirstBitHigh: return highest_bit(code, call[0]);
    case Operation::FirstBitLow: return lowest_bit(code, call[0]);
    case Operation::FloatToHalf: return pack_pairs(call, Op::PackHalf2x16, call[0], code.zero(call[0].type));
    case Operation::HalfToFloat: return unpack_pairs(call, Op::UnpackHalf2x16, call.result, 0);
    case Operation::JoinDouble: return pack_pairs(call, Op::Bitcast, call[0], call[1]);
    case Operation::MaskedDifferences: return masked_differences(call);
    case Operation::Pack: return pack_bytes(call, call[0]);
    case Operation::PackClamped: return pack_clamped_bytes(call);
    case Operation::ReverseBits: return reverse_bits(code, call[0]);
    case Operation::SplitDouble:
      for (const uint32_t word : {0U, 1U}) call.give(1 + word, unpack_pairs(call, Op::Bitcast, call[1].type, word));
      return {.type = call.result};
    case Operation::Unpack: {
      const Basic basic = call.result->basic;
      return code.convert(bytes_of(call, call[0], info(basic).is_signed ? Basic::Int : Basic::Uint), basic);
    }
    default: return code.bitcast(call[0], call.result->basic);
  }
}

}  // namespace tepui::hlsl::lowering

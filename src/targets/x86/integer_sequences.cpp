#include "targets/x86/integer_sequences.hpp"

#include <algorithm>
#include <bit>

namespace tepui::x86 {
namespace {

using enum Mnemonic;

constexpr uint32_t kByteBits = 8, kWordBits = 32;

/// Copies each odd lane to the even lane below it.
Vector odd_lanes(Builder& builder, Vector x) { return builder.with_immediate(vpshufd, x, 0b11'11'01'01); }

/// The even bytes or the odd ones, each extended to 16 bits.
Vector widen_bytes(Forms& forms, PackedBytes packed, bool takes_odd) {
  constexpr uint32_t kEvenBytes = 0x00ff00ff;
  Builder& builder = forms.builder();
  Vector bytes = forms.vector(packed.bytes);
  if (!takes_odd) {
    if (!packed.is_signed) return builder.binary(vpand, bytes, builder.splat(kEvenBytes));
    bytes = builder.with_immediate(vpsllw, bytes, kByteBits);
  }
  return builder.with_immediate(packed.is_signed ? vpsraw : vpsrlw, bytes, kByteBits);
}

/// Whether a mask has cleared the top bit of each byte, as it has of weights with 4 or 6 bits.
bool has_small_bytes(const cpu::WaveFacts& facts, ir::Value bytes, int depth = 3) {
  constexpr uint32_t kTopBits = 0x80808080;
  if (const std::optional<uint32_t> bits = facts.literal(bytes)) return (*bits & kTopBits) == 0;
  const ir::Inst& inst = facts.code()[bytes];
  const auto is_small = [&](ir::Value operand) { return depth != 0 && has_small_bytes(facts, operand, depth - 1); };
  if (inst.op == ir::Op::BitwiseAnd) return std::ranges::any_of(inst.operands(), is_small);
  return inst.op == ir::Op::BitwiseOr && std::ranges::all_of(inst.operands(), is_small);
}

}  // namespace

/// vpmuludq multiplies the even lanes, and leaves the high word of each product in the odd lane above.
Vector multiply_high(Forms& forms, ir::Value a, ir::Value b) {
  constexpr uint32_t kOddLaneBits = 0b1010'1010;
  Builder& builder = forms.builder();
  const auto odd_lanes_of = [&](ir::Value factor) {
    return forms.facts().is_uniform(factor) ? forms.vector(factor) : odd_lanes(builder, forms.vector(factor));
  };
  const Vector all_of_a = forms.vector(a);
  const Vector even_results = odd_lanes(builder, builder.binary(vpmuludq, all_of_a, forms.vector(b)));
  const Vector odd_of_a = odd_lanes_of(a);
  const Vector odd_results = builder.binary(vpmuludq, odd_of_a, odd_lanes_of(b));
  return builder.with_immediate(vblendps, even_results, odd_results, kOddLaneBits);
}

/// Looks up each nibble in a table, and then a multiplication sums the four bytes into the top one.
Vector count_bits(Builder& builder, Vector x) {
  // Byte n of each 128-bit half is the number of bits in n.
  constexpr Row kBitsInNibble = {0x02010100, 0x03020201, 0x03020201, 0x04030302,
                                 0x02010100, 0x03020201, 0x03020201, 0x04030302};
  constexpr uint32_t kNibbleBits = 4, kLowNibbles = 0x0f0f0f0f, kOneInEachByte = 0x01010101;
  const Vector table = builder.row(kBitsInNibble);
  const auto count_low_nibbles = [&](Vector bytes) {
    return builder.binary(vpshufb, table, builder.binary(vpand, bytes, builder.splat(kLowNibbles)));
  };
  const Vector low_counts = count_low_nibbles(x);
  const Vector high_counts = count_low_nibbles(builder.with_immediate(vpsrld, x, kNibbleBits));
  const Vector byte_counts = builder.binary(vpaddd, low_counts, high_counts);
  const Vector sums = builder.binary(vpmulld, byte_counts, builder.splat(kOneInEachByte));
  return builder.with_immediate(vpsrld, sums, kWordBits - kByteBits);
}

/// Converts the word to a float, whose exponent says where the top bit is.
Vector leading_zeros(Builder& builder, Vector x) {
  constexpr uint32_t kFractionBits = 23, kExponentBias = 127;
  // Clearing the bit below the top one keeps the conversion from rounding up.
  const Vector cleared = builder.binary(vpandn, builder.with_immediate(vpsrld, x, 1), x);
  const Vector as_float = builder.unary(vcvtdq2ps, cleared);
  const Vector zeros = builder.binary(vpsubd, builder.splat(kExponentBias + kWordBits - 1),
                                      builder.with_immediate(vpsrld, as_float, kFractionBits));
  // With bit 31 set, the float is negative and the count falls below 0. For zero, it is above 32.
  return builder.binary(vpminsd, builder.binary(vpmaxsd, zeros, builder.zeros()), builder.splat(kWordBits));
}

/// ~x & (x - 1) has a bit for each trailing zero.
Vector trailing_zeros(Builder& builder, Vector x) {
  const Vector less_one = builder.binary(vpaddd, x, builder.ones());
  return count_bits(builder, builder.binary(vpandn, x, less_one));
}

/// Divides in doubles, which is exact. The double 2^52 + n has the word n as its low word, under the high word of 2^52.
/// That converts unsigned words both ways.
Vector divide(Forms& forms, ir::Value dividend, ir::Value divisor) {
  constexpr auto kBaseBits = std::bit_cast<uint64_t>(0x1p52);
  Builder& builder = forms.builder();
  const Vector base = builder.splat_double(kBaseBits);
  const auto as_doubles = [&](Mnemonic unpack, ir::Value words) {
    const Vector above_base = builder.binary(unpack, forms.vector(words), builder.splat(kBaseBits >> kWordBits));
    return builder.binary(vsubpd, above_base, base);
  };
  const auto divide_row = [&](Mnemonic unpack) {
    const Vector dividends = as_doubles(unpack, dividend);
    const Vector quotients = builder.binary(vdivpd, dividends, as_doubles(unpack, divisor));
    return builder.binary(vaddpd, builder.with_immediate(vroundpd, quotients, kRoundToZero), base);
  };
  const Vector first_row = divide_row(vunpcklps);
  const Vector second_row = divide_row(vunpckhps);
  return builder.with_immediate(vshufps, first_row, second_row, kEvenWords);
}

/// vpmaddwd sums two products of 16-bit numbers, so it takes the even bytes and then the odd ones.
Vector dot4(Forms& forms, PackedBytes a, PackedBytes b) {
  // vpmaddubsw sums two products of an unsigned and a signed byte. With one factor below 128, that never saturates.
  if (has_small_bytes(forms.facts(), b.bytes)) std::swap(a, b);
  if (has_small_bytes(forms.facts(), a.bytes) && b.is_signed) {
    constexpr uint32_t kOneInEachHalf = 0x00010001;
    const Vector pairs = forms.builder().binary(vpmaddubsw, forms.vector(a.bytes), forms.vector(b.bytes));
    return forms.builder().binary(vpmaddwd, pairs, forms.builder().splat(kOneInEachHalf));
  }
  const auto sum_of_two = [&](bool takes_odd) {
    const Vector left = widen_bytes(forms, a, takes_odd);
    const Vector right = widen_bytes(forms, b, takes_odd);
    return forms.builder().binary(vpmaddwd, left, right);
  };
  const Vector even = sum_of_two(false);
  const Vector odd = sum_of_two(true);
  return forms.builder().binary(vpaddd, even, odd);
}

}  // namespace tepui::x86

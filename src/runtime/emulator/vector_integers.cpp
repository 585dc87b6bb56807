// The vector ALU's integer and bitwise operations.
#include <cstdlib>

#include <utility>
#include "runtime/emulator/vector_alu.hpp"

namespace tepui::emulator::vector_integers {
namespace {

// clang-format off
template <class T> Exact<T> add(T a, T b) { return {I64{a} + b}; }
template <class T> Exact<T> subtract(T a, T b) { return {I64{a} - b}; }
template <class T> Exact<T> multiply_add(T a, T b, T c) { return {I64{a} * b + c}; }
template <class T> T minimum(T a, T b) { return std::min(a, b); }
template <class T> T maximum(T a, T b) { return std::max(a, b); }
template <class T> T minimum3(T a, T b, T c) { return std::min({a, b, c}); }
template <class T> T maximum3(T a, T b, T c) { return std::max({a, b, c}); }
template <class T> T median(T a, T b, T c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); }
template <class T, class Count = U32> T shift_left(Count count, T a) { return a << count % kWidth<T>; }
template <class T, class Count = U32> T shift_right(Count count, T a) { return a >> count % kWidth<T>; }
template <class T> T extract(T a, U32 offset, U32 width) { return extract_field(a, offset % 32, width % 32); }
template <class T> I64 product24(T a, T b) { return I64{extract_field(a, 0, 24)} * extract_field(b, 0, 24); }
// clang-format on

U16 multiply16(U16 a, U16 b) { return U32{a} * b; }

Flagged<Exact<U32>> with_carry(I64 exact) { return {{exact}, exact >> 32 != 0}; }

template <class Narrow, class Wide>
Flagged<Wide> multiply_add_wide(Narrow a, Narrow b, Wide c) {
  const Wide product = Wide{a} * b;
  const auto sum = static_cast<Wide>(static_cast<uint64_t>(product) + static_cast<uint64_t>(c));
  const bool overflows = (sum < c) != std::cmp_less(product, 0);
  return {sum, std::is_signed_v<Wide> ? (sum < 0) != overflows : overflows};
}

template <class T, unsigned kBits>
Exact<T> dot(T a, T b, T sum) {
  I64 total = sum;
  for (unsigned at = 0; at < 32; at += kBits) total += I64{extract_field(a, at, kBits)} * extract_field(b, at, kBits);
  return {total};
}

template <class Narrow, class T>
Exact<T> dot_pairs(Pair<Narrow> a, Pair<Narrow> b, T sum) {
  return {I64{a.low} * b.low + I64{a.high} * b.high + sum};
}

template <unsigned kBits>
Exact<U32> sum_of_differences(U32 a, U32 b, U32 sum) {
  I64 total = sum;
  for (unsigned at = 0; at < 32; at += kBits)
    total += std::abs(I64{extract_field(a, at, kBits)} - extract_field(b, at, kBits));
  return {total};
}

U32 average_bytes(U32 a, U32 b, U32 round) {
  U32 result = 0;
  for (unsigned at = 0; at < 32; at += 8)
    result |= (extract_field(a, at, 8) + extract_field(b, at, 8) + extract_field(round, at, 1)) / 2 << at;
  return result;
}

/// Selectors from 8 on give the sign of an odd byte, then zero, then all ones.
U32 permute_bytes(U32 high, U32 low, U32 selectors) {
  const U64 bytes = join(low, high);
  U32 result = 0;
  for (unsigned at = 0; at < 32; at += 8) {
    const unsigned selector = extract_field(selectors, at, 8);
    const bool ones = selector > 12 || (selector >= 8 && selector < 12 && bit(bytes, (selector - 8) * 16 + 15));
    result |= (selector < 8 ? static_cast<uint8_t>(bytes >> selector * 8) : ones ? 0xffU : 0) << at;
  }
  return result;
}

constexpr Operation kOperations[] = {
    vop(kVop1 + 0x01, "v_mov_b32", [](U32 a) { return a; }),
    vop(kVop1 + 0x37, "v_not_b32", [](U32 a) { return ~a; }),
    vop(kVop1 + 0x38, "v_bfrev_b32", kCall<reverse_bits<U32>>),
    vop(kVop1 + 0x39, "v_ffbh_u32", kCall<zeros_above_highest_bit<U32>>),
    vop(kVop1 + 0x3a, "v_ffbl_b32", kCall<lowest_bit<U32>>),
    vop(kVop1 + 0x3b, "v_ffbh_i32", kCall<zeros_above_highest_bit<I32>>),

    vop(kVop2 + 0x01, "v_cndmask_b32", [](U32 a, U32 b, bool second) { return second ? b : a; }),
    vop(kVop2 + 0x09, "v_mul_i32_i24", [](I32 a, I32 b) { return Exact<I32>{product24(a, b)}; }),
    vop(kVop2 + 0x0a, "v_mul_hi_i32_i24", [](I32 a, I32 b) -> U32 { return product24(a, b) >> 32; }),
    vop(kVop2 + 0x0b, "v_mul_u32_u24", [](U32 a, U32 b) { return Exact<U32>{product24(a, b)}; }),
    vop(kVop2 + 0x0c, "v_mul_hi_u32_u24", [](U32 a, U32 b) -> U32 { return product24(a, b) >> 32; }),
    vop(kVop2 + 0x0d, "v_dot4c_i32_i8", kCall<dot<I32, 8>>, kAccumulates),
    vop(kVop2 + 0x11, "v_min_i32", kCall<minimum<I32>>),
    vop(kVop2 + 0x12, "v_max_i32", kCall<maximum<I32>>),
    vop(kVop2 + 0x13, "v_min_u32", kCall<minimum<U32>>),
    vop(kVop2 + 0x14, "v_max_u32", kCall<maximum<U32>>),
    vop(kVop2 + 0x16, "v_lshrrev_b32", kCall<shift_right<U32>>),
    vop(kVop2 + 0x18, "v_ashrrev_i32", kCall<shift_right<I32>>),
    vop(kVop2 + 0x1a, "v_lshlrev_b32", kCall<shift_left<U32>>),
    vop(kVop2 + 0x1b, "v_and_b32", [](U32 a, U32 b) { return a & b; }),
    vop(kVop2 + 0x1c, "v_or_b32", [](U32 a, U32 b) { return a | b; }),
    vop(kVop2 + 0x1d, "v_xor_b32", [](U32 a, U32 b) { return a ^ b; }),
    vop(kVop2 + 0x1e, "v_xnor_b32", [](U32 a, U32 b) { return ~(a ^ b); }),
    vop(kVop2 + 0x25, "v_add_nc_u32", kCall<add<U32>>),
    vop(kVop2 + 0x26, "v_sub_nc_u32", kCall<subtract<U32>>),
    vop(kVop2 + 0x27, "v_subrev_nc_u32", [](U32 a, U32 b) { return subtract(b, a); }),
    vop(kVop2 + 0x28, "v_add_co_ci_u32", [](U32 a, U32 b, bool c) { return with_carry(I64{a} + b + c); }),
    vop(kVop2 + 0x29, "v_sub_co_ci_u32", [](U32 a, U32 b, bool c) { return with_carry(I64{a} - b - c); }),
    vop(kVop2 + 0x2a, "v_subrev_co_ci_u32", [](U32 a, U32 b, bool c) { return with_carry(I64{b} - a - c); }),

    vop(0x142, "v_mad_i32_i24", [](I32 a, I32 b, I32 c) { return Exact<I32>{product24(a, b) + c}; }),
    vop(0x143, "v_mad_u32_u24", [](U32 a, U32 b, U32 c) { return Exact<U32>{product24(a, b) + c}; }),
    vop(0x148, "v_bfe_u32", kCall<extract<U32>>),
    vop(0x149, "v_bfe_i32", kCall<extract<I32>>),
    vop(0x14a, "v_bfi_b32", [](U32 mask, U32 a, U32 b) { return (mask & a) | (~mask & b); }),
    vop(0x14d, "v_lerp_u8", kCall<average_bytes>),
    vop(0x14e, "v_alignbit_b32", [](U32 a, U32 b, U32 c) -> U32 { return join(b, a) >> c % 32; }),
    vop(0x14f, "v_alignbyte_b32", [](U32 a, U32 b, U32 c) -> U32 { return join(b, a) >> c % 4 * 8; }),
    vop(0x152, "v_min3_i32", kCall<minimum3<I32>>),
    vop(0x153, "v_min3_u32", kCall<minimum3<U32>>),
    vop(0x155, "v_max3_i32", kCall<maximum3<I32>>),
    vop(0x156, "v_max3_u32", kCall<maximum3<U32>>),
    vop(0x158, "v_med3_i32", kCall<median<I32>>),
    vop(0x159, "v_med3_u32", kCall<median<U32>>),
    vop(0x15a, "v_sad_u8", kCall<sum_of_differences<8>>),
    vop(0x15c, "v_sad_u16", kCall<sum_of_differences<16>>),
    vop(0x15d, "v_sad_u32", kCall<sum_of_differences<32>>),
    vop(0x169, "v_mul_lo_u32", [](U32 a, U32 b) { return a * b; }),
    vop(0x16a, "v_mul_hi_u32", [](U32 a, U32 b) -> U32 { return U64{a} * b >> 32; }),
    vop(0x16c, "v_mul_hi_i32", [](I32 a, I32 b) -> U32 { return I64{a} * b >> 32; }),
    vop(0x176, "v_mad_u64_u32", kCall<multiply_add_wide<U32, U64>>),
    vop(0x177, "v_mad_i64_i32", kCall<multiply_add_wide<I32, I64>>),
    vop(0x178, "v_xor3_b32", [](U32 a, U32 b, U32 c) { return a ^ b ^ c; }),
    vop(0x2ff, "v_lshlrev_b64", kCall<shift_left<U64>>),
    vop(0x300, "v_lshrrev_b64", kCall<shift_right<U64>>),
    vop(0x301, "v_ashrrev_i64", kCall<shift_right<I64>>),
    vop(0x30f, "v_add_co_u32", [](U32 a, U32 b) { return with_carry(I64{a} + b); }),
    vop(0x310, "v_sub_co_u32", [](U32 a, U32 b) { return with_carry(I64{a} - b); }),
    vop(0x319, "v_subrev_co_u32", [](U32 a, U32 b) { return with_carry(I64{b} - a); }),
    vop(0x344, "v_perm_b32", kCall<permute_bytes>),
    vop(0x345, "v_xad_u32", [](U32 a, U32 b, U32 c) { return (a ^ b) + c; }),
    vop(0x346, "v_lshl_add_u32", [](U32 a, U32 b, U32 c) { return (a << b % 32) + c; }),
    vop(0x347, "v_add_lshl_u32", [](U32 a, U32 b, U32 c) { return (a + b) << c % 32; }),
    vop(0x363, "v_bfm_b32", [](U32 a, U32 b) -> U32 { return low_bits(a % 32) << b % 32; }),
    vop(0x364, "v_bcnt_u32_b32", [](U32 a, U32 b) { return std::popcount(a) + b; }),
    vop(0x36d, "v_add3_u32", [](U32 a, U32 b, U32 c) { return a + b + c; }),
    vop(0x36f, "v_lshl_or_b32", [](U32 a, U32 b, U32 c) { return a << b % 32 | c; }),
    vop(0x371, "v_and_or_b32", [](U32 a, U32 b, U32 c) { return (a & b) | c; }),
    vop(0x372, "v_or3_b32", [](U32 a, U32 b, U32 c) { return a | b | c; }),
    vop(0x373, "v_mad_u32_u16", [](U16 a, U16 b, U32 c) { return Exact<U32>{I64{a} * b + c}; }),
    vop(0x375, "v_mad_i32_i16", [](I16 a, I16 b, I32 c) { return Exact<I32>{I64{a} * b + c}; }),
    vop(0x376, "v_sub_nc_i32", kCall<subtract<I32>>),
    vop(0x37f, "v_add_nc_i32", kCall<add<I32>>),

    vop(0x303, "v_add_nc_u16", kCall<add<U16>>),
    vop(0x304, "v_sub_nc_u16", kCall<subtract<U16>>),
    vop(0x305, "v_mul_lo_u16", kCall<multiply16>),
    vop(0x307, "v_lshrrev_b16", kCall<shift_right<U16, U16>>),
    vop(0x308, "v_ashrrev_i16", kCall<shift_right<I16, U16>>),
    vop(0x309, "v_max_u16", kCall<maximum<U16>>),
    vop(0x30a, "v_max_i16", kCall<maximum<I16>>),
    vop(0x30b, "v_min_u16", kCall<minimum<U16>>),
    vop(0x30c, "v_min_i16", kCall<minimum<I16>>),
    vop(0x30d, "v_add_nc_i16", kCall<add<I16>>),
    vop(0x30e, "v_sub_nc_i16", kCall<subtract<I16>>),
    vop(0x314, "v_lshlrev_b16", kCall<shift_left<U16, U16>>),
    vop(0x340, "v_mad_u16", kCall<multiply_add<U16>>),
    vop(0x352, "v_min3_i16", kCall<minimum3<I16>>),
    vop(0x353, "v_min3_u16", kCall<minimum3<U16>>),
    vop(0x355, "v_max3_i16", kCall<maximum3<I16>>),
    vop(0x356, "v_max3_u16", kCall<maximum3<U16>>),
    vop(0x358, "v_med3_i16", kCall<median<I16>>),
    vop(0x359, "v_med3_u16", kCall<median<U16>>),
    vop(0x35e, "v_mad_i16", kCall<multiply_add<I16>>),

    vop3p(0x00, "v_pk_mad_i16", packed(kCall<multiply_add<I16>>)),
    vop3p(0x01, "v_pk_mul_lo_u16", packed(kCall<multiply16>)),
    vop3p(0x02, "v_pk_add_i16", packed(kCall<add<I16>>)),
    vop3p(0x03, "v_pk_sub_i16", packed(kCall<subtract<I16>>)),
    vop3p(0x04, "v_pk_lshlrev_b16", packed(kCall<shift_left<U16, U16>>)),
    vop3p(0x05, "v_pk_lshrrev_b16", packed(kCall<shift_right<U16, U16>>)),
    vop3p(0x06, "v_pk_ashrrev_i16", packed(kCall<shift_right<I16, U16>>)),
    vop3p(0x07, "v_pk_max_i16", packed(kCall<maximum<I16>>)),
    vop3p(0x08, "v_pk_min_i16", packed(kCall<minimum<I16>>)),
    vop3p(0x09, "v_pk_mad_u16", packed(kCall<multiply_add<U16>>)),
    vop3p(0x0a, "v_pk_add_u16", packed(kCall<add<U16>>)),
    vop3p(0x0b, "v_pk_sub_u16", packed(kCall<subtract<U16>>)),
    vop3p(0x0c, "v_pk_max_u16", packed(kCall<maximum<U16>>)),
    vop3p(0x0d, "v_pk_min_u16", packed(kCall<minimum<U16>>)),
    vop3p(0x14, "v_dot2_i32_i16", kCall<dot_pairs<I16, I32>>),
    vop3p(0x15, "v_dot2_u32_u16", kCall<dot_pairs<U16, U32>>),
    vop3p(0x16, "v_dot4_i32_i8", kCall<dot<I32, 8>>),
    vop3p(0x17, "v_dot4_u32_u8", kCall<dot<U32, 8>>),
    vop3p(0x18, "v_dot8_i32_i4", kCall<dot<I32, 4>>),
    vop3p(0x19, "v_dot8_u32_u4", kCall<dot<U32, 4>>),
};

}  // namespace

void add_operations(OperationTable& table) { table.add(kOperations); }

}  // namespace tepui::emulator::vector_integers

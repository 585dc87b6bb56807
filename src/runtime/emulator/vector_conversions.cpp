// The vector ALU's conversions and packing.
#include <cmath>

#include "runtime/emulator/vector_alu.hpp"
#include "support/arithmetic.hpp"

namespace tepui::emulator::vector_conversions {
namespace {

/// Toward zero, saturating. A NaN gives 0.
template <class To>
To saturate(double value) {
  if (std::isnan(value)) return 0;
  return static_cast<To>(std::clamp<double>(value, std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
}

template <class To, class From>
To to_integer(From value) {
  return saturate<To>(value);
}

template <class To, class From>
To to_float(From value) {
  return static_cast<To>(value);
}

template <class To, class From>
To normalize(From value) {
  const double clamped = std::clamp<double>(value, std::is_signed_v<To> ? -1 : 0, 1);
  return saturate<To>(tepui::round_to_even(clamped * std::numeric_limits<To>::max()));
}

template <class To, class From>
Pair<To> pack_normalized(From a, From b) {
  return {normalize<To>(a), normalize<To>(b)};
}

template <class To, class From>
Pair<To> pack_saturated(From a, From b) {
  return {saturate<To>(a), saturate<To>(b)};
}

template <unsigned kByte>
float byte_to_float(U32 word) {
  return static_cast<float>(extract_field(word, 8 * kByte, 8));
}

U32 insert_byte(float value, U32 position, U32 word) {
  const unsigned shift = position % 4 * 8;
  return (word & ~(0xffU << shift)) | U32{saturate<uint8_t>(tepui::round_to_even(value))} << shift;
}

Pair<Half> pack_truncated(float a, float b) {
  return {half_to_float(truncate_to_half(a)), half_to_float(truncate_to_half(b))};
}

// Conversions to integers saturate anyway, so `clamp` changes nothing.
constexpr Operation kOperations[] = {
    vop(kVop1 + 0x03, "v_cvt_i32_f64", kCall<to_integer<I32, double>>, kSaturates),
    vop(kVop1 + 0x04, "v_cvt_f64_i32", kCall<to_float<double, I32>>),
    vop(kVop1 + 0x05, "v_cvt_f32_i32", kCall<to_float<float, I32>>),
    vop(kVop1 + 0x06, "v_cvt_f32_u32", kCall<to_float<float, U32>>),
    vop(kVop1 + 0x07, "v_cvt_u32_f32", kCall<to_integer<U32, float>>, kSaturates),
    vop(kVop1 + 0x08, "v_cvt_i32_f32", kCall<to_integer<I32, float>>, kSaturates),
    vop(kVop1 + 0x0a, "v_cvt_f16_f32", kCall<to_float<Half, float>>),
    vop(kVop1 + 0x0b, "v_cvt_f32_f16", kCall<to_float<float, Half>>),
    vop(kVop1 + 0x0c, "v_cvt_rpi_i32_f32", [](float a) { return saturate<I32>(std::floor(a + 0.5)); }),
    vop(kVop1 + 0x0d, "v_cvt_flr_i32_f32", [](float a) { return saturate<I32>(std::floor(a)); }),
    vop(kVop1 + 0x0e, "v_cvt_off_f32_i4", [](I32 a) { return static_cast<float>(extract_field(a, 0, 4)) / 16; }),
    vop(kVop1 + 0x0f, "v_cvt_f32_f64", kCall<to_float<float, double>>),
    vop(kVop1 + 0x10, "v_cvt_f64_f32", kCall<to_float<double, float>>),
    vop(kVop1 + 0x11, "v_cvt_f32_ubyte0", kCall<byte_to_float<0>>),
    vop(kVop1 + 0x12, "v_cvt_f32_ubyte1", kCall<byte_to_float<1>>),
    vop(kVop1 + 0x13, "v_cvt_f32_ubyte2", kCall<byte_to_float<2>>),
    vop(kVop1 + 0x14, "v_cvt_f32_ubyte3", kCall<byte_to_float<3>>),
    vop(kVop1 + 0x15, "v_cvt_u32_f64", kCall<to_integer<U32, double>>, kSaturates),
    vop(kVop1 + 0x16, "v_cvt_f64_u32", kCall<to_float<double, U32>>),
    vop(kVop1 + 0x50, "v_cvt_f16_u16", kCall<to_float<Half, U16>>),
    vop(kVop1 + 0x51, "v_cvt_f16_i16", kCall<to_float<Half, I16>>),
    vop(kVop1 + 0x52, "v_cvt_u16_f16", kCall<to_integer<U16, Half>>, kSaturates),
    vop(kVop1 + 0x53, "v_cvt_i16_f16", kCall<to_integer<I16, Half>>, kSaturates),
    vop(kVop1 + 0x63, "v_cvt_norm_i16_f16", kCall<normalize<I16, Half>>),
    vop(kVop1 + 0x64, "v_cvt_norm_u16_f16", kCall<normalize<U16, Half>>),
    vop(kVop2 + 0x2f, "v_cvt_pkrtz_f16_f32", kCall<pack_truncated>),
    vop(0x15e, "v_cvt_pk_u8_f32", kCall<insert_byte>),
    vop(0x311, "v_pack_b32_f16",
        [](Half a, Half b) {
          return Pair<Half>{a, b};
        }),
    vop(0x312, "v_cvt_pknorm_i16_f16", kCall<pack_normalized<I16, Half>>),
    vop(0x313, "v_cvt_pknorm_u16_f16", kCall<pack_normalized<U16, Half>>),
    vop(0x368, "v_cvt_pknorm_i16_f32", kCall<pack_normalized<I16, float>>),
    vop(0x369, "v_cvt_pknorm_u16_f32", kCall<pack_normalized<U16, float>>),
    vop(0x36a, "v_cvt_pk_u16_u32", kCall<pack_saturated<U16, U32>>),
    vop(0x36b, "v_cvt_pk_i16_i32", kCall<pack_saturated<I16, I32>>),
};

}  // namespace

void add_operations(OperationTable& table) { table.add(kOperations); }

}  // namespace tepui::emulator::vector_conversions

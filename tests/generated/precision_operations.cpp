// The operations whose results show how floats were rounded: products that must not be fused with a sum, denormals, and
// highp values beside mediump ones. Each keeps its inexact floats to itself, and gives an integer.
#include <bit>
#include <cmath>

#include "generated/operations.hpp"

namespace tepui::generated {
namespace {

/// The product of two odd numbers just above `base`, rounded to `digits` binary digits with ties to even, less the
/// square of `base`. The product has one digit too many, so a fused multiply-add gives another result.
Number unfused(const Operands& in, Number base, int digits) {
  const Number product = (base + (in[0] & 14) + 1) * (base + (in[1] & 14) + 1);
  const Number unit = Number{1} << (static_cast<int>(std::bit_width(product)) - digits);
  const Number rounded = (product + unit / 2 - 1 + (product / unit & 1)) / unit * unit;
  return rounded - base * base;
}

}  // namespace

Operations precision_operations() {
  constexpr Number kBeyondHalves = 100003;
  static const Operation kRows[] = {
      {"u uu", "unfused(#0, #1)", TEPUI_GIVES(unfused(in, 4096, 24)), kNumeric, 0,
       "uint unfused(uint a, uint b) {\n"
       "  precise float r = float((a & 14u) + 4097u) * float((b & 14u) + 4097u) + -16777216.0; return uint(r); }"},
      {"u uu", "unfused_pair(#0, #1)", TEPUI_GIVES(unfused(in, 4096, 24)), kNumeric, 0,
       "uint unfused_pair(uint a, uint b) { vec2 v = vec2((uvec2(a, b) & 14u) + 4097u);\n"
       "  precise vec2 r = float(ZERO + 16777216u) - v * v.yx; return uint(-min(r.x, r.y)); }"},
      {"u uu", "unfused_half(#0, #1)", TEPUI_GIVES(unfused(in, 48, 11)), kNumeric, kNarrowTypes,
       "uint unfused_half(uint a, uint b) {\n"
       "  precise float16_t r = float16_t((a & 14u) + 49u) * float16_t((b & 14u) + 49u) - 2304.0hf; return uint(r); }"},
      {"u uu", "unfused_double(#0, #1)", TEPUI_GIVES(unfused(in, 100663296, 53)), kNumeric, kWideTypes,
       "uint unfused_double(uint a, uint b) { precise double r =\n"
       "  double((a & 14u) + 100663297u) * double((b & 14u) + 100663297u) - 10133099161583616.0lf; return uint(r); }"},
      {"u u", "makes_nan(#0)", TEPUI_GIVES(in[0] & 1), kNumeric, kFastMathMode | kFastMathDefault,
       "uint makes_nan(uint a) { float x = uintBitsToFloat(0x3F800000u | a << 30 & 0x40000000u);\n"
       "  precise float r = x - x; return uint(floatBitsToUint(r) << 1 != 0u); }"},
      {"u u", "floatBitsToUint(uintBitsToFloat(0x800000u | #0 & 0xFFFEu) * 0.5)",
       TEPUI_GIVES((0x800000 | (in[0] & 0xFFFE)) / 2), kNumeric, kDenormals},
      {"u uu", "floatBitsToUint(uintBitsToFloat(#0 & 0xFFFFu) + uintBitsToFloat(#1 & 0xFFu | 1u))",
       TEPUI_GIVES((in[0] & 0xFFFF) + ((in[1] & 0xFF) | 1)), kNumeric, kDenormals},
      {"u bff", "uint(int(far_or_product(#0, #1, #2)))", TEPUI_GIVES(in[0] != 0 ? kBeyondHalves : in[1] * in[2]),
       kNumeric, kMediump,
       "float far_or_product(bool far, mediump float a, mediump float b) { if (far) return 100003.0; return a * b; }"},
      {"u bf", "sum_or_far(#0, #1)", TEPUI_GIVES(in[0] != 0 ? in[1] + 3 : kBeyondHalves), kNumeric, kMediump,
       "uint sum_or_far(bool near, mediump float a) { float r = 100003.0; if (near) r = a + 3.0; return uint(int(r)); "
       "}"},
      {"u uf", "last_of(#0 & 3u, #1)", TEPUI_GIVES((in[0] & 3) != 0 ? in[1] + (in[0] & 3) : 4099), kNumeric, kMediump,
       "uint last_of(uint n, mediump float a) {\n"
       "  float r = 4099.0; for (uint i = 0u; i < n; ++i) { a += 1.0; r = a; } return uint(int(r)); }"},
      // The operand is scaled by 2^-10 or by 2^10 first, in a way that cannot be merged with the helper's own factors.
      {"u f", "scaled_up(#0 * uintBitsToFloat(ZERO + 0x3A800000u))", TEPUI_GIVES(in[0] * 256), kNumeric, kMediump,
       "uint scaled_up(mediump float a) { float r = a * 512.0 * 512.0; return uint(int(r)); }"},
      {"u f", "scaled_down(#0 * float(ZERO + 1024u))", TEPUI_GIVES(in[0]), kNumeric, kMediump,
       "uint scaled_down(mediump float a) { float r = a * 0.00390625 * 0.00390625; return uint(int(r * 64.0)); }"},
      {"u bu", "small_or_large(#0, #1 & 255u)", TEPUI_GIVES(in[0] != 0 ? (in[1] & 255) * 3 : kBeyondHalves), kNumeric,
       kMediump,
       "uint small_or_large(bool small, mediump uint a) { uint r = 100003u; if (small) r = a * 3u; return r; }"},
      {"u u", "widened_integer(#0 & 255u)", TEPUI_GIVES((in[0] & 255) * 3 * 4099 + 70005), kNumeric, kMediump,
       "uint widened_integer(mediump uint a) { uint wide = a * 3u, next = a + 5u - a; return wide * 4099u + (next + "
       "70000u); }"},
      {"u f", "widened(#0)", TEPUI_GIVES(in[0] * 2 * 4099 + 1), kNumeric, kMediump,
       "uint widened(mediump float a) { float wide = a * 2.0; return uint(int(wide * 4099.0 + 1.0)); }"},
      {"u uu", "both_ways(float(#0 & 127u), float(#1 & 255u))", TEPUI_GIVES((in[0] & 127) * (in[1] & 255)), kNumeric,
       kMediump,
       "uint both_ways(mediump float a, mediump float b) { mediump float rough = a * b; float x = a, y = b;\n"
       "  float exact = x * y; return rough < -1.0 ? 0u : uint(exact); }"},
  };
  return kRows;
}

}  // namespace tepui::generated

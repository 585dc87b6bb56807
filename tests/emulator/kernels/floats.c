#include "kernel.h"

#ifndef __AMDGPU__
// The host's library has no functions on halves.
#define __builtin_sqrtf16 (f16) __builtin_sqrtf
#define __builtin_floorf16 (f16) __builtin_floorf
#define __builtin_ceilf16 (f16) __builtin_ceilf
#define __builtin_truncf16 (f16) __builtin_truncf
#define __builtin_rintf16 (f16) __builtin_rintf
#define __builtin_fminf16 (f16) __builtin_fminf
#define __builtin_fmaxf16 (f16) __builtin_fmaxf
#define __builtin_copysignf16 (f16) __builtin_copysignf
#define __builtin_fabsf16 (f16) __builtin_fabsf
#endif

#define FLOAT(index) AS(float, WORD(index))
#define DOUBLE(index) AS(double, WIDE(index))
#define HALF(index) AS(f16, (u16)WORD(index))
/// Which of two zeros is the smaller is open in C, so those results are taken without their sign.
#define OPERATE(put, suffix, a, b, c)                                                                     \
  put(a + b), put(a - b), put(a* b), put(-a* __builtin_fabs##suffix(c)), put(__builtin_floor##suffix(a)), \
      put(__builtin_ceil##suffix(a)), put(__builtin_trunc##suffix(a)), put(__builtin_rint##suffix(a)),    \
      put(__builtin_copysign##suffix(a, b)), put(a < b ? -c : b), put(a * 4), put(b + 1000),              \
      put(__builtin_fabs##suffix(__builtin_fmin##suffix(a + 1, b * 3))),                                  \
      put(__builtin_fabs##suffix(__builtin_fmax##suffix(a + 1, b * 3)))

KERNEL(single_arithmetic) {
  RESULTS;
  const float a = FLOAT(0), b = FLOAT(1), c = FLOAT(2), d = MODEST(3), e = MODEST(4), f = MODEST(5);
  OPERATE(PUT_FLOAT, f, a, b, c), OPERATE(PUT_FLOAT, f, d, e, f);
  PUT_FLOAT(__builtin_fmaf(a, b, c)), PUT_FLOAT(__builtin_fmaf(d, 1.7f, e)), PUT_FLOAT(__builtin_fmaf(d, e, 1.7f));
  PUT_FLOAT(__builtin_fmaf(-d, f, e * e)), PUT_FLOAT(__builtin_fminf(__builtin_fminf(d, f), e));
  PUT_FLOAT(__builtin_fminf(__builtin_fmaxf(d * 0.013f, 0), 1) + 1),
      PUT_FLOAT(__builtin_fminf(__builtin_fmaxf(e, 2), 4));
  PUT_FLOAT(__builtin_fminf(d - __builtin_floorf(d), 0x1.fffffep-1f)), PUT_FLOAT(d * 0.15915494f);
}

KERNEL(double_arithmetic) {
  RESULTS;
  const double a = DOUBLE(0), b = DOUBLE(2), c = DOUBLE(4), d = MODEST(0), e = MODEST(1) * 1.1, f = MODEST(2);
  OPERATE(PUT_DOUBLE, , a, b, c), OPERATE(PUT_DOUBLE, , d, e, f);
  PUT_DOUBLE(__builtin_fma(a, b, c)), PUT_DOUBLE(__builtin_fma(d, e, -f));
}

KERNEL(half_arithmetic) {
  RESULTS;
  const f16 a = HALF(0), b = HALF(1), c = HALF(2), d = MODEST(3), e = MODEST(4), f = MODEST(5);
  OPERATE(PUT_HALF, f16, a, b, c), OPERATE(PUT_HALF, f16, d, e, f);
  PUT_HALF(GPU_OR_HOST(__builtin_fmaf16(a, b, c), (f16)((double)a * b + c)));
  PUT_HALF(d + e), PUT_HALF((u16)WORD(6)), PUT_HALF((short)WORD(6)), PUT((short)d), PUT((u16)__builtin_fabsf16(e));
}

KERNEL(packed_halves) {
  RESULTS;
  typedef f16x2 Pair;
#define PUT_PAIR(value)                 \
  ({                                    \
    const Pair pair = value;            \
    PUT_HALF(pair.x), PUT_HALF(pair.y); \
  })
  const Pair a = AS(Pair, WORD(0)), b = AS(Pair, WORD(1)), c = {MODEST(2), MODEST(3)}, d = {MODEST(4), MODEST(5)};
  PUT_PAIR(a + b), PUT_PAIR(a * b.yx), PUT_PAIR(c - d), PUT_PAIR(c * (f16)2), PUT_PAIR((c + (Pair){1.5, -3}));
  PUT_PAIR(__builtin_elementwise_min(c + (f16)1, d + (f16)1)),
      PUT_PAIR(__builtin_elementwise_max(c + (f16)1, d + (f16)1));
  PUT_PAIR(
      GPU_OR_HOST(__builtin_elementwise_fma(c, -d, a), ((Pair){a.x - (double)c.x * d.x, a.y - (double)c.y * d.y})));
}

float dot(f16x2, f16x2, float, _Bool) __asm("llvm.amdgcn.fdot2");

KERNEL(mixed_precision) {
  RESULTS;
  const f16x2 a = AS(f16x2, WORD(0)), b = AS(f16x2, WORD(1));
  const float c = MODEST(2);
  PUT_FLOAT(__builtin_fmaf(a.x, b.y, c)), PUT_FLOAT(__builtin_fmaf(-(float)a.y, c, __builtin_fabsf(b.x)));
  PUT_HALF(__builtin_fmaf(a.y, c, c));
  const f16x2 d = {(int)c, 3}, e = {(int)MODEST(3), (int)MODEST(4)};
  PUT(AS(u32, ((f16x2){__builtin_fmaf(d.x, c, 1), __builtin_fmaf(e.y, c, 2)})));
  PUT_FLOAT(GPU_OR_HOST(dot(d, e, 0.5f, 0), (float)d.x * e.x + (float)d.y * e.y + 0.5f));
}

KERNEL(exact_division) {
  RESULTS;
  for (int i = 0; i < 7; ++i) PUT_FLOAT(FLOAT(i) / FLOAT(i + 1)), PUT_FLOAT(MODEST(i) / FLOAT(7 - i));
  for (int i = 0; i < 5; ++i) PUT_DOUBLE(DOUBLE(i) / DOUBLE(i + 2)), PUT_DOUBLE(MODEST(i) / DOUBLE(5 - i));
  PUT_HALF((f16)1 / HALF(0));
}

KERNEL(exact_roots) {
  RESULTS;
  for (int i = 0; i < 7; ++i) PUT_FLOAT(__builtin_sqrtf(FLOAT(i))), PUT_DOUBLE(__builtin_sqrt(DOUBLE(i)));
  PUT_HALF(__builtin_sqrtf16(HALF(0)));
}

KERNEL(transcendentals) {
  RESULTS;
  // Estimates are compared to 12 bits after the point.
#define PUT_ESTIMATE(gpu, host) PUT((int)__builtin_floorf((float)GPU_OR_HOST(gpu, host) * 4096 + 0.3f))
  const float x = MODEST(0) / 64, positive = __builtin_fabsf(MODEST(1)) + 0.25f;
  PUT_ESTIMATE(__builtin_amdgcn_sinf(x), __builtin_sin(x * 6.283185307179586));
  PUT_ESTIMATE(__builtin_amdgcn_cosf(x), __builtin_cos(x * 6.283185307179586));
  PUT_ESTIMATE(__builtin_amdgcn_exp2f(x), __builtin_exp2(x));
  PUT_ESTIMATE(__builtin_amdgcn_logf(positive), __builtin_log2(positive));
  PUT_ESTIMATE(__builtin_amdgcn_rcpf(positive), 1.0 / positive);
  PUT_ESTIMATE(__builtin_amdgcn_rsqf(positive), 1 / __builtin_sqrt(positive));
}

KERNEL(conversions) {
  RESULTS;
  const float a = MODEST(0) * 1000;
  PUT_FLOAT(WORD(1)), PUT_FLOAT((int)WORD(1)), PUT_FLOAT(WIDE(1)), PUT_FLOAT((i64)WIDE(1)), PUT_FLOAT(DOUBLE(2));
  PUT_DOUBLE(WORD(1)), PUT_DOUBLE((int)WORD(1)), PUT_DOUBLE(WIDE(1)), PUT_DOUBLE(FLOAT(3)), PUT_FLOAT(HALF(4));
  PUT_HALF(FLOAT(5)), PUT_HALF(a), PUT_HALF(a * 1e-9f), PUT_HALF(DOUBLE(2)), PUT((int)a), PUT((u32)__builtin_fabsf(a));
  PUT((int)(a * 1.1)), PUT((u32)__builtin_fabs(a * 1.1)), PUT_WIDE((i64)(a * 1e9f)), PUT_WIDE((i64)(a * 1e9));
}

KERNEL(exponents) {
  RESULTS;
  int exponent;
  const int shift = (int)WORD(4) >> 23;
  PUT_FLOAT(__builtin_frexpf(FLOAT(0), &exponent)), PUT(exponent), PUT_FLOAT(__builtin_ldexpf(FLOAT(1), shift));
  PUT_DOUBLE(__builtin_frexp(DOUBLE(2), &exponent)), PUT(exponent), PUT_DOUBLE(__builtin_ldexp(DOUBLE(2), shift * 4));
}

KERNEL(float_comparisons) {
  RESULTS;
#define COMPARE(a, b)                                                                                  \
  PUT(a < b), PUT(a <= b), PUT(a == b), PUT(!(a > b)), PUT(!(a >= b)), PUT(a != b),                    \
      PUT(__builtin_islessgreater(a, b)), PUT(__builtin_isunordered(a, b)), PUT(!!__builtin_isinf(a)), \
      PUT(!!__builtin_isnormal(a)), PUT(__builtin_isfpclass(a, 0x2aa)), PUT(__builtin_isfpclass(b, 0x155))
  COMPARE(FLOAT(0), FLOAT(1)), COMPARE(DOUBLE(2), DOUBLE(4)), COMPARE(HALF(6), HALF(7));
}

KERNEL(cube_faces) {
  RESULTS;
  // The table of the Vulkan specification's "Cube Map Face Selection".
  const float x = MODEST(0), y = MODEST(1), z = MODEST(2), ax = MAX(x, -x), ay = MAX(y, -y), az = MAX(z, -z);
  const int face = az >= ax && az >= ay ? 4 + (z < 0) : ay >= ax ? 2 + (y < 0) : x < 0;
  const float across[] = {-z, z, x, x, x, -x}, down[] = {-y, -y, z, -z, -y, -y}, major[] = {x, y, z};
  PUT_FLOAT(GPU_OR_HOST(__builtin_amdgcn_cubeid(x, y, z), face));
  PUT_FLOAT(GPU_OR_HOST(__builtin_amdgcn_cubesc(x, y, z), across[face]));
  PUT_FLOAT(GPU_OR_HOST(__builtin_amdgcn_cubetc(x, y, z), down[face]));
  PUT_FLOAT(GPU_OR_HOST(__builtin_amdgcn_cubema(x, y, z), 2 * major[face / 2]));
}

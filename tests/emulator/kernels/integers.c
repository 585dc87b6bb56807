#include "kernel.h"

#define OPERATE(a, b, c)                                                                                         \
  PUT(a + b), PUT(a - b), PUT(a* b), PUT(a& b), PUT(a | b), PUT(a ^ b), PUT(~(a ^ c)), PUT(a & ~c), PUT(b | ~c), \
      PUT(~(b & c)), PUT(~(a | c)), PUT(~a), PUT(a << b % 32), PUT(a >> b % 32), PUT((int)a >> b % 32),          \
      PUT(MIN(a, b)), PUT(MAX(a, b)), PUT(MIN((int)a, (int)b)), PUT(MAX((int)a, (int)b)), PUT((u64)a* c >> 32),  \
      PUT((i64)(int)a*(int)b >> 32), PUT((int)a < 0 ? -a : a), PUT(a >> 7 & 0x1ff), PUT((int)(a << 5) >> 20),    \
      PUT((i8)b), PUT((short)c), PUT(__builtin_popcount(a)), PUT(a ? __builtin_clz(a) : -1),                     \
      PUT(b ? __builtin_ctz(b) : -1), PUT(__builtin_bitreverse32(c)), PUT(a < b ? c : 77), PUT(a + 0x1234),      \
      PUT(b * 300)

KERNEL(vector_integers) {
  RESULTS;
  const u32 a = WORD(0), b = WORD(1), c = WORD(2);
  OPERATE(a, b, c);
}

KERNEL(scalar_integers) {
  RESULTS;
  const u32 a = UNIFORM(0) ^ seed, b = UNIFORM(1), c = UNIFORM(2) + seed;
  OPERATE(a, b, c);
}

#define OPERATE_WIDE(a, b)                                                                                      \
  PUT_WIDE(a + b), PUT_WIDE(a - b), PUT_WIDE(a* b), PUT_WIDE(a& b), PUT_WIDE(a | b), PUT_WIDE(a ^ b),           \
      PUT_WIDE(a << b % 64), PUT_WIDE(a >> b % 64), PUT_WIDE((i64)a >> b % 64), PUT_WIDE(MIN(a, b)),            \
      PUT_WIDE(MAX((i64)a, (i64)b)), PUT(a == b), PUT(__builtin_popcountl(a)), PUT(a ? __builtin_clzl(a) : 64), \
      PUT(b ? __builtin_ctzl(b) : 64), PUT_WIDE(__builtin_bitreverse64(a)), PUT_WIDE((i64)(int)a*(int)b + a),   \
      PUT_WIDE((a & 0xffffffff) * (b >> 32) + b), PUT_WIDE(a + 0x80000001),                                     \
      PUT_WIDE(b < 0xfffffff0 ? -17 : 0x90000000)

KERNEL(vector_wide_integers) {
  RESULTS;
  const u64 a = WIDE(0), b = WIDE(2);
  OPERATE_WIDE(a, b);
}

KERNEL(scalar_wide_integers) {
  RESULTS;
  const u64 a = (u64)UNIFORM(0) << 32 | seed, b = (u64)UNIFORM(2) << 32 | UNIFORM(3);
  OPERATE_WIDE(a, b);
}

KERNEL(three_operands) {
  RESULTS;
  const u32 a = WORD(0), b = WORD(1), c = WORD(2), d = WORD(3);
  PUT(a + b + c), PUT(a ^ b ^ c), PUT(a | b | c), PUT((a & d) | c), PUT((a << 3) + d), PUT((b + d) << 5);
  PUT(b << 9 | c), PUT((c ^ d) + a), PUT((b & c) | (~b & d)), PUT(__builtin_rotateright32(a, b)),
      PUT(__builtin_bswap32(d));
  PUT(MIN(MIN(a, b), c)), PUT(MAX(MAX((int)a, (int)b), (int)c)), PUT(MIN(MAX((int)d, -1000), 1 << 20));
  PUT((a & 0xffffff) * (b & 0xffffff) + c), PUT(((int)c >> 8) * ((int)d >> 9) + a), PUT_WIDE((u64)(a >> 8) * (b >> 8));
  PUT(__builtin_elementwise_add_sat(a, b)), PUT(__builtin_elementwise_sub_sat(a, b));
  PUT(__builtin_elementwise_add_sat((int)a, (int)b)), PUT(__builtin_elementwise_sub_sat((int)a, (int)b));
  PUT((a & 0xff00ff) | (b >> 8 & 0xff00) | d << 24), PUT(a >> b % 32 & (1u << c % 32) - 1);
}

KERNEL(division) {
  RESULTS;
  const u32 a = WORD(0), b = WORD(1) >> WORD(2) % 32 | 2;
  PUT(a / b), PUT(a % b), PUT((int)(a | 1) / (int)b), PUT((int)(a | 1) % (int)b), PUT(a / 7), PUT((int)a / -10);
  PUT(seed / (UNIFORM(0) >> 20 | 1)), PUT((u16)a / (u16)b);
  const u64 c = WIDE(3) | 1, d = WIDE(5) >> WORD(7) % 64 | 2;
  PUT_WIDE(c / d), PUT_WIDE((i64)c % (i64)d);
}

KERNEL(comparisons) {
  RESULTS;
#define COMPARE(type, x, y)                                                               \
  PUT(((type)x < (type)y) | ((type)x >= (type)(y + 1)) << 1 | ((type)x == (type)y) << 2 | \
      ((type)x > (type)(y ^ 5)) << 3)
  const u64 a = WIDE(0), b = WIDE(2);
  COMPARE(u32, a, b), COMPARE(int, a, b), COMPARE(u64, a, b), COMPARE(i64, a, b), COMPARE(u16, a, b);
  COMPARE(short, a, b), COMPARE(u32, UNIFORM(0), seed), COMPARE(int, UNIFORM(1), 1000), COMPARE(u32, UNIFORM(2), 40000);
}

KERNEL(bytes_and_shorts) {
  RESULTS;
  const u32 a = WORD(0), b = WORD(1);
  PUT((a >> 16) + (b & 0xff)), PUT((i8)(a >> 8) * (short)(b >> 16)), PUT((a >> 24) < (b >> 8 & 0xff));
  const u8x4 c = AS(u8x4, a), d = AS(u8x4, b);
  PUT(AS(u32, c + d)), PUT(AS(u32, c * d)), PUT(AS(u32, c >> (d & (u8)7))),
      PUT(AS(u32, __builtin_elementwise_max(c, d)));
  const i8x4 e = AS(i8x4, a), f = AS(i8x4, b);
  PUT(AS(u32, e - f)), PUT(AS(u32, e >> (f & (i8)7))), PUT(AS(u32, __builtin_elementwise_min(e, f)));
  PUT_FLOAT(c.x), PUT_FLOAT(c.y), PUT_FLOAT(c.z), PUT_FLOAT(c.w), PUT_FLOAT(e.y);
}

KERNEL(packed_integers) {
  RESULTS;
  typedef u16x2 Unsigned;
  typedef shortx2 Signed;
  const Unsigned a = AS(Unsigned, WORD(0)), b = AS(Unsigned, WORD(1)), c = AS(Unsigned, WORD(2));
  const Signed d = AS(Signed, a), e = AS(Signed, b);
  PUT(AS(u32, a + b)), PUT(AS(u32, a - b.yx)), PUT(AS(u32, a * b + c)), PUT(AS(u32, a.xx * c)),
      PUT(AS(u32, a + (u16)7));
  PUT(AS(u32, a << (b & (u16)15))), PUT(AS(u32, a >> (b & (u16)15))), PUT(AS(u32, d >> (short)3));
  PUT(AS(u32, a - (Unsigned){3, 0x3c00})), PUT(AS(u32, a * (Unsigned){0, 0x3f80})), PUT(AS(u32, d + (short)-5));
  PUT(AS(u32, __builtin_elementwise_min(a, b))), PUT(AS(u32, __builtin_elementwise_max(d, e)));
  PUT(AS(u32, __builtin_elementwise_add_sat(d, e))), PUT(AS(u32, __builtin_elementwise_sub_sat(a, b)));
}

KERNEL(dot_products) {
  RESULTS;
  const u32 a = WORD(0), b = WORD(1), c = WORD(2);
  u32 sum = c, signed_sum = c, differences = c;
  for (int at = 0; at < 32; at += 8) {
    const u8 x = a >> at, y = b >> at;
    sum += x * y, signed_sum += (i8)x * (i8)y, differences += MAX(x, y) - MIN(x, y);
  }
  PUT(GPU_OR_HOST(__builtin_amdgcn_udot4(a, b, c, 0), sum));
  PUT(GPU_OR_HOST(__builtin_amdgcn_sdot4(a, b, c, 0), signed_sum));
  PUT(GPU_OR_HOST(__builtin_amdgcn_udot4(a, b, c, 1), sum < c ? ~0u : sum));
  PUT(GPU_OR_HOST(__builtin_amdgcn_sad_u8(a, b, c), differences));
  PUT((a & 0xffff) * (b & 0xffff) + c + (a >> 16) * (b >> 16));
}

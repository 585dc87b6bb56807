#include "kernel.h"

/// Moves data of every width from `from` to `to`, which have 64 bytes.
#define MOVE(space, to, from)                                                                     \
  ((space u32x4*)(to))[0] = ((GLOBAL const u32x4*)(from))[1] + 1;                                 \
  ((space u64*)(to))[2] = ((GLOBAL const u64*)(from))[1], ((space u16*)(to))[12] = WORD(0) >> 16; \
  ((space u16*)(to))[13] = WORD(1), ((space u8*)(to))[28 + WORD(2) % 4] = WORD(3) >> 16;
#define PUT_PARTS(space, from)                                                              \
  PUT(((space u8*)(from))[WORD(4) % 28]), PUT(((space i8*)(from))[WORD(5) % 28]),           \
      PUT_WIDE(((space u64*)(from))[WORD(4) % 3]), PUT(((space u16*)(from))[WORD(6) % 14]), \
      PUT(((space short*)(from))[WORD(7) % 14]),                                            \
      PUT(AS(u32, ((u16x2){((space u16*)(from))[WORD(0) % 14], ((space u16*)(from))[WORD(1) % 14]})))

#ifdef __AMDGPU__
#define IN_LDS __local
#else
#define IN_LDS
#endif

KERNEL(global_widths) {
  RESULTS;
  MOVE(GLOBAL, put + 32, &WORD(0));
  PUT_PARTS(GLOBAL const, &WORD(0));
  for (int i = 0; i < 3; ++i) out[ID * 64 + 48 + i] = in[WORD(3) % 500 * 4 + i];
}

KERNEL(scalar_loads) {
  RESULTS;
  static CONSTANT u32 primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31};
  u32 sum = 0;
#pragma unroll
  for (int i = 0; i < 31; ++i) sum = sum * 3 + in[seed % 64 * 16 + i];
  PUT(sum), PUT(primes[seed % 11]), PUT(primes[WORD(0) % 11]);
}

KERNEL(lds_widths) {
  RESULTS;
  SHARED u32x4 tile[kGroupSize][2];
  MOVE(IN_LDS, tile[LOCAL_ID], &WORD(0));
  synchronize();
  PUT_PARTS(IN_LDS, tile[LOCAL_ID ^ 77]);
  const u32x4 row = tile[LOCAL_ID ^ 100][0];
  PUT(row.x + row.y * row.z - row.w);
}

KERNEL(lds_pairs) {
  RESULTS;
  SHARED u32 words[kGroupSize * 6];
  words[LOCAL_ID * 3] = WORD(0), words[LOCAL_ID * 3 + 2] = WORD(1), words[LOCAL_ID * 3 + 1] = WORD(2);
  for (int i = 3; i < 6; ++i) words[LOCAL_ID + i * kGroupSize] = WORD(i);
  synchronize();
  const u32 at = WORD(6) % 200;
  PUT(words[at] - words[at + 7]), PUT(words[at / 2] - words[at / 2 + 512]);
}

KERNEL(reduction) {
  RESULTS;
  SHARED float sums[kGroupSize];
  sums[LOCAL_ID] = MODEST(0);
  for (u32 half_size = kGroupSize / 2; half_size > 0; half_size /= 2) {
    synchronize();
    if (LOCAL_ID < half_size) sums[LOCAL_ID] += sums[LOCAL_ID + half_size];
  }
  synchronize();
  PUT_FLOAT(sums[0]);
}

/// At the scope of the whole system, clang would write a loop.
#define EXTREME(which, place, value) __scoped_atomic_fetch_##which(place, value, 0, __MEMORY_SCOPE_DEVICE)

/// `own` is this invocation's alone, so the old values are certain. The order does not matter to `common`.
#define ATOMICS(space, type, signed_type, own, common, a, b)                                                          \
  ({                                                                                                                  \
    *(own) = a;                                                                                                       \
    PUT(__atomic_fetch_add(own, b, 0)), PUT(__atomic_fetch_sub(own, a >> 3, 0)), PUT(__atomic_fetch_xor(own, b, 0));  \
    PUT(EXTREME(max, own, a)), PUT(EXTREME(min, (space signed_type*)(own), (signed_type)b));                          \
    PUT(__atomic_fetch_or(own, a >> 9, 0)), PUT(__atomic_fetch_and(own, ~b, 0)), PUT(__atomic_exchange_n(own, a, 0)); \
    type expected = a ^ b % 2;                                                                                        \
    PUT(__atomic_compare_exchange_n(own, &expected, b, 0, 0, 0)), PUT(expected), PUT_WIDE(__atomic_load_n(own, 0));   \
    __atomic_fetch_add(common, a, 0), EXTREME(max, (space signed_type*)(common) + 1, (signed_type)b);                 \
  })

KERNEL(global_atomics) {
  RESULTS;
  ATOMICS(GLOBAL, u32, int, out + ID * 64 + 50, out + 52, WORD(0), WORD(1));
  ATOMICS(GLOBAL, u64, i64, (GLOBAL u64*)out + ID * 32 + 28, (GLOBAL u64*)out + 30, WIDE(2), WIDE(4));
}

KERNEL(lds_atomics) {
  RESULTS;
  SHARED u32 words[kGroupSize + 2];
  SHARED u64 wides[kGroupSize + 2];
  if (LOCAL_ID < 2) words[LOCAL_ID] = wides[LOCAL_ID] = 0;
  synchronize();
  ATOMICS(IN_LDS, u32, int, words + 2 + LOCAL_ID, words, WORD(0), WORD(1));
  ATOMICS(IN_LDS, u64, i64, wides + 2 + LOCAL_ID, wides, WIDE(2), WIDE(4));
  synchronize();
  PUT(words[LOCAL_ID % 2]), PUT_WIDE(wides[LOCAL_ID % 2]);
}

KERNEL(private_arrays) {
  RESULTS;
  u32 large[100] __attribute__((aligned(16)));
  for (u32 i = 0; i < 100; ++i) large[i] = WORD(i % 8) + i;
  MOVE(, large + WORD(0) % 4 * 8, &WORD(0));
  PUT_PARTS(, large + WORD(1) % 4 * 8);
  PUT(large[WORD(2) % 100]), PUT(large[seed % 100]);
}

KERNEL(indexed_registers) {
  RESULTS;
  u32x16 own, common;
  for (int i = 0; i < 16; ++i) own[i] = WORD(i % 8) * (i + 1), common[i] = UNIFORM(i) + i;
  own[seed % 16] = 5, common[seed / 16 % 16] = 6;
  PUT(own[seed / 256 % 16]), PUT(common[seed / 4096 % 16]), PUT(own[seed % 8 + 1]), PUT(own[WORD(0) % 16]);
}

__attribute__((noinline)) static u32 increment(u32* anywhere) { return ++*anywhere; }

KERNEL(flat_pointers) {
  RESULTS;
  SHARED u32 words[kGroupSize];
  u32 own = WORD(0);
  words[LOCAL_ID] = WORD(1);
  PUT(increment(WORD(2) % 3 == 0 ? &own : WORD(2) % 3 == 1 ? (u32*)&words[LOCAL_ID] : (u32*)put + 9));
  PUT(own), PUT(words[LOCAL_ID]);
}

#include "kernel.h"

KERNEL(divergent_loops) {
  RESULTS;
  u32 steps = WORD(1);  // From a uniform start, clang 19 counts a step too many for the lanes that take the goto.
  for (u32 n = WORD(0) % 200 + 1; n != 1; ++steps) {
    n = n % 2 ? 3 * n + 1 : n / 2;
    if (n % 37 == 0) continue;
    for (u32 i = 0; i < n % 5; ++i)
      if (in[(n + i) % 2048] % 97 == 3) goto found;
  }
  PUT(7);
found:
  PUT(steps);
}

KERNEL(switches) {
  RESULTS;
  u32 value = WORD(1);
  for (u32 i = 0; i < seed % 3 + 4; ++i) {
    switch (value % 7) {
      case 0: PUT(value); break;
      case 1: value += in[value % 2048];
      case 4: PUT(i), PUT(~value); break;
      case 5: return;
    }
    if (UNIFORM(i) % 2) value ^= in[value % 1000];
    value = value / 3 + 1;
  }
}

__attribute__((noinline)) static u32 inner(u32 n) { return n * n + 1; }
__attribute__((noinline)) static u32 outer(u32 n) { return n % 2 ? inner(n) : inner(inner(n) + 1) - n; }

KERNEL(calls) {
  RESULTS;
  PUT(outer(WORD(0)));
}

KERNEL(lane_reads) {
  RESULTS;
  const u32 value = WORD(0), source = WORD(1) % 32;
  PUT(GPU_OR_HOST(__builtin_amdgcn_readfirstlane(value), from_lane(value, 0)));
  PUT(GPU_OR_HOST(__builtin_amdgcn_readlane(value, seed % WAVE), from_lane(value, seed)));
  PUT(GPU_OR_HOST(__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 5)), LANE + 5));
  PUT(GPU_OR_HOST(__builtin_amdgcn_ds_bpermute(source * 4, value), from_lane(value, (LANE & 32) + source)));
  PUT(GPU_OR_HOST(__builtin_amdgcn_ds_permute((LANE ^ 5) * 4, value), from_lane(value, LANE ^ 5)));
  PUT(GPU_OR_HOST(__builtin_amdgcn_ds_swizzle(value, 9 << 10 | 31), from_lane(value, LANE ^ 9)));
  PUT(GPU_OR_HOST(__builtin_amdgcn_permlanex16(0u, value, 0x76543210, 0xfedcba98, 0, 0), from_lane(value, LANE ^ 16)));
  PUT(GPU_OR_HOST(__builtin_amdgcn_permlane16(0u, value, ~0u, ~0u, 0, 0), from_lane(value, LANE | 15)));
}

KERNEL(data_parallel_primitives) {
  RESULTS;
  const u32 value = WORD(0), old = WORD(1), column = LANE % 16;
#define MOVE(control, rows, banks, zeros, source, valid)                                                      \
  PUT(GPU_OR_HOST(__builtin_amdgcn_update_dpp(old, value, control, rows, banks, zeros), ({                    \
                    const u32 moved = from_lane(value, source);                                               \
                    !(rows >> LANE / 16 & banks >> column / 4 & 1) ? old : (valid) ? moved : zeros ? 0 : old; \
                  })))
  MOVE(0x1b, 15, 15, 0, LANE ^ 3, 1), MOVE(0x103, 15, 15, 0, LANE + 3, column < 13);
  MOVE(0x112, 15, 15, 1, LANE - 2, column >= 2), MOVE(0x125, 10, 7, 0, LANE - column + (column - 5) % 16, 1);
  MOVE(0x140, 15, 15, 0, LANE ^ 15, 1), MOVE(0x141, 15, 15, 0, LANE ^ 7, 1);
  MOVE(0x156, 15, 15, 0, LANE - column + 6, 1), MOVE(0x169, 15, 15, 0, LANE ^ 9, 1);
  PUT(old + GPU_OR_HOST(__builtin_amdgcn_update_dpp(0u, value, 0x164, 15, 15, 1), from_lane(value, LANE ^ 4)));
  PUT(GPU_OR_HOST(__builtin_amdgcn_mov_dpp8(value, 001234567), from_lane(value, LANE ^ 7)));
}

KERNEL(ballots) {
  RESULTS;
  u64 expected = 0;
  for (u32 lane = 0; lane < WAVE; ++lane) expected |= (u64)(in[(ID - LANE + lane) * 8] % 3 == 0) << lane;
  PUT_WIDE(GPU_OR_HOST(__builtin_amdgcn_uicmp(WORD(0) % 3, 0, 32), expected));
  if (WORD(0) % 3 == 0) PUT(GPU_OR_HOST(__builtin_amdgcn_readfirstlane(LANE), __builtin_ctzl(expected)));
}

KERNEL(dispatch_sizes) {
  RESULTS;
  PUT(GPU_OR_HOST(__builtin_amdgcn_grid_size_x(), 64 * kGroups));
  PUT(GPU_OR_HOST(__builtin_amdgcn_workgroup_size_y(), 2));
  PUT(GPU_OR_HOST(*(CONSTANT u32*)__builtin_amdgcn_implicitarg_ptr(), kGroups));
}

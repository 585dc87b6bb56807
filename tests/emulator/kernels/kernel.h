// Lets one kernel compile as OpenCL C for gfx1030 and as C for the host, where each invocation is a thread.
// A dispatch is two workgroups of 64x2. Each invocation has 8 words of input and room for 64 results.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef signed char i8;
typedef long i64;
typedef _Float16 f16;
typedef u8 u8x4 __attribute__((ext_vector_type(4)));
typedef i8 i8x4 __attribute__((ext_vector_type(4)));
typedef u16 u16x2 __attribute__((ext_vector_type(2)));
typedef short shortx2 __attribute__((ext_vector_type(2)));
typedef f16 f16x2 __attribute__((ext_vector_type(2)));
typedef u32 u32x4 __attribute__((ext_vector_type(4)));
typedef u32 u32x8 __attribute__((ext_vector_type(8)));
typedef u32 u32x16 __attribute__((ext_vector_type(16)));
typedef float floatx4 __attribute__((ext_vector_type(4)));
#define AS(type, ...)                           \
  ({                                            \
    __auto_type from_ = (__VA_ARGS__);          \
    type to_;                                   \
    __builtin_memcpy(&to_, &from_, sizeof to_); \
    to_;                                        \
  })
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { kGroupSize = 128, kGroups = 2, kInvocations = kGroupSize * kGroups };

#ifdef __AMDGPU__

#define GLOBAL __global
#define CONSTANT __constant
#define SHARED __local
#define ENTRY __kernel __attribute__((reqd_work_group_size(64, 2, 1)))
/// An operation that only the GPU has, and what it should give.
#define GPU_OR_HOST(gpu, host) (gpu)
#define LOCAL_ID (__builtin_amdgcn_workitem_id_x() + 64 * __builtin_amdgcn_workitem_id_y())
#define GROUP_ID __builtin_amdgcn_workgroup_id_x()

static inline void synchronize(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#else

#include <pthread.h>

#define GLOBAL
#define CONSTANT const
#define SHARED static
#define ENTRY
#define GPU_OR_HOST(gpu, host) (host)
static _Thread_local u32 LOCAL_ID;
static u32 GROUP_ID;
static pthread_barrier_t barrier;

static void synchronize(void) { pthread_barrier_wait(&barrier); }

/// The `value` of another lane of this wave. The whole workgroup must call it.
static u32 from_lane(u32 value, u32 lane) {
  static u32 values[kGroupSize];
  values[LOCAL_ID] = value;
  synchronize();
  value = values[LOCAL_ID / WAVE * WAVE + lane % WAVE];
  synchronize();
  return value;
}

static struct Launch {
  void (*kernel)(const u32*, u32*, u32);
  const u32* in;
  u32* out;
  u32 seed;
} launch;

static void* invoke(void* id) {
  LOCAL_ID = (u32)(u64)id;
  launch.kernel(launch.in, launch.out, launch.seed);
  return 0;
}

void dispatch(void (*kernel)(const u32*, u32*, u32), const u32* in, u32* out, u32 seed) {
  launch = (struct Launch){kernel, in, out, seed};
  pthread_barrier_init(&barrier, 0, kGroupSize);
  for (GROUP_ID = 0; GROUP_ID < kGroups; ++GROUP_ID) {
    pthread_t threads[kGroupSize];
    for (u64 id = 0; id < kGroupSize; ++id) pthread_create(&threads[id], 0, invoke, (void*)id);
    for (u64 id = 0; id < kGroupSize; ++id) pthread_join(threads[id], 0);
  }
  pthread_barrier_destroy(&barrier);
}

#endif

#define KERNEL(name) ENTRY void name(GLOBAL const u32* restrict in, GLOBAL u32* restrict out, u32 seed)
#define ID (GROUP_ID * kGroupSize + LOCAL_ID)
#define LANE (LOCAL_ID % WAVE)

/// Input words are random bits, mixed with the special values of each type.
#define WORD(index) in[ID * 8 + (index)]
#define WIDE(index) (WORD(index) | (u64)WORD((index) + 1) << 32)
/// The same for the whole workgroup.
#define UNIFORM(index) in[GROUP_ID * 1024 + (index)]
/// A float between -128 and 128.
#define MODEST(index) ((float)(int)WORD(index) * 0x1p-24f)

/// Declares `put`, after which PUT and its kin store one result after another. All NaNs count as one.
#define RESULTS GLOBAL u32* put = out + ID * 64
#define PUT(value) (*put++ = (u32)(value))
#define PUT_WIDE(value)  \
  ({                     \
    u64 wide_ = (value); \
    PUT(wide_);          \
    PUT(wide_ >> 32);    \
  })
#define PUT_FLOAT(value)                         \
  ({                                             \
    float float_ = (value);                      \
    PUT(float_ != float_ ? 1 : AS(u32, float_)); \
  })
#define PUT_HALF(value)                       \
  ({                                          \
    f16 half_ = (value);                      \
    PUT(half_ != half_ ? 1 : AS(u16, half_)); \
  })
#define PUT_DOUBLE(value)                                \
  ({                                                     \
    double double_ = (value);                            \
    PUT_WIDE(double_ != double_ ? 1 : AS(u64, double_)); \
  })

// Buffers and images. clang has no builtins for most of these, so the kernels name LLVM's intrinsics.
#include "kernel.h"

typedef u32x4 Words;
typedef floatx4 Floats;

#ifdef __AMDGPU__
typedef u32x8 Image;
#define INTRINSIC(name) __asm("llvm.amdgcn." name)
Words buffer_load(Words, u32, u32, u32) INTRINSIC("raw.buffer.load.v4i32");
u32 scalar_load(Words, u32, u32) INTRINSIC("s.buffer.load.i32");
void buffer_store(u32, Words, u32, u32, u32) INTRINSIC("raw.buffer.store.i32");
u32 buffer_add(u32, Words, u32, u32, u32) INTRINSIC("raw.buffer.atomic.add.i32");
u32 buffer_exchange_if(u32, u32, Words, u32, u32, u32) INTRINSIC("raw.buffer.atomic.cmpswap.i32");
Floats texel_load(Words, u32, u32, u32, u32) INTRINSIC("struct.buffer.load.format.v4f32");
Floats image_load(u32, u32, u32, Image, u32, u32) INTRINSIC("image.load.2d.v4f32.i32");
void image_store(Floats, u32, u32, u32, Image, u32, u32) INTRINSIC("image.store.2d.v4f32.i32");
u32 image_add(u32, u32, u32, Image, u32, u32) INTRINSIC("image.atomic.add.2d.i32.i32");
Floats image_size(u32, u32, Image, u32, u32) INTRINSIC("image.getresinfo.2d.v4f32.i32");
Floats sample_level(u32, float, float, float, Image, Words, bool, u32, u32) INTRINSIC("image.sample.l.2d.v4f32.f32");
Floats sample_offset(u32, u32, float, float, Image, Words, bool, u32, u32) INTRINSIC("image.sample.lz.o.2d.v4f32.f32");
Floats sample_gradient(u32, float, float, float, float, float, float, Image, Words, bool, u32, u32)
    INTRINSIC("image.sample.d.2d.v4f32.f32.f32");
float sample_compare(u32, float, float, float, Image, Words, bool, u32, u32) INTRINSIC("image.sample.c.lz.2d.f32.f32");
Floats gather(u32, float, float, Image, Words, bool, u32, u32) INTRINSIC("image.gather4.lz.2d.v4f32.f32");

static Words buffer(GLOBAL const void* base, u32 stride, u32 size, u32 kind) {
  return (Words){(u64)base, (u64)base >> 32 | stride << 16, size, kind};
}

static Image image(GLOBAL const void* base, u32 format, u32 width, u32 height, u32 levels) {
  return (Image){(u64)base >> 8,
                 (u64)base >> 40 | format << 20 | (width - 1) << 30,
                 (width - 1) >> 2 | (height - 1) << 14 | 1u << 31,
                 0x90000fac | (levels - 1) << 16,
                 0,
                 0,
                 0,
                 0};
}
#endif

enum { kRaw = 0x31016fac, kR32Uint = 20, kRgba8Unorm = 56, kRgba8Uint = 60, kLinear = 5 << 20, kLess = 1 << 12 };

/// The input as a repeating RGBA8 picture of 16x16, followed by its second level.
static float texel(GLOBAL const u32* in, int x, int y, int level, int channel) {
  const int size = 16 >> level;
  return (in[level * 256 + (y & size - 1) * size + (x & size - 1)] >> 8 * channel & 255) / 255.0f;
}
#define PICTURE image(in, kRgba8Unorm, 16, 16, 2)
#define SAMPLER(first, third) ((Words){first, 0xfff000, 1 << 26 | (third), 0})
#define PUT_ROUNDED(value) PUT((value)*255 * 16 + 0.5f)

KERNEL(buffers) {
  RESULTS;
  const u32 at = WORD(0) % 120;  // Some are past the end.
  for (u32 i = 0; i < 4; ++i)
    PUT(GPU_OR_HOST(buffer_load(buffer(in, 0, 400, kRaw), at * 4 + 8, 0, 0)[i], at + 2 + i < 100 ? in[at + 2 + i] : 0));
  PUT(GPU_OR_HOST(scalar_load(buffer(in, 0, 400, kRaw), seed % 100 * 4, 0), in[seed % 100]));
  PUT(GPU_OR_HOST(scalar_load(buffer(in, 0, 400, kRaw), 400, 0), 0));
  PUT_FLOAT(GPU_OR_HOST(texel_load(buffer(in, 4, 256, 0x1000fac | kRgba8Unorm << 12), ID, 0, 0, 0).z,
                        texel(in, ID, ID / 16, 0, 2)));
#define RESULT_BUFFER buffer(out, 0, kInvocations * 256, kRaw), ID * 256 + 200, 0, 0
  GPU_OR_HOST(buffer_store(at, RESULT_BUFFER), out[ID * 64 + 50] = at);
  PUT(GPU_OR_HOST(buffer_add(7, RESULT_BUFFER), (out[ID * 64 + 50] += 7, at)));
  PUT(GPU_OR_HOST(buffer_exchange_if(1, at + 7, RESULT_BUFFER), (out[ID * 64 + 50] = 1, at + 7)));
}

KERNEL(image_texels) {
  RESULTS;
  const u32 x = WORD(0) % 20, y = WORD(1) % 16;
  for (int i = 0; i < 4; ++i)
    PUT_FLOAT(GPU_OR_HOST(image_load(15, x, y, PICTURE, 0, 0)[i], x < 16 ? texel(in, x, y, 0, i) : 0));
  PUT_FLOAT(GPU_OR_HOST(image_load(9, x % 16, y, PICTURE, 0, 0).y, texel(in, x, y, 0, 3)));
  PUT(GPU_OR_HOST(AS(u32, image_size(15, x % 2, PICTURE, 0, 0).y), 16 >> x % 2));
  GPU_OR_HOST(
      image_store(AS(Floats, ((Words){x, y, 3, 4})), 15, 50, ID, image(out, kRgba8Uint, 64, kInvocations, 1), 0, 0),
      out[ID * 64 + 50] = x | y << 8 | 0x4030000);
  GPU_OR_HOST(image_add(x, 51, y, image(out, kR32Uint, 64, kInvocations, 1), 0, 0),
              __atomic_fetch_add(&out[y * 64 + 51], x, 0));
}

KERNEL(image_samples) {
  RESULTS;
  const int x = (int)WORD(0) >> 26, y = (int)WORD(1) >> 26, level = WORD(2) % 2;
  const float u = (x + 0.75f) / 16, v = (y + 0.5f) / 16, step = (1 << level) / 16.0f;
  PUT_ROUNDED(GPU_OR_HOST(sample_level(15, u, v, level, PICTURE, SAMPLER(0, 0), 0, 0, 0).y,
                          texel(in, x >> level, y >> level, level, 1)));
  PUT_ROUNDED(GPU_OR_HOST(sample_level(15, u, v, 0, PICTURE, SAMPLER(0, kLinear), 0, 0, 0).x,
                          0.75f * texel(in, x, y, 0, 0) + 0.25f * texel(in, x + 1, y, 0, 0)));
  PUT_ROUNDED(
      GPU_OR_HOST(sample_offset(15, 0x3e03, u, v, PICTURE, SAMPLER(0, 0), 0, 0, 0).z, texel(in, x + 3, y - 2, 0, 2)));
  PUT_ROUNDED(GPU_OR_HOST(sample_gradient(15, step, 0, 0, step / 2, u, v, PICTURE, SAMPLER(0, 0), 0, 0, 0).w,
                          texel(in, x >> level, y >> level, level, 3)));
  PUT_FLOAT(
      GPU_OR_HOST(sample_compare(1, 0.3f, u, v, PICTURE, SAMPLER(kLess, 0), 0, 0, 0), 0.3f < texel(in, x, y, 0, 0)));
  for (int i = 0; i < 4; ++i)
    PUT_ROUNDED(GPU_OR_HOST(gather(2, u, v, PICTURE, SAMPLER(0, 0), 0, 0, 0)[i],
                            texel(in, x + (i == 1 || i == 2), y + (i < 2), 0, 1)));
}

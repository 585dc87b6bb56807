// The hardware's descriptors of buffers, images and samplers: made from a job's resources, and read back by the
// instructions that use them. An image's texels are not tiled; they lie as in the job.
#pragma once

#include <optional>
#include <span>

#include "runtime/job.hpp"

namespace tepui::emulator {

struct BufferView {
  enum class RangeCheck : uint8_t { IndexAndOffset, Index, None, Raw };

  uint64_t base = 0;
  uint32_t stride = 0;
  uint32_t records = 0;
  uint32_t format = 0;
  RangeCheck check = RangeCheck::Raw;
  bool swizzled = false;  ///< The words of `interleave` neighbouring records alternate.
  uint32_t interleave = 8;
  bool adds_lane = false;  ///< To the index.

  static BufferView from(std::span<const uint32_t> words);
  /// Where an access goes, unless it is out of range.
  std::optional<uint64_t> address_of(uint32_t index, uint32_t offset, uint32_t bytes) const;
};

/// The values are those of a descriptor's type, less 8, and of an instruction's `dim`.
enum class Shape : uint8_t { Line, Plane, Volume, Cube, LineArray, PlaneArray, Multisampled, MultisampledArray };

struct ImageView {
  uint64_t base = 0;
  Shape shape = Shape::Plane;
  runtime::Image layout;  ///< With no texels.

  /// None for a descriptor of zeros, through which every read gives zeros.
  static std::optional<ImageView> from(std::span<const uint32_t> words);
};

runtime::Sampler sampler_from(std::span<const uint32_t> words);
/// Fails unless the emulator knows the format with this number.
graphics::TexelFormat texel_format_numbered(uint32_t number);

std::array<uint32_t, 4> raw_buffer_descriptor(uint64_t base, uint64_t size);
std::array<uint32_t, 4> scratch_descriptor(uint64_t base, unsigned wave_size);
std::array<uint32_t, 4> texel_buffer_descriptor(uint64_t base, const runtime::Image& image);
std::array<uint32_t, 8> image_descriptor(uint64_t base, Shape shape, const runtime::Image& image);
std::array<uint32_t, 4> sampler_descriptor(const runtime::Sampler& sampler);

}  // namespace tepui::emulator

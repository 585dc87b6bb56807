// The plain description of one dispatch, which every device takes.
//
// A device runs the job `repeat` times, each time from the contents given here, and leaves the results of the last run
// in `buffers`, `images` and `target`. It may work on copies. The driver has already checked that each resource the
// shader uses is here (an array has at least its first element); resources that the shader lacks are ignored.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graphics/descriptor.hpp"
#include "graphics/picture.hpp"

namespace tepui::runtime {

using graphics::Border;
using graphics::Compare;
using graphics::Filter;
using graphics::TexelFormat;
using graphics::Wrap;

using Bytes = std::vector<std::byte>;

/// One descriptor. `element` indexes a descriptor array.
struct BindPoint {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;

  friend auto operator<=>(const BindPoint&, const BindPoint&) = default;
};

/// A storage or uniform buffer.
struct Buffer {
  std::optional<BindPoint> bind_point;  ///< None for a buffer that the shader reaches through a device address only.
  Bytes bytes;
};

/// Asks the device to write the 64-bit address of `buffers[pointee]` at `offset` in its holder before each run.
/// Each device picks its own addresses.
struct Address {
  std::optional<size_t> holder;  ///< An index into `buffers`, or none for the push constants.
  size_t offset = 0;
  size_t pointee = 0;
};

/// A sampled or storage image, or a texel buffer (`width` texels). The shader's declaration says which, and its shape.
struct Image {
  BindPoint bind_point;
  TexelFormat format = TexelFormat::Rgba8Unorm;
  uint32_t width = 1;
  uint32_t height = 1;
  uint32_t depth = 1;
  uint32_t layers = 1;  ///< Six for each cube, in the order +X, -X, +Y, -Y, +Z, -Z.
  uint32_t levels = 1;  ///< Each halves width, height and depth, rounding down to no less than 1.
  Bytes texels;         ///< With no padding, ordered by level, layer, z, y, x.

  graphics::ImageLayout layout() const {
    return {.format = format, .extent = {width, height, depth}, .layers = layers, .levels = levels};
  }
  std::array<uint32_t, 3> extent_of(uint32_t level) const { return layout().extent_of(level); }
  /// Where a level begins in `texels`.
  size_t offset_of(uint32_t level) const { return layout().offset_of(level); }
  size_t size_in_bytes() const { return offset_of(levels); }
};

/// A combined image and sampler is an Image and a Sampler with the same bind point. Coordinates are normalized, the
/// level of detail is neither biased nor clamped, and there is no anisotropy.
struct Sampler {
  BindPoint bind_point;
  Filter filter = Filter::Linear;
  Filter mip_filter = Filter::Linear;
  Wrap wrap = Wrap::Repeat;  ///< On every axis.
  Border border = Border::TransparentBlack;
  std::optional<Compare> compare;  ///< For depth comparisons, which need one.
};

/// What a fragment shader draws into: one front-facing primitive covers every pixel, at depth 0 with w = 1, and row 0
/// is the top one. There is no blending.
struct Target {
  uint32_t width = 0;
  uint32_t height = 0;
  /// A picture for each of `formats`, row by row. The device sizes it. A picture of integers has their bits.
  std::vector<std::array<float, 4>> pixels;
  /// Of the outputs that are kept, by location: at most graphics::kMaxColorTargets, each with four channels of 32 bits.
  std::vector<TexelFormat> formats = {TexelFormat::Rgba32Float};
  graphics::GivenInputs inputs;

  size_t pixel_count() const { return size_t{width} * height; }
  std::span<std::array<float, 4>> picture(size_t location) {
    return std::span(pixels).subspan(location * pixel_count(), pixel_count());
  }
};

struct Job {
  std::array<uint32_t, 3> groups = {1, 1, 1};
  std::optional<Target> target;  ///< For a fragment shader, in place of `groups`.

  std::vector<Buffer> buffers;
  std::vector<Image> images;
  std::vector<Sampler> samplers;
  std::vector<Address> addresses;
  Bytes push_constants;

  unsigned threads = 0;  ///< 0 for one on each core.
  unsigned repeat = 1;
  std::optional<double> timeout_seconds;  ///< For each run. A device that runs out of it throws InputError.
  /// For the CPU: the float modes in which the calling thread runs its code. That code must not depend on them.
  std::optional<uint32_t> callers_mxcsr;
};

/// What a device reports, besides the contents that it leaves in the job.
struct Outcome {
  double compile_ms = 0;  ///< The device's own share: mapping the code, or the driver's pipeline creation.
  double run_ms = 0;      ///< The fastest run, without the restoring.
  std::string printed;    ///< The last run's debugPrintfEXT output.
  std::map<std::string, uint64_t>
      executed;  ///< From the emulator: how often waves ran each instruction in the last run.
};

}  // namespace tepui::runtime

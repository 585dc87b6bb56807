// Copies that convert, filter or average texels. Each is a small compute shader, which Tepui compiles for the two
// formats when they first meet, so it reads and writes texels with the code that an application's shaders use.
#pragma once

#include "driver/execution/command_list.hpp"
#include "graphics/descriptor.hpp"

namespace tepui::driver {

/// Texels with no gaps between them. Its slices are those of a 3D image, or the layers and samples of another.
struct TexelGrid {
  std::byte* texels;
  graphics::TexelFormat format;
  std::array<uint32_t, 3> extent;
};

struct ConvertTexels {
  enum class Source : uint8_t {
    Nearest,
    WithinSlice,    ///< Linear filtering, which never mixes two slices.
    AcrossSlices,   ///< Linear filtering in three dimensions.
    MeanOfSamples,  ///< Each slice comes from four.
  };

  /// The shader's push constants. The texel at `corner + i` comes from `start + (i + 0.5) * step`.
  struct Mapping {
    alignas(16) std::array<uint32_t, 3> corner;
    alignas(16) std::array<uint32_t, 3> extent;
    alignas(16) std::array<float, 3> start;
    alignas(16) std::array<float, 3> step = {1, 1, 1};
  };

  TexelGrid source, destination;
  Source way;
  Mapping mapping;

  void run(Context& context) const;
};

}  // namespace tepui::driver

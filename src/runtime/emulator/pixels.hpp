// The fixed hardware around a fragment shader: the rasterizer, the interpolator and the colour buffer. The primitive is
// the one that runtime::Target describes, placed so that its barycentric coordinates are (u, v).
#pragma once

#include "runtime/emulator/code_object.hpp"
#include "runtime/emulator/wave.hpp"

namespace tepui::emulator {

/// The tile of the picture that one wave shades.
struct PixelWave {
  static constexpr uint32_t kWidth = 8;
  /// It means nothing here, but interpolation demands it in M0.
  static constexpr uint32_t kPrimitiveMask = 0x1280;

  const Kernel& kernel;
  runtime::Target& target;
  uint32_t left, top;
  std::vector<std::array<std::array<float, 4>, 64>> colours;  ///< By location and lane.
  uint64_t masked_out = 0;  ///< The lanes whose exported sample mask lacks the one sample.
  bool done = false;

  /// Sets EXEC and the input VGPRs.
  void start(Wave& wave);
  std::array<uint32_t, 2> position(unsigned lane) const;
  std::array<float, 2> barycentrics(unsigned lane) const;
  bool covers(unsigned lane) const;
  /// For an instruction whose effect is seen outside the wave.
  void refuse_helper_lanes(const Wave& wave) const;
};

}  // namespace tepui::emulator

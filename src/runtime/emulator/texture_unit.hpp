// Addressing and filtering of one image. The hardware keeps 8 bits of a filter's weights, and this keeps a float's.
#pragma once

#include <array>

#include "runtime/emulator/descriptors.hpp"
#include "runtime/emulator/memory.hpp"

namespace tepui::emulator {

/// What an instruction asks of the sampler in one lane.
struct Lookup {
  std::array<float, 3> coordinate = {};  ///< From 0 to 1 on each axis of the image, or of a cube's face.
  std::array<int32_t, 3> offset = {};    ///< In texels.
  uint32_t layer = 0;                    ///< Counts a cube's faces.
  float lod = 0;
  std::optional<float> reference;
};

/// Where a point of a cube's face lies if that face is unfolded into the plane of `onto`. Coordinates are from 1 to 2.
std::array<float, 3> unfold_onto_face(uint32_t onto, uint32_t face, const std::array<float, 3>& point);

class TextureUnit {
 public:
  using Position = std::array<uint32_t, 3>;

  TextureUnit(Memory& memory, ImageView view) : memory_(memory), view_(std::move(view)) {}

  const runtime::Image& layout() const { return view_.layout; }
  /// Of a texel, unless it is outside the image.
  std::optional<uint64_t> address_of(const Position& position, uint32_t layer, uint32_t level) const;
  graphics::Texel load(const Position& position, uint32_t layer, uint32_t level) const;

  /// `axes` is how many coordinates count.
  graphics::Texel sample(const runtime::Sampler& sampler, const Lookup& lookup, unsigned axes) const;
  graphics::Texel gather(const runtime::Sampler& sampler, const Lookup& lookup, unsigned channel) const;

  float level_of_detail(const std::array<float, 3>& dx, const std::array<float, 3>& dy) const;
  /// A whole number, unless levels are blended.
  float level_to_read(const runtime::Sampler& sampler, float lod) const;

 private:
  using Corner = std::array<int64_t, 3>;
  struct Footprint {
    Corner first = {};
    std::array<float, 3> fraction = {};
  };

  Footprint footprint(const Lookup& lookup, unsigned axes, uint32_t level, bool linear) const;
  graphics::Texel tap(const runtime::Sampler& sampler, const Lookup& lookup, Corner corner, uint32_t level,
                      bool linear) const;

  Memory& memory_;
  ImageView view_;
};

}  // namespace tepui::emulator

// The fragment stage's view of one primitive: its depth, its clip distances and the shader's inputs at any place.
#pragma once

#include "cpu/stages/varyings.hpp"

namespace tepui::cpu::stages {

/// Floats, in pixels from the primitive's origin.
struct Spot {
  Scalar x, y;
};

class Interpolator {
 public:
  /// Loads all that is the same across the primitive, so make it outside the loop over blocks.
  Interpolator(StageShader& shader, const Varyings& varyings, const std::set<VaryingWord>& words_read,
               Scalar primitive);

  /// The word at this offset in bytes of the Primitive.
  Scalar field(size_t offset) const { return fields_[offset / sizeof(uint32_t)]; }
  Scalar is_front() const { return field(offsetof(Primitive, is_front)) > 0; }
  /// The top left corner of a pixel.
  Spot corner_of(Scalar x, Scalar y) const;

  Scalar clamp_depth(Scalar depth) const;
  Scalar depth(Spot spot) const;
  Scalar inverse_w(Spot spot) const { return plane(offsetof(Primitive, inverse_w), spot); }
  Scalar point_coordinate(uint32_t axis, Spot spot) const {
    return plane(offsetof(Primitive, linear) + axis * sizeof(Plane), spot);
  }
  Scalar along_line(Spot spot) const { return plane(offsetof(Primitive, linear) + sizeof(Plane), spot); }
  Scalar across_line(Spot spot) const { return plane(offsetof(Primitive, perspective) + sizeof(Plane), spot); }
  /// Whether no clip distance is negative there.
  Scalar is_unclipped(Spot spot) const;
  /// The bits of a word of the stage before, or zeros if that does not write it.
  Scalar varying(VaryingWord word, analyses::Interpolation interpolation, Spot spot) const;

 private:
  struct Loaded {
    Scalar provoking, first;
    std::array<Scalar, 2> changes;  ///< From the first vertex to the second and the third.
  };

  Loaded load(uint32_t word) const;
  Scalar plane(size_t offset, Spot spot) const;

  StageShader& shader_;
  uint32_t clip_distances_;
  std::vector<Scalar> fields_;
  std::map<VaryingWord, Loaded> loaded_;
};

}  // namespace tepui::cpu::stages

// What a fragment shader reads for one block: its varyings and built-ins, and what it interpolates itself.
#pragma once

#include "cpu/stages/interpolation.hpp"

namespace tepui::cpu::stages {

/// Each lane's pixel, and the invocation that runs for it.
struct Fragment {
  Scalar x, y;  ///< Words.
  uint32_t samples = 1;
  graphics::SamplePlaces places;
  Scalar sample;       ///< None unless each sample is shaded on its own.
  Scalar coverage;     ///< A bit for each sample of the pixel that the primitive covers.
  Scalar sample_mask;  ///< What the shader sees of those.
};

class FragmentInputs {
 public:
  FragmentInputs(StageShader& shader, const Interpolator& primitive, const Fragment& fragment)
      : shader_(shader), primitive_(primitive), fragment_(fragment) {}

  /// The pixel, and its layer or view.
  Vector identity() const;
  void give_all();
  /// The result of an InterpolateAt instruction.
  ir::Value interpolate(const ir::Inst& inst);

 private:
  Spot place_of(analyses::Sampling sampling) const;
  Scalar word_at(const analyses::VaryingPart& part, VaryingWord word, Spot within_pixel) const;
  /// The same pointer into another variable.
  ir::Value rebase(ir::Value pointer, ir::Value variable);

  StageShader& shader_;
  const Interpolator& primitive_;
  Fragment fragment_;
};

/// Where a sample is in its pixel.
Spot place_of_sample(Scalar sample, const Fragment& fragment);
/// The spot that is at `within_pixel` of each lane's pixel.
Spot spot_in(const Interpolator& primitive, Scalar x, Scalar y, Spot within_pixel);

/// Whether the shader's inputs ask for an invocation for each sample.
bool reads_samples(const ir::Module& module);

}  // namespace tepui::cpu::stages

#include "cpu/stages/interpolation.hpp"

#include "cpu/stages/bindings.hpp"

namespace tepui::cpu::stages {

Interpolator::Interpolator(StageShader& shader, const Varyings& varyings, const std::set<VaryingWord>& words_read,
                           Scalar primitive)
    : shader_(shader), clip_distances_(varyings.layout.clip_distances) {
  constexpr uint32_t kPrimitiveWords = sizeof(Primitive) / sizeof(uint32_t);
  for (uint32_t word = 0; word < kPrimitiveWords; ++word)
    fields_.push_back(shader.read(kPrimitivesBinding, primitive * kPrimitiveWords + word));
  for (const auto& [word, place] : varyings.words)
    if (words_read.contains(word) || word.built_in == spv::BuiltIn::ClipDistance) loaded_.emplace(word, load(place));
}

Interpolator::Loaded Interpolator::load(uint32_t word) const {
  const auto at_vertex = [&](size_t offset) { return shader_.read(kVerticesInBinding, field(offset) + word * kLanes); };
  Loaded loaded = {.provoking = at_vertex(offsetof(Primitive, provoking_vertex)),
                   .first = as_float(at_vertex(offsetof(Primitive, vertices)))};
  // Were these sums regrouped, a varying that is the same at all vertices could change across the primitive.
  const wave::PreciseScope precise(shader_.context().scalars);
  for (size_t other = 0; other < loaded.changes.size(); ++other) {
    const Scalar value = as_float(at_vertex(offsetof(Primitive, vertices) + (other + 1) * sizeof(uint32_t)));
    loaded.changes[other] = value - loaded.first;
  }
  return loaded;
}

Spot Interpolator::corner_of(Scalar x, Scalar y) const {
  const wave::PreciseScope precise(shader_.context().scalars);
  return {.x = to_float(x) - as_float(field(offsetof(Primitive, origin_x))),
          .y = to_float(y) - as_float(field(offsetof(Primitive, origin_y)))};
}

Scalar Interpolator::plane(size_t offset, Spot spot) const {
  // Every pipeline must find the same depth for the same primitive.
  const wave::PreciseScope precise(shader_.context().scalars);
  const auto term = [&](size_t within) { return as_float(field(offset + within)); };
  const Scalar in_column = fma(term(offsetof(Plane, per_x)), spot.x, term(offsetof(Plane, at_origin)));
  return fma(term(offsetof(Plane, per_y)), spot.y, in_column);
}

Scalar Interpolator::clamp_depth(Scalar depth) const {
  return clamp(depth, as_float(field(offsetof(Primitive, min_depth))), as_float(field(offsetof(Primitive, max_depth))));
}

Scalar Interpolator::depth(Spot spot) const { return clamp_depth(plane(offsetof(Primitive, depth), spot)); }

Scalar Interpolator::is_unclipped(Spot spot) const {
  Scalar is_inside = shader_.context().scalars.truth(true);
  for (uint32_t index = 0; index < clip_distances_; ++index) {
    const Scalar distance = varying({spv::BuiltIn::ClipDistance, index * analyses::kWordsInLocation},
                                    analyses::Interpolation::Perspective, spot);
    is_inside = is_inside & ~(as_float(distance) < 0);
  }
  return is_inside;
}

Scalar Interpolator::varying(VaryingWord word, analyses::Interpolation interpolation, Spot spot) const {
  const auto found = loaded_.find(word);
  if (found == loaded_.end()) return shader_.context().word(0);
  const Loaded& loaded = found->second;
  if (interpolation == analyses::Interpolation::Flat) return loaded.provoking;
  const wave::PreciseScope precise(shader_.context().scalars);
  Scalar value = loaded.first;
  for (size_t other = 0; other < loaded.changes.size(); ++other) {
    const bool is_linear = interpolation == analyses::Interpolation::Linear;
    Scalar weight = plane(
        (is_linear ? offsetof(Primitive, linear) : offsetof(Primitive, perspective)) + other * sizeof(Plane), spot);
    if (!is_linear) weight = weight * (weight.like(1) / inverse_w(spot));
    value = fma(weight, loaded.changes[other], value);
  }
  return value;
}

}  // namespace tepui::cpu::stages

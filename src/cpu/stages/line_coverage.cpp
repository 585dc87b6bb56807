#include "cpu/stages/line_coverage.hpp"

#include "cpu/stages/bindings.hpp"

namespace tepui::cpu::stages {
namespace {

Scalar start_of(const Interpolator& line) { return as_float(line.field(offsetof(Primitive, line_start))); }
Scalar end_of(const Interpolator& line) { return as_float(line.field(offsetof(Primitive, line_end))); }

/// `along` is in pixels from the start of the pattern, and is not negative.
Scalar pattern_has_bit(StageShader& shader, Scalar along) {
  const Scalar factor = shader.parameter(offsetof(FragmentParameters, values.stipple.factor));
  const Scalar pattern = shader.parameter(offsetof(FragmentParameters, values.stipple.pattern));
  // From the middle of the pixel, an inexact division still gives the right bit.
  const Scalar bit = to_word((floor(along) + 0.5) / to_float(factor)) & (graphics::LineStipple::kBits - 1);
  return (pattern >> bit & 1) > 0;
}

/// The part of a pixel's width around `middle` that lies between `low` and `high`.
Scalar overlap(Scalar middle, Scalar low, Scalar high) {
  return max(min(middle + 0.5, high) - max(middle - 0.5, low), 0);
}

}  // namespace

Scalar is_on_dash(StageShader& shader, const Interpolator& line, Spot spot) {
  return pattern_has_bit(shader, max(line.along_line(spot), start_of(line)));
}

Scalar smooth_coverage(StageShader& shader, const Interpolator& line, Spot centre, bool is_stippled) {
  const Scalar half_width = as_float(shader.parameter(offsetof(FragmentParameters, values.line_width))) * 0.5;
  const Scalar across = overlap(line.across_line(centre), -half_width, half_width);
  const Scalar along = line.along_line(centre), start = start_of(line), end = end_of(line);
  if (!is_stippled) return across * overlap(along, start, end);

  // The pixel spans two steps of the pattern, which meet at `border`.
  const Scalar border = floor(along + 0.5);
  const Scalar before = overlap(along, start, min(border, end)), after = overlap(along, max(border, start), end);
  const Scalar kept_before = select(pattern_has_bit(shader, max(border - 1, 0)), before, 0);
  return across * (kept_before + select(pattern_has_bit(shader, max(border, 0)), after, 0));
}

}  // namespace tepui::cpu::stages

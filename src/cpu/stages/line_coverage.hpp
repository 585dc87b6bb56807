// What a stipple and smoothing leave of a line, within the shape that the renderer covers.
#pragma once

#include "cpu/stages/interpolation.hpp"

namespace tepui::cpu::stages {

/// Whether the stipple's pattern has a set bit at this spot.
Scalar is_on_dash(StageShader& shader, const Interpolator& line, Spot spot);

/// How much of a pixel a smooth line covers, from 0 to 1. The pixel is taken as a square that is turned with the line.
Scalar smooth_coverage(StageShader& shader, const Interpolator& line, Spot centre, bool is_stippled);

}  // namespace tepui::cpu::stages

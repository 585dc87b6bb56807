// What goes into and comes out of a fragment shader that is drawn over a whole picture, on any device.
#pragma once

#include <bit>
#include <map>

#include "graphics/texel_format.hpp"

namespace tepui::graphics {

/// One word of an input: `top_left + across * u + down * v`, where (u, v) = gl_FragCoord.xy / (width, height). An input
/// that is flat, or not of floats, has `top_left` everywhere. A number of 16 bits is widened.
struct InputPlane {
  uint32_t top_left = 0;  ///< Its bits.
  float across = 0, down = 0;
};

/// By four times the location, plus the component. None is of a number of 64 bits.
using GivenInputs = std::map<uint32_t, InputPlane>;

/// Where nothing is given, a location of floats holds (u, v, 0, 1), and one of integers holds zeros.
inline InputPlane input_plane(const GivenInputs& given, uint32_t word, bool is_float) {
  if (const auto found = given.find(word); found != given.end()) return found->second;
  constexpr InputPlane kOfFloats[] = {{.across = 1}, {.down = 1}, {}, {.top_left = std::bit_cast<uint32_t>(1.0F)}};
  return is_float ? kOfFloats[word % std::size(kOfFloats)] : InputPlane();
}

/// What a discarded pixel holds, and a component that the output lacks: (0, 0, 0, 1) for floats, and else zeros.
inline Texel background_of(TexelFormat format) {
  return {0, 0, 0, layout_of(format).is_integer() ? 0 : std::bit_cast<uint32_t>(1.0F)};
}

}  // namespace tepui::graphics

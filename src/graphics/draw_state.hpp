// The fixed-function state of a draw. Its enumerations have Vulkan's values, but it knows no Vulkan type.
//
// It is split by who uses it. VertexFetch and PixelState are compiled into the shaders, so they are the keys of
// variants. PixelValues are read by that code when it runs, and RasterState only by the renderer.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "graphics/descriptor.hpp"

namespace tepui::graphics {

inline constexpr uint32_t kMaxVertexAttributes = 32, kMaxVertexBindings = 32;
inline constexpr uint32_t kMaxColorTargets = 8, kMaxViewports = 16, kMaxSamples = 4;
inline constexpr uint32_t kMaxFeedbackBuffers = 4, kMaxStreams = 4, kMaxClipDistances = 8;

// Vertex fetch

/// How an attribute's bits are read. The scaled ones are integers that the shader sees as floats.
enum class VertexEncoding : uint8_t { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float };

struct VertexFormat {
  std::array<uint8_t, 4> bits =
      {};  ///< Of each channel, from the least significant; 0 if absent. All 0 for no attribute.
  VertexEncoding encoding = VertexEncoding::Float;
  bool swaps_red_and_blue = false;

  bool operator==(const VertexFormat&) const = default;
};

/// Offsets, strides and divisors are not compiled in: see render::VertexStream.
struct VertexFetch {
  std::array<VertexFormat, kMaxVertexAttributes> formats = {};  ///< By location.

  bool operator==(const VertexFetch&) const = default;
};

// Rasterization

enum class Topology : uint8_t {
  Points,
  Lines,
  LineStrip,
  Triangles,
  TriangleStrip,
  TriangleFan,
  LinesWithAdjacency,
  LineStripWithAdjacency,
  TrianglesWithAdjacency,
  TriangleStripWithAdjacency,
};
enum class PolygonMode : uint8_t { Fill, Line, Point };
enum class LineMode : uint8_t { Rectangular, Bresenham, Smooth };

/// Each bit of the pattern, from the least significant, says whether `factor` pixels of a line are drawn.
struct LineStipple {
  static constexpr uint32_t kBits = 16;

  uint32_t factor = 1, pattern = UINT16_MAX;
};

struct Viewport {
  float x = 0, y = 0, width = 1, height = 1, min_depth = 0, max_depth = 1;
};

/// The pixels from (left, top) up to (right, bottom), which is not among them.
struct Rectangle {
  int32_t left = 0, top = 0, right = 0, bottom = 0;

  bool is_empty() const { return left >= right || top >= bottom; }
  bool operator==(const Rectangle&) const = default;
};
inline Rectangle intersection(const Rectangle& a, const Rectangle& b) {
  return {.left = std::max(a.left, b.left),
          .top = std::max(a.top, b.top),
          .right = std::min(a.right, b.right),
          .bottom = std::min(a.bottom, b.bottom)};
}

struct DepthBias {
  float constant = 0, slope = 0, clamp = 0;
};

struct RasterState {
  bool discards_all = false;
  PolygonMode polygon_mode = PolygonMode::Fill;
  bool culls_front = false, culls_back = false;
  bool front_is_clockwise = false;
  bool last_vertex_provokes = false;
  bool clips_depth = true;
  bool clamps_depth = false;
  bool depth_starts_at_minus_one = false;  ///< The clip volume is OpenGL's.
  std::optional<DepthBias> depth_bias;
  LineMode line_mode = LineMode::Rectangular;
  float line_width = 1;
  std::optional<LineStipple> stipple;
  uint32_t sample_mask = UINT32_MAX;
  uint32_t stream = 0;  ///< Of the geometry shader's, the one that is drawn.
  uint32_t viewport_count = 1;
  std::array<Viewport, kMaxViewports> viewports = {};
  std::array<Rectangle, kMaxViewports> scissors = {};
};

// Tests and blending

enum class StencilOp : uint8_t {
  Keep,
  Zero,
  Replace,
  IncrementAndClamp,
  DecrementAndClamp,
  Invert,
  IncrementAndWrap,
  DecrementAndWrap
};

struct StencilFace {
  StencilOp on_fail = StencilOp::Keep, on_pass = StencilOp::Keep, on_depth_fail = StencilOp::Keep;
  Compare compare = Compare::Always;

  bool operator==(const StencilFace&) const = default;
};

enum class BlendFactor : uint8_t {
  Zero,
  One,
  SourceColor,
  OneMinusSourceColor,
  DestinationColor,
  OneMinusDestinationColor,
  SourceAlpha,
  OneMinusSourceAlpha,
  DestinationAlpha,
  OneMinusDestinationAlpha,
  ConstantColor,
  OneMinusConstantColor,
  ConstantAlpha,
  OneMinusConstantAlpha,
  SourceAlphaSaturate,
  SecondColor,
  OneMinusSecondColor,
  SecondAlpha,
  OneMinusSecondAlpha,
};
enum class BlendOp : uint8_t { Add, Subtract, ReverseSubtract, Min, Max };

struct BlendEquation {
  BlendFactor source = BlendFactor::One, destination = BlendFactor::Zero;
  BlendOp op = BlendOp::Add;

  bool operator==(const BlendEquation&) const = default;
};

struct ColorTarget {
  std::optional<TexelFormat> format;  ///< None if nothing is attached.
  uint8_t write_mask = 0xf;           ///< A bit for each channel, from red.
  bool blends = false;
  BlendEquation color, alpha;

  bool operator==(const ColorTarget&) const = default;
};

/// Where each of several samples lies, in sixteenths of a pixel from its corner. A lone sample is at the centre.
using SamplePlaces = std::array<std::array<uint8_t, 2>, kMaxSamples>;
inline constexpr SamplePlaces kStandardSamplePlaces = {{{6, 2}, {14, 6}, {2, 10}, {10, 14}}};

struct PixelState {
  uint8_t samples = 1;  ///< 1 or kMaxSamples.
  SamplePlaces sample_places = kStandardSamplePlaces;
  bool shades_samples = false;
  bool alpha_to_coverage = false, alpha_to_one = false;
  bool counts_samples = false;                         ///< For an occlusion query.
  bool stipples_lines = false, smooths_lines = false;  ///< Only for a draw whose primitives end as lines.

  std::optional<TexelFormat> depth_format;  ///< None if nothing is attached.
  bool tests_depth = false, writes_depth = false, tests_depth_bounds = false;
  Compare depth_compare = Compare::Always;
  bool tests_stencil = false;  ///< Only if a stencil is attached.
  StencilFace front, back;

  std::optional<uint8_t> logic_op;  ///< A VkLogicOp.
  std::array<ColorTarget, kMaxColorTargets> colors = {};

  bool operator==(const PixelState&) const = default;
};

struct StencilValues {
  uint32_t reference = 0, compare_mask = 0xff, write_mask = 0xff;
};

struct PixelValues {
  std::array<float, 4> blend_constants = {};
  float min_depth_bound = 0, max_depth_bound = 1;
  StencilValues front, back;
  LineStipple stipple;
  float line_width = 1;  ///< Within the limits.
};

}  // namespace tepui::graphics

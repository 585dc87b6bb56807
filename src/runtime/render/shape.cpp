#include "runtime/render/shape.hpp"

#include <emmintrin.h>

#include <bit>
#include <cstdlib>
#include <numeric>

namespace tepui::runtime::render {
namespace {

using cpu::stages::kBlockHeight, cpu::stages::kBlocksInRow, cpu::stages::kBlockWidth, cpu::stages::kLanes,
    cpu::stages::kTileSize;
using graphics::Rectangle;

constexpr int32_t kHalfPixel = kSubpixels / 2;
constexpr int32_t kSixteenth = kSubpixels / 16;

/// What lies to the right of one who walks from `from` to `to`, on a screen whose y points down.
HalfPlane right_of(Point from, Point to) {
  HalfPlane edge = {.per_x = from.y - to.y, .per_y = to.x - from.x};
  edge.constant = -(int64_t{edge.per_x} * from.x + int64_t{edge.per_y} * from.y);
  const bool holds_its_border = edge.per_x > 0 || (edge.per_x == 0 && edge.per_y > 0);
  if (!holds_its_border) --edge.constant;
  return edge;
}

/// The first pixel whose diamond the line has not left by this end of it, when it runs along the major axis in the
/// direction `step`. The coordinates are in quarters of subpixels, and never on a border.
int32_t first_pixel_ahead(int32_t major, int32_t minor, int32_t step) {
  constexpr int32_t kBits = kSubpixelBits + 2, kPixel = 1 << kBits;
  const int32_t along = (major & (kPixel - 1)) - kPixel / 2;
  const int32_t across = (minor & (kPixel - 1)) - kPixel / 2;
  const bool has_left = along * step > 0 && std::abs(along) + std::abs(across) > kPixel / 2;
  return (major >> kBits) + (has_left ? step : 0);
}

/// For each row of a tile, a bit for each pixel.
using RowMasks = std::array<uint64_t, kTileSize>;
static_assert(kTileSize == 64);

/// The bits from `first` on, which may be outside the word.
uint64_t bits_from(int64_t first) {
  if (first >= 64) return 0;
  return first <= 0 ? UINT64_MAX : UINT64_MAX << first;
}

/// A quotient that is rounded down, and its remainder.
struct Division {
  int64_t quotient, remainder;
};

Division divide_down(int64_t dividend, int64_t divisor) {
  const int64_t remainder = dividend % divisor;
  if (remainder < 0) return {.quotient = dividend / divisor - 1, .remainder = remainder + divisor};
  return {.quotient = dividend / divisor, .remainder = remainder};
}

/// The part of one tile that is being covered.
struct Window {
  Point origin;      ///< The tile's first pixel.
  Rectangle pixels;  ///< Counted from there.
};

/// Clears the bits of the pixels whose sample at `offset` is outside the edge. False if that is all of them.
bool cut_rows(const HalfPlane& edge, const Window& window, Point offset, RowMasks& rows) {
  const Rectangle& pixels = window.pixels;
  const int64_t per_column = int64_t{edge.per_x} * kSubpixels;
  const int64_t per_row = int64_t{edge.per_y} * kSubpixels;
  // At column 0 of the first row.
  int64_t value = edge.constant + int64_t{edge.per_x} * (window.origin.x * kSubpixels + offset.x) +
                  int64_t{edge.per_y} * ((window.origin.y + pixels.top) * kSubpixels + offset.y);
  const int64_t at_left = per_column * pixels.left, at_right = per_column * (pixels.right - 1);
  const int64_t at_bottom = per_row * (pixels.bottom - 1 - pixels.top);
  if (value + std::max(at_left, at_right) + std::max<int64_t>(at_bottom, 0) < 0) return false;
  if (value + std::min(at_left, at_right) + std::min<int64_t>(at_bottom, 0) >= 0) return true;

  if (per_column == 0) {
    for (int32_t row = pixels.top; row < pixels.bottom; ++row, value += per_row)
      if (value < 0) rows[row] = 0;
    return true;
  }
  // The edge crosses each row at value / per_column, which is stepped without dividing again.
  const int64_t divisor = std::abs(per_column);
  const Division step = divide_down(per_row, divisor);
  Division crossing = divide_down(value, divisor);
  for (int32_t row = pixels.top; row < pixels.bottom; ++row) {
    rows[row] &= per_column > 0 ? bits_from(-crossing.quotient) : ~bits_from(crossing.quotient + 1);
    crossing.remainder += step.remainder;
    const bool carries = crossing.remainder >= divisor;
    crossing.remainder -= carries ? divisor : 0;
    crossing.quotient += step.quotient + (carries ? 1 : 0);
  }
  return true;
}

/// Fills the rows of all blocks that the window touches. False if no pixel can be covered.
bool cover_rows(const Shape& shape, const Window& window, Point offset, RowMasks& rows) {
  const Rectangle& pixels = window.pixels;
  rows[pixels.top & ~1] = 0;
  rows[(pixels.bottom - 1) | 1] = 0;
  std::fill(rows.begin() + pixels.top, rows.begin() + pixels.bottom, bits_from(pixels.left) & ~bits_from(pixels.right));
  return std::ranges::all_of(shape.edges, [&](const HalfPlane& edge) { return cut_rows(edge, window, offset, rows); });
}

/// A bit for each lane of the block whose first pixel is at `column` of these two rows.
uint32_t block_lanes(uint64_t upper_row, uint64_t lower_row, uint32_t column) {
  const auto upper = static_cast<uint32_t>(upper_row >> column);
  const auto lower = static_cast<uint32_t>(lower_row >> column);
  constexpr uint32_t kLeftQuad = 0b0011, kRightQuad = 0b1100;
  return (upper & kLeftQuad) | (lower & kLeftQuad) << 2 | (upper & kRightQuad) << 2 | (lower & kRightQuad) << 4;
}

/// A number for each pixel of a quad.
struct QuadValues {
  __m128i lanes;

  void operator+=(int32_t number) { lanes = _mm_add_epi32(lanes, _mm_set1_epi32(number)); }
  void operator|=(QuadValues other) { lanes = _mm_or_si128(lanes, other.lanes); }
};

uint32_t negative_lanes(QuadValues values) { return _mm_movemask_ps(_mm_castsi128_ps(values.lanes)); }

/// A window of at most this side is covered block by block, since stepping along its rows would save nothing.
constexpr int32_t kSmallSide = 16;
/// Across such a window, an edge whose slopes are below the first changes by less than the second.
constexpr int32_t kSmallSlope = 1 << 24, kFarFromEdge = 1 << 30;
constexpr size_t kMostSmallBlocks = size_t{kSmallSide / kBlockWidth + 1} * (kSmallSide / kBlockHeight + 1);

bool is_small(const Shape& shape, const Rectangle& pixels) {
  int32_t slopes = 0;
  for (const HalfPlane& edge : shape.edges) slopes |= std::abs(edge.per_x) | std::abs(edge.per_y);
  return slopes < kSmallSlope && std::max(pixels.right - pixels.left, pixels.bottom - pixels.top) <= kSmallSide;
}

/// For pixels with one sample.
void add_small_blocks(const Shape& shape, const Window& window, std::vector<cpu::stages::Block>& blocks) {
  const Rectangle& pixels = window.pixels;
  const int32_t left = pixels.left & -int32_t{kBlockWidth}, top = pixels.top & -int32_t{kBlockHeight};
  const int32_t x = (window.origin.x + left) * kSubpixels + kHalfPixel,
                y = (window.origin.y + top) * kSubpixels + kHalfPixel;
  // A step of a pixel changes no bit of a value below kSubpixelBits, so those are dropped.
  constexpr size_t kEdges = std::tuple_size_v<decltype(shape.edges)>;
  std::array<QuadValues, kEdges> at_row;
  for (size_t i = 0; i < kEdges; ++i) {
    const HalfPlane& edge = shape.edges[i];
    const int64_t value = (edge.constant + int64_t{edge.per_x} * x + int64_t{edge.per_y} * y) >> kSubpixelBits;
    at_row[i] = {_mm_setr_epi32(0, edge.per_x, edge.per_y, edge.per_x + edge.per_y)};
    at_row[i] += static_cast<int32_t>(std::clamp<int64_t>(value, -kFarFromEdge, kFarFromEdge));
  }
  const uint64_t columns = bits_from(pixels.left) & ~bits_from(pixels.right);
  std::array<uint32_t, kMostSmallBlocks> indices, coverages;
  size_t count = 0;
  for (int32_t row = top; row < pixels.bottom; row += kBlockHeight) {
    const uint64_t upper = row >= pixels.top ? columns : 0, lower = row + 1 < pixels.bottom ? columns : 0;
    std::array<QuadValues, kEdges> values = at_row;
    const auto outside_next_quad = [&] {
      QuadValues any = {};
      for (size_t i = 0; i < kEdges; ++i) {
        any |= values[i];
        values[i] += 2 * shape.edges[i].per_x;
      }
      return negative_lanes(any);
    };
    for (int32_t column = left; column < pixels.right; column += kBlockWidth) {
      uint32_t outside = outside_next_quad();
      outside |= outside_next_quad() << kLanes / 2;
      // Which blocks are empty cannot be predicted, so they are dropped without a branch.
      indices[count] = row / kBlockHeight * kBlocksInRow + column / kBlockWidth;
      coverages[count] = block_lanes(upper, lower, column) & ~outside;
      count += coverages[count] != 0 ? 1 : 0;
    }
    for (size_t i = 0; i < kEdges; ++i) at_row[i] += int32_t{kBlockHeight} * shape.edges[i].per_y;
  }
  for (size_t i = 0; i < count; ++i) blocks.push_back({.index = indices[i], .coverage = coverages[i]});
}

}  // namespace

Shape polygon_shape(std::span<const Point> corners, uint32_t samples) {
  Shape shape;
  Point least = corners.front(), most = corners.front();
  Point before = corners.back();
  for (size_t at = 0; at < corners.size(); before = corners[at++]) {
    shape.edges[at] = right_of(before, corners[at]);
    least = {.x = std::min(least.x, before.x), .y = std::min(least.y, before.y)};
    most = {.x = std::max(most.x, before.x), .y = std::max(most.y, before.y)};
  }
  // How far a sample can be from its pixel's centre.
  const int32_t reach = samples == 1 ? 0 : kHalfPixel;
  const auto first_pixel_from = [](int32_t coordinate) {
    return (coordinate - kHalfPixel + kSubpixels - 1) >> kSubpixelBits;
  };
  shape.bounds = {.left = first_pixel_from(least.x - reach),
                  .top = first_pixel_from(least.y - reach),
                  .right = first_pixel_from(most.x + reach),
                  .bottom = first_pixel_from(most.y + reach)};
  return shape;
}

Shape bresenham_shape(Point from, Point to, int32_t width) {
  const bool steep = is_steep(from, to);
  const int32_t step = (steep ? to.y > from.y : to.x > from.x) ? 1 : -1;
  // Vulkan moves both ends a little to the left, and less than that up, so that neither is on a diamond's border.
  const auto pixel_ahead_of = [&](Point end) {
    const int32_t x = 4 * end.x - 2, y = 4 * end.y - 1;
    return steep ? first_pixel_ahead(y, x, step) : first_pixel_ahead(x, y, step);
  };
  const int32_t first = pixel_ahead_of(from), past_last = pixel_ahead_of(to);
  const int32_t lowest = step > 0 ? first : past_last + 1;
  const int32_t past_highest = step > 0 ? past_last : first + 1;

  // Between those, it is a band around the line. `side` leads to the band's left border.
  const int32_t half_width = width * kHalfPixel * step;
  const Point side = steep ? Point{.x = half_width} : Point{.y = -half_width};
  const auto moved = [&](Point end, int32_t sign) {
    return Point{.x = end.x + sign * side.x, .y = end.y + sign * side.y};
  };
  Shape shape = {.edges = {right_of(moved(from, 1), moved(to, 1)), right_of(moved(to, -1), moved(from, -1))},
                 .covers_whole_pixels = true};
  const int32_t margin = width / 2 + 2;
  if (steep)
    shape.bounds = {.left = (std::min(from.x, to.x) >> kSubpixelBits) - margin,
                    .top = lowest,
                    .right = (std::max(from.x, to.x) >> kSubpixelBits) + margin + 1,
                    .bottom = past_highest};
  else
    shape.bounds = {.left = lowest,
                    .top = (std::min(from.y, to.y) >> kSubpixelBits) - margin,
                    .right = past_highest,
                    .bottom = (std::max(from.y, to.y) >> kSubpixelBits) + margin + 1};
  return shape;
}

void add_blocks(const Shape& shape, const Rectangle& tile, const Sampling& samples,
                std::vector<cpu::stages::Block>& blocks) {
  const Rectangle part = intersection(shape.bounds, tile);
  if (part.is_empty()) return;
  constexpr int32_t kWithinTile = kTileSize - 1;
  const Point origin = {.x = part.left & ~kWithinTile, .y = part.top & ~kWithinTile};
  const Window window = {.origin = origin,
                         .pixels = {.left = part.left - origin.x,
                                    .top = part.top - origin.y,
                                    .right = part.right - origin.x,
                                    .bottom = part.bottom - origin.y}};
  if (samples.count == 1 && (samples.mask & 1) != 0 && is_small(shape, window.pixels))
    return add_small_blocks(shape, window, blocks);

  // Each set of rows has a factor that puts a block's lanes at the bits of the samples that it stands for.
  std::array<RowMasks, graphics::kMaxSamples> rows;
  std::array<uint32_t, graphics::kMaxSamples> factors = {};
  uint32_t sets = 0;
  const bool uses_centres = samples.count == 1 || shape.covers_whole_pixels;
  for (uint32_t sample = 0; sample < samples.count; ++sample) {
    if ((samples.mask >> sample & 1) == 0) continue;
    const auto [x, y] = samples.places[sample];
    const Point offset = uses_centres ? Point{kHalfPixel, kHalfPixel} : Point{x * kSixteenth, y * kSixteenth};
    const bool shares_rows = uses_centres && sets != 0;
    if (shares_rows || cover_rows(shape, window, offset, rows[sets])) {
      if (!shares_rows) ++sets;
      factors[sets - 1] |= 1U << (sample * kLanes);
    }
  }

  constexpr uint64_t kFirstColumnsOfBlocks = 0x1111111111111111;
  const uint32_t all_samples = std::accumulate(factors.begin(), factors.end(), 0U) * ((1U << kLanes) - 1);
  for (uint32_t row = window.pixels.top & ~1; row < static_cast<uint32_t>(window.pixels.bottom); row += kBlockHeight) {
    uint64_t columns = 0;
    for (uint32_t set = 0; set < sets; ++set) columns |= rows[set][row] | rows[set][row + 1];
    // In the middle of a large shape, whole runs of blocks have every sample.
    uint64_t full = sets != 0 ? UINT64_MAX : 0;
    for (uint32_t set = 0; set < sets; ++set) full &= rows[set][row] & rows[set][row + 1];
    full &= full >> 1;
    full &= full >> 2 & kFirstColumnsOfBlocks;
    columns &= ~(full * ((1U << kBlockWidth) - 1));
    const uint32_t first_block = row / kBlockHeight * kBlocksInRow;
    for (; full != 0; full &= full - 1)
      blocks.push_back({.index = first_block + std::countr_zero(full) / kBlockWidth, .coverage = all_samples});
    while (columns != 0) {
      const uint32_t column = std::countr_zero(columns) & ~(kBlockWidth - 1);
      uint32_t coverage = 0;
      for (uint32_t set = 0; set < sets; ++set)
        coverage |= block_lanes(rows[set][row], rows[set][row + 1], column) * factors[set];
      blocks.push_back({.index = first_block + column / kBlockWidth, .coverage = coverage});
      columns &= bits_from(column + kBlockWidth);
    }
  }
}

}  // namespace tepui::runtime::render

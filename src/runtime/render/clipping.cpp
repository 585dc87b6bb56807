#include "runtime/render/clipping.hpp"

#include <cmath>

namespace tepui::runtime::render {
namespace {

/// Zero for a NaN.
double within_guard_band(double pixels) {
  if (pixels >= kGuardBand) return kGuardBand;
  if (pixels > -kGuardBand) return pixels;
  return pixels < 0 ? -kGuardBand : 0;
}

int32_t snapped(double pixels) {
  // The sum is positive, so dropping its fraction rounds down.
  constexpr int32_t kLift = kGuardBand * kSubpixels;
  return static_cast<int32_t>(within_guard_band(pixels) * kSubpixels + (kLift + 0.5)) - kLift;
}

int32_t first_centre_from(double pixels) { return static_cast<int32_t>(std::ceil(within_guard_band(pixels) - 0.5)); }

/// Always computed from the inside, so that the direction of the edge does not matter.
ClipVertex crossing_of(const ClipVertex& inside, double inside_distance, const ClipVertex& outside,
                       double outside_distance) {
  const double part = inside_distance / (inside_distance - outside_distance);
  ClipVertex crossing = inside;
  for (size_t axis = 0; axis < crossing.position.size(); ++axis)
    crossing.position[axis] += part * (outside.position[axis] - inside.position[axis]);
  for (size_t at = 0; at < crossing.weights.size(); ++at)
    crossing.weights[at] += part * (outside.weights[at] - inside.weights[at]);
  return crossing;
}

bool is_before_the_eye(const ClipVertex& vertex) { return vertex.position[3] > 0; }

}  // namespace

ClipVolume::ClipVolume(const graphics::RasterState& state, const graphics::Viewport& viewport)
    : clips_depth_(state.clips_depth), near_(state.depth_starts_at_minus_one ? -1 : 0) {
  const double depth_scale = (double{viewport.max_depth} - viewport.min_depth) / (1 - near_);
  scale_ = {viewport.width / 2.0, viewport.height / 2.0, depth_scale};
  offset_ = {viewport.x + scale_[0], viewport.y + scale_[1], viewport.min_depth - near_ * depth_scale};
  pixels_ = {.left = first_centre_from(offset_[0] - std::abs(scale_[0])),
             .top = first_centre_from(offset_[1] - std::abs(scale_[1])),
             .right = first_centre_from(offset_[0] + std::abs(scale_[0])),
             .bottom = first_centre_from(offset_[1] + std::abs(scale_[1]))};
}

/// The planes come in pairs: x, y, z, and then the guard band's x and y.
double ClipVolume::distance(size_t plane, const std::array<double, 4>& position) const {
  constexpr size_t kNear = 4, kFirstOfGuardBand = 6;
  const double w = position[3];
  const double sign = plane % 2 == 0 ? 1 : -1;
  if (plane == kNear) return position[2] - near_ * w;
  if (plane < kFirstOfGuardBand) return w + sign * position[plane / 2];
  const size_t axis = (plane - kFirstOfGuardBand) / 2;
  return kGuardBand * w + sign * (scale_[axis] * position[axis] + offset_[axis] * w);
}

Outcode ClipVolume::outcode(const std::array<double, 4>& position) const {
  const auto [x, y, z, w] = position;
  if (std::abs(x) < w && std::abs(y) < w && z <= w && z >= near_ * w && std::isfinite(w)) return 0;
  if (!std::isfinite(x + y + z + w) || (x == 0 && y == 0 && w == 0)) return kUnusable;
  Outcode outside = 0;
  for (size_t plane = 0; plane < kPlanes; ++plane)
    if (distance(plane, position) < 0) outside |= 1U << plane;
  return clips_depth_ ? outside : outside & ~kOutsideDepth;
}

ScreenVertex ClipVolume::project(const std::array<double, 4>& position) const {
  const double inverse_w = 1 / position[3];
  const auto along = [&](size_t axis) { return position[axis] * inverse_w * scale_[axis] + offset_[axis]; };
  return {.place = {.x = snapped(along(0)), .y = snapped(along(1))},
          .depth = static_cast<float>(along(2)),
          .inverse_w = inverse_w};
}

ClipVolume::Polygon ClipVolume::clip_triangle(const std::array<ClipVertex, 3>& corners, Outcode planes) const {
  Polygon polygon(corners);
  for (size_t plane = 0; plane < kPlanes && !polygon.empty(); ++plane) {
    if ((planes >> plane & 1) == 0) continue;
    Polygon kept;
    // Rounding could make a sliver cross a plane more than twice. It covers nothing then, and need not be whole.
    const auto keep = [&](const ClipVertex& vertex) {
      if (kept.size() <= polygon.size()) kept.push_back(vertex);
    };
    for (size_t at = 0; at < polygon.size(); ++at) {
      const ClipVertex& here = polygon[at];
      const ClipVertex& next = polygon[(at + 1) % polygon.size()];
      const double here_distance = distance(plane, here.position), next_distance = distance(plane, next.position);
      if (here_distance >= 0) keep(here);
      if (here_distance > 0 && next_distance < 0) keep(crossing_of(here, here_distance, next, next_distance));
      if (here_distance < 0 && next_distance > 0) keep(crossing_of(next, next_distance, here, here_distance));
    }
    polygon = kept;
  }
  return std::ranges::all_of(polygon, is_before_the_eye) ? polygon : Polygon();
}

bool ClipVolume::clip_line(std::array<ClipVertex, 2>& ends, Outcode planes) const {
  for (size_t plane = 0; plane < kPlanes; ++plane) {
    if ((planes >> plane & 1) == 0) continue;
    const double first = distance(plane, ends[0].position), second = distance(plane, ends[1].position);
    if (first < 0 && second < 0) return false;
    if (first < 0) ends[0] = crossing_of(ends[1], second, ends[0], first);
    if (second < 0) ends[1] = crossing_of(ends[0], first, ends[1], second);
  }
  return std::ranges::all_of(ends, is_before_the_eye);
}

}  // namespace tepui::runtime::render

#include "runtime/render/setup.hpp"

#include <bit>
#include <cmath>

namespace tepui::runtime::render {

using cpu::stages::Plane, cpu::stages::Primitive;

class Setup::Gradients {
 public:
  /// For a triangle with an area.
  Gradients(Point first, Point second, Point third) : first_(first) {
    const double scale = kSubpixels / static_cast<double>(double_area(first, second, third));
    per_x_ = {(third.y - first.y) * scale, (first.y - second.y) * scale};
    per_y_ = {(first.x - third.x) * scale, (second.x - first.x) * scale};
  }
  /// For a line with a length. The third value has no effect.
  Gradients(Point first, Point second) : first_(first) {
    const double x = second.x - first.x, y = second.y - first.y;
    const double scale = kSubpixels / (x * x + y * y);
    per_x_ = {x * scale, 0};
    per_y_ = {y * scale, 0};
  }

  Plane plane(const Primitive& primitive, const std::array<double, 3>& values) const {
    const double to_second = values[1] - values[0], to_third = values[2] - values[0];
    const double per_x = per_x_[0] * to_second + per_x_[1] * to_third;
    const double per_y = per_y_[0] * to_second + per_y_[1] * to_third;
    const double x = primitive.origin_x - first_.x / double{kSubpixels},
                 y = primitive.origin_y - first_.y / double{kSubpixels};
    return {.at_origin = static_cast<float>(values[0] + per_x * x + per_y * y),
            .per_x = static_cast<float>(per_x),
            .per_y = static_cast<float>(per_y)};
  }

 private:
  Point first_;
  /// How the weights of the second and the third corner change from one pixel to the next.
  std::array<double, 2> per_x_, per_y_;
};

namespace {

/// A difference in depth that the attachment is sure to keep.
double depth_resolution(graphics::TexelFormat format, float greatest_depth) {
  constexpr int kMantissaBits = 23;
  if (format == graphics::TexelFormat::D16Unorm) return 1.0 / UINT16_MAX;
  // This is also the distance between the floats just below 1.
  if (format != graphics::TexelFormat::D32Float)
    return std::ldexp(1.0, -layout_of(graphics::TexelFormat::X8D24Unorm).bits[0]);
  return std::isnormal(greatest_depth) ? std::ldexp(1.0, std::ilogb(greatest_depth) - kMantissaBits) : 0;
}

/// In subpixels.
double distance_between(Point from, Point to) {
  const double x = to.x - from.x, y = to.y - from.y;
  return std::sqrt(x * x + y * y);
}

Shape rectangle_around_line(Point from, Point to, float width, uint32_t samples) {
  const double x = to.x - from.x, y = to.y - from.y;
  const double scale = width * (kSubpixels / 2.0) / distance_between(from, to);
  const Point left = {.x = static_cast<int32_t>(std::lround(y * scale)),
                      .y = static_cast<int32_t>(std::lround(-x * scale))};
  const std::array<Point, 4> corners = {{{from.x + left.x, from.y + left.y},
                                         {to.x + left.x, to.y + left.y},
                                         {to.x - left.x, to.y - left.y},
                                         {from.x - left.x, from.y - left.y}}};
  return polygon_shape(corners, samples);
}

/// The pixels of which a smooth line covers some part: their centres are within half a pixel of its rectangle.
Shape smooth_line_shape(Point from, Point to, float width) {
  const double scale = kSubpixels / 2.0 / distance_between(from, to);
  const auto x = static_cast<int32_t>(std::lround((to.x - from.x) * scale));
  const auto y = static_cast<int32_t>(std::lround((to.y - from.y) * scale));
  Shape shape = rectangle_around_line({from.x - x, from.y - y}, {to.x + x, to.y + y}, width + 1, 1);
  shape.covers_whole_pixels = true;
  return shape;
}

Shape line_shape(const graphics::RasterState& state, Point from, Point to, uint32_t samples) {
  const float width = clamped_size(state.line_width, kMaxLineWidth);
  if (state.line_mode == graphics::LineMode::Bresenham)
    return bresenham_shape(from, to, static_cast<int32_t>(std::lround(width)));
  if (state.line_mode == graphics::LineMode::Smooth) return smooth_line_shape(from, to, width);
  return rectangle_around_line(from, to, width, samples);
}

/// How many pixels of a stipple's pattern a line uses. For a Bresenham line, that is one for each step that it takes.
double stippled_length(graphics::LineMode mode, Point from, Point to, const Shape& shape) {
  if (mode != graphics::LineMode::Bresenham) return distance_between(from, to) / kSubpixels;
  const graphics::Rectangle& bounds = shape.bounds;
  return std::max(is_steep(from, to) ? bounds.bottom - bounds.top : bounds.right - bounds.left, 0);
}

}  // namespace

void Setup::begin(const graphics::RasterState& state, const Target& target, uint32_t view,
                  const cpu::stages::VertexLayout& layout, std::span<const uint32_t> vertices) {
  state_ = &state;
  target_ = &target;
  layout_ = &layout;
  vertices_ = vertices;
  view_ = view;
  placed_.assign(vertices.size() / layout.words, {});
  result_.shapes.clear();
  result_.primitives.clear();
  select_viewport(0);
}

uint32_t Setup::word(uint32_t vertex, uint32_t index) const {
  return vertices_[cpu::stages::vertex_start(vertex, layout_->words) + index * cpu::stages::kLanes];
}

float Setup::number(uint32_t vertex, uint32_t index) const { return std::bit_cast<float>(word(vertex, index)); }

std::array<double, 4> Setup::position(uint32_t vertex) const {
  return {number(vertex, 0), number(vertex, 1), number(vertex, 2), number(vertex, 3)};
}

void Setup::find_place(uint32_t vertex) {
  Placed& placed = placed_[vertex];
  const std::array<double, 4> at = position(vertex);
  placed.viewport = common_.viewport;
  placed.outcode = volume_->outcode(at);
  if ((placed.outcode & ~kOutsideSides) == 0) placed.screen = volume_->project(at);
}

void Setup::place_all() {
  for (uint32_t vertex = 0; vertex < placed_.size(); ++vertex) find_place(vertex);
}

const Setup::Placed& Setup::place(uint32_t vertex) {
  if (placed_[vertex].viewport != common_.viewport) find_place(vertex);
  return placed_[vertex];
}

bool Setup::is_culled(int64_t area) const { return faces_front(area) ? state_->culls_front : state_->culls_back; }

bool Setup::is_cut_away(std::span<const uint32_t> corners, uint32_t first_distance, uint32_t distances) const {
  for (uint32_t index = first_distance; index < first_distance + distances; ++index)
    if (std::ranges::all_of(corners, [&](uint32_t vertex) { return number(vertex, index) < 0; })) return true;
  return false;
}

void Setup::select_viewport(uint32_t index) {
  const graphics::Viewport& viewport = state_->viewports[index];
  volume_.emplace(*state_, viewport);
  scissor_ = intersection(state_->scissors[index], target_->area);
  common_.viewport = index;
  common_.min_depth = state_->clamps_depth ? std::min(viewport.min_depth, viewport.max_depth) : 0;
  common_.max_depth = state_->clamps_depth ? std::max(viewport.min_depth, viewport.max_depth) : 1;
}

void Setup::add(std::span<const uint32_t> corners, uint32_t primitive_id, bool continues_strip) {
  const cpu::stages::VertexLayout& layout = *layout_;
  if (state_->stipple && !continues_strip) stipple_position_ = 0;
  if (is_cut_away(corners, layout.first_cull_distance, layout.cull_distances)) return;
  if (is_cut_away(corners, layout.first_clip_distance, layout.clip_distances)) return;
  const uint32_t provoking = state_->last_vertex_provokes ? corners.back() : corners.front();
  if (layout.viewport) {
    const uint32_t asked = word(provoking, *layout.viewport);
    const uint32_t index = asked < std::min(state_->viewport_count, graphics::kMaxViewports) ? asked : 0;
    if (index != common_.viewport) select_viewport(index);
  }
  common_.provoking_vertex = cpu::stages::vertex_start(provoking, layout.words);
  common_.primitive_id = layout.primitive_id ? word(provoking, *layout.primitive_id) : primitive_id;
  common_.layer = layout.layer ? word(provoking, *layout.layer) : 0;
  common_.is_front = 1;
  bias_ = 0;
  if (corners.size() == 1) add_point(corners[0]);
  if (corners.size() == 2) add_line(corners[0], corners[1]);
  if (corners.size() == 3) add_triangle(corners);
}

Primitive* Setup::emit(Shape shape, const graphics::Rectangle& limits, const std::array<uint32_t, 3>& vertices) {
  shape.bounds = intersection(shape.bounds, limits);
  if (shape.bounds.is_empty()) return nullptr;
  const uint32_t layer = common_.layer < target_->layers ? common_.layer : 0;
  shape.layer = target_->view_mask != 0 ? view_ : layer;
  result_.shapes.push_back(shape);
  Primitive& primitive = result_.primitives.emplace_back(common_);
  for (size_t at = 0; at < vertices.size(); ++at)
    primitive.vertices[at] = cpu::stages::vertex_start(vertices[at], layout_->words);
  return &primitive;
}

void Setup::set_planes(Primitive& primitive, const Gradients& gradients, const std::array<Corner, 3>& corners,
                       const std::array<uint32_t, 3>& vertices) const {
  // The origin is near what is drawn, to keep the planes precise. It must not depend on the scissor, or two passes over
  // one triangle could get different depths.
  const graphics::Rectangle& visible = volume_->pixels();
  primitive.origin_x =
      static_cast<float>(std::max(std::min(corners[0].screen.place.x >> kSubpixelBits, visible.right), visible.left));
  primitive.origin_y =
      static_cast<float>(std::max(std::min(corners[0].screen.place.y >> kSubpixelBits, visible.bottom), visible.top));

  const auto plane_of = [&](const auto& value_at) {
    return gradients.plane(primitive, {value_at(corners[0]), value_at(corners[1]), value_at(corners[2])});
  };
  primitive.depth = plane_of([&](const Corner& corner) { return double{corner.screen.depth} + bias_; });
  primitive.inverse_w = plane_of([](const Corner& corner) { return corner.screen.inverse_w; });
  for (size_t at = 0; at < primitive.perspective.size(); ++at) {
    const Plane weight = plane_of([&](const Corner& corner) { return corner.weights[at] * corner.screen.inverse_w; });
    primitive.perspective[at] = weight;
    // On the screen, a vertex weighs w times as much.
    const float w = number(vertices[at + 1], 3);
    primitive.linear[at] = {.at_origin = weight.at_origin * w, .per_x = weight.per_x * w, .per_y = weight.per_y * w};
  }
}

void Setup::add_point(uint32_t vertex) {
  const Placed& placed = place(vertex);
  if (placed.outcode != 0) return;
  const float size = layout_->point_size ? clamped_size(number(vertex, *layout_->point_size), kMaxPointSize) : 1;
  const auto half = static_cast<int32_t>(std::lround(size * (kSubpixels / 2.0F)));
  const auto [x, y] = placed.screen.place;
  const std::array<Point, 4> square = {
      {{x - half, y - half}, {x + half, y - half}, {x + half, y + half}, {x - half, y + half}}};
  Primitive* const primitive = emit(polygon_shape(square, target_->samples), scissor_, {vertex, vertex, vertex});
  if (primitive == nullptr) return;
  primitive->origin_x = static_cast<float>(x >> kSubpixelBits);
  primitive->origin_y = static_cast<float>(y >> kSubpixelBits);
  primitive->depth = {.at_origin = placed.screen.depth + bias_};
  primitive->inverse_w = {.at_origin = static_cast<float>(placed.screen.inverse_w)};
  const auto coordinate_at_origin = [&](int32_t centre) {
    return 0.5F - static_cast<float>(centre & (kSubpixels - 1)) / kSubpixels / size;
  };
  primitive->linear = {{{.at_origin = coordinate_at_origin(x), .per_x = 1 / size},
                        {.at_origin = coordinate_at_origin(y), .per_y = 1 / size}}};
}

void Setup::add_line(uint32_t from, uint32_t to) {
  const Placed first = place(from), second = place(to);
  const Outcode outside = first.outcode | second.outcode;
  if ((first.outcode & second.outcode) != 0 || (outside & kUnusable) != 0) return;
  std::array<Corner, 3> ends = {{{.screen = first.screen}, {.screen = second.screen, .weights = {1, 0}}}};
  if (outside != 0) {
    std::array<ClipVertex, 2> cut = {{{.position = position(from)}, {.position = position(to), .weights = {1, 0}}}};
    if (!volume_->clip_line(cut, outside)) return;
    for (size_t at = 0; at < cut.size(); ++at)
      ends[at] = {.screen = volume_->project(cut[at].position), .weights = cut[at].weights};
  }
  ends[2] = ends[0];
  const Point start = ends[0].screen.place, end = ends[1].screen.place;
  if (start.x == end.x && start.y == end.y) return;

  const Shape shape = line_shape(*state_, start, end, target_->samples);
  const std::array<uint32_t, 3> vertices = {from, to, from};
  if (Primitive* primitive = emit(shape, intersection(scissor_, volume_->pixels()), vertices)) {
    set_planes(*primitive, Gradients(start, end), ends, vertices);
    if (state_->stipple || state_->line_mode == graphics::LineMode::Smooth) measure_line(*primitive, start, end, shape);
  }
  if (state_->stipple) {
    const double period = graphics::LineStipple::kBits * state_->stipple->factor;
    stipple_position_ = std::fmod(stipple_position_ + stippled_length(state_->line_mode, start, end, shape), period);
  }
}

void Setup::measure_line(Primitive& line, Point start, Point end, const Shape& shape) const {
  const double first = state_->stipple ? stipple_position_ : 0;
  const double length = stippled_length(state_->line_mode, start, end, shape);
  line.line_start = static_cast<float>(first);
  line.line_end = static_cast<float>(first + length);
  if (state_->line_mode != graphics::LineMode::Bresenham) {
    const Point beside = {.x = start.x - (end.y - start.y), .y = start.y + (end.x - start.x)};
    line.linear[1] = Gradients(start, end).plane(line, {first, first + length, 0});
    line.perspective[1] = Gradients(start, beside).plane(line, {0, length, 0});
    return;
  }
  // It counts pixels along the major axis. A sample may lie on its pixel's left or top border, so each step is put just
  // before that.
  constexpr int32_t kBeforeBorder = kSubpixels / 32;
  const bool steep = is_steep(start, end);
  const int32_t step = (steep ? end.y > start.y : end.x > start.x) ? kSubpixels : -kSubpixels;
  const graphics::Rectangle& bounds = shape.bounds;
  const Point corner = step > 0 ? Point{bounds.left, bounds.top} : Point{bounds.right, bounds.bottom};
  const Point from = {.x = corner.x * kSubpixels - kBeforeBorder, .y = corner.y * kSubpixels - kBeforeBorder};
  const Point next = steep ? Point{from.x, from.y + step} : Point{from.x + step, from.y};
  line.linear[1] = Gradients(from, next).plane(line, {first, first + 1, 0});
}

void Setup::add_triangle(std::span<const uint32_t> vertices) {
  constexpr std::array<std::array<double, 2>, 3> kWeights = {{{0, 0}, {1, 0}, {0, 1}}};
  const Placed &a = place(vertices[0]), &b = place(vertices[1]), &c = place(vertices[2]);
  const Outcode outside_any = a.outcode | b.outcode | c.outcode;
  if ((a.outcode & b.outcode & c.outcode) != 0 || (outside_any & kUnusable) != 0) return;
  const Outcode planes = outside_any & ~kOutsideSides;
  if (planes == 0) {
    // Half of a closed mesh ends here, before anything is copied.
    if (is_culled(double_area(a.screen.place, b.screen.place, c.screen.place))) return;
    const std::array<Corner, 3> corners = {{{.screen = a.screen, .weights = kWeights[0]},
                                            {.screen = b.screen, .weights = kWeights[1]},
                                            {.screen = c.screen, .weights = kWeights[2]}}};
    return add_polygon(vertices, corners);
  }

  std::array<ClipVertex, 3> whole;
  for (size_t at = 0; at < whole.size(); ++at)
    whole[at] = {.position = position(vertices[at]), .weights = kWeights[at]};
  FixedVector<Corner, 3 + ClipVolume::kPlanes> cut;
  for (const ClipVertex& vertex : volume_->clip_triangle(whole, planes))
    cut.push_back({.screen = volume_->project(vertex.position), .weights = vertex.weights});
  add_polygon(vertices, {cut.begin(), cut.size()});
}

float Setup::depth_bias(std::span<const Corner> corners) const {
  const graphics::DepthBias& bias = *state_->depth_bias;
  // The largest triangle of the fan has the most exact slope.
  const auto area_at = [&](size_t at) {
    return std::abs(double_area(corners[0].screen.place, corners[at].screen.place, corners[at + 1].screen.place));
  };
  size_t largest = 1;
  for (size_t at = 2; at + 1 < corners.size(); ++at)
    if (area_at(at) > area_at(largest)) largest = at;
  const ScreenVertex &a = corners[0].screen, &b = corners[largest].screen, &c = corners[largest + 1].screen;
  const Plane depth = area_at(largest) == 0
                          ? Plane()
                          : Gradients(a.place, b.place, c.place).plane(common_, {a.depth, b.depth, c.depth});

  float greatest_depth = 0;
  for (const Corner& corner : corners) greatest_depth = std::max(greatest_depth, std::abs(corner.screen.depth));
  const double resolution =
      depth_resolution(target_->attachments[cpu::stages::kDepthAttachment].format, greatest_depth);
  const auto offset = static_cast<float>(std::max(std::abs(depth.per_x), std::abs(depth.per_y)) * bias.slope +
                                         resolution * bias.constant);
  if (bias.clamp > 0) return std::min(offset, bias.clamp);
  return bias.clamp < 0 ? std::max(offset, bias.clamp) : offset;
}

void Setup::add_polygon(std::span<const uint32_t> vertices, std::span<const Corner> corners) {
  if (corners.size() < 3) return;
  const auto area_at = [&](size_t at) {
    return double_area(corners[0].screen.place, corners[at].screen.place, corners[at + 1].screen.place);
  };
  int64_t area = 0;
  for (size_t at = 1; at + 1 < corners.size(); ++at) area += area_at(at);
  if (is_culled(area)) return;
  common_.is_front = faces_front(area) ? 1 : 0;
  if (state_->depth_bias) bias_ = depth_bias(corners);

  if (state_->polygon_mode != graphics::PolygonMode::Fill) {
    for (size_t at = 0; at < vertices.size(); ++at) {
      if (state_->polygon_mode == graphics::PolygonMode::Point)
        add_point(vertices[at]);
      else
        add_line(vertices[at], vertices[(at + 1) % vertices.size()]);
    }
    return;
  }
  const graphics::Rectangle limits = intersection(scissor_, volume_->pixels());
  const std::array<uint32_t, 3> originals = {vertices[0], vertices[1], vertices[2]};
  for (size_t at = 1; at + 1 < corners.size(); ++at) {
    // Snapping may have turned a sliver of the fan over.
    if (area > 0 ? area_at(at) <= 0 : area_at(at) >= 0 || area == 0) continue;
    const Point a = corners[0].screen.place, b = corners[at].screen.place, c = corners[at + 1].screen.place;
    const std::array<Point, 3> clockwise = area > 0 ? std::array{a, b, c} : std::array{a, c, b};
    if (Primitive* primitive = emit(polygon_shape(clockwise, target_->samples), limits, originals))
      set_planes(*primitive, Gradients(a, b, c), {corners[0], corners[at], corners[at + 1]}, originals);
  }
}

}  // namespace tepui::runtime::render

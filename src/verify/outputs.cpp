#include "verify/outputs.hpp"

#include <algorithm>
#include <cmath>

#include "data/places.hpp"
#include "runtime/device_steps.hpp"
#include "support/error.hpp"

namespace tepui::verify {

using analyses::LayoutId;
using analyses::Resource;
using analyses::ScalarKind;
using data::Number;

Contents contents_of(runtime::Job job) {
  for (const runtime::Address& address : job.addresses)
    if (address.holder) std::fill_n(&job.buffers[*address.holder].bytes[address.offset], 8, std::byte{0});
  Contents contents;
  for (runtime::Buffer& buffer : job.buffers) contents.push_back(std::move(buffer.bytes));
  for (runtime::Image& image : job.images) contents.push_back(std::move(image.texels));
  if (job.target) {
    runtime::Target& target = job.target->pixels.empty() ? runtime::clear_target(job) : *job.target;
    for (size_t location = 0; location < target.formats.size(); ++location) {
      const auto bytes = std::as_bytes(target.picture(location));
      contents.emplace_back(bytes.begin(), bytes.end());
    }
  }
  return contents;
}

const Resource& resource_at(const analyses::Reflection& reflection, runtime::BindPoint bind_point) {
  const auto rank = [&](const Resource& each) {
    if (each.set != bind_point.set || each.binding != bind_point.binding) return 0;
    if (!each.used) return 1;
    bool has_floats = false;
    if (each.is_buffer())
      data::for_each_scalar(reflection.layouts, each.layout, 0, 1024, [&](uint64_t, analyses::ScalarType type) {
        return !(has_floats |= type.kind == ScalarKind::Float);
      });
    return has_floats || each.has_image() ? 3 : 2;
  };
  static const Resource undeclared;
  const auto best = std::ranges::max_element(reflection.resources, {}, rank);
  return best == reflection.resources.end() || rank(*best) == 0 ? undeclared : *best;
}

bool is_same(Number a, Number b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

Outputs::Outputs(const analyses::Reflection& reflection, const runtime::Job& job) : reflection_(reflection), job_(job) {
  for (const runtime::Buffer& buffer : job.buffers)
    layouts_.push_back(buffer.bind_point ? resource_at(reflection, *buffer.bind_point).layout : LayoutId());
  for (const runtime::Address& address : job.addresses)
    if (const LayoutId pointer = scalar_at(reflection.layouts, layout_of(address.holder), address.offset).layout)
      layouts_[address.pointee] = reflection.layouts[pointer].element;
  if (!job.target) return;
  for (const graphics::TexelFormat format : job.target->formats)
    pictures_.push_back({.format = format, .width = job.target->width, .height = job.target->height});
}

LayoutId Outputs::layout_of(std::optional<size_t> buffer) const {
  if (buffer) return layouts_[*buffer];
  return reflection_.push_constants ? reflection_.push_constants->layout : LayoutId();
}

const runtime::Image* Outputs::image_of(size_t resource) const {
  if (resource < job_.buffers.size()) return nullptr;
  const size_t index = resource - job_.buffers.size();
  return index < job_.images.size() ? &job_.images[index] : &pictures_[index - job_.images.size()];
}

size_t Outputs::index_of_image(runtime::BindPoint bind_point) const {
  return job_.buffers.size() +
         (std::ranges::find(job_.images, bind_point, &runtime::Image::bind_point) - job_.images.begin());
}

OutputCell Outputs::cell_at(size_t resource, uint64_t offset) const {
  if (const runtime::Image* image = image_of(resource)) {
    const graphics::TexelLayout& texel = graphics::layout_of(image->format);
    const ScalarKind kind = !texel.is_integer()                          ? ScalarKind::Float
                            : texel.encoding == graphics::Encoding::Sint ? ScalarKind::Sint
                                                                         : ScalarKind::Uint;
    return {resource, offset - offset % texel.bytes(), {kind, 4}};
  }
  const Member member = scalar_at(reflection_.layouts, layouts_[resource], offset);
  if (member.layout) return {resource, member.offset, reflection_.layouts[member.layout].scalar};
  const uint32_t bytes = layouts_[resource] && offset < reflection_.layouts[layouts_[resource]].size ? 1 : 4;
  const uint64_t word = offset - offset % bytes;
  return word + bytes <= job_.buffers[resource].bytes.size() ? OutputCell{resource, word, {ScalarKind::Uint, bytes}}
                                                             : OutputCell{resource, offset, {ScalarKind::Uint, 1}};
}

std::vector<OutputCell> Outputs::differences(const Contents& a, const Contents& b) const {
  std::vector<OutputCell> cells;
  for (size_t resource = 0; resource < a.size(); ++resource) {
    const runtime::Bytes &first = a[resource], &second = b[resource];
    const runtime::Image* image = image_of(resource);
    if (first == second) continue;
    for (uint64_t offset = 0; offset < first.size(); ++offset) {
      if (first[offset] == second[offset]) continue;
      OutputCell cell = cell_at(resource, offset);
      for (; cell.channel < (image != nullptr ? graphics::layout_of(image->format).channels() : 1); ++cell.channel)
        if (!is_same(value_of(cell, first), value_of(cell, second))) cells.push_back(cell);
      offset = cell.offset + (image != nullptr ? graphics::layout_of(image->format).bytes() : cell.type.bytes) - 1;
    }
  }
  return cells;
}

Number Outputs::value_of(const OutputCell& cell, const runtime::Bytes& bytes) const {
  const runtime::Image* image = image_of(cell.resource);
  if (image == nullptr) return data::load_number(cell.type, &bytes[cell.offset]);
  const graphics::Texel texel = decode_texel(image->format, &bytes[cell.offset]);
  return data::load_number(cell.type, reinterpret_cast<const std::byte*>(&texel[cell.channel]));
}

double Outputs::storage_step(const OutputCell& cell, double value) const {
  const runtime::Image* image = image_of(cell.resource);
  if (image == nullptr) return 0;
  const graphics::TexelLayout& texel = graphics::layout_of(image->format);
  const int bits = texel.bits[cell.channel];
  constexpr double kDecoding = 1.01;  // A decoded value is itself rounded.
  switch (texel.encoding) {
    case graphics::Encoding::Unorm: return kDecoding / ((1U << bits) - 1);
    case graphics::Encoding::Snorm: return kDecoding / ((1U << (bits - 1)) - 1);
    case graphics::Encoding::Float:
      return bits < 16 ? std::ldexp(1.0, std::max(std::ilogb(value), -14) - (bits - 5)) : 0;
    default: return 0;
  }
}

std::string Outputs::name_of(size_t resource) const {
  const runtime::Image* image = image_of(resource);
  if (const size_t first_picture = job_.buffers.size() + job_.images.size(); resource >= first_picture) {
    const auto location = static_cast<uint32_t>(resource - first_picture);
    const auto output = std::ranges::find(reflection_.outputs, location, &analyses::Varying::location);
    if (location == 0) return "pixel";
    const bool has_own_name = output != reflection_.outputs.end() && !output->name.empty() &&
                              std::ranges::count(reflection_.outputs, output->name, &analyses::Varying::name) == 1;
    return has_own_name ? output->name : format("out:{}", location);
  }
  if (const std::optional<runtime::BindPoint> bind_point =
          image != nullptr ? image->bind_point : job_.buffers[resource].bind_point) {
    const Resource& declared = resource_at(reflection_, *bind_point);
    return data::name_of(reflection_, declared) + (declared.count == 1 ? "" : format("[{}]", bind_point->element));
  }
  const runtime::Address& address = *std::ranges::find(job_.addresses, resource, &runtime::Address::pointee);
  std::string name = address.holder ? name_of(*address.holder) : "push";
  scalar_at(reflection_.layouts, layout_of(address.holder), address.offset, &name);
  return name;
}

std::string Outputs::name_of(const OutputCell& cell) const {
  std::string name = name_of(cell.resource);
  if (const runtime::Image* image = image_of(cell.resource)) {
    const uint64_t texel = cell.offset / graphics::layout_of(image->format).bytes(), row = texel / image->width;
    return format("{}({}{}{}).{}", name, texel % image->width,
                  image->height > 1 ? format(",{}", row % image->height) : "",
                  image->depth * image->layers > 1 ? format(",{}", row / image->height) : "", "rgba"[cell.channel]);
  }
  std::string path;
  const bool is_member = bool(scalar_at(reflection_.layouts, layouts_[cell.resource], cell.offset, &path).layout);
  return is_member ? name + path : format("byte {} of {}", cell.offset, name);
}

}  // namespace tepui::verify

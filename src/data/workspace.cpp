#include "data/workspace.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "data/buffer_arrays.hpp"
#include "frontend/shadertoy.hpp"
#include "runtime/device_steps.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::data {
namespace {

using analyses::Resource;
using analyses::ResourceKind;
using runtime::BindPoint;
using runtime::Image;

bool is_image(const Place& place) { return place.resource != nullptr && !place.resource->is_buffer(); }

/// Whether a sampler that is declared on its own can meet no image that may be filtered.
bool samples_only_integers(const analyses::Reflection& reflection) {
  return std::ranges::none_of(reflection.resources, [](const Resource& each) {
    return each.used && each.kind == ResourceKind::SampledImage && each.image.sampled == ScalarKind::Float;
  });
}

void grow(runtime::Bytes& bytes, uint64_t size) {
  if (size >= kMaxResourceBytes)
    fail("a buffer of {} bytes is past the limit of {} GiB", size, kMaxResourceBytes >> 30);
  if (bytes.size() < size) bytes.resize(size);
}

template <class Things>
auto* find_at(Things& things, BindPoint bind_point) {
  const auto found = std::ranges::find_if(things, [&](const auto& thing) { return thing.bind_point == bind_point; });
  return found == things.end() ? nullptr : &*found;
}

std::string encode(const Image& image, std::string_view extension) {
  if (extension == "png") return encode_png(picture_from_image(image));
  if (extension == "npy") return encode_npy(array_from_image(image));
  return std::string(bytes_of(image.texels).substr(0, image.offset_of(1)));
}

/// A layout for each row of texels, so that an image prints as any array does.
std::string print_image(const Image& image, const std::string& name) {
  const Array array = array_from_image(image);
  Layouts layouts;
  LayoutId layout = layouts.add({.size = 4, .scalar = *array.type});
  for (const uint32_t count : {layout_of(image.format).channels(), image.width, 0U}) {
    const auto stride = static_cast<uint32_t>(layouts[layout].size);
    if (count != 1)
      layout = layouts.add({Layout::Shape::Sequence, "", uint64_t{count} * stride, {}, layout, count, stride});
  }
  return print_value(layouts, layout, name, std::as_bytes(std::span(array.bytes)));
}

/// An array of words, for a buffer of which the shader says nothing.
struct PlainWords {
  Layouts layouts;
  LayoutId array = layouts.add({.shape = Layout::Shape::Sequence, .element = layouts.add({.size = 4}), .stride = 4});
};

}  // namespace

Workspace::Workspace(const analyses::Reflection& reflection, runtime::Job job)
    : reflection_(reflection), job_(std::move(job)) {
  if (job_.target) runtime::keep_outputs(reflection, 0, *job_.target);
  shadertoy_ = job_.target && std::ranges::any_of(reflection.resources, [](const Resource& resource) {
                 return resource.type_name == frontend::kShadertoyBlock;
               });
  if (!shadertoy_) return;
  set("iResolution", format("{},{},1", job_.target->width, job_.target->height));
  set("iFrameRate", "60");
  set("iTimeDelta", "0.016666668");
  set("iSampleRate", "44100");
}

// Buffers

std::optional<size_t> Workspace::holder_of(const Place& place, IfUnbound if_unbound) {
  if (!place.bind_point) {
    if (!has_push_constants_ && if_unbound == IfUnbound::Fail) fail("there are no push constants");
    has_push_constants_ = true;
    return std::nullopt;
  }
  if (const runtime::Buffer* buffer = find_at(job_.buffers, *place.bind_point)) return buffer - job_.buffers.data();
  if (if_unbound == IfUnbound::Fail) fail("nothing is bound there");
  job_.buffers.push_back({place.bind_point});
  return job_.buffers.size() - 1;
}

Workspace::Region Workspace::region_in_holder(const Place& place, IfUnbound if_unbound) {
  const std::optional<size_t> holder = holder_of(place, if_unbound);
  runtime::Bytes& bytes = holder ? job_.buffers[*holder].bytes : job_.push_constants;
  if (place.is_member && if_unbound == IfUnbound::Add) grow(bytes, reflection_.layouts[place.resource->layout].size);
  return {&bytes, place.offset, place.layout, place.is_member};
}

Workspace::Region Workspace::region_of(const Place& place, IfUnbound if_unbound) {
  const Region region = region_in_holder(place, if_unbound);
  if (!holds_address(reflection_, place)) return region;
  const Layout& layout = reflection_.layouts[place.layout];

  const std::optional<size_t> holder = holder_of(place, if_unbound);
  for (const runtime::Address& address : job_.addresses)
    if (address.holder == holder && address.offset == place.offset)
      return {&job_.buffers[address.pointee].bytes, 0, layout.element};
  if (if_unbound == IfUnbound::Fail) return region;
  grow(*region.bytes, place.offset + layout.size);
  job_.addresses.push_back({holder, place.offset, job_.buffers.size()});
  return {&job_.buffers.emplace_back().bytes, 0, layout.element};
}

std::span<const std::byte> Workspace::contents_of(const Region& region) const {
  const auto rest = std::span(*region.bytes).subspan(std::min(region.offset, region.bytes->size()));
  if (!region.is_member || runtime_array_of(reflection_.layouts, region.layout)) return rest;
  return rest.first(std::min(reflection_.layouts[region.layout].size, rest.size()));
}

void Workspace::write(const Region& region, std::string_view bytes) {
  if (region.is_member && !runtime_array_of(reflection_.layouts, region.layout)) {
    const Layout& layout = reflection_.layouts[region.layout];
    const uint64_t room = std::max(layout.size, uint64_t{layout.count} * layout.stride);
    if (bytes.size() > room) fail("{} bytes do not fit in a {}", bytes.size(), layout.name);
    if (bytes.size() < layout.size)
      warnings_.push_back(
          format("{} bytes fill only part of a {} of {} bytes", bytes.size(), layout.name, layout.size));
    bytes = bytes.substr(0, layout.size);
  }
  grow(*region.bytes, region.offset + bytes.size());
  std::copy_n(reinterpret_cast<const std::byte*>(bytes.data()), bytes.size(), region.bytes->data() + region.offset);
}

void Workspace::bind_array(const Place& place, const std::string& name, const Array& array) {
  const Region region = region_of(place, IfUnbound::Add);
  if (region.layout && converts_to(array, reflection_.layouts, region.layout)) {
    bound_shapes_[{place.bind_point, place.offset}] = array.shape;
    return write(region, lay_out_array(array, reflection_.layouts, region.layout));
  }
  if (array.type && region.layout && array.type->bytes == 8)
    warnings_.push_back(format("'{}' holds several types, so it takes the bytes of the array of {} without conversion",
                               name, name_of(*array.type)));
  write(region, array.bytes);
}

// Images

ImageSettings& Workspace::image_settings(const Place& place) {
  if (place.resource == nullptr) fail("the shader has no image there");
  if (!place.resource->has_image()) fail("the {} is not an image", describe(reflection_, *place.resource));
  return image_settings_.try_emplace(*place.bind_point, ImageSettings{.mipmaps = shadertoy_}).first->second;
}

void Workspace::configure_image(const std::string& name, std::string_view settings) {
  image_settings(find_place(reflection_, name)) = parse_image_settings(settings);
}

void Workspace::add_image(const Place& place, Image image) {
  image.bind_point = *place.bind_point;
  if (find_at(job_.images, image.bind_point) != nullptr) fail("an image is bound there already");
  if (shadertoy_) {
    if (place.resource->image.dimensions == 2 && !place.resource->image.cube) turn_upside_down(image);
    set(format("iChannelResolution[{}]", image.bind_point.binding - 1),
        format("{},{},{}", image.width, image.height, image.depth));
  }
  if (image_settings(place).mipmaps) {
    if (place.resource->kind != ResourceKind::SampledImage &&
        place.resource->kind != ResourceKind::CombinedImageSampler)
      fail("only a sampled image can have mips");
    add_mipmaps(image);
  }
  job_.images.push_back(std::move(image));
}

void Workspace::bind_drawn(const std::string& name, const runtime::Target& drawn) {
  const Place place = find_place(reflection_, name);
  if (!is_image(place) || place.resource->image.dimensions != 2 || place.resource->image.cube)
    fail("a Buffer tab can only be bound to a 2D channel");
  image_settings_.try_emplace(*place.bind_point);  // It has no mipmaps unless they were asked for.
  std::erase_if(job_.images, [&](const Image& image) { return image.bind_point == place.bind_point; });
  Image image = {.format = graphics::TexelFormat::Rgba32Float, .width = drawn.width, .height = drawn.height};
  if (!drawn.pixels.empty()) image = image_of_output(drawn, {});
  image.texels.resize(image.size_in_bytes());
  turn_upside_down(image);  // As a file has it.
  add_image(place, std::move(image));
}

Image Workspace::drawn_at(OutputPlace place) const {
  Image image = image_of_output(job_.target.value(), place);
  if (shadertoy_) turn_upside_down(image);
  return image;
}

std::optional<OutputPlace> Workspace::output_named(const std::string& name) const {
  return name == picture_name_ ? OutputPlace() : find_output(reflection_, name);
}

std::optional<Image> Workspace::image_named(const std::string& name) const {
  if (const std::optional<OutputPlace> output = output_named(name)) return drawn_at(*output);
  const Place place = find_place(reflection_, name);
  return is_image(place) ? std::optional(image_at(place)) : std::nullopt;
}

const Image& Workspace::image_at(const Place& place) const {
  const Image* image = find_at(job_.images, *place.bind_point);
  if (image == nullptr) fail("no image is bound there");
  return *image;
}

runtime::Sampler& Workspace::sampler_at(const Resource& resource, BindPoint bind_point) {
  if (runtime::Sampler* sampler = find_at(job_.samplers, bind_point)) return *sampler;
  job_.samplers.push_back(default_sampler(resource));
  if (!resource.has_image() && samples_only_integers(reflection_))
    job_.samplers.back().filter = job_.samplers.back().mip_filter = runtime::Filter::Nearest;
  job_.samplers.back().bind_point = bind_point;
  return job_.samplers.back();
}

void Workspace::configure_sampler(const std::string& name, std::string_view settings) {
  const Place place = find_place(reflection_, name);
  if (place.resource == nullptr || !place.resource->has_sampler()) fail("the shader has no sampler there");
  apply_sampler_settings(settings, sampler_at(*place.resource, *place.bind_point));
}

// Inputs

void Workspace::bind_file(const std::string& name, const std::string& path) {
  const Place place = find_place(reflection_, name);
  const std::string contents = read_file(path, kMaxResourceBytes);
  const std::string extension = extension_of(path);
  if (extension != "npy" && extension != "png") return bind_bytes(name, contents);
  const Array array = extension == "npy" ? decode_npy(contents) : decode_png(contents);
  if (is_image(place))
    add_image(place, image_from_array(*place.resource, image_settings(place), array, extension == "png"));
  else if (extension == "png")
    bind_bytes(name, array.bytes);
  else
    bind_array(place, name, array);
}

void Workspace::bind_bytes(const std::string& name, std::string_view bytes) {
  const Place place = find_place(reflection_, name);
  if (is_image(place)) return add_image(place, image_from_bytes(*place.resource, image_settings(place), bytes));
  write(region_of(place, IfUnbound::Add), bytes);
}

void Workspace::bind_zeros(const std::string& name, std::string_view size) {
  const Place place = find_place(reflection_, name);
  if (is_image(place)) {
    ImageSettings settings = image_settings(place);
    if (!size.empty()) settings.extent = parse_extent(size);
    return add_image(place, zero_image(*place.resource, settings));
  }
  const Region region = region_of(place, IfUnbound::Add);
  const auto array = region.layout ? runtime_array_of(reflection_.layouts, region.layout) : std::nullopt;
  if (size.empty()) {
    if (array || !region.layout) fail("a size is needed: a number of elements, or of bytes as in 4096B");
    return grow(*region.bytes, region.offset + reflection_.layouts[region.layout].size);
  }
  const bool in_bytes = size.ends_with('B');
  const std::optional<uint32_t> count = parse_number<uint32_t>(size.substr(0, size.size() - (in_bytes ? 1 : 0)));
  if (!count) fail("'{}' is not a number of elements, or of bytes as in 4096B, below 2^32", size);
  if (!in_bytes && !array) fail("there is no runtime array whose elements to count: give bytes, as in {}B", size);
  grow(*region.bytes,
       region.offset +
           (in_bytes ? *count : array->second + uint64_t{*count} * reflection_.layouts[array->first].stride));
}

void Workspace::set(const std::string& name, std::string_view values) {
  if (job_.target && set_input(reflection_, name, values, *job_.target)) return;
  const Place place = find_place(reflection_, name);
  if (!place.layout) fail("the shader has no buffer or push constants there");
  const Region region = region_in_holder(place, IfUnbound::Add);
  const Layout& layout = reflection_.layouts[region.layout];
  const std::vector<std::string_view> numbers = split(values, ",");
  size_t index = 0;
  for_each_scalar(reflection_.layouts, region.layout, region.offset, kMaxResourceBytes,
                  [&](uint64_t offset, ScalarType type) {
                    if (index == numbers.size() && offset < region.offset + layout.size)
                      fail("a {} takes more than {} numbers", layout.name, index);
                    if (index == numbers.size()) return false;
                    grow(*region.bytes, offset + type.bytes);
                    store_number(type, Number::from_text(numbers[index++]), &(*region.bytes)[offset]);
                    return true;
                  });
  if (index != numbers.size()) fail("a {} takes {} of the {} numbers", layout.name, index, numbers.size());
  grow(*region.bytes, region.offset + padded_size(reflection_.layouts, region.layout, contents_of(region).size()));
}

Number Workspace::number_at(const std::string& name) {
  const Region region = region_in_holder(find_place(reflection_, name), IfUnbound::Add);
  return load_number(reflection_.layouts[region.layout].scalar, contents_of(region).data());
}

void Workspace::check_bound(const Resource& resource) {
  const auto description = [&] { return describe(reflection_, resource); };
  if (resource.kind == ResourceKind::Other || resource.kind == ResourceKind::InputAttachment ||
      resource.image.multisampled)
    fail("the {} is of a type that cannot be bound", description());
  const auto in_binding = [&](const std::optional<BindPoint>& bind_point) {
    return bind_point && bind_point->set == resource.set && bind_point->binding == resource.binding;
  };
  const BindPoint first = {resource.set, resource.binding};
  if (resource.kind == ResourceKind::Sampler) {
    sampler_at(resource, first);
    return;
  }
  if (resource.is_buffer() ? find_at(job_.buffers, first) == nullptr : find_at(job_.images, first) == nullptr)
    fail("nothing is bound to the {}: use --bind {}=FILE or --zeros {}=SIZE", description(),
         name_of(reflection_, resource), name_of(reflection_, resource));

  uint32_t bound = 0;
  for (const Image& image : job_.images) {
    if (!in_binding(image.bind_point)) continue;
    ++bound;
    if (resource.has_sampler()) sampler_at(resource, image.bind_point);
  }
  for (const runtime::Buffer& buffer : job_.buffers) {
    if (!in_binding(buffer.bind_point) || !resource.is_buffer()) continue;
    ++bound;
    if (resource.layout && buffer.bytes.size() < reflection_.layouts[resource.layout].size)
      warnings_.push_back(format("the {} is given only {} bytes", description(), buffer.bytes.size()));
  }
  if (bound < resource.count) warnings_.push_back(format("only {} elements of the {} are bound", bound, description()));
}

runtime::Job& Workspace::complete_job() {
  for (const Resource& resource : reflection_.resources)
    if (resource.used) check_bound(resource);
  if (const std::optional<Resource>& push = reflection_.push_constants; push && push->used) {
    if (!has_push_constants_)
      fail("nothing is bound to the {}: use --push FILE or --set MEMBER=VALUE", describe(reflection_, *push));
    if (job_.push_constants.size() < reflection_.layouts[push->layout].size)
      warnings_.push_back(
          format("the {} is given only {} bytes", describe(reflection_, *push), job_.push_constants.size()));
  }
  return job_;
}

// Results

void Workspace::check_result(const std::string& name, std::string_view extension) {
  if (const std::optional<OutputPlace> output = output_named(name); output && job_.target)
    return runtime::keep_outputs(reflection_, output->location, *job_.target);
  const Place place = find_place(reflection_, name);
  if (is_image(place)) {
    image_at(place);
    return;
  }
  region_of(place, IfUnbound::Fail);
  if (extension == "png") fail("only an image can be saved as PNG");
}

std::string Workspace::save(const std::string& name, std::string_view extension) {
  if (const std::optional<Image> image = image_named(name)) return encode(*image, extension);
  const Place place = find_place(reflection_, name);
  const Region region = region_of(place, IfUnbound::Fail);
  if (extension != "npy") return std::string(bytes_of(contents_of(region)));

  Array array = gather_array(contents_of(region), reflection_.layouts, region.layout);
  const auto count = [](const std::vector<uint64_t>& shape) {
    return std::accumulate(shape.begin(), shape.end(), uint64_t{1}, std::multiplies());
  };
  const auto bound = bound_shapes_.find({place.bind_point, place.offset});
  if (bound != bound_shapes_.end() && count(bound->second) == count(array.shape)) array.shape = bound->second;
  return encode_npy(array);
}

std::string Workspace::save_target(std::string_view extension) const { return encode(drawn_at({}), extension); }

std::string Workspace::print(const std::string& name) {
  if (const std::optional<Image> image = image_named(name)) return print_image(*image, name);
  const Region region = region_of(find_place(reflection_, name), IfUnbound::Fail);
  if (region.layout) return print_value(reflection_.layouts, region.layout, name, contents_of(region));
  const PlainWords words;
  return print_value(words.layouts, words.array, name, contents_of(region));
}

std::optional<std::string> Workspace::compare(const std::string& name, const Expected& expected, Tolerance tolerance) {
  if (const std::optional<Image> image = image_named(name)) return compare_image(*image, name, expected, tolerance);
  const Region region = region_of(find_place(reflection_, name), IfUnbound::Fail);
  if (region.layout)
    return compare_value(reflection_.layouts, region.layout, name, contents_of(region), expected, tolerance);
  const PlainWords words;
  return compare_value(words.layouts, words.array, name, contents_of(region), expected, tolerance);
}

void Workspace::read_back(const std::string& name, std::span<std::byte> bytes) {
  const Place place = find_place(reflection_, name);
  if (place.resource == nullptr || is_image(place)) return;
  const Region region = region_of(place, IfUnbound::Fail);
  const bool through_address = place.is_member && !region.is_member;
  if (place.resource->kind != ResourceKind::StorageBuffer && !through_address) return;
  const std::span<const std::byte> contents = contents_of(region);
  std::copy_n(contents.begin(), std::min(contents.size(), bytes.size()), bytes.begin());
}

}  // namespace tepui::data

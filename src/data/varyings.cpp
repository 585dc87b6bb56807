#include "data/varyings.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "data/places.hpp"
#include "data/scalars.hpp"
#include "graphics/draw_state.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::data {
namespace {

using analyses::Varying;

bool names_a_place(const analyses::Reflection& reflection, std::string_view name) {
  try {
    find_place(reflection, name);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// In order. `direction` is "in" or "out".
std::vector<Varying> varyings_named(const analyses::Reflection& reflection, std::span<const Varying> all,
                                    std::string_view direction, std::string_view name) {
  const bool is_location = name.starts_with(format("{}:", direction));
  std::vector<Varying> found;
  std::map<std::string_view, uint32_t> earlier_parts;
  for (const Varying& each : all) {
    const uint32_t part = earlier_parts[each.name]++;
    const bool has_name = !each.name.empty() && (name == each.name || name == format("{}[{}]", each.name, part));
    if (has_name || name == format("{}:{}", direction, each.location)) found.push_back(each);
  }
  if (is_location && found.empty()) fail("the shader has no {}put at that location", direction);
  if (!found.empty() && names_a_place(reflection, name)) return {};
  std::ranges::stable_sort(found, {},
                           [](const Varying& each) { return std::pair(each.location, each.first_component); });
  return found;
}

/// The word that holds a number of this type.
uint32_t widened(ScalarType type, Number value) {
  std::array<std::byte, sizeof(uint32_t)> word = {};
  store_number(type, value, word.data());
  store_number({type.kind, sizeof(uint32_t)}, load_number(type, word.data()), word.data());
  return std::bit_cast<uint32_t>(word);
}

graphics::TexelFormat narrowest_format(graphics::TexelFormat full, uint32_t channels) {
  using enum graphics::TexelFormat;
  if (channels > 2) return full;
  if (full == Rgba32Float) return channels == 1 ? R32Float : Rg32Float;
  if (full == Rgba32Sint) return channels == 1 ? R32Sint : Rg32Sint;
  return channels == 1 ? R32Uint : Rg32Uint;
}

}  // namespace

std::optional<OutputPlace> find_output(const analyses::Reflection& reflection, std::string_view name) {
  if (reflection.stage != analyses::Stage::Fragment) return std::nullopt;
  const std::vector<Varying> parts = varyings_named(reflection, reflection.outputs, "out", name);
  if (parts.empty())
    return name == kPictureName && !names_a_place(reflection, name) ? std::optional(OutputPlace()) : std::nullopt;
  const Varying &first = parts.front(), &last = parts.back();
  if (first.location != last.location) fail("'{0}' has several locations: name one, as in {0}[0]", name);
  if (first.location >= graphics::kMaxColorTargets)
    fail("it is at location {}, and there are {} render targets", first.location, graphics::kMaxColorTargets);
  if (first.scalar.bytes > sizeof(uint32_t)) fail("an output of 64 bits cannot be kept");
  if (first.blend_index != 0 && last.blend_index != 0) fail("a second source of blending is not kept");
  return OutputPlace{.location = first.location,
                     .first_channel = first.first_component,
                     .channels = last.components - first.first_component};
}

runtime::Image image_of_output(const runtime::Target& target, OutputPlace place) {
  const graphics::TexelFormat full = target.formats.at(place.location);
  runtime::Image image = {
      .format = narrowest_format(full, place.channels), .width = target.width, .height = target.height};
  image.texels.resize(image.size_in_bytes());
  const uint32_t bytes = layout_of(image.format).bytes();
  for (size_t pixel = 0; pixel < target.pixel_count(); ++pixel) {
    const auto drawn = std::bit_cast<graphics::Texel>(target.pixels.at(place.location * target.pixel_count() + pixel));
    graphics::Texel texel = graphics::background_of(full);
    for (uint32_t channel = 0; channel < place.channels; ++channel)
      texel.at(channel) = drawn.at(place.first_channel + channel);
    std::memcpy(&image.texels[pixel * bytes], texel.data(), bytes);
  }
  return image;
}

bool set_input(const analyses::Reflection& reflection, std::string_view name, std::string_view values,
               runtime::Target& target) {
  const std::vector<Varying> parts = varyings_named(reflection, reflection.inputs, "in", name);
  if (parts.empty()) return false;
  size_t count = 0;
  bool are_floats = true;
  for (const Varying& part : parts) {
    if (part.scalar.bytes > sizeof(uint32_t)) fail("an input of 64 bits cannot be set");
    count += part.components - part.first_component;
    are_floats &= part.scalar.kind == ScalarKind::Float;
  }
  const std::vector<std::string_view> numbers = split(values, ",");
  const bool has_corners = are_floats && numbers.size() == 3 * count;
  if (numbers.size() != count && !has_corners)
    fail("the input takes {}{}, and not {}", count == 1 ? "1 number" : format("{} numbers", count),
         are_floats ? format(", or {} for three corners", 3 * count) : "", numbers.size());

  size_t index = 0;
  for (const Varying& part : parts) {
    for (uint32_t component = part.first_component; component < part.components; ++component, ++index) {
      const auto at_corner = [&](size_t corner) { return Number::from_text(numbers[corner * count + index]); };
      graphics::InputPlane plane = {.top_left = widened(part.scalar, at_corner(0))};
      if (has_corners) {
        plane.across = static_cast<float>(at_corner(1) - at_corner(0));
        plane.down = static_cast<float>(at_corner(2) - at_corner(0));
        if (!std::isfinite(plane.across + plane.down)) fail("the numbers at the corners must be finite");
      }
      target.inputs[4 * part.location + component] = plane;
    }
  }
  return true;
}

}  // namespace tepui::data

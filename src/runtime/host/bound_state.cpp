#include "runtime/host/bound_state.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace tepui::runtime::host {
namespace {

using graphics::Descriptor;

/// Each dispatch looks at all the elements of an array, and a longer one is likely to be bindless.
constexpr uint32_t kMaxSpecializedElements = 16;

/// Words of a descriptor that code is specialized on.
struct StateField {
  size_t offset;
  size_t words = 1;
  std::optional<uint32_t> only_value;  ///< If there is one, all other values share the general code.
};

constexpr StateField kStateFields[] = {
    {.offset = offsetof(Descriptor, image.format), .words = sizeof(graphics::FormatWords) / sizeof(uint32_t)},
    {.offset = offsetof(Descriptor, image.swizzle), .words = 4},
    {.offset = offsetof(Descriptor, image.levels), .only_value = 1},
    {.offset = offsetof(Descriptor, image.row_pitch), .only_value = 0},
    {.offset = offsetof(Descriptor, image.samples_log2)},
    {.offset = offsetof(Descriptor, image.ycbcr)},
    {.offset = offsetof(Descriptor, sampler.filter)},
    {.offset = offsetof(Descriptor, sampler.mip_filter)},
    {.offset = offsetof(Descriptor, sampler.wrap)},
    {.offset = offsetof(Descriptor, sampler.border)},
    {.offset = offsetof(Descriptor, sampler.compare)},
    {.offset = offsetof(Descriptor, sampler.magnifies_otherwise)},
    {.offset = offsetof(Descriptor, sampler.is_unnormalized)},
    {.offset = offsetof(Descriptor, sampler.clamps_lod)},
    {.offset = offsetof(Descriptor, sampler.lod_bias), .only_value = 0},
    {.offset = offsetof(Descriptor, sampler.max_anisotropy), .only_value = 0},
    {.offset = offsetof(Descriptor, sampler.custom_border), .words = 4, .only_value = 0},
};

}  // namespace

cpu::KnownWords plainest_state(const cpu::ImageBinding& variable) {
  const graphics::TexelFormat format = variable.format.value_or(graphics::TexelFormat::R32Float);
  return cpu::KnownWords::all_of({.image = graphics::texel_buffer_words(format, 1)});
}

cpu::KnownWords bound_state(const cpu::ImageBinding& variable, const SetLayout::Binding& binding,
                            std::span<const std::byte> set) {
  const size_t room = set.size() - std::min<size_t>(binding.offset, set.size());
  const size_t declared = variable.count == 0 ? binding.count : std::min(variable.count, binding.count);
  const size_t count = std::min(declared, room / sizeof(ImageDescriptor));
  cpu::KnownWords known;
  if (count == 0 || count > kMaxSpecializedElements) return known;

  const auto word_of = [&](uint32_t element, size_t word) {
    uint32_t value = 0;
    std::memcpy(&value, &set[binding.offset_of(element) + offsetof(ImageDescriptor, words) + word * sizeof value],
                sizeof value);
    return value;
  };
  for (const StateField& field : kStateFields) {
    const size_t first = field.offset / sizeof(uint32_t);
    for (size_t word = first; word < first + field.words; ++word) {
      const uint32_t value = word_of(0, word);
      bool is_known = value == field.only_value.value_or(value);
      for (uint32_t element = 1; is_known && element < count; ++element) is_known = word_of(element, word) == value;
      known.is_known[word] = is_known;
      if (is_known) known.values[word] = value;
    }
  }
  return known;
}

}  // namespace tepui::runtime::host

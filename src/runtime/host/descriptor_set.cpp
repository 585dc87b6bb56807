#include "runtime/host/descriptor_set.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace tepui::runtime::host {
namespace {

// Generated code counts through a set in entries.
static_assert(sizeof(cpu::BufferEntry) == kSetAlignment && sizeof(ImageDescriptor) % kSetAlignment == 0);
static_assert(kMaxSetBytes / kSetAlignment <= 1U << cpu::kTableShift && kMaxSets < 1U << (32 - cpu::kTableShift));

constexpr size_t kImageWordsOffset = offsetof(ImageDescriptor, words) + offsetof(graphics::Descriptor, image);
constexpr size_t kSamplerWordsOffset = offsetof(ImageDescriptor, words) + offsetof(graphics::Descriptor, sampler);

size_t aligned_in_set(size_t offset) { return (offset + kSetAlignment - 1) / kSetAlignment * kSetAlignment; }

}  // namespace

SetLayout::SetLayout(std::span<const BindingLayout> bindings) {
  for (const BindingLayout& binding : bindings) bindings_.push_back({binding});
  std::ranges::sort(bindings_, {}, &Binding::binding);
  size_t end = 0;
  for (Binding& binding : bindings_) {
    binding.offset = static_cast<uint32_t>(end);
    binding.first_dynamic = dynamic_offset_count_;
    if (binding.kind == DescriptorKind::DynamicBuffer) dynamic_offset_count_ += binding.count;
    end = aligned_in_set(binding.offset_of(binding.count));
    if (end > kMaxSetBytes) fail("a descriptor set takes more than the limit of {} bytes", kMaxSetBytes);
  }
}

const SetLayout::Binding* SetLayout::find(uint32_t binding) const {
  const auto found = std::ranges::lower_bound(bindings_, binding, {}, &Binding::binding);
  return found != bindings_.end() && found->binding == binding ? &*found : nullptr;
}

size_t SetLayout::size(uint32_t last_count) const {
  return bindings_.empty() ? 0 : aligned_in_set(bindings_.back().offset_of(last_count));
}

void write_buffer(std::byte* descriptor, std::span<std::byte> range) {
  const cpu::BufferEntry entry = {.data = range.data(), .size = std::min<uint64_t>(range.size(), cpu::kMaxBufferBytes)};
  std::memcpy(descriptor, &entry, sizeof entry);
}

void write_image(std::byte* descriptor, const graphics::ImageWords& image, std::span<std::byte> texels) {
  // Code takes the first level to start at the first texel.
  graphics::ImageWords words = image;
  for (uint32_t level = 0; level < image.levels; ++level) words.level_start[level] -= image.level_start[0];
  const size_t skipped = size_t{image.level_start[0]} * image.format.texel_bytes;
  const std::span<std::byte> reached = texels.subspan(std::min(skipped, texels.size()));

  // It may read small texels a word at a time, which the margin of device memory allows.
  constexpr size_t kWord = sizeof(uint32_t);
  write_buffer(descriptor, {reached.data(), (reached.size() + kWord - 1) / kWord * kWord});
  std::memcpy(descriptor + kImageWordsOffset, &words, sizeof words);
}

void write_sampler(std::byte* descriptor, const graphics::SamplerWords& sampler) {
  std::memcpy(descriptor + kSamplerWordsOffset, &sampler, sizeof sampler);
}

void copy_image(std::byte* descriptor, const std::byte* source) {
  std::memmove(descriptor, source, kSamplerWordsOffset);
}

}  // namespace tepui::runtime::host

#include "runtime/host/pipeline_layout.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace tepui::runtime::host {
namespace {

/// Copying more entries for each dispatch costs more than the longer way to an entry in the set.
constexpr uint32_t kMaxCopiedElements = 32;

/// Code only reads through such an entry.
cpu::BufferEntry entry_over(std::span<const std::byte> bytes) {
  return {.data = const_cast<std::byte*>(bytes.data()), .size = bytes.size()};
}

}  // namespace

PipelineLayout::PipelineLayout(std::span<const SetLayout* const> sets) {
  if (sets.size() > kMaxSets) fail("the layout has {} descriptor sets, and the limit is {}", sets.size(), kMaxSets);
  for (const SetLayout* set : sets) sets_.push_back(set ? *set : SetLayout());
}

const SetLayout::Binding& PipelineLayout::binding(uint32_t set, uint32_t number) const {
  const SetLayout::Binding* found = set < sets_.size() ? sets_[set].find(number) : nullptr;
  if (!found) fail("the shader uses set {}, binding {}, which the pipeline's layout lacks", set, number);
  return *found;
}

const SetLayout::Binding& PipelineLayout::binding(const cpu::ImageBinding& image) const {
  const SetLayout::Binding& found = binding(image.set, image.binding);
  if (found.kind != DescriptorKind::Image)
    fail("the shader has an image or a sampler at set {}, binding {}, where the pipeline's layout has a buffer",
         image.set, image.binding);
  return found;
}

wave::BoundBuffers PipelineLayout::find_buffers(uint32_t set, uint32_t number) const {
  if (set == graphics::kReservedSet) return {};
  const SetLayout::Binding& found = binding(set, number);
  wave::BoundBuffers buffers = {.count = found.kind == DescriptorKind::InlineBlock ? 1 : found.count,
                                .may_be_stale = found.is_partial};
  if (found.kind != DescriptorKind::DynamicBuffer && buffers.count > kMaxCopiedElements) {
    constexpr uint32_t kEntryBytes = sizeof(cpu::BufferEntry);
    buffers.first_number = cpu::outer_entry(set, found.offset / kEntryBytes);
    buffers.number_stride = descriptor_bytes(found.kind) / kEntryBytes;
  }
  return buffers;
}

cpu::DescriptorPlace PipelineLayout::place_of(const cpu::ImageBinding& image) const {
  return {.buffer = graphics::kFirstSetBinding + image.set,
          .offset = static_cast<uint32_t>(binding(image).offset + offsetof(ImageDescriptor, words)),
          .stride = sizeof(ImageDescriptor)};
}

TablePlan::TablePlan(const PipelineLayout& layout, const wave::Interface& interface)
    : entry_count_(cpu::first_address_entry(interface)) {
  for (const wave::BufferBinding& buffer : interface.buffers) {
    if (buffer.set != graphics::kReservedSet) {
      const SetLayout::Binding& source = layout.binding(buffer.set, buffer.binding);
      copies_.push_back({.set = buffer.set,
                         .source = source,
                         .first_entry = buffer.first,
                         .count = std::min(buffer.count, source.count)});
    } else if (buffer.binding >= graphics::kFirstSetBinding) {
      whole_sets_.push_back({.set = buffer.binding - graphics::kFirstSetBinding, .entry = buffer.first});
    }
  }
  if (!interface.has_outer_entries) return;
  own_start_ = static_cast<uint32_t>(entry_count_++);
  for (uint32_t set = 0; set < layout.set_count(); ++set)
    whole_sets_.push_back({.set = set, .entry = static_cast<uint32_t>(entry_count_++)});
}

void TablePlan::fill(std::span<cpu::BufferEntry> table, std::span<const BoundSet> sets) const {
  relocate(table);
  for (const WholeSet& whole : whole_sets_)
    if (whole.set < sets.size()) table[whole.entry] = entry_over(sets[whole.set].memory);

  for (const Copy& copy : copies_) {
    if (copy.set >= sets.size()) continue;
    const BoundSet& set = sets[copy.set];
    const SetLayout::Binding& source = copy.source;
    // A set with a variable count may end before its last binding does.
    for (uint32_t element = 0; element < copy.count && source.offset_of(element) < set.memory.size(); ++element) {
      const std::span<const std::byte> rest = set.memory.subspan(source.offset_of(element));
      cpu::BufferEntry& entry = table[copy.first_entry + element];
      if (source.kind == DescriptorKind::InlineBlock) {
        entry = entry_over(rest.first(std::min<size_t>(source.count, rest.size())));
        break;
      }
      std::memcpy(&entry, rest.data(), sizeof entry);
      const uint32_t dynamic = source.first_dynamic + element;
      if (source.kind == DescriptorKind::DynamicBuffer && entry.size != 0 && dynamic < set.dynamic_offsets.size())
        entry.data = static_cast<std::byte*>(entry.data) + set.dynamic_offsets[dynamic];
    }
  }
}

}  // namespace tepui::runtime::host

#include "driver/objects/descriptor_updates.hpp"

#include "driver/objects/buffer.hpp"
#include "driver/objects/descriptor_set.hpp"
#include "driver/objects/device.hpp"
#include "driver/objects/image.hpp"
#include "driver/objects/sampler.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

namespace host = runtime::host;

/// Walks the elements of a binding, and on into those of the next bindings, as updates do. The elements of an inline
/// block are its bytes.
class ElementCursor {
 public:
  ElementCursor(const SetShape& shape, std::span<std::byte> set, uint32_t binding, uint32_t element)
      : shape_(shape), set_(set), binding_(shape.layout().find(binding)), element_(element) {
    if (binding_ == nullptr) fail("an update names binding {}, which the descriptor set does not have", binding);
  }

  /// The next element's bytes. has_immutable_sampler() then speaks of that element.
  std::span<std::byte> next() {
    while (element_ >= binding_->count && binding_ != &shape_.layout().bindings().back()) {
      element_ -= binding_->count;
      ++binding_;
    }
    const size_t begin = binding_->offset_of(element_), end = binding_->offset_of(++element_);
    if (end > set_.size()) fail("an update goes past the end of its descriptor set");
    return set_.subspan(begin, end - begin);
  }

  bool has_immutable_sampler() const { return shape_.has_immutable_samplers(*binding_); }

 private:
  const SetShape& shape_;
  std::span<std::byte> set_;
  const SetShape::Binding* binding_;
  uint32_t element_;
};

/// An application's structure, which a template may place at any offset.
template <class T>
T read_unaligned(const std::byte* source) {
  T value;
  std::memcpy(&value, source, sizeof(T));
  return value;
}

template <class Handle>
void write_view(std::byte* descriptor, Handle view) {
  if (view == VK_NULL_HANDLE) return host::write_image(descriptor, {}, {});
  host::write_image(descriptor, object_of(view).words, object_of(view).texels);
}

void write_next(ElementCursor& cursor, VkDescriptorType type, const std::byte* source) {
  std::byte* descriptor = cursor.next().data();
  switch (type) {
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: *descriptor = *source; return;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: {
      const auto info = read_unaligned<VkDescriptorBufferInfo>(source);
      if (info.buffer == VK_NULL_HANDLE) return host::write_buffer(descriptor, {});
      return host::write_buffer(descriptor, object_of(info.buffer).range(info.offset, info.range));
    }
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return write_view(descriptor, read_unaligned<VkBufferView>(source));
    default: break;
  }
  const auto info = read_unaligned<VkDescriptorImageInfo>(source);
  if (type != VK_DESCRIPTOR_TYPE_SAMPLER) write_view(descriptor, info.imageView);
  const bool has_sampler = type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  if (has_sampler && !cursor.has_immutable_sampler() && info.sampler != VK_NULL_HANDLE) {
    host::write_sampler(descriptor, object_of(info.sampler).words);
  }
}

void write_entry(const SetShape& shape, std::span<std::byte> set, const VkDescriptorUpdateTemplateEntry& entry,
                 const void* data) {
  ElementCursor cursor(shape, set, entry.dstBinding, entry.dstArrayElement);
  const std::byte* first = static_cast<const std::byte*>(data) + entry.offset;
  const size_t stride = entry.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 1 : entry.stride;
  for (size_t i = 0; i < entry.descriptorCount; ++i) write_next(cursor, entry.descriptorType, first + i * stride);
}

/// The array of a write that its type uses, and the size of its elements.
std::pair<const void*, size_t> array_of(const VkWriteDescriptorSet& write) {
  switch (write.descriptorType) {
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
      return {find_in_chain<VkWriteDescriptorSetInlineUniformBlock>(write.pNext)->pData, 1};
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return {write.pBufferInfo, sizeof(VkDescriptorBufferInfo)};
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return {write.pTexelBufferView, sizeof(VkBufferView)};
    default: return {write.pImageInfo, sizeof(VkDescriptorImageInfo)};
  }
}

void copy_descriptors(const VkCopyDescriptorSet& copy) {
  DescriptorSet& source_set = object_of(copy.srcSet);
  DescriptorSet& destination_set = object_of(copy.dstSet);
  ElementCursor sources(source_set.shape(), source_set.memory(), copy.srcBinding, copy.srcArrayElement);
  ElementCursor destinations(destination_set.shape(), destination_set.memory(), copy.dstBinding, copy.dstArrayElement);
  for (uint32_t i = 0; i < copy.descriptorCount; ++i) {
    const std::span<std::byte> source = sources.next(), destination = destinations.next();
    if (destinations.has_immutable_sampler()) {
      host::copy_image(destination.data(), source.data());
    } else {
      std::ranges::copy(source, destination.begin());
    }
  }
}

}  // namespace

void write_descriptors(const SetShape& shape, std::span<std::byte> set, const VkWriteDescriptorSet& write) {
  const auto [array, stride] = array_of(write);
  write_entry(shape, set,
              {.dstBinding = write.dstBinding,
               .dstArrayElement = write.dstArrayElement,
               .descriptorCount = write.descriptorCount,
               .descriptorType = write.descriptorType,
               .stride = stride},
              array);
}

void vkUpdateDescriptorSets(VkDevice, uint32_t write_count, const VkWriteDescriptorSet* writes, uint32_t copy_count,
                            const VkCopyDescriptorSet* copies) {
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) {
    write_descriptors(object_of(write.dstSet).shape(), object_of(write.dstSet).memory(), write);
  }
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) copy_descriptors(copy);
}

DescriptorUpdateTemplate::DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info,
                                                   Allocator allocator)
    : allocator_(std::move(allocator)),
      entries_(info.pDescriptorUpdateEntries, info.pDescriptorUpdateEntries + info.descriptorUpdateEntryCount,
               &allocator_),
      bind_point_(info.pipelineBindPoint) {}

void DescriptorUpdateTemplate::write(const SetShape& shape, std::span<std::byte> set, const void* data) const {
  for (const VkDescriptorUpdateTemplateEntry& entry : entries_) write_entry(shape, set, entry, data);
}

VkResult vkCreateDescriptorUpdateTemplate(VkDevice device, const VkDescriptorUpdateTemplateCreateInfo* info,
                                          const VkAllocationCallbacks* callbacks, VkDescriptorUpdateTemplate* result) {
  return create(device, callbacks, result, *info, allocator_for(device, callbacks));
}

void vkDestroyDescriptorUpdateTemplate(VkDevice device, VkDescriptorUpdateTemplate update_template,
                                       const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, update_template);
}

void vkUpdateDescriptorSetWithTemplate(VkDevice, VkDescriptorSet set, VkDescriptorUpdateTemplate update_template,
                                       const void* data) {
  object_of(update_template).write(object_of(set).shape(), object_of(set).memory(), data);
}

}  // namespace tepui::driver

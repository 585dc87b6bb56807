#include "driver/objects/pipeline_cache.hpp"

#include "driver/description/properties.hpp"
#include "driver/objects/device.hpp"

namespace tepui::driver {

std::string cache_key_of(const runtime::host::PipelineDescription& description) {
  std::string key;
  const auto add_number = [&](uint64_t number) { key.append(reinterpret_cast<const char*>(&number), sizeof number); };
  const auto add_bytes = [&](std::span<const std::byte> bytes) {
    add_number(bytes.size());
    key.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  add_bytes(std::as_bytes(description.spirv));
  add_bytes(std::as_bytes(std::span(description.entry)));
  add_number(description.specializations.size());
  for (const runtime::host::Specialization& constant : description.specializations) {
    add_number(constant.id);
    add_bytes(constant.bytes);
  }
  for (const runtime::host::SetLayout* set : description.sets) {
    add_number(set != nullptr ? set->bindings().size() : 0);
    if (set == nullptr) continue;
    for (const runtime::host::BindingLayout& binding : set->bindings()) {
      add_number(binding.binding);
      add_number(static_cast<uint64_t>(binding.kind));
      add_number(binding.count);
      add_number(binding.is_partial);
    }
  }
  return key;
}

SharedCode PipelineCache::find(const std::string& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  return found != entries_.end() ? found->second : nullptr;
}

void PipelineCache::add(std::string key, SharedCode code) {
  const std::lock_guard lock(mutex_);
  entries_.emplace(std::move(key), std::move(code));
}

void PipelineCache::add_all_of(const PipelineCache& other) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  entries_.insert(other.entries_.begin(), other.entries_.end());
}

VkResult vkCreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo*,
                               const VkAllocationCallbacks* callbacks, VkPipelineCache* cache) {
  return create(device, callbacks, cache);
}

void vkDestroyPipelineCache(VkDevice device, VkPipelineCache cache, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, cache);
}

VkResult vkGetPipelineCacheData(VkDevice, VkPipelineCache, size_t* size, void* data) {
  const Properties& properties = device_properties();
  VkPipelineCacheHeaderVersionOne header = {.headerSize = sizeof header,
                                            .headerVersion = VK_PIPELINE_CACHE_HEADER_VERSION_ONE,
                                            .vendorID = properties.vendorID,
                                            .deviceID = properties.deviceID};
  std::ranges::copy(properties.pipelineCacheUUID, header.pipelineCacheUUID);
  if (data != nullptr && *size < sizeof header) {
    *size = 0;
    return VK_INCOMPLETE;
  }
  *size = sizeof header;
  if (data != nullptr) std::memcpy(data, &header, sizeof header);
  return VK_SUCCESS;
}

VkResult vkMergePipelineCaches(VkDevice, VkPipelineCache destination, uint32_t count, const VkPipelineCache* sources) {
  for (VkPipelineCache source : std::span(sources, count)) object_of(destination).add_all_of(object_of(source));
  return VK_SUCCESS;
}

}  // namespace tepui::driver

#include "driver/objects/memory.hpp"

#include "driver/description/properties.hpp"
#include "driver/objects/device.hpp"

namespace tepui::driver {
namespace {

constinit std::atomic<VkDeviceSize> heap_usage = 0;

runtime::host::DeviceMemory map_pages(VkDeviceSize size) {
  try {
    return runtime::host::DeviceMemory(size);
  } catch (const std::bad_alloc&) {
    throw Refusal{VK_ERROR_OUT_OF_DEVICE_MEMORY};
  }
}

}  // namespace

HeapShare::HeapShare(VkDeviceSize bytes) : bytes_(bytes) {
  const VkDeviceSize heap_size = memory_properties().memoryHeaps[0].size;
  VkDeviceSize used = heap_usage;
  do {
    if (bytes > heap_size - used) throw Refusal{VK_ERROR_OUT_OF_DEVICE_MEMORY};
  } while (!heap_usage.compare_exchange_weak(used, used + bytes));
}

HeapShare::~HeapShare() { heap_usage -= bytes_; }

VkDeviceSize HeapShare::total() { return heap_usage; }

DeviceMemory::DeviceMemory(VkDeviceSize size) : share_(size), pages_(map_pages(size)) {}

VkMemoryRequirements memory_requirements(VkDeviceSize size) {
  return {
      .size = round_up(size, kResourceAlignment), .alignment = kResourceAlignment, .memoryTypeBits = kMemoryTypeBits};
}

void write_memory_requirements(VkDeviceSize size, VkMemoryRequirements2& chain) {
  chain.memoryRequirements = memory_requirements(size);
  if (auto* dedicated = find_in_chain<VkMemoryDedicatedRequirements>(chain.pNext)) {
    dedicated->prefersDedicatedAllocation = VK_FALSE;
    dedicated->requiresDedicatedAllocation = VK_FALSE;
  }
}

void write_bind_status(const void* chain) {
  if (const auto* status = find_in_chain<VkBindMemoryStatus>(chain)) *status->pResult = VK_SUCCESS;
}

VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkDeviceMemory* memory) {
  return create(device, callbacks, memory, info->allocationSize);
}

void vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, memory);
}

VkResult vkMapMemory(VkDevice, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize, VkMemoryMapFlags,
                     void** data) {
  *data = object_of(memory).at(offset);
  return VK_SUCCESS;
}

VkResult vkMapMemory2(VkDevice device, const VkMemoryMapInfo* info, void** data) {
  return vkMapMemory(device, info->memory, info->offset, info->size, info->flags, data);
}

// The memory is always mapped and coherent.
void vkUnmapMemory(VkDevice, VkDeviceMemory) {}
VkResult vkUnmapMemory2(VkDevice, const VkMemoryUnmapInfo*) { return VK_SUCCESS; }
VkResult vkFlushMappedMemoryRanges(VkDevice, uint32_t, const VkMappedMemoryRange*) { return VK_SUCCESS; }
VkResult vkInvalidateMappedMemoryRanges(VkDevice, uint32_t, const VkMappedMemoryRange*) { return VK_SUCCESS; }

// These ask about lazy allocation, the replay of addresses and other devices of a group, none of which is offered.
void vkGetDeviceMemoryCommitment(VkDevice, VkDeviceMemory, VkDeviceSize* bytes) { *bytes = 0; }
uint64_t vkGetDeviceMemoryOpaqueCaptureAddress(VkDevice, const VkDeviceMemoryOpaqueCaptureAddressInfo*) { return 0; }
uint64_t vkGetBufferOpaqueCaptureAddress(VkDevice, const VkBufferDeviceAddressInfo*) { return 0; }
void vkGetDeviceGroupPeerMemoryFeatures(VkDevice, uint32_t, uint32_t, uint32_t, VkPeerMemoryFeatureFlags* features) {
  *features = VK_PEER_MEMORY_FEATURE_COPY_DST_BIT;
}

}  // namespace tepui::driver

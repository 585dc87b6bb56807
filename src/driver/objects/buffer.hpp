// Buffers, and the views that make them texel buffers.
#pragma once

#include "driver/base/handles.hpp"
#include "driver/execution/addressed_buffers.hpp"
#include "graphics/descriptor.hpp"

namespace tepui::driver {

class Buffer : public VkBuffer_T {
 public:
  Buffer(Device& device, const VkBufferCreateInfo& info);
  ~Buffer();

  void bind(std::byte* memory);
  VkDeviceSize size() const { return size_; }
  std::byte* at(VkDeviceSize offset) const { return data_ + offset; }
  /// A range that would end past the buffer is cut short, as that of VK_WHOLE_SIZE is.
  std::span<std::byte> range(VkDeviceSize offset, VkDeviceSize size) const {
    offset = std::min(offset, size_);
    return {at(offset), std::min(size, size_ - offset)};
  }

 private:
  VkDeviceSize size_;
  std::byte* data_ = nullptr;
  AddressedBuffers* listed_in_ = nullptr;  ///< Null unless the mode is checked and it has an address.
};

class BufferView : public VkBufferView_T {
 public:
  explicit BufferView(const VkBufferViewCreateInfo& info);

  std::span<std::byte> texels;
  graphics::ImageWords words;
};

}  // namespace tepui::driver

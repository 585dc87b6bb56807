// The memory of a descriptor set, as generated code reads it. It knows no Vulkan type.
//
// A set is plain bytes that its owner allocates, aligned to kSetAlignment and filled with zeros. All zeros is a null
// descriptor. A descriptor holds values, and points to nothing but buffers' bytes and texels. So a set may be copied
// with memcpy, whole or a descriptor at a time, and it outlives the views and samplers that were written to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/kernel.hpp"
#include "graphics/descriptor.hpp"

namespace tepui::runtime::host {

inline constexpr size_t kSetAlignment = 16;
inline constexpr uint32_t kMaxSets = 30;
inline constexpr uint64_t kMaxSetBytes = uint64_t{1} << 31;

enum class DescriptorKind : uint8_t {
  Buffer,         ///< A uniform or storage buffer.
  DynamicBuffer,  ///< The same, with an offset that the dispatch gives.
  InlineBlock,    ///< A uniform block whose bytes are in the set. Its count and its elements are bytes.
  Image,          ///< An image of any use, a texel buffer, a sampler, or an image with a sampler.
};

/// An element of DescriptorKind::Image. One of a buffer is only the entry.
struct ImageDescriptor {
  cpu::BufferEntry texels;
  graphics::Descriptor words;
};

/// The bytes that one element takes in a set. Each binding also starts at a multiple of kSetAlignment.
constexpr uint32_t descriptor_bytes(DescriptorKind kind) {
  if (kind == DescriptorKind::InlineBlock) return 1;
  return kind == DescriptorKind::Image ? sizeof(ImageDescriptor) : sizeof(cpu::BufferEntry);
}

struct BindingLayout {
  uint32_t binding = 0;
  DescriptorKind kind = DescriptorKind::Buffer;
  uint32_t count = 1;  ///< For a binding with a variable count, which must have the highest number, the most.
  /// Elements that the shader does not reach may be missing, or may name memory that has been freed.
  bool is_partial = false;
};

/// A value that is cheap to copy.
class SetLayout {
 public:
  struct Binding : BindingLayout {
    uint32_t offset = 0;         ///< Of its first element in the set.
    uint32_t first_dynamic = 0;  ///< Of a DynamicBuffer: the index of its first offset among those of the set.

    size_t offset_of(uint32_t element) const { return offset + size_t{element} * descriptor_bytes(kind); }
  };

  SetLayout() = default;
  /// They may come in any order. Throws an InputError if the set would be larger than kMaxSetBytes.
  explicit SetLayout(std::span<const BindingLayout> bindings);

  /// In the order of their numbers.
  std::span<const Binding> bindings() const { return bindings_; }
  /// Null if there is none.
  const Binding* find(uint32_t binding) const;

  uint32_t dynamic_offset_count() const { return dynamic_offset_count_; }
  size_t size() const { return bindings_.empty() ? 0 : size(bindings_.back().count); }
  /// The size of a set whose last binding has only `last_count` elements.
  size_t size(uint32_t last_count) const;

 private:
  std::vector<Binding> bindings_;
  uint32_t dynamic_offset_count_ = 0;
};

// Each of these takes the address of one descriptor: that of its set, plus SetLayout::Binding::offset_of(). An inline
// block is written there with memcpy.

/// For a Buffer or a DynamicBuffer. An empty range is a null descriptor. At most cpu::kMaxBufferBytes are reachable.
void write_buffer(std::byte* descriptor, std::span<std::byte> range);

/// For an Image. It leaves the sampler as it is. `texels` is all of the image's memory, or the range of a texel
/// buffer. A default `image` with no texels is a null descriptor.
void write_image(std::byte* descriptor, const graphics::ImageWords& image, std::span<std::byte> texels);

/// For an Image. It leaves the image as it is.
void write_sampler(std::byte* descriptor, const graphics::SamplerWords& sampler);

/// Copies all of an Image descriptor but its sampler.
void copy_image(std::byte* descriptor, const std::byte* source);

}  // namespace tepui::runtime::host

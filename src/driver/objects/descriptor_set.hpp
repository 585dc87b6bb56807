// Descriptor sets and their pools. A dispatch reads a set's memory when it runs, so any set may be updated after it is
// bound.
#pragma once

#include "driver/objects/layouts.hpp"
#include "driver/objects/pool.hpp"

namespace tepui::driver {

/// The memory of a set is an array of these, for their alignment.
struct alignas(runtime::host::kSetAlignment) SetBlock {
  std::byte bytes[runtime::host::kSetAlignment];

  static size_t count_for(size_t size) { return round_up(size, sizeof(SetBlock)) / sizeof(SetBlock); }
};

class DescriptorSet : public VkDescriptorSet_T {
 public:
  /// `variable_count` is that of the last binding, if the shape leaves that to the set.
  DescriptorSet(Allocator& allocator, std::shared_ptr<const SetShape> shape, uint32_t variable_count);

  const SetShape& shape() const { return *shape_; }
  std::span<std::byte> memory() { return std::as_writable_bytes(std::span(blocks_)); }

  std::pmr::list<DescriptorSet>::iterator place_in_pool;

 private:
  std::shared_ptr<const SetShape> shape_;
  std::pmr::vector<SetBlock> blocks_;
};

}  // namespace tepui::driver

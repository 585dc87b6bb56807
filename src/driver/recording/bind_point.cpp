#include "driver/recording/bind_point.hpp"

#include "support/error.hpp"

namespace tepui::driver {

void BindPoint::bind_set(uint32_t number, std::span<const std::byte> memory,
                         std::span<const uint32_t> dynamic_offsets) {
  sets_.at(number) = {.memory = memory, .dynamic_offsets = dynamic_offsets};
  set_count_ = std::max(set_count_, number + 1);
  kept_ = {};
}

std::span<std::byte> BindPoint::push_set(CommandList& list, uint32_t number, const SetShape& shape) {
  const std::span<std::byte> memory =
      std::as_writable_bytes(list.make_array<SetBlock>(SetBlock::count_for(shape.layout().size())));
  // If the earlier descriptors were of another layout, they are undefined now, and may as well be anything.
  if (pushed_.size() == memory.size()) std::ranges::copy(pushed_, memory.begin());
  shape.write_immutable_samplers(memory);
  pushed_ = memory;
  bind_set(number, memory);
  return memory;
}

std::span<const runtime::host::BoundSet> BindPoint::kept_sets(CommandList& list) {
  if (kept_.empty()) kept_ = list.keep_array<runtime::host::BoundSet>({sets_.data(), set_count_});
  return kept_;
}

void PushConstants::write(uint32_t offset, std::span<const std::byte> values) {
  if (offset + values.size() > bytes_.size()) fail("push constants have at most {} bytes", bytes_.size());
  std::ranges::copy(values, bytes_.begin() + offset);
  size_ = std::max(size_, offset + values.size());
  kept_ = {};
}

std::span<const std::byte> PushConstants::kept(CommandList& list) {
  if (kept_.empty()) kept_ = list.keep_array<std::byte>({bytes_.data(), size_});
  return kept_;
}

}  // namespace tepui::driver

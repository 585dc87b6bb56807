// What a command buffer has bound for one kind of pipeline, and its push constants. A command keeps a copy of each,
// which it shares with the commands before it for as long as nothing has changed.
#pragma once

#include "cpu/kernel.hpp"
#include "driver/execution/command_list.hpp"
#include "driver/objects/descriptor_set.hpp"
#include "driver/objects/pipeline.hpp"

namespace tepui::driver {

class PushConstants {
 public:
  void write(uint32_t offset, std::span<const std::byte> values);
  std::span<const std::byte> kept(CommandList& list);

 private:
  std::array<std::byte, cpu::kMaxPushConstantBytes> bytes_ = {};
  size_t size_ = 0;                  ///< The end of the last byte that was written.
  std::span<const std::byte> kept_;  ///< Empty if the bytes have changed.
};

class BindPoint {
 public:
  Pipeline* pipeline = nullptr;
  PushConstants push_constants;

  /// The offsets must last as long as the list.
  void bind_set(uint32_t number, std::span<const std::byte> memory, std::span<const uint32_t> dynamic_offsets = {});
  /// Binds new memory for pushed descriptors, which holds those that were pushed before, and returns it.
  std::span<std::byte> push_set(CommandList& list, uint32_t number, const SetShape& shape);

  std::span<const runtime::host::BoundSet> kept_sets(CommandList& list);

 private:
  std::array<runtime::host::BoundSet, runtime::host::kMaxSets> sets_ = {};
  uint32_t set_count_ = 0;
  std::span<const std::byte> pushed_;
  std::span<const runtime::host::BoundSet> kept_;  ///< Empty if the sets have changed.
};

}  // namespace tepui::driver

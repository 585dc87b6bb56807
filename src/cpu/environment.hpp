// What a kernel may assume about whoever runs it. The defaults are those of `tepui run` and of objects compiled ahead
// of time, and the Vulkan driver changes them.
#pragma once

#include <functional>

#include "wave/context.hpp"

namespace tepui::cpu {

struct Environment {
  /// A device address is a pointer into memory such as runtime/host/device_memory.hpp describes. If not, it goes
  /// through the table of address_table.hpp.
  bool has_real_addresses = false;
  /// The first access out of range is recorded as faults.hpp says, and stops the dispatch. It needs real addresses.
  bool is_checked = false;
  /// As in wave::Layout. Numbers outside the buffer table come from outer_entry().
  std::function<wave::BoundBuffers(uint32_t set, uint32_t binding)> find_buffers;
};

}  // namespace tepui::cpu

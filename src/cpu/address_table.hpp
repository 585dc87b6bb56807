// Device addresses on a CPU. A shader never sees an address of the host: the high word of a device address picks an
// entry of the buffer table, and the low word is an offset. So every access is checked against one buffer's size.
//
// The table has, in order:
//   the entries that the shader's bindings take, wave::Interface::bound_buffer_count of them;
//   one entry that stays empty, where null and bad addresses lead;
//   the buffers that have a device address. Counting from 1, the nth of these has the address n * 2^32.
//
// With real addresses (environment.hpp), no buffer needs an entry for its address. If the code has "outer" entries,
// which lie in descriptor sets, that last part of the table has the start of each table of entries instead: of this
// one, and then of each set.
#pragma once

#include "wave/interface.hpp"

namespace tepui::cpu {

/// How many buffers have a device address.
inline constexpr wave::SystemValue kAddressCount = wave::SystemValue::FirstOfTarget;

inline uint32_t empty_entry(const wave::Interface& interface) { return interface.bound_buffer_count; }
/// It is also the size of the table of a dispatch that gives no buffer an address.
inline uint32_t first_address_entry(const wave::Interface& interface) { return empty_entry(interface) + 1; }
/// `number` counts from 1.
constexpr uint64_t device_address(uint32_t number) { return uint64_t{number} << 32; }

/// The bits of a buffer's number from here up pick a table, and those below count entries in it.
inline constexpr uint32_t kTableShift = 27;

constexpr uint32_t outer_entry(uint32_t set, uint32_t index) { return (set + 1) << kTableShift | index; }

}  // namespace tepui::cpu

// Memory that generated code may reach through real pointers.
//
// That code adds to the low word of an address only, and loads whole registers around the lanes that are active. So an
// allocation never crosses a multiple of 4 GiB, and has readable margins on both sides.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tepui::runtime::host {

/// Zero-filled pages, which take room only once they are touched. A byte's device address is its host address.
class DeviceMemory {
 public:
  static constexpr uint64_t kMaxBytes = 0xffc00000;
  static constexpr size_t kAlignment = 4096;

  /// Throws std::bad_alloc if the system refuses, or if the size is past kMaxBytes.
  explicit DeviceMemory(uint64_t size);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> mapping_, bytes_;
};

}  // namespace tepui::runtime::host

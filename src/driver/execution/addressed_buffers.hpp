// The buffers that have a device address. Only the checked mode keeps them, to tell a good pointer from a bad one.
#pragma once

#include <algorithm>
#include <mutex>
#include <span>
#include <vector>

namespace tepui::driver {

class AddressedBuffers {
 public:
  void add(std::span<std::byte> bytes) {
    const std::lock_guard lock(mutex_);
    buffers_.push_back(bytes);
  }

  /// Does nothing if they were not added.
  void remove(std::span<std::byte> bytes) {
    const std::lock_guard lock(mutex_);
    const auto is_it = [&](std::span<std::byte> each) {
      return each.data() == bytes.data() && each.size() == bytes.size();
    };
    if (const auto found = std::ranges::find_if(buffers_, is_it); found != buffers_.end()) buffers_.erase(found);
  }

  std::vector<std::span<std::byte>> all() const {
    const std::lock_guard lock(mutex_);
    return buffers_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::span<std::byte>> buffers_;
};

}  // namespace tepui::driver

// Memory for what the lowering makes of types and values. It is all freed together, at the end.
#pragma once

#include <memory_resource>
#include <span>

#include "support/error.hpp"

namespace tepui::wave {

class Arena {
 public:
  /// The elements are never destroyed.
  template <class T>
  std::span<T> allocate(size_t count) {
    bytes_ += count * sizeof(T);
    if (bytes_ > kMaxBytes) fail("the shader's values have too many components");
    return {new (memory_.allocate(count * sizeof(T), alignof(T))) T[count], count};
  }

 private:
  static constexpr size_t kMaxBytes = size_t{1} << 30;

  std::pmr::monotonic_buffer_resource memory_;
  size_t bytes_ = 0;
};

}  // namespace tepui::wave

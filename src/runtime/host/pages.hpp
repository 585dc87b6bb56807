// Memory straight from the operating system, for code and for what it works on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tepui::runtime::host {

/// Zero-filled pages.
class Pages {
 public:
  /// Throws std::bad_alloc if the system refuses.
  explicit Pages(size_t size);
  Pages(Pages&& other) noexcept;
  Pages& operator=(Pages&&) = delete;
  ~Pages();

  /// Holds the code, and is never writable and executable at once.
  static Pages executable(std::span<const uint8_t> code);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  std::span<std::byte> bytes() const { return {data_, size_}; }

 private:
  std::byte* data_;
  size_t size_;
};

}  // namespace tepui::runtime::host

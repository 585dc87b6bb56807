// Writes MessagePack as the values come. Building a tree of them first takes a twentieth of a typical compile.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace tepui::rdna {

class MessagePackWriter {
 public:
  std::string take_bytes() { return std::move(bytes_); }

  void add(uint32_t number) { add_item(kNumbers, number); }
  void add(bool flag) {
    constexpr char kFalse = '\xc2', kTrue = '\xc3';
    bytes_ += flag ? kTrue : kFalse;
    ++items_;
  }
  void add(std::string_view text) {
    add_item(kStrings, text.size());
    bytes_ += text;
  }
  void add(const char* text) { add(std::string_view(text)); }
  template <class Value>
  void add_entry(std::string_view key, const Value& value) {
    add(key);
    add(value);
  }

  /// `fill` adds the elements.
  template <class Fill>
  void add_array(Fill fill) {
    add_container(kArrays, 1, fill);
  }
  /// `fill` adds the keys and the values, in turns.
  template <class Fill>
  void add_map(Fill fill) {
    add_container(kMaps, 2, fill);
  }

 private:
  /// An item starts with a number or a length. A small one is added to `compact`, and any other follows a marker,
  /// in two bytes or in four.
  struct Family {
    uint8_t compact, largest_compact, with_two_bytes, with_four_bytes;
  };
  static constexpr Family kNumbers = {0x00, 127, 0xcd, 0xce}, kStrings = {0xa0, 31, 0xda, 0xdb},
                          kArrays = {0x90, 15, 0xdc, 0xdd}, kMaps = {0x80, 15, 0xde, 0xdf};

  static std::string header(Family family, size_t number) {
    if (number <= family.largest_compact) return {static_cast<char>(family.compact + number)};
    const int size = number <= UINT16_MAX ? 2 : 4;
    std::string bytes = {static_cast<char>(size == 2 ? family.with_two_bytes : family.with_four_bytes)};
    for (int byte = size; byte-- > 0;) bytes += static_cast<char>(number >> 8 * byte);
    return bytes;
  }

  void add_item(Family family, size_t number) {
    bytes_ += header(family, number);
    ++items_;
  }

  template <class Fill>
  void add_container(Family family, size_t items_of_element, Fill fill) {
    const size_t start = bytes_.size(), earlier_items = std::exchange(items_, 0);
    fill();
    bytes_.insert(start, header(family, items_ / items_of_element));
    items_ = earlier_items + 1;
  }

  std::string bytes_;
  size_t items_ = 0;  ///< In the innermost container.
};

}  // namespace tepui::rdna

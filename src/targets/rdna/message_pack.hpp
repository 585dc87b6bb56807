// Writes the few kinds of MessagePack value that the metadata has, each in its shortest form. A JSON library would
// build a tree of strings first, which takes a tenth of a small shader's compile.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tepui::rdna {

/// A map or an array, which is filled from front to back.
class MessagePack {
 public:
  static MessagePack map() { return MessagePack(true); }
  static MessagePack array() { return MessagePack(false); }

  // These add to a map.
  void add_number(std::string_view key, uint32_t number);
  void add_numbers(std::string_view key, std::span<const uint32_t> numbers);
  void add_flag(std::string_view key, bool flag);
  void add_text(std::string_view key, std::string_view text);
  void add(std::string_view key, const MessagePack& inner);

  /// This adds to an array.
  void push_back(const MessagePack& element);

  void append_to(std::string& bytes) const;

 private:
  explicit MessagePack(bool is_map) : is_map_(is_map) {}
  void add_key(std::string_view key);

  bool is_map_;
  uint32_t count_ = 0;
  std::string contents_;
};

}  // namespace tepui::rdna

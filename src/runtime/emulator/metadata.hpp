// A code object's MessagePack note, as a tree.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tepui::emulator {

struct Metadata {
  std::string key;      ///< If the parent is a map.
  uint64_t number = 0;  ///< Of an integer or a Boolean.
  std::string text;
  std::vector<Metadata> children;
  bool present = false;

  /// A child of a map. One that is missing is empty.
  const Metadata& operator[](std::string_view name) const;
  /// `number`, which must fit.
  uint32_t word() const;
};

Metadata parse_metadata(std::string_view bytes);

}  // namespace tepui::emulator

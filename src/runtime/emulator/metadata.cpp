#include "runtime/emulator/metadata.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tepui::emulator {
namespace {

constexpr unsigned kMaxDepth = 16;
constexpr size_t kMaxBytes = size_t{4} << 20;

class Parser {
 public:
  explicit Parser(std::string_view bytes) : rest_(bytes) {}

  Metadata value(unsigned depth) {
    if (depth > kMaxDepth) fail("the code object's metadata is nested too deeply");
    const uint64_t tag = number(1);
    if (tag < 0x80) return {.number = tag, .present = true};
    if (tag < 0x90) return collection(tag % 16, true, depth);
    if (tag < 0xa0) return collection(tag % 16, false, depth);
    if (tag < 0xc0) return text(tag % 32);
    if (tag == 0xc0) return {};
    if (tag == 0xc2 || tag == 0xc3) return {.number = tag % 2, .present = true};
    if (tag >= 0xcc && tag <= 0xd3) return {.number = number(1 << tag % 4), .present = true};
    if (tag >= 0xd9 && tag <= 0xdb) return text(number(1 << (tag - 0xd9)));
    if (tag >= 0xdc && tag <= 0xdf) return collection(number(2 << tag % 2), tag >= 0xde, depth);
    fail("the code object's metadata has a value of the unexpected type {:#x}", tag);
  }

 private:
  std::string_view take(uint64_t count) {
    if (count > rest_.size()) fail("the code object's metadata is truncated");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint64_t number(unsigned bytes) {
    uint64_t result = 0;
    for (const char byte : take(bytes)) result = result << 8 | static_cast<uint8_t>(byte);
    return result;
  }

  Metadata text(uint64_t length) { return {.text = std::string(take(length)), .present = true}; }

  Metadata collection(uint64_t count, bool has_keys, unsigned depth) {
    Metadata result = {.present = true};
    for (uint64_t i = 0; i < count; ++i) {
      std::string key = has_keys ? value(depth + 1).text : "";
      result.children.emplace_back(value(depth + 1)).key = std::move(key);
    }
    return result;
  }

  std::string_view rest_;
};

}  // namespace

const Metadata& Metadata::operator[](std::string_view name) const {
  static const Metadata missing;
  const auto found = std::ranges::find(children, name, &Metadata::key);
  return found == children.end() ? missing : *found;
}

uint32_t Metadata::word() const {
  if (number > UINT32_MAX) fail("the code object's {} is too large", key);
  return static_cast<uint32_t>(number);
}

Metadata parse_metadata(std::string_view bytes) {
  if (bytes.size() > kMaxBytes) fail("the code object's metadata is past the limit of {} MiB", kMaxBytes >> 20);
  return Parser(bytes).value(0);
}

}  // namespace tepui::emulator

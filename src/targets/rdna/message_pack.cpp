#include "targets/rdna/message_pack.hpp"

namespace tepui::rdna {
namespace {

/// The first bytes of a kind of value. A small number, length or count is added to `small`. Any other follows the byte
/// for its width.
struct Markers {
  uint8_t small, largest_small;
  uint8_t for_8_bits;  ///< 0 if there is no such form.
  uint8_t for_16_bits, for_32_bits;
};
constexpr Markers kNumberMarkers = {0x00, 127, 0xcc, 0xcd, 0xce};
constexpr Markers kTextMarkers = {0xa0, 31, 0xd9, 0xda, 0xdb};
constexpr Markers kArrayMarkers = {0x90, 15, 0, 0xdc, 0xdd};
constexpr Markers kMapMarkers = {0x80, 15, 0, 0xde, 0xdf};
constexpr uint8_t kFalseMarker = 0xc2, kTrueMarker = 0xc3;

void append_head(std::string& bytes, const Markers& markers, size_t number) {
  const auto append = [&](size_t marker, uint32_t following_bits) {
    bytes += static_cast<char>(marker);
    for (uint32_t rest = following_bits; rest != 0; rest -= 8) bytes += static_cast<char>(number >> (rest - 8));
  };
  if (number <= markers.largest_small)
    append(markers.small + number, 0);
  else if (number <= UINT8_MAX && markers.for_8_bits != 0)
    append(markers.for_8_bits, 8);
  else if (number <= UINT16_MAX)
    append(markers.for_16_bits, 16);
  else
    append(markers.for_32_bits, 32);
}

void append_text(std::string& bytes, std::string_view text) {
  append_head(bytes, kTextMarkers, text.size());
  bytes += text;
}

}  // namespace

void MessagePack::add_key(std::string_view key) {
  constexpr size_t kUsualBytes = 256;
  if (count_++ == 0) contents_.reserve(kUsualBytes);
  append_text(contents_, key);
}

void MessagePack::add_number(std::string_view key, uint32_t number) {
  add_key(key);
  append_head(contents_, kNumberMarkers, number);
}

void MessagePack::add_numbers(std::string_view key, std::span<const uint32_t> numbers) {
  add_key(key);
  append_head(contents_, kArrayMarkers, numbers.size());
  for (const uint32_t number : numbers) append_head(contents_, kNumberMarkers, number);
}

void MessagePack::add_flag(std::string_view key, bool flag) {
  add_key(key);
  contents_ += static_cast<char>(flag ? kTrueMarker : kFalseMarker);
}

void MessagePack::add_text(std::string_view key, std::string_view text) {
  add_key(key);
  append_text(contents_, text);
}

void MessagePack::add(std::string_view key, const MessagePack& inner) {
  add_key(key);
  inner.append_to(contents_);
}

void MessagePack::push_back(const MessagePack& element) {
  ++count_;
  element.append_to(contents_);
}

void MessagePack::append_to(std::string& bytes) const {
  append_head(bytes, is_map_ ? kMapMarkers : kArrayMarkers, count_);
  bytes += contents_;
}

}  // namespace tepui::rdna

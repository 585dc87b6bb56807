#include "source/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tepui::source {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t kHighSurrogates = 0xD800, kLowSurrogates = 0xDC00, kSurrogateBits = 10;
constexpr uint32_t kFirstPairedCode = 0x10000, kLastCode = 0x10FFFF, kReplacementCode = 0xFFFD;
/// The least code that needs 1, 2, 3 and 4 bytes of UTF-8.
constexpr uint32_t kLeastCodes[] = {0, 0x80, 0x800, 0x10000};
constexpr uint32_t kContinuationMark = 0x80, kContinuationBits = 6, kContinuationMask = 0x3F;

struct WideEncoding {
  std::string_view mark;
  size_t unit_bytes;
  bool is_big_endian;
};
constexpr WideEncoding kWideEncodings[] = {
    {"\xFF\xFE\0\0"sv, 4, false}, {"\0\0\xFE\xFF"sv, 4, true}, {"\xFF\xFE", 2, false}, {"\xFE\xFF", 2, true}};

bool is_surrogate(uint32_t unit, uint32_t first) { return unit >> kSurrogateBits == first >> kSurrogateBits; }

void append_utf8(std::string& text, uint32_t code) {
  const auto size = static_cast<uint32_t>(std::ranges::upper_bound(kLeastCodes, code) - kLeastCodes);
  const uint32_t leading_ones = size == 1 ? 0 : 0xFF00 >> size;
  text += static_cast<char>(leading_ones | code >> (kContinuationBits * (size - 1)));
  for (uint32_t left = size - 1; left-- > 0;)
    text += static_cast<char>(kContinuationMark | (code >> (kContinuationBits * left) & kContinuationMask));
}

std::string from_wide(std::string_view bytes, const WideEncoding& encoding) {
  const size_t size = encoding.unit_bytes;
  const auto unit_at = [&](size_t offset) {
    uint32_t unit = 0;
    for (size_t i = 0; i < size; ++i)
      unit = unit << 8 | static_cast<uint8_t>(bytes[offset + (encoding.is_big_endian ? i : size - 1 - i)]);
    return unit;
  };
  std::string text;
  size_t offset = 0;
  for (; offset + size <= bytes.size(); offset += size) {
    uint32_t code = unit_at(offset);
    const uint32_t next = offset + 2 * size <= bytes.size() ? unit_at(offset + size) : 0;
    if (is_surrogate(code, kHighSurrogates) && is_surrogate(next, kLowSurrogates)) {
      code = kFirstPairedCode + ((code - kHighSurrogates) << kSurrogateBits) + (next - kLowSurrogates);
      offset += size;
    }
    append_utf8(text, code <= kLastCode ? code : kReplacementCode);
  }
  if (offset != bytes.size()) append_utf8(text, kReplacementCode);
  return text;
}

std::string to_utf8(std::string bytes) {
  for (const WideEncoding& encoding : kWideEncodings)
    if (bytes.starts_with(encoding.mark))
      return from_wide(std::string_view(bytes).substr(encoding.mark.size()), encoding);
  // Source begins with an ASCII character, so in UTF-16 with no mark one of its first two bytes is zero.
  if (bytes.size() >= 2 && bytes.size() % 2 == 0 && (bytes[0] == 0) != (bytes[1] == 0))
    return from_wide(bytes, {.unit_bytes = 2, .is_big_endian = bytes[0] == 0});
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kUtf8Mark)) bytes.erase(0, kUtf8Mark.size());
  return bytes;
}

void remove_carriage_returns(std::string& text) {
  size_t read = text.find('\r');
  if (read == std::string::npos) return;
  size_t written = read;
  while (read < text.size()) {
    text[written++] = '\n';
    read += text[read + 1] == '\n' ? 2 : 1;
    const size_t end = std::min(text.find('\r', read), text.size());
    std::memmove(text.data() + written, text.data() + read, end - read);
    written += end - read;
    read = end;
  }
  text.resize(written);
}

}  // namespace

std::string decode(std::string bytes) {
  std::string text = to_utf8(std::move(bytes));
  // Some tools end a file with DOS's end-of-file character, or with the zero of a C string.
  while (text.ends_with('\x1A') || text.ends_with('\0')) text.pop_back();
  remove_carriage_returns(text);
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

std::optional<Character> first_character(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  const auto size = static_cast<uint32_t>(std::countl_one(first));
  if (size == 0) return Character{.code = first, .bytes = 1};
  if (size == 1 || size > std::size(kLeastCodes) || size > text.size()) return std::nullopt;
  uint32_t code = first & (0x7F >> size);
  for (uint32_t i = 1; i < size; ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if ((byte & ~kContinuationMask) != kContinuationMark) return std::nullopt;
    code = code << kContinuationBits | (byte & kContinuationMask);
  }
  if (code < kLeastCodes[size - 1] || code > kLastCode) return std::nullopt;
  if (is_surrogate(code, kHighSurrogates) || is_surrogate(code, kLowSurrogates)) return std::nullopt;
  return Character{.code = code, .bytes = size};
}

bool is_invisible(uint32_t code) {
  // Controls, the no-break space, characters of no width, and those that reorder text.
  constexpr std::pair<uint32_t, uint32_t> kRanges[] = {{0x00, 0x1F},     {0x7F, 0xA0},     {0x200B, 0x200F},
                                                       {0x2028, 0x202E}, {0x2060, 0x206F}, {0xFEFF, 0xFEFF}};
  return std::ranges::any_of(kRanges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

}  // namespace tepui::source

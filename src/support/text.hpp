// Small operations on the text that users write.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace tepui {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string_view trim(std::string_view text);

/// The pieces between any of the `separators`, trimmed, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The number that is the whole of `text`, if it fits a T. It is decimal, or an integer in hexadecimal after "0x".
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value = {};
  const char* const end = text.data() + text.size();
  std::from_chars_result result = std::from_chars(text.data(), end, value);
  if constexpr (std::is_integral_v<T>)
    if (text.starts_with("0x")) result = std::from_chars(text.data() + 2, end, value, 16);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

/// Appends `item` to a list that commas separate.
void append_to_list(std::string& list, std::string_view item);

}  // namespace tepui

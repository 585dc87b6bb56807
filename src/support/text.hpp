// Small operations on the text that users write.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tepui {

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);

/// The pieces between any of the `separators`, trimmed, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// The decimal number that is the whole of `text`, if it fits a T.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value = {};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Appends `item` to a list that commas separate.
void append_to_list(std::string& list, std::string_view item);

}  // namespace tepui

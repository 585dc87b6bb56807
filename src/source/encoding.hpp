// From a file as an editor saved it to the one form of text that the lexer reads.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tepui::source {

/// Turns UTF-16 and UTF-32 into UTF-8, drops a byte-order mark, and ends every line, the last too, with one line feed.
/// Other bytes stay, so comments may be in any 8-bit encoding.
std::string decode(std::string bytes);

struct Character {
  uint32_t code = 0;
  uint32_t bytes = 0;
};
/// None if `text` does not begin with a character in UTF-8.
std::optional<Character> first_character(std::string_view text);

/// Whether a terminal would show nothing for the character, or act on it.
bool is_invisible(uint32_t code);

}  // namespace tepui::source

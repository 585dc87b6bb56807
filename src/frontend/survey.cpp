#include "frontend/survey.hpp"

#include <algorithm>
#include <string>

#include "frontend/declarations.hpp"
#include "frontend/nesting.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tepui::frontend {

std::string place_of_end(std::string_view text) {
  constexpr std::string_view kDirective = "#line ";
  std::string_view file;
  int64_t line = 1;
  size_t directives = 0;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    std::string_view rest = trim(text.substr(0, end));
    text.remove_prefix(end + 1);
    ++line;
    if (!rest.starts_with(kDirective)) continue;
    rest.remove_prefix(kDirective.size());
    // The first directive names the source, and the second ends the preamble. An empty line lies between the two texts.
    if (++directives == 2) {
      line = 0;
      continue;
    }
    line = parse_number<int>(take_token(rest)).value_or(0);
    if (rest.starts_with(" \"")) file = rest.substr(2, rest.size() - 3);
  }
  return format("{}:{}", file, line);
}

uint32_t survey(std::string_view preprocessed) {
  Nesting nesting;
  Declarations declarations;
  uint32_t count = 0;
  std::string_view rest = preprocessed;
  try {
    for (bool starts_line = true; !rest.empty();) {
      const Token token = take_token(rest);
      if (starts_line && token == "#") rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
      starts_line = token == "\n";
      if (starts_line || token.empty() || token == "#") continue;
      if (++count > limits::kTokens)
        fail("with macros expanded, there are more tokens than the limit of {}", limits::kTokens);
      const uint32_t before = nesting.brackets();
      nesting.follow(token);
      declarations.follow(token, std::min(before, nesting.brackets()));
    }
  } catch (const InputError& error) {
    fail("{}: error: {}", place_of_end(preprocessed.substr(0, preprocessed.size() - rest.size())), error.what());
  }
  return count;
}

}  // namespace tepui::frontend

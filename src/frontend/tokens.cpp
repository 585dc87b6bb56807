#include "frontend/tokens.hpp"

#include "support/text.hpp"

namespace tepui::frontend {

BracketedTokens::BracketedTokens(std::string_view text) {
  std::vector<size_t> open;
  for (bool starts_line = true; !text.empty();) {
    const Token token = take_token(text);
    const bool is_directive = starts_line && token == "#";
    if (is_directive) text.remove_prefix(std::min(text.find('\n'), text.size()));
    starts_line = token == "\n";
    if (starts_line || is_directive || token.empty()) continue;
    const size_t at = tokens_.size();
    tokens_.push_back(token);
    partners_.push_back(at);
    if (token == "(" || token == "[" || token == "{") open.push_back(at);
    if ((token == ")" || token == "]" || token == "}") && !open.empty()) {
      std::swap(partners_[at], partners_[open.back()]);
      open.pop_back();
    }
  }
}

size_t BracketedTokens::end_of_item(size_t at) const {
  while (at < size() && tokens_[at] != "," && tokens_[at] != ";" && partners_[at] >= at) at = partners_[at] + 1;
  return at;
}

bool BracketedTokens::is_call(size_t at) const {
  if (at == 0 || !is_name((*this)[at]) || (*this)[at + 1] != "(") return false;
  const Token before = tokens_[at - 1];
  const bool follows_keyword = before == "return" || before == "else" || before == "case" || before == "do";
  return follows_keyword || (!is_name(before) && before != "]");
}

std::string blank_placing_directives(std::string& text) {
  std::string version;
  for (const std::string_view line : split(text, "\n")) {
    const std::string_view directive = trim(line);
    if (directive.starts_with("#version")) version = std::string(directive) + "\n";
    if (directive.starts_with("#version") || directive.starts_with("#line"))
      std::fill_n(text.begin() + (line.data() - text.data()), line.size(), ' ');
  }
  return version;
}

}  // namespace tepui::frontend

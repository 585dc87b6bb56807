#include "source/lexer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "source/encoding.hpp"

namespace tepui::source {
namespace {

constexpr std::array<bool, 256> kIsInName = [] {
  std::array<bool, 256> table = {};
  for (const char letter : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"))
    table[static_cast<uint8_t>(letter)] = true;
  return table;
}();

bool is_in_name(char letter) { return kIsInName[static_cast<uint8_t>(letter)]; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v'; }
bool is_ascii(char letter) { return static_cast<signed char>(letter) >= 0; }

struct CodeRange {
  uint32_t first, last;
};
constexpr CodeRange kWideSpaces[] = {
    {0xA0, 0xA0}, {0x2000, 0x200B}, {0x202F, 0x202F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};
/// The blocks of letters, without those of punctuation and symbols.
constexpr CodeRange kWideLetters[] = {{0xB5, 0xB5}, {0xC0, 0xD6}, {0xD8, 0xF6}, {0xF8, 0x1FFF}, {0x3040, 0xD7FF}};

/// The bytes of the character at `at` if it is in one of the ranges, or else 0.
size_t wide_character(const char* at, const char* end, std::span<const CodeRange> ranges) {
  const std::optional<Character> character = first_character({at, end});
  if (!character) return 0;
  const auto holds = [&](CodeRange range) { return character->code >= range.first && character->code <= range.last; };
  return std::ranges::any_of(ranges, holds) ? character->bytes : 0;
}

/// The bytes of a backslash and the line feed after it, or 0. As in clang, blanks may lie between the two.
size_t splice_at(const char* at) {
  if (*at != '\\') return 0;
  size_t size = 1;
  while (is_blank(at[size])) ++size;
  return at[size] == '\n' ? size + 1 : 0;
}

const char* after_splices(const char* at) {
  while (const size_t size = splice_at(at)) at += size;
  return at;
}

std::string without_splices(const char* at, const char* end) {
  std::string text;
  for (; at < end; at = after_splices(at + 1)) text += *at;
  return text;
}

/// The line feed that ends the line at `at`, or `end` if the last line is spliced to nothing.
const char* end_of_spliced_line(const char* at, const char* end) {
  while (at != end) {
    const char* const feed = static_cast<const char*>(std::memchr(at, '\n', end - at));
    const char* last = feed;
    while (last != at && is_blank(last[-1])) --last;
    if (last == at || last[-1] != '\\') return feed;
    at = feed + 1;
  }
  return end;
}

}  // namespace

Lexer::Lexer(std::string_view text, Position start, Sources& sources, Diagnostics& diagnostics)
    : begin_(text.data()),
      end_(begin_ + text.size()),
      at_(begin_),
      start_(start),
      sources_(sources),
      diagnostics_(diagnostics) {}

Lexeme Lexer::next() {
  skip_space(false);
  return scan();
}

Lexeme Lexer::next_in_line() {
  skip_space(true);
  return *at_ == '\n' ? Lexeme{.position = position()} : scan();
}

bool Lexer::next_begins_with(char letter) {
  skip_space(false);
  return *at_ == letter && (letter != 0 || at_ == end_);
}

std::optional<Lexeme> Lexer::header_name() {
  skip_space(true);
  if (*at_ != '"' && *at_ != '<') return std::nullopt;
  const char* const last = std::strpbrk(at_ + 1, *at_ == '<' ? ">\n" : "\"\n");
  if (last == nullptr || *last == '\n') return std::nullopt;
  const Lexeme name = {.text = {at_, last + 1}, .position = position(), .kind = TokenKind::String};
  at_ = last + 1;
  return name;
}

std::string_view Lexer::skip_line() {
  const char* const first = at_;
  for (;;) {
    at_ += std::strcspn(at_, "\n/\\\"'");
    if (*at_ == '\n' || at_ == end_) return {first, at_};
    if (*at_ == '"' || *at_ == '\'')
      scan_quoted();
    else if (*at_ != '/' || !skip_comment())
      at_ += std::max<size_t>(splice_at(at_), 1);
  }
}

void Lexer::skip_to_directive() {
  do {
    skip_line();
    skip_space(false);
  } while (*at_ != '#' && at_ != end_);
}

void Lexer::skip_space(bool stays_in_line) {
  for (;;) {
    if (is_blank(*at_)) {
      do ++at_;
      while (*at_ == ' ');
    } else if (*at_ == '\n') {
      if (stays_in_line) return;
      starts_line_ = true;
      ++at_;
    } else if (*at_ == '/') {
      if (!skip_comment()) return;
    } else if (const size_t splice = splice_at(at_)) {
      at_ += splice;
      continue;
    } else if (const size_t space = is_ascii(*at_) ? 0 : wide_character(at_, end_, kWideSpaces)) {
      at_ += space;
    } else {
      return;
    }
    follows_space_ = true;
  }
}

/// Passes over the comment that begins with the slash at hand, if one does.
bool Lexer::skip_comment() {
  const char* const second = after_splices(at_ + 1);
  if (*second == '/') {
    at_ = end_of_spliced_line(second, end_);
    return true;
  }
  if (*second != '*') return false;
  for (const char* star = second;;) {
    star = static_cast<const char*>(std::memchr(star + 1, '*', end_ - (star + 1)));
    if (star == nullptr) diagnostics_.fatal(position(), "unterminated /* comment");
    while (star[1] == '*') ++star;
    if (const char* const slash = after_splices(star + 1); *slash == '/') {
      at_ = slash + 1;
      return true;
    }
  }
}

Lexeme Lexer::scan() {
  const char* const first = at_;
  if (first == end_) return {.position = position_of(end_ - 1)};
  Lexeme token = {.position = position(), .starts_line = starts_line_, .follows_space = follows_space_};
  starts_line_ = follows_space_ = is_spliced_ = false;

  if (is_digit(*first) || (*first == '.' && is_digit(*after_splices(first + 1)))) {
    token.kind = TokenKind::Number;
    scan_number();
  } else if (is_in_name(*first) || (!is_ascii(*first) && wide_character(first, end_, kWideLetters) != 0)) {
    token.kind = TokenKind::Name;
    scan_name();
  } else if (*first == '"' || *first == '\'') {
    token.kind = *first == '"' ? TokenKind::String : TokenKind::Character;
    token.is_stray = !scan_quoted();
  } else {
    token.kind = TokenKind::Punctuator;
    token.is_stray = !scan_punctuator();
  }
  token.text = is_spliced_ ? sources_.keep(without_splices(first, at_)) : std::string_view(first, at_);
  return token;
}

void Lexer::advance() {
  ++at_;
  if (splice_at(at_) == 0) return;
  at_ = after_splices(at_);
  is_spliced_ = true;
}

bool Lexer::accept(char letter) {
  if (*at_ != letter) return false;
  advance();
  return true;
}

void Lexer::scan_name() {
  for (;;) {
    const char* at = at_;
    while (is_in_name(*at)) ++at;
    const size_t splice = splice_at(at);
    const size_t letter = is_ascii(*at) ? 0 : wide_character(at, end_, kWideLetters);
    at_ = at + splice + letter;
    if (splice + letter == 0) return;
    is_spliced_ |= splice != 0;
  }
}

/// Beyond C's rule, `1.#INF` is one token, and `0xE+1` is three.
void Lexer::scan_number() {
  const bool is_hexadecimal = at_[0] == '0' && (at_[1] == 'x' || at_[1] == 'X');
  const std::string_view exponent_letters = is_hexadecimal ? "pP" : "eE";
  for (char previous = 0;; advance()) {
    const bool is_sign = (*at_ == '+' || *at_ == '-') && exponent_letters.find(previous) != std::string_view::npos;
    const bool is_special_value = *at_ == '#' && previous == '.' && is_in_name(at_[1]);
    if (!is_in_name(*at_) && *at_ != '.' && !is_sign && !is_special_value) return;
    previous = *at_;
  }
}

/// Stops at the end of the line, and gives false, if the closing quote is missing.
bool Lexer::scan_quoted() {
  const char quote = *at_;
  bool is_escaped = false;
  for (advance(); *at_ != '\n' && at_ != end_; advance()) {
    if (!is_escaped && accept(quote)) return true;
    is_escaped = !is_escaped && *at_ == '\\';
  }
  return false;
}

/// Gives false for a character that begins no token.
bool Lexer::scan_punctuator() {
  const char first = *at_;
  if (!is_ascii(first)) {
    at_ += first_character({at_, end_}).value_or(Character{.bytes = 1}).bytes;
    return false;
  }
  advance();
  switch (first) {
    case '(':
    case ')':
    case '[':
    case ']':
    case '{':
    case '}':
    case ',':
    case ';':
    case '?':
    case '~': break;
    case '*':
    case '/':
    case '%':
    case '^':
    case '!':
    case '=': accept('='); break;
    case ':':
    case '#': accept(first); break;
    case '+':
    case '&':
    case '|':
      if (!accept(first)) accept('=');
      break;
    case '-':
      if (!accept('-') && !accept('>')) accept('=');
      break;
    case '<':
    case '>':
      accept(first);
      accept('=');
      break;
    case '.':
      if (*at_ == '.' && *after_splices(at_ + 1) == '.') {
        advance();
        advance();
      }
      break;
    default: return false;
  }
  return true;
}

}  // namespace tepui::source

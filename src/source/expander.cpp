#include "source/expander.hpp"

#include <algorithm>

#include "source/limits.hpp"

namespace tepui::source {
namespace {

/// Beginning an expansion, or making a token, takes about as long as copying this many tokens.
constexpr size_t kStepsOfExpansion = 2, kStepsOfMadeToken = 4;
/// A long token costs more steps each time that it is read.
constexpr size_t kBytesOfStep = 32;

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result;
}

/// What `#` makes of an argument.
std::string stringized(std::span<const Lexeme> tokens) {
  std::string text = "\"";
  for (const Lexeme& token : tokens) {
    if (token.follows_space && &token != tokens.data()) text += ' ';
    const bool is_quoted = token.kind == TokenKind::String || token.kind == TokenKind::Character;
    text += is_quoted ? escaped(token.text) : token.text;
  }
  const size_t final_backslashes = text.size() - 1 - text.find_last_not_of('\\');
  if (final_backslashes % 2 != 0) text.pop_back();  // It would escape the closing quote.
  return text + '"';
}

}  // namespace

/// The arguments of one use of a macro. Each is expanded on its first use. What a call gives lasts until the next.
class Expander::Arguments {
 public:
  explicit Arguments(Expander& expander) : expander_(expander) {}

  size_t count() const { return arguments_.size(); }

  void begin_next() { arguments_.push_back({.written = {tokens_.size(), 0}}); }
  void add(const Lexeme& token) {
    tokens_.push_back(token);
    ++arguments_.back().written.size;
  }

  std::span<const Lexeme> written(const Lexeme& parameter) const {
    return tokens_of(arguments_[parameter.parameter - 1].written);
  }

  std::span<const Lexeme> expanded(const Lexeme& parameter, Position use) {
    Argument& argument = arguments_[parameter.parameter - 1];
    if (!argument.expanded) {
      const size_t first = tokens_.size();
      expander_.expand_isolated(tokens_of(argument.written), use, tokens_);
      argument.expanded = Range{first, tokens_.size() - first};
    }
    return tokens_of(*argument.expanded);
  }

 private:
  struct Range {
    size_t first, size;
  };
  struct Argument {
    Range written;
    std::optional<Range> expanded;
  };

  std::span<const Lexeme> tokens_of(Range range) const { return std::span(tokens_).subspan(range.first, range.size); }

  Expander& expander_;
  std::vector<Lexeme> tokens_;
  std::vector<Argument> arguments_;
};

Lexeme Expander::next() {
  for (;;) {
    Lexeme token = next_unexpanded();
    if (std::exchange(owes_space_, false)) token.follows_space = true;
    if (token.kind != TokenKind::Name || token.never_expands) return token;
    Macro* const macro = macros_.find(token.text);
    if (macro == nullptr) return token;
    if (macro->is_expanding) {
      token.never_expands = true;
      return token;
    }
    if (macro->kind == Macro::Kind::Function && !next_is_parenthesis()) return token;
    if (macro->kind != Macro::Kind::Function && macro->kind != Macro::Kind::Object) return built_in(*macro, token);
    expand(*macro, token);
  }
}

Lexeme Expander::next_unexpanded() {
  while (!active_.empty() && waiting_.size() <= active_.back().floor) {
    active_.back().macro->is_expanding = false;
    active_.pop_back();
  }
  if (waiting_.empty()) return feed_.next();
  const Lexeme token = waiting_.back();
  waiting_.pop_back();
  if (token.text.size() >= kBytesOfStep) spend(token.text.size() / kBytesOfStep, token.position);
  return token;
}

void Expander::push_isolated(std::span<const Lexeme> tokens, Position end) {
  waiting_.push_back({.position = end});
  waiting_.insert(waiting_.end(), tokens.rbegin(), tokens.rend());
}

void Expander::expand_isolated(std::span<const Lexeme> tokens, Position end, std::vector<Lexeme>& result) {
  if (++depth_ > limits::kPreprocessorDepth)
    diagnostics_.fatal(end, "macros are nested in arguments deeper than the limit of {}", limits::kPreprocessorDepth);
  push_isolated(tokens, end);
  for (Lexeme token = next(); token.kind != TokenKind::End; token = next()) result.push_back(token);
  --depth_;
}

bool Expander::next_is_parenthesis() {
  return waiting_.empty() ? feed_.next_is_parenthesis() : waiting_.back().is("(");
}

/// Gives false after an error.
bool Expander::read_arguments(const Macro& macro, const Lexeme& name, Arguments& arguments) {
  next_unexpanded();
  arguments.begin_next();
  size_t count = 0;
  for (size_t open = 0;; ++count) {
    const Lexeme token = next_unexpanded();
    if (token.kind == TokenKind::End)
      diagnostics_.fatal(name.position, "the arguments of macro '{}' have no closing ')'", macro.name);
    if (token.is(")") && open-- == 0) break;
    if (token.is("(")) ++open;
    const bool takes_commas = macro.is_variadic && arguments.count() == macro.parameters;
    if (token.is(",") && open == 0 && !takes_commas)
      arguments.begin_next();
    else
      arguments.add(token);
  }
  spend(count, name.position);

  if (macro.is_variadic && arguments.count() + 1 == macro.parameters) arguments.begin_next();
  if (arguments.count() == macro.parameters || (macro.parameters == 0 && count == 0)) return true;
  diagnostics_.error(name.position, "too {} arguments for macro '{}': it takes {}, not {}",
                     arguments.count() < macro.parameters ? "few" : "many", macro.name, macro.parameters,
                     arguments.count());
  if (macro.position) diagnostics_.note(macro.position, "macro '{}' is defined here", macro.name);
  return false;
}

void Expander::expand(Macro& macro, const Lexeme& name) {
  Arguments arguments(*this);
  if (macro.kind == Macro::Kind::Function && !read_arguments(macro, name, arguments)) return;
  spend(kStepsOfExpansion, name.position);
  std::vector<Lexeme> result;
  if (!macro.body.empty()) substitute(macro, name, arguments, result);
  if (result.empty()) {
    owes_space_ = name.follows_space;
    return;
  }
  result[0].follows_space = name.follows_space;
  macro.is_expanding = true;
  active_.push_back({.macro = &macro, .floor = waiting_.size()});
  waiting_.insert(waiting_.end(), result.rbegin(), result.rend());
}

void Expander::substitute(const Macro& macro, const Lexeme& name, Arguments& arguments, std::vector<Lexeme>& result) {
  const std::span<const Lexeme> body = macro.body;
  const Position definition = body.front().position;
  const uint32_t length = body.back().position.index() - definition.index() + 1;
  const Position start = sources_.expand(macro.name, name.position, definition, length);
  if (!start) diagnostics_.fatal(name.position, "the expanded macros are larger than the limit of 3.5 GiB of text");
  result.reserve(body.size());

  bool pastes = false;         // A `##` came before the operand at hand.
  bool left_is_empty = false;  // What came before that `##` gave no token.
  for (size_t at = 0; at < body.size(); ++at) {
    Lexeme token = body[at];
    token.position = Position(start.index() + (token.position.index() - definition.index()));
    if (token.is("##")) {
      pastes = true;
      continue;
    }

    std::span<const Lexeme> operand(&token, 1);
    if (token.is("#") && macro.kind == Macro::Kind::Function) {
      token.kind = TokenKind::String;
      spend(arguments.written(body[++at]).size(), name.position);
      token.text = keep(stringized(arguments.written(body[at])), name.position);
    } else if (token.parameter != 0) {
      const bool is_pasted = pastes || (at + 1 < body.size() && body[at + 1].is("##"));
      const bool stays_as_written = is_pasted && !options_.expands_before_pasting;
      operand = stays_as_written ? arguments.written(token) : arguments.expanded(token, name.position);
    }
    spend(std::max<size_t>(operand.size(), 1), name.position);

    // In `, ## __VA_ARGS__` nothing is pasted, and the comma goes if there are no such arguments.
    const bool names_the_rest = macro.is_variadic && token.parameter == macro.parameters;
    if (pastes && names_the_rest && !left_is_empty && result.back().is(",")) {
      if (operand.empty()) result.pop_back();
      pastes = false;
    }

    const bool has_left = pastes && !left_is_empty;
    if (!operand.empty()) {
      if (has_left) {
        paste(operand[0], token.position, result);
      } else {
        result.push_back(operand[0]);
        result.back().follows_space = token.follows_space;
      }
      result.insert(result.end(), operand.begin() + 1, operand.end());
    }
    left_is_empty = operand.empty() && !has_left;
    pastes = false;
  }
}

/// Joins `right` to the last token of `result`.
void Expander::paste(const Lexeme& right, Position position, std::vector<Lexeme>& result) {
  Lexeme& left = result.back();
  const std::string_view line = keep(std::string(left.text).append(right.text) + '\n', position);
  const std::string_view text = line.substr(0, line.size() - 1);
  const Lexeme joined = text.starts_with("/*") ? Lexeme() : Lexer(line, position, sources_, diagnostics_).next();
  if (joined.text != text) {
    diagnostics_.error(position, "pasting formed '{}', an invalid preprocessing token", text);
    result.push_back(right);
    return;
  }
  left = {.text = text,
          .position = position,
          .kind = joined.kind,
          .follows_space = left.follows_space,
          .is_stray = joined.is_stray};
}

/// The one token that a built-in macro gives. `__has_include` is left for `#if`.
Lexeme Expander::built_in(const Macro& macro, Lexeme name) {
  const auto made = [&](TokenKind kind, std::string text) {
    name.kind = kind;
    name.text = keep(std::move(text), name.position);
    return name;
  };
  switch (macro.kind) {
    case Macro::Kind::Line: return made(TokenKind::Number, std::to_string(sources_.locate(name.position).line));
    case Macro::Kind::File: return made(TokenKind::String, as_string_literal(sources_.locate(name.position).name));
    case Macro::Kind::Counter: return made(TokenKind::Number, std::to_string(counter_++));
    case Macro::Kind::HasInclude: return name;
    default: break;
  }

  if (!next_is_parenthesis()) diagnostics_.fatal(name.position, "missing '(' after '{}'", macro.name);
  Arguments arguments(*this);
  const Macro takes_all = {.name = macro.name, .is_variadic = true, .parameters = 1};
  const Lexeme parameter = {.parameter = 1};
  read_arguments(takes_all, name, arguments);
  if (macro.kind == Macro::Kind::HasFeature) {
    const bool has = std::ranges::count(options_.features, spelling_of(arguments.written(parameter))) != 0;
    return made(TokenKind::Number, has ? "1" : "0");
  }
  const std::span<const Lexeme> operand = arguments.expanded(parameter, name.position);
  if (operand.size() != 1 || operand[0].kind != TokenKind::String || operand[0].is_stray)
    diagnostics_.fatal(name.position, "_Pragma takes a string literal in parentheses");
  return made(TokenKind::Pragma, contents_of_string(operand[0].text));
}

std::string_view Expander::keep(std::string text, Position position) {
  spend(kStepsOfMadeToken, position);
  made_bytes_ += text.size();
  if (made_bytes_ > limits::kMadeTextBytes)
    diagnostics_.fatal(position, "'#' and '##' make more text than the limit of {} MiB", limits::kMadeTextBytes >> 20);
  return sources_.keep(std::move(text));
}

void Expander::spend(size_t steps, Position position) {
  steps_ += steps;
  if (steps_ > limits::kMacroSteps)
    diagnostics_.fatal(position, "expanding the macros takes more than the limit of {} steps", limits::kMacroSteps);
}

std::string spelling_of(std::span<const Lexeme> tokens) {
  std::string text;
  for (const Lexeme& token : tokens) {
    if (token.follows_space && !text.empty()) text += ' ';
    text += token.text;
  }
  return text;
}

std::string as_string_literal(std::string_view text) { return '"' + escaped(text) + '"'; }

std::string contents_of_string(std::string_view literal) {
  std::string text;
  for (size_t at = 1; at + 1 < literal.size(); ++at) {
    if (literal[at] == '\\' && (literal[at + 1] == '\\' || literal[at + 1] == '"')) ++at;
    text += literal[at];
  }
  return text;
}

}  // namespace tepui::source

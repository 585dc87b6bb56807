#include "source/directives.hpp"

#include <algorithm>

#include "source/condition.hpp"
#include "source/encoding.hpp"
#include "source/limits.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::source {
namespace {

bool begins_conditional(std::string_view name) { return name == "if" || name == "ifdef" || name == "ifndef"; }
bool continues_conditional(std::string_view name) { return name == "elif" || name == "else" || name == "endif"; }

std::string definitions_of(std::span<const std::string> defines) {
  std::string text;
  for (const std::string_view define : defines) {
    if (define.find_first_of("\r\n") != std::string::npos) fail("a definition cannot span lines: -D{}", define);
    const size_t equals = define.find('=');
    text.append("#define ").append(define.substr(0, equals)) += ' ';
    text.append(equals == std::string::npos ? "1" : define.substr(equals + 1));
    text += trim(define).ends_with('\\') ? "\n\n" : "\n";
  }
  return text;
}

bool is_header_name(std::string_view text) {
  return text.size() >= 2 && ((text[0] == '"' && text.back() == '"') || (text[0] == '<' && text.back() == '>'));
}

/// What lies between the first quote and the last.
std::string_view quoted_part(std::string_view text) {
  const size_t first = text.find('"'), last = text.rfind('"');
  return first == last ? text : text.substr(first + 1, last - first - 1);
}

}  // namespace

Directives::Directives(PreprocessorInput input, Sources& sources, Diagnostics& diagnostics)
    : options_(input.options),
      sources_(sources),
      diagnostics_(diagnostics),
      macros_(diagnostics),
      expander_(*this, macros_, options_, sources, diagnostics),
      search_(input.files, options_.include_folders, sources) {
  const File& main = sources.add_file({.name = std::move(input.name), .text = decode(std::move(input.bytes))});
  search_.add(main);
  open(main, {});
  const File& defines = sources.add_file(
      {.name = "<command line>", .text = definitions_of(options_.defines) + '\n', .is_built_in = true});
  open(defines, {});
}

Lexeme Directives::expanded() {
  for (;;) {
    const Lexeme token = expander_.next();
    if (token.kind != TokenKind::Pragma || !obey_pragma(token)) return token;
  }
}

Lexeme Directives::next() {
  for (;;) {
    const Lexeme token = lexer().next();
    count_token(token.position);
    if (token.kind == TokenKind::End) {
      for (const Conditional& conditional : std::exchange(open_.back().conditionals, {}))
        diagnostics_.error(conditional.position, "unterminated conditional directive");
      if (open_.size() == 1) return token;
      open_.pop_back();
      includers_.pop_back();
      continue;
    }
    if (!token.starts_line || !token.is("#")) return token;
    try {
      if (const std::optional<Lexeme> pragma = obey(lexer().next_in_line())) return *pragma;
    } catch (const Abandoned&) {
      lexer().skip_line();
    }
  }
}

void Directives::open(const File& file, Position includer) {
  if (file.text.find('\0') < file.text.find('\n')) diagnostics_.fatal(includer, "{} is not text", file.name);
  included_bytes_ += file.text.size();
  if (included_bytes_ > limits::kFileBytes)
    diagnostics_.fatal(includer, "the included text is larger than the limit of {} MiB", limits::kFileBytes >> 20);
  const Position start = sources_.enter(file, includer);
  open_.push_back({.lexer = Lexer(file.text, start, sources_, diagnostics_), .first_token = tokens_});
  includers_.push_back(&file);
}

void Directives::count_token(Position position) {
  if (++tokens_ > limits::kTokens)
    diagnostics_.fatal(position, "there are more tokens than the limit of {}", limits::kTokens);
}

Lexeme Directives::macro_name() {
  const Lexeme name = lexer().next_in_line();
  if (name.kind != TokenKind::Name) diagnostics_.abandon(name.position, "expected the name of a macro");
  return name;
}

void Directives::read_line() {
  line_.clear();
  do {
    line_.push_back(lexer().next_in_line());
    count_token(line_.back().position);
  } while (line_.back().kind != TokenKind::End);
}

void Directives::read_expanded_line() {
  read_line();
  const Lexeme end = line_.back();
  std::vector<Lexeme> result;
  expander_.expand_isolated(std::span(line_).first(line_.size() - 1), end.position, result);
  result.push_back(end);
  line_ = std::move(result);
}

void Directives::end_line(const Lexeme& directive) {
  const Lexeme extra = lexer().next_in_line();
  if (extra.kind == TokenKind::End) return;
  diagnostics_.warning(extra.position, "extra tokens at end of #{} directive [-Wextra-tokens]", directive.text);
  lexer().skip_line();
}

/// Gives a token for `#pragma`.
std::optional<Lexeme> Directives::obey(const Lexeme& directive) {
  const std::string_view name = directive.text;
  if (name == "define") {
    const Lexeme macro = macro_name();
    if (macro.text == "defined") diagnostics_.abandon(macro.position, "'defined' cannot be the name of a macro");
    read_line();
    macros_.define(macro, line_);
  } else if (begins_conditional(name)) {
    begin_conditional(directive);
  } else if (continues_conditional(name)) {
    if (open_.back().conditionals.empty()) diagnostics_.abandon(directive.position, "#{} without #if", name);
    if (!continue_conditional(directive)) skip_branches();
  } else if (name == "undef") {
    macros_.undefine(macro_name().text);
    end_line(directive);
  } else if (name == "include") {
    include(directive);
  } else if (name == "line" || directive.kind == TokenKind::Number) {
    renumber(directive);
  } else if (name == "pragma") {
    read_line();
    line_.pop_back();
    return Lexeme{.text = sources_.keep(spelling_of(line_)), .position = directive.position, .kind = TokenKind::Pragma};
  } else if (name == "error") {
    diagnostics_.error(directive.position, "#error {}", trim(lexer().skip_line()));
  } else if (name == "warning") {
    diagnostics_.warning(directive.position, "{} [-W#warnings]", trim(lexer().skip_line()));
  } else if (directive.kind != TokenKind::End) {
    diagnostics_.abandon(directive.position, "invalid preprocessing directive '#{}'", name);
  }
  return std::nullopt;
}

void Directives::include(const Lexeme& directive) {
  if (const std::optional<Lexeme> name = lexer().header_name()) {
    end_line(directive);
    line_ = {*name};
  } else {
    read_expanded_line();
  }
  const std::string header(trim(spelling_of(line_)));
  const Position position = line_[0].position;
  if (open_.size() > limits::kIncludeDepth)
    diagnostics_.fatal(position, "#include is nested deeper than the limit of {}", limits::kIncludeDepth);
  if (++includes_ > limits::kIncludes)
    diagnostics_.fatal(position, "there are more #includes than the limit of {}", limits::kIncludes);

  const std::optional<std::string> path = find_header(header, position);
  if (!path) diagnostics_.fatal(position, "'{}' file not found", header.substr(1, header.size() - 2));
  const File* file = nullptr;
  try {
    file = &search_.read(*path);
  } catch (const InputError& error) {
    diagnostics_.fatal(position, "{}", error.what());
  }
  const auto guard = guards_.find(file->index);
  const bool is_guarded = guard != guards_.end() && (guard->second.empty() || macros_.find(guard->second) != nullptr);
  if (!is_guarded) open(*file, position);
}

std::optional<std::string> Directives::find_header(const std::string& header, Position position) {
  if (!is_header_name(header)) diagnostics_.fatal(position, "expected \"FILENAME\" or <FILENAME>");
  try {
    return search_.find(header, includers_);
  } catch (const InputError& error) {
    diagnostics_.fatal(position, "{}", error.what());
  }
}

/// `#line 7 "name"`, or `# 7 "name"` with any flags, as other preprocessors write it.
void Directives::renumber(const Lexeme& directive) {
  read_expanded_line();
  if (directive.kind == TokenKind::Number) line_.insert(line_.begin(), directive);
  const std::optional<int32_t> number = parse_number<int32_t>(line_[0].text);
  if (!number) diagnostics_.abandon(line_[0].position, "#line needs a line number");
  const Lexeme& name = line_[1];
  if (name.kind != TokenKind::End && (name.kind != TokenKind::String || name.is_stray))
    diagnostics_.abandon(name.position, "#line needs the name of a file in quotes");
  if (options_.ignores_line_directives) return;
  const std::string_view file = name.kind == TokenKind::End ? sources_.locate(directive.position).name
                                                            : sources_.keep(contents_of_string(name.text));
  sources_.renumber(Position(line_.back().position.index() + 1), static_cast<uint32_t>(*number), file);
}

/// Gives false for a pragma that must be passed on.
bool Directives::obey_pragma(const Lexeme& pragma) {
  const std::vector<std::string_view> words = split(pragma.text, " (\"");
  if (words.empty()) return true;
  if (words[0] == "once") {
    guards_[includers_.back()->index] = {};
    return true;
  }
  if (words[0] == "message") {
    diagnostics_.remark(pragma.position, std::string(quoted_part(pragma.text)));
    return true;
  }
  // The parser runs later, so a warning that is ignored anywhere is ignored everywhere.
  if (words.size() == 4 && words[1] == "diagnostic" && words[2] == "ignored" && words[3].starts_with("-W"))
    diagnostics_.silence(std::string(words[3].substr(2)));
  return false;
}

void Directives::begin_conditional(const Lexeme& directive) {
  const bool opens_file = tokens_ == open_.back().first_token + 1;
  open_.back().conditionals.push_back({.position = directive.position});
  const bool is_taken = holds(directive);
  Conditional& conditional = open_.back().conditionals.back();
  conditional.was_taken = is_taken;
  if (opens_file && directive.text == "ifndef" && !line_.empty()) conditional.guard = line_[0].text;
  if (!is_taken) skip_branches();
}

/// Obeys `#elif`, `#else` or `#endif`, and gives whether the text after it counts.
bool Directives::continue_conditional(const Lexeme& directive) {
  Conditional& conditional = open_.back().conditionals.back();
  if (directive.text == "endif") {
    end_line(directive);
    if (!conditional.guard.empty() && lexer().next_begins_with(0))
      guards_.try_emplace(includers_.back()->index, conditional.guard);
    open_.back().conditionals.pop_back();
    return true;
  }
  if (conditional.has_else) diagnostics_.error(directive.position, "#{} after #else", directive.text);
  conditional.guard = {};
  if (directive.text == "else") {
    conditional.has_else = true;
    end_line(directive);
  }
  if (conditional.was_taken) return false;
  conditional.was_taken = directive.text == "else" || holds(directive);
  return conditional.was_taken;
}

/// Goes to the branch of the innermost conditional that is taken, or past its `#endif`.
void Directives::skip_branches() {
  for (size_t depth = 0;;) {
    lexer().skip_to_directive();
    const Lexeme hash = lexer().next();
    if (hash.kind == TokenKind::End) return;
    count_token(hash.position);
    if (!hash.is("#")) continue;
    const Lexeme directive = lexer().next_in_line();
    if (begins_conditional(directive.text))
      ++depth;
    else if (depth != 0 && directive.text == "endif")
      --depth;
    else if (depth == 0 && continues_conditional(directive.text) && continue_conditional(directive))
      return;
  }
}

/// Reads the condition of `#if`, `#elif`, `#ifdef` or `#ifndef`. One with an error is false.
bool Directives::holds(const Lexeme& directive) {
  line_.clear();
  try {
    if (!directive.text.ends_with("def")) return condition_holds();
    line_.push_back(macro_name());
    end_line(directive);
    return (macros_.find(line_[0].text) != nullptr) == (directive.text == "ifdef");
  } catch (const Abandoned&) {
    return false;
  }
}

bool Directives::condition_holds() {
  read_line();
  expander_.push_isolated(std::span(line_).first(line_.size() - 1), line_.back().position);
  line_.clear();
  do {
    Lexeme token = expander_.next();
    if (token.text == "defined" || token.text == "__has_include") {
      const bool is_true = token.text == "defined" ? read_defined() : read_has_include(token);
      token = {.text = is_true ? "1" : "0", .position = token.position, .kind = TokenKind::Number};
    }
    line_.push_back(token);
  } while (line_.back().kind != TokenKind::End);
  return evaluate_condition(line_, diagnostics_);
}

bool Directives::read_defined() {
  Lexeme name = expander_.next_unexpanded();
  const bool has_parentheses = name.is("(");
  if (has_parentheses) name = expander_.next_unexpanded();
  if (name.kind != TokenKind::Name) diagnostics_.fatal(name.position, "expected the name of a macro after 'defined'");
  if (has_parentheses && !expander_.next_unexpanded().is(")"))
    diagnostics_.fatal(name.position, "missing ')' after 'defined'");
  return macros_.find(name.text) != nullptr;
}

bool Directives::read_has_include(const Lexeme& name) {
  if (!expander_.next().is("(")) diagnostics_.fatal(name.position, "missing '(' after '__has_include'");
  std::vector<Lexeme> header;
  for (Lexeme token = expander_.next(); !token.is(")"); token = expander_.next_unexpanded()) {
    if (token.kind == TokenKind::End) diagnostics_.fatal(token.position, "missing ')' after '__has_include'");
    header.push_back(token);
  }
  if (++includes_ > limits::kIncludes)
    diagnostics_.fatal(name.position, "there are more #includes than the limit of {}", limits::kIncludes);
  return find_header(spelling_of(header), name.position).has_value();
}

}  // namespace tepui::source

#include "frontend/survey.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "support/error.hpp"
#include "support/limits.hpp"

namespace tepui::frontend {
namespace {

using Token = std::string_view;
using Tokens = std::span<const Token>;

bool is_in_word(char letter) {
  return (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || letter == '_';
}

/// Takes a word, a string or one other character, which may be a line feed. Empty at the end.
Token take_token(std::string_view& text) {
  while (!text.empty()) {
    size_t skipped = text[0] == ' ' || text[0] == '\t' ? 1 : text.starts_with("\\\n") ? 2 : 0;
    if (text.starts_with("//")) skipped = text.find('\n');
    if (text.starts_with("/*")) skipped = std::min(text.find("*/", 2), text.size()) + 2;
    if (skipped == 0) break;
    text.remove_prefix(std::min(skipped, text.size()));
  }
  size_t size = std::ranges::find_if_not(text, is_in_word) - text.begin();
  if (text.starts_with('"')) {
    size = std::min(text.find_first_of("\"\n", 1), text.size());
    size += text.substr(size).starts_with('"') ? 1 : 0;
  }
  const Token token = text.substr(0, std::max<size_t>(size, 1));
  text.remove_prefix(token.size());
  return token;
}

class Surveyor {
 public:
  explicit Surveyor(const FindInclude& find_include) : find_include_(find_include) {}

  uint32_t tokens() const { return tokens_; }

  void read(SourceFile file, uint32_t depth) {
    std::vector<Token> pending;  // Since the last directive: a macro's arguments may span lines.
    std::string_view rest = file.text;
    const auto flush = [&] {
      expand(pending, nullptr, 0);
      pending.clear();
    };
    file_ = file;
    for (bool starts_line = true; !rest.empty();) {
      const Token token = take_token(rest);
      if (token == "#" && starts_line) {
        flush();
        std::vector<Token> line;
        for (Token next = take_token(rest); !next.empty() && next != "\n"; next = take_token(rest)) add(next, line);
        directive(line, depth);
        file_ = file;
        continue;
      }
      starts_line = token == "\n";
      if (!starts_line && !token.empty()) add(token, pending);
    }
    flush();
  }

 private:
  struct Macro {
    bool has_parameters = false, is_expanding = false;
    std::unordered_map<Token, size_t> parameters;
    std::vector<Token> body;
  };

  struct OpenStruct {
    Token name;
    uint32_t brackets = 0;  // around its members
    uint32_t members = 0, type_members = 0;
  };

  [[noreturn]] void refuse(std::string_view what, uint32_t limit) const {
    fail("{}:{}: error: {} the limit of {}", file_.name, 1 + std::count(file_.text.data(), place_, '\n'), what, limit);
  }

  void count(size_t tokens) {
    if (tokens > limits::kTokens - tokens_) refuse("with macros expanded, there are more tokens than", limits::kTokens);
    tokens_ += static_cast<uint32_t>(tokens);
  }

  /// For a token of the file itself.
  void add(Token token, std::vector<Token>& list) {
    place_ = token.data();
    count(1);
    list.push_back(token);
  }

  void directive(Tokens line, uint32_t depth) {
    if (line.size() < 2) return;
    if (line[0] == "define") {
      define(line[1], line.subspan(2));
    } else if (line[0] == "undef") {
      macros_.erase(line[1]);
    } else if (line[0] == "include") {
      const std::string_view quoted(line[1].data(), line.back().data() + line.back().size());
      if (quoted.size() < 2 || depth >= limits::kIncludeDepth) return;
      const auto file = find_include_(quoted.substr(1, quoted.size() - 2), file_.name, quoted[0] == '"');
      if (file && seen_.insert(file->text.data()).second) read(*file, depth + 1);
    } else {
      const uint32_t outer = brackets_;
      expand(line, nullptr, 0);
      brackets_ = outer;
    }
  }

  void define(Token name, Tokens rest) {
    Macro macro;
    macro.has_parameters = !rest.empty() && rest[0] == "(" && rest[0].data() == name.data() + name.size();
    auto body = rest.begin();
    for (bool in_list = macro.has_parameters; in_list && body != rest.end(); in_list = *body++ != ")")
      if (is_in_word(body->front())) macro.parameters.emplace(*body, macro.parameters.size());
    macro.body.assign(body, rest.end());
    macros_[name] = std::move(macro);
  }

  /// Takes `(a, b)` from the front of `input`, and expands each argument.
  std::vector<std::vector<Token>> take_arguments(Tokens& input, uint32_t depth) {
    std::vector<std::vector<Token>> arguments;
    size_t first = 1, at = 1;
    for (size_t open = 1; open != 0 && at < input.size(); ++at) {
      count(1);
      open += input[at] == "(" ? 1 : input[at] == ")" ? -1 : 0;
      if (open != 0 && (open != 1 || input[at] != ",")) continue;
      expand(input.subspan(first, at - first), &arguments.emplace_back(), depth + 1);
      first = at + 1;
    }
    input = input.subspan(at);
    return arguments;
  }

  /// Without `output`, the tokens are final.
  void expand(Tokens input, std::vector<Token>* output, uint32_t depth) {
    if (depth > limits::kMacroDepth) refuse("macros are nested deeper than", limits::kMacroDepth);
    while (!input.empty()) {
      const Token token = input[0];
      input = input.subspan(1);
      if (depth == 0) place_ = token.data();
      const auto found = is_in_word(token[0]) ? macros_.find(token) : macros_.end();
      Macro* macro = found == macros_.end() || found->second.is_expanding ? nullptr : &found->second;
      if (macro && (!macro->has_parameters || (!input.empty() && input[0] == "(")))
        expand_call(*macro, input, output, depth);
      else if (output)
        output->push_back(token);
      else
        follow(token);
    }
  }

  void expand_call(Macro& macro, Tokens& input, std::vector<Token>* output, uint32_t depth) {
    std::vector<std::vector<Token>> arguments;
    if (macro.has_parameters) arguments = take_arguments(input, depth);
    std::vector<Token> replaced;
    for (const Token& token : macro.body) {
      const auto parameter = macro.parameters.find(token);
      const bool is_given = parameter != macro.parameters.end() && parameter->second < arguments.size();
      const Tokens tokens = is_given ? Tokens(arguments[parameter->second]) : Tokens(&token, 1);
      count(std::max<size_t>(tokens.size(), 1));
      replaced.insert(replaced.end(), tokens.begin(), tokens.end());
    }
    macro.is_expanding = true;
    expand(replaced, output, depth + 1);
    macro.is_expanding = false;
  }

  /// glslang walks a struct's members, and theirs, at each use. So a few lines can take it for ever.
  void follow_struct(Token token) {
    if (previous_ == "struct") struct_ = {.name = token, .brackets = brackets_ + 1};
    if (struct_.name.empty()) return;
    if (brackets_ == struct_.brackets) {
      if (const auto type = members_.find(token); type != members_.end()) struct_.type_members = type->second;
      if (token == "," || token == ";") struct_.members += struct_.type_members + 1;
      if (token == ";") struct_.type_members = 0;
      if (struct_.members > limits::kStructMembers)
        refuse("with those of its members, a struct has more members than", limits::kStructMembers);
      if (token == "}") members_[std::exchange(struct_.name, {})] = struct_.members;
    } else if (token == ";" && brackets_ < struct_.brackets) {
      struct_.name = {};
    }
  }

  void follow(Token token) {
    follow_struct(token);
    previous_ = token;
    const char letter = token[0];
    if ((letter == ')' || letter == ']' || letter == '}') && brackets_ != 0) --brackets_;
    if ((letter == '(' || letter == '[' || letter == '{') && ++brackets_ > limits::kBracketDepth)
      refuse("brackets are nested deeper than", limits::kBracketDepth);
  }

  const FindInclude& find_include_;
  std::unordered_map<Token, Macro> macros_;
  std::unordered_set<const char*> seen_;
  std::unordered_map<Token, uint32_t> members_;  // of each struct
  OpenStruct struct_;
  Token previous_;
  SourceFile file_;
  const char* place_ = nullptr;  // in file_
  uint32_t tokens_ = 0, brackets_ = 0;
};

}  // namespace

uint32_t survey(SourceFile source, std::string_view preamble, const FindInclude& find_include) {
  Surveyor surveyor(find_include);
  surveyor.read({"<command line>", preamble}, 0);
  surveyor.read(source, 0);
  return surveyor.tokens();
}

}  // namespace tepui::frontend

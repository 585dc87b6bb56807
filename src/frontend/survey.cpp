#include "frontend/survey.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "frontend/declarations.hpp"
#include "frontend/nesting.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace tepui::frontend {
namespace {

class Surveyor {
 public:
  explicit Surveyor(const FindInclude& find_include) : find_include_(find_include) {}

  uint32_t tokens() const { return tokens_; }

  /// The file and line that the survey has come to.
  std::string place() const { return format("{}:{}", file_.name, 1 + std::count(file_.text.data(), place_, '\n')); }

  void read(SourceFile file, uint32_t depth) {
    std::vector<Token> pending;  // Since the last directive: a macro's arguments may span lines.
    std::string_view rest = file.text;
    const auto flush = [&] {
      expand(pending, nullptr, 0);
      pending.clear();
    };
    file_ = file;
    place_ = file.text.data();
    Inclusion& inclusion = inclusions_[file.text.data()] = {file.text.size()};
    for (bool starts_line = true; !rest.empty();) {
      const Token token = take_token(rest);
      if (token == "#" && starts_line) {
        flush();
        std::vector<Token> line;
        for (Token next = take_token(rest); !next.empty() && next != "\n"; next = take_token(rest)) add(next, line);
        directive(line, inclusion, depth);
        file_ = file;
        place_ = token.data();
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

  /// What it takes to include a file again.
  struct Inclusion {
    uint64_t bytes = 0;  ///< With those of the files that it includes before any guard.
    bool is_guarded = false;
  };

  void count(size_t tokens) {
    if (tokens > limits::kTokens - tokens_)
      fail("with macros expanded, there are more tokens than the limit of {}", limits::kTokens);
    tokens_ += static_cast<uint32_t>(tokens);
  }

  /// For a token of the file itself.
  void add(Token token, std::vector<Token>& list) {
    place_ = token.data();
    count(1);
    list.push_back(token);
  }

  void directive(Tokens line, Inclusion& includer, uint32_t depth) {
    if (line.size() < 2) return;
    if (line[0] == "define") {
      define(line[1], line.subspan(2));
    } else if (line[0] == "undef") {
      macros_.erase(line[1]);
    } else if (line[0] == "include") {
      include({line[1].data(), line.back().data() + line.back().size()}, includer, depth);
    } else {
      includer.is_guarded = includer.is_guarded || line[0].starts_with("if") || line[1] == "once";
      std::vector<Token> expanded;
      expand(line.subspan(1), &expanded, 0);
      Nesting nesting;
      for (const Token token : expanded) nesting.follow(token);
    }
  }

  void include(std::string_view quoted, Inclusion& includer, uint32_t depth) {
    if (quoted.size() < 2 || depth >= limits::kIncludeDepth) return;
    const auto file = find_include_(quoted.substr(1, quoted.size() - 2), file_.name, quoted[0] == '"');
    if (!file) return;
    const auto known = inclusions_.find(file->text.data());
    included_bytes_ += known == inclusions_.end() ? file->text.size() : known->second.bytes;
    if (included_bytes_ > limits::kFileBytes)
      fail("the included text is larger than the limit of {} MiB", limits::kFileBytes >> 20);
    if (known == inclusions_.end()) read(*file, depth + 1);
    if (!includer.is_guarded) includer.bytes += inclusions_[file->text.data()].bytes;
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
    if (depth > limits::kMacroDepth) fail("macros are nested deeper than the limit of {}", limits::kMacroDepth);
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

  void follow(Token token) {
    const uint32_t before = nesting_.brackets();
    nesting_.follow(token);
    declarations_.follow(token, std::min(before, nesting_.brackets()));
  }

  const FindInclude& find_include_;
  std::unordered_map<Token, Macro> macros_;
  std::unordered_map<const char*, Inclusion> inclusions_;  // by each file's text
  Nesting nesting_;
  Declarations declarations_;
  SourceFile file_;
  const char* place_ = nullptr;  // in file_
  uint32_t tokens_ = 0;
  uint64_t included_bytes_ = 0;
};

}  // namespace

uint32_t survey(SourceFile source, std::string_view preamble, const FindInclude& find_include) {
  Surveyor surveyor(find_include);
  try {
    surveyor.read({"<command line>", preamble}, 0);
    surveyor.read(source, 0);
  } catch (const InputError& error) {
    fail("{}: error: {}", surveyor.place(), error.what());
  }
  return surveyor.tokens();
}

}  // namespace tepui::frontend

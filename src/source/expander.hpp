// Replaces macros, as C does: arguments first, then `#` and `##`, and then the result is scanned again.
//
// Tokens that wait to be scanned lie on one stack, so a chain of macros needs no recursion. A macro is hidden from the
// time when its expansion is pushed until a token beyond that expansion is read. Only arguments recurse.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "source/macros.hpp"
#include "source/preprocessor.hpp"

namespace tepui::source {

/// The tokens of files, once directives have been obeyed.
class TokenFeed {
 public:
  virtual Lexeme next() = 0;
  virtual bool next_is_parenthesis() = 0;

 protected:
  ~TokenFeed() = default;
};

class Expander {
 public:
  Expander(TokenFeed& feed, Macros& macros, const PreprocessorOptions& options, Sources& sources,
           Diagnostics& diagnostics)
      : feed_(feed), macros_(macros), options_(options), sources_(sources), diagnostics_(diagnostics) {}

  Lexeme next();
  Lexeme next_unexpanded();

  /// The tokens come next, in isolation: an End follows them, which must be read too.
  void push_isolated(std::span<const Lexeme> tokens, Position end);
  /// Appends the expansion of the tokens alone to `result`.
  void expand_isolated(std::span<const Lexeme> tokens, Position end, std::vector<Lexeme>& result);

 private:
  class Arguments;
  struct Active {
    Macro* macro;
    size_t floor;  ///< How many tokens were waiting before its expansion was pushed.
  };

  bool next_is_parenthesis();
  bool read_arguments(const Macro& macro, const Lexeme& name, Arguments& arguments);
  void expand(Macro& macro, const Lexeme& name);
  void substitute(const Macro& macro, const Lexeme& name, Arguments& arguments, std::vector<Lexeme>& result);
  void paste(const Lexeme& right, Position position, std::vector<Lexeme>& result);
  Lexeme built_in(const Macro& macro, Lexeme name);
  std::string_view keep(std::string text, Position position);
  void spend(size_t steps, Position position);

  TokenFeed& feed_;
  Macros& macros_;
  const PreprocessorOptions& options_;
  Sources& sources_;
  Diagnostics& diagnostics_;
  std::vector<Lexeme> waiting_;  ///< The last comes next.
  std::vector<Active> active_;
  size_t steps_ = 0, made_bytes_ = 0;
  uint32_t depth_ = 0, counter_ = 0;
  bool owes_space_ = false;  ///< A space came before a macro that expanded to nothing.
};

/// The tokens as text, with one space wherever there was any.
std::string spelling_of(std::span<const Lexeme> tokens);
/// To and from a string literal. Only quotes and backslashes are escaped.
std::string as_string_literal(std::string_view text);
std::string contents_of_string(std::string_view literal);

}  // namespace tepui::source

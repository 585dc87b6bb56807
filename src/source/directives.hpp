// Reads files and obeys their directives. What comes out of expanded() is the preprocessed text.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "source/expander.hpp"
#include "source/include_search.hpp"

namespace tepui::source {

class Directives final : private TokenFeed {
 public:
  Directives(PreprocessorInput input, Sources& sources, Diagnostics& diagnostics);

  Lexeme expanded();

 private:
  struct Conditional {
    Position position;
    bool was_taken = false, has_else = false;
    std::string_view guard;  ///< The macro of an `#ifndef` that opens its file, as long as it has no other branch.
  };
  struct OpenFile {
    Lexer lexer;
    size_t first_token = 0;  ///< How many tokens had been read when it was opened.
    std::vector<Conditional> conditionals;
  };

  Lexeme next() override;
  bool next_is_parenthesis() override { return lexer().next_begins_with('('); }

  Lexer& lexer() { return open_.back().lexer; }
  void open(const File& file, Position includer);
  void count_token(Position position);
  Lexeme macro_name();
  void read_line();
  void read_expanded_line();
  void end_line(const Lexeme& directive);

  std::optional<Lexeme> obey(const Lexeme& directive);
  void include(const Lexeme& directive);
  std::optional<std::string> find_header(const std::string& header, Position position);
  void renumber(const Lexeme& directive);
  bool obey_pragma(const Lexeme& pragma);

  void begin_conditional(const Lexeme& directive);
  bool continue_conditional(const Lexeme& directive);
  void skip_branches();
  bool holds(const Lexeme& directive);
  bool condition_holds();
  bool read_defined();
  bool read_has_include(const Lexeme& name);

  const PreprocessorOptions& options_;
  Sources& sources_;
  Diagnostics& diagnostics_;
  Macros macros_;
  Expander expander_;
  IncludeSearch search_;
  std::deque<OpenFile> open_;
  std::vector<const File*> includers_;  ///< The file of each of `open_`.
  /// By the index of a file: the macro that keeps it from being read again, or nothing after `#pragma once`.
  std::map<uint32_t, std::string_view> guards_;
  std::vector<Lexeme> line_;  ///< The rest of the directive at hand, and an End.
  size_t tokens_ = 0, includes_ = 0, included_bytes_ = 0;
};

}  // namespace tepui::source

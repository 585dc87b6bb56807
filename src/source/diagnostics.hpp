// Errors, warnings and notes about source text, each shown with its line, a caret, and its includes and macros.
#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "source/token.hpp"
#include "support/format.hpp"

namespace tepui::source {

class Sources;

enum class Severity : uint8_t { Note, Warning, Error };

/// Unwinds to the nearest place that can go on after an error, which has been reported.
struct Abandoned {};

/// A warning belongs to the group NAME if its message ends with " [-WNAME]".
struct DiagnosticOptions {
  bool shows_warnings = true;
  bool warnings_are_errors = false;
  std::vector<std::string> silenced_groups, error_groups;
  std::vector<std::string> harmless_groups;  ///< These are never errors.
  unsigned error_limit = 20;
};

class Diagnostics {
 public:
  explicit Diagnostics(const Sources& sources, DiagnosticOptions options = {})
      : sources_(sources), options_(std::move(options)) {}

  /// A note belongs to the error or warning before it. `position` may be none. After too many errors, this calls
  /// stop(). A message that was given before at the same place is dropped, with its notes.
  void report(Severity severity, Position position, const std::string& message);

  template <class... Args>
  void error(Position position, fmt::format_string<const Args&...> pattern, const Args&... args) {
    report(Severity::Error, position, tepui::format(pattern, args...));
  }
  template <class... Args>
  void warning(Position position, fmt::format_string<const Args&...> pattern, const Args&... args) {
    report(Severity::Warning, position, tepui::format(pattern, args...));
  }
  template <class... Args>
  void note(Position position, fmt::format_string<const Args&...> pattern, const Args&... args) {
    report(Severity::Note, position, tepui::format(pattern, args...));
  }
  /// An error after which the statement or declaration at hand cannot be continued.
  template <class... Args>
  [[noreturn]] void abandon(Position position, fmt::format_string<const Args&...> pattern, const Args&... args) {
    error(position, pattern, args...);
    throw Abandoned();
  }
  /// An error after which nothing can be continued.
  template <class... Args>
  [[noreturn]] void fatal(Position position, fmt::format_string<const Args&...> pattern, const Args&... args) {
    error(position, pattern, args...);
    stop();
  }
  /// Shows what the source asks to have shown. Unlike a warning, it is never an error.
  void remark(Position position, const std::string& message);
  /// Ends the compile with an InputError that holds text().
  [[noreturn]] void stop() const;

  void silence(std::string group) { options_.silenced_groups.push_back(std::move(group)); }

  bool has_errors() const { return errors_ != 0; }
  size_t error_count() const { return errors_; }
  const std::string& text() const { return text_; }

 private:
  void show(Severity severity, Position position, std::string_view message);
  void show_includes(Position position);
  void show_macros(Position position);
  void show_line(std::string_view label, Position position, std::string_view message);

  const Sources& sources_;
  DiagnosticOptions options_;
  std::string text_;
  std::set<std::pair<Position, std::string>> given_;
  Position last_includer_;  ///< A chain of includes is not shown twice in a row.
  unsigned errors_ = 0, warnings_ = 0, notes_ = 0;
  bool drops_notes_ = false;
};

}  // namespace tepui::source

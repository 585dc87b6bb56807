// Errors, warnings and notes about source text, each shown with its line, a caret, and its includes and macros.
#pragma once

#include <string>

#include "source/token.hpp"
#include "support/format.hpp"

namespace tepui::source {

class Sources;

enum class Severity : uint8_t { Note, Warning, Error };

/// Unwinds to the nearest place that can go on after an error, which has been reported.
struct Abandoned {};

class Diagnostics {
 public:
  explicit Diagnostics(const Sources& sources) : sources_(sources) {}

  /// A note belongs to the error or warning before it. `position` may be none. After too many errors, this calls
  /// stop().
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
  /// Ends the compile with an InputError that holds text().
  [[noreturn]] void stop() const;

  bool has_errors() const { return errors_ != 0; }
  const std::string& text() const { return text_; }

 private:
  const Sources& sources_;
  std::string text_;
  unsigned errors_ = 0;
};

}  // namespace tepui::source

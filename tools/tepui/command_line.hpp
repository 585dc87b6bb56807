// A command's options as one table, from which come both its parsing (by CLI11) and its help.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/format.hpp"

namespace tepui::cli {

enum ExitStatus : int { kSuccess = 0, kBadInput = 1, kBadUsage = 2, kNothingCompared = 3 };

/// A wrong command line.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void usage_error(fmt::format_string<const Args&...> pattern, const Args&... args) {
  throw UsageError(tepui::format(pattern, args...));
}

/// The first is the command's own name.
using Arguments = std::span<char*>;

struct Option {
  char letter;       ///< Or 0.
  const char* name;  ///< Or null.
  /// What help calls the argument, or empty if there is none. One in brackets is optional and touches the letter.
  std::string_view argument;
  std::string_view help;
  std::function<void(const std::string&)> take;
};

/// A row that only begins a new part of the help.
inline Option heading(std::string_view title) { return {0, nullptr, "", title, nullptr}; }

struct Command {
  std::string_view usage;  ///< Without it there is no --help, as for the options in a manifest.
  std::string_view examples;
  std::vector<Option> options;

  /// Calls each option's `take`, and returns the other arguments. Exits after printing help, if that is asked for.
  std::vector<std::string> parse(Arguments arguments) const;
};

/// A whole number of at least `least`.
unsigned parse_count(const std::string& text, unsigned least = 1);

/// `NAME=VALUE`.
struct Assignment {
  std::string name;
  std::string value;
};
Assignment parse_assignment(const std::string& text);

/// The NAME of `NAME`, `NAME=VALUE` or `NAME(PARAMETERS)=VALUE`.
inline std::string_view macro_name(std::string_view definition) {
  return definition.substr(0, definition.find_first_of("=("));
}

void print_output(std::string_view text);
void print_message(std::string_view text);

}  // namespace tepui::cli

#include "command_line.hpp"

// CLI11 is included here alone, since it is slow to compile. Its extra validators would be built at every start.
#define CLI11_DISABLE_EXTRA_VALIDATORS 1
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <map>

#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/system/program.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

std::string spelling_of(const Option& option) {
  if (option.name != nullptr) return format("--{}", option.name);
  return format("-{}", option.letter);
}

std::string help_for(const Command& command) {
  std::string text = format("{}\n\nOptions:\n", command.usage);
  for (const Option& option : command.options) {
    if (!option.take) {
      text += format("\n{}:\n", option.help);
      continue;
    }
    const bool has_both = option.letter != 0 && option.name != nullptr;
    const std::string form = format("{}{}{}{}", has_both ? format("-{}, ", option.letter) : "", spelling_of(option),
                                    option.argument.starts_with('[') ? "" : " ", option.argument);
    text += format("  {:<24}  {}\n", form, option.help);
  }
  return format("{}\nExamples:\n{}", text, command.examples);
}

/// A word that begins with one dash and goes on after its letter is most likely another compiler's flag, such as
/// -enable-16bit-types. So only -D, -I, -O and -j may touch their argument, and letters cannot be bundled.
bool spells(std::string_view word, const Option& option) {
  constexpr std::string_view kTouchingLetters = "DIOj";
  if (word.starts_with("--")) return option.name != nullptr && word.substr(2, word.find('=') - 2) == option.name;
  return word[1] == option.letter && (word.size() == 2 || kTouchingLetters.find(word[1]) != std::string_view::npos);
}

/// CLI11's parser for the options that a command line mentions. Declaring all the others too would take as long as a
/// small compile.
class Parser {
 public:
  explicit Parser(const Command& command) : command_(command) {
    app_.set_help_flag();
    app_.allow_extras();
  }

  std::vector<std::string> parse(Arguments arguments) {
    const Arguments operands = take_words(arguments);
    std::ranges::reverse(words_);
    try {
      app_.parse(words_);
    } catch (const CLI::ParseError& error) {
      usage_error("{}", error.what());
    }
    std::map<const CLI::Option*, size_t> taken;
    for (const CLI::Option* given : app_.parse_order()) {
      const Option& option = *declared_.at(given);
      const std::string& text = given->results().at(taken[given]++);
      try {
        option.take(text);
      } catch (const UsageError& error) {
        usage_error("{}: {}", spelling_of(option), error.what());
      }
    }
    std::vector<std::string> others = app_.remaining();
    others.insert(others.end(), operands.begin(), operands.end());
    return others;
  }

 private:
  /// Declares the option of each word. Returns the arguments after `--`.
  Arguments take_words(Arguments rest) {
    while (!rest.empty()) {
      const std::string word = rest[0];
      rest = rest.subspan(1);
      if (word == "--") break;
      words_.push_back(word);
      if (word.size() < 2 || word[0] != '-') continue;
      const Option& option = declare(word);
      const bool has_argument = word.starts_with("--") ? word.find('=') != std::string::npos : word.size() > 2;
      if (has_argument && option.argument.empty()) usage_error("{} takes no argument", spelling_of(option));
      // CLI11 would take the next word for an argument that is empty.
      const bool is_empty = word.starts_with("--") && word.find('=') + 1 == word.size();
      if (is_empty || (!has_argument && option.argument.starts_with('['))) {
        words_.back() = spelling_of(option);
        words_.emplace_back();
      } else if (!has_argument && !option.argument.empty()) {
        if (rest.empty()) usage_error("{} needs an argument", word);
        words_.emplace_back(rest[0]);
        rest = rest.subspan(1);
      }
    }
    return rest;
  }

  const Option& declare(const std::string& word) {
    if ((word == "-h" || word == "--help") && !command_.usage.empty()) {
      print_output(help_for(command_));
      std::exit(kSuccess);
    }
    const auto found = std::ranges::find_if(command_.options, [&](const Option& each) { return spells(word, each); });
    if (found == command_.options.end()) usage_error("unknown option {}", word);
    const Option& option = *found;
    if (std::ranges::any_of(declared_, [&](const auto& each) { return each.second == &option; })) return option;
    const bool has_both = option.letter != 0 && option.name != nullptr;
    const std::string names = has_both ? format("-{},--{}", option.letter, option.name) : spelling_of(option);
    CLI::Option* const added = option.argument.empty() ? app_.add_flag(names) : app_.add_option(names)->expected(1);
    declared_[added->take_all()] = &option;
    return option;
  }

  const Command& command_;
  CLI::App app_;
  std::vector<std::string> words_;
  std::map<const CLI::Option*, const Option*> declared_;
};

}  // namespace

std::vector<std::string> Command::parse(Arguments arguments) const { return Parser(*this).parse(arguments.subspan(1)); }

unsigned parse_count(const std::string& text, unsigned least) {
  const std::optional<unsigned> count = parse_number<unsigned>(text);
  if (!count || *count < least) usage_error("'{}' is not a whole number of {} or more", text, least);
  return *count;
}

Assignment parse_assignment(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
    usage_error("'{}' is not of the form NAME=VALUE", text);
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void print_output(std::string_view text) {
  if (!text.empty()) write_file("-", text);
}

void print_message(std::string_view text) { write_to_standard_error(text); }

}  // namespace tepui::cli

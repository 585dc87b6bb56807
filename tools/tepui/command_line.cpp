#include "command_line.hpp"

#include <getopt.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

// What getopt_long returns, apart from letters.
constexpr int kPositional = 1;
constexpr int kFirstLongOption = 256;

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

}  // namespace

std::vector<std::string> Command::parse(Arguments arguments) const {
  std::string letters = "-:h";
  std::vector<option> names = {{"help", no_argument, nullptr, 'h'}};
  for (const Option& each : options) {
    const int colons = each.argument.empty()            ? no_argument
                       : each.argument.starts_with('[') ? optional_argument
                                                        : required_argument;
    if (each.letter != 0) (letters += each.letter).append(static_cast<size_t>(colons), ':');
    if (each.name != nullptr)
      names.push_back({each.name, colons, nullptr, kFirstLongOption + static_cast<int>(&each - options.data())});
  }
  names.emplace_back();

  std::vector<std::string> positional;
  const auto next = [&] {
    return getopt_long(static_cast<int>(arguments.size()), arguments.data(), letters.c_str(), names.data(), nullptr);
  };
  for (int code = next(); code != -1; code = next()) {
    if (code == 'h') {
      print_output(help_for(*this));
      std::exit(kSuccess);
    }
    if (code == ':') usage_error("{} needs an argument", arguments[optind - 1]);
    if (code == '?' && optopt > 0 && optopt < kFirstLongOption)
      usage_error("unknown option -{}", static_cast<char>(optopt));
    if (code == '?') usage_error("unknown or ambiguous option {}", arguments[optind - 1]);
    if (code == kPositional) {
      positional.emplace_back(optarg);
      continue;
    }
    const Option& given = code >= kFirstLongOption ? options[code - kFirstLongOption]
                                                   : *std::ranges::find(options, code, &Option::letter);
    try {
      given.take(optarg != nullptr ? optarg : "");
    } catch (const UsageError& error) {
      usage_error("{}: {}", spelling_of(given), error.what());
    }
  }
  positional.insert(positional.end(), arguments.begin() + optind, arguments.end());
  return positional;
}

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

void print_message(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace tepui::cli

#include "driver/base/settings.hpp"

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "support/error.hpp"

namespace tepui::driver {
namespace {

constexpr unsigned kMostThreads = 1024;
constexpr double kShortestTimeout = 0.001;
constexpr double kLongestTimeout = 1e6;
constexpr double kLatestTuning = 1e12;

/// An empty variable counts as one that is not set.
template <class Number>
std::optional<Number> number_in(const char* variable, Number least, Number most) {
  const char* value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  if (text.empty()) return std::nullopt;
  Number number = {};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool is_in_range = number >= least && number <= most;
  if (error != std::errc() || end != text.end() || !is_in_range) {
    fail("{} is '{}', but must be a number from {} to {}", variable, text, least, most);
  }
  return number;
}

bool is_on(const char* variable) { return number_in(variable, 0, 1) == 1; }

}  // namespace

Settings settings_from_environment() {
  return {.is_checked = is_on("TEPUI_CHECKED"),
          .timeout_seconds = number_in("TEPUI_TIMEOUT", kShortestTimeout, kLongestTimeout),
          .threads = number_in("TEPUI_THREADS", 1U, kMostThreads).value_or(0),
          .prints = is_on("TEPUI_PRINTF"),
          .writes_perf_map = is_on("TEPUI_PERF_MAP"),
          .tune_after = number_in("TEPUI_TUNE_AFTER", 0.0, kLatestTuning)};
}

}  // namespace tepui::driver

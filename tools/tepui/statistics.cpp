#include "statistics.hpp"

#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace tepui::cli {
namespace {

using Json = nlohmann::ordered_json;

/// File names need not be UTF-8.
std::string line_of(const Json& object) { return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace

std::string compile_statistics(const std::string& input, const std::optional<std::string>& error, double compile_ms,
                               const Compiled& compiled) {
  Json object = {{"input", input}, {"ok", !error}};
  if (error) object["error"] = *error;
  object["compile_ms"] = compile_ms;
  for (const auto& [name, value] : compiled.statistics) object[std::string(name)] = value;
  for (const std::string_view line : split(compiled.bindings, "\n")) object["bindings"].push_back(line);
  return line_of(object);
}

std::string run_statistics(const runtime::Outcome& outcome) {
  Json object = {{"compile_ms", outcome.compile_ms}, {"run_ms", outcome.run_ms}};
  if (!outcome.executed.empty()) {
    uint64_t total = 0;
    for (const auto& [name, count] : outcome.executed) total += count;
    object["executed_instructions"] = total;
    object["executed"] = outcome.executed;
  }
  return line_of(object);
}

}  // namespace tepui::cli

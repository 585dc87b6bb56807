#include "statistics.hpp"

#include <nlohmann/json.hpp>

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
  return line_of(object);
}

std::string run_statistics(double compile_ms, double run_ms) {
  return line_of({{"compile_ms", compile_ms}, {"run_ms", run_ms}});
}

}  // namespace tepui::cli

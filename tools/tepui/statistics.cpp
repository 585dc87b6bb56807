#include "statistics.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

using Json = nlohmann::ordered_json;

/// It rises when a field goes or changes its meaning, and not for a new one.
constexpr int kVersion = 1;
constexpr size_t kMaxStatisticsBytes = 256 << 20, kMaxLineBytes = 1 << 20;

/// File names need not be UTF-8.
std::string line_of(const Json& object) { return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"; }

ShaderStatistics parse_line(std::string_view line) {
  if (line.size() > kMaxLineBytes) fail("the line is longer than {} bytes", kMaxLineBytes);
  const Json object = Json::parse(line, nullptr, false);
  if (!object.is_object() || !object.contains("input") || !object.contains("version"))
    fail("this is not a line from `tepui compile --stats`");
  if (const double version = object.at("version"); version != kVersion)
    fail("these statistics have version {}, and this Tepui reads version {}", version, kVersion);
  ShaderStatistics shader = {0, object.at("input"), object.at("target"), object.value("error", ""), object.at("ok")};
  if (object.contains("label")) shader.input += format(" [{}]", object.at("label").get<std::string>());
  for (const auto& item : object.items())
    if (item.value().is_number() && item.key() != "version") shader.figures.push_back({item.key(), item.value()});
  return shader;
}

}  // namespace

std::string compile_statistics(const std::string& input, const std::string& label, std::string_view target,
                               const std::optional<std::string>& error, double compile_ms, const Compiled& compiled) {
  Json object = {{"version", kVersion}, {"input", input}, {"target", target}, {"ok", !error}};
  if (!label.empty()) object["label"] = label;
  if (error) object["error"] = *error;
  object["compile_ms"] = compile_ms;
  for (const auto& [name, value] : compiled.statistics) object[std::string(name)] = value;
  for (const std::string_view line : split(compiled.bindings, "\n")) object["bindings"].push_back(line);
  return line_of(object);
}

std::string run_statistics(const runtime::Outcome& outcome) {
  Json object = {{"version", kVersion}, {"compile_ms", outcome.compile_ms}, {"run_ms", outcome.run_ms}};
  if (!outcome.executed.empty()) {
    uint64_t total = 0;
    for (const auto& [name, count] : outcome.executed) total += count;
    object["executed_instructions"] = total;
    object["executed"] = outcome.executed;
  }
  return line_of(object);
}

std::vector<ShaderStatistics> read_statistics(const std::string& path) {
  const std::string text = read_file(path, kMaxStatisticsBytes);
  std::vector<ShaderStatistics> shaders;
  size_t number = 1;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1, ++number) {
    end = std::min(text.find('\n', begin), text.size());
    const std::string_view line = trim(std::string_view(text).substr(begin, end - begin));
    try {
      if (!line.empty()) shaders.emplace_back(parse_line(line)).line = number;
    } catch (const std::exception& error) {
      fail("{}:{}: {}", path, number, error.what());
    }
  }
  if (shaders.empty()) fail("{} is empty", path);
  return shaders;
}

}  // namespace tepui::cli

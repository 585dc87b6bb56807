#include "opt_defaults.hpp"

#include <cerrno>
#include <cstdlib>

#include "command_line.hpp"
#include "support/format.hpp"
#include "support/text.hpp"

namespace tepui::cli {
namespace {

/// An integer without a sign, in any of C's three bases.
std::optional<uint64_t> parse_c_integer(const std::string& text) {
  if (text.empty() || text[0] < '0' || text[0] > '9') return std::nullopt;
  char* end = nullptr;
  errno = 0;
  const uint64_t value = std::strtoull(text.c_str(), &end, 0);
  return *end == '\0' && errno == 0 ? std::optional(value) : std::nullopt;
}

std::string respelt(const std::string& text, ir::Kind kind) {
  if (kind == ir::Kind::Float) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    return *end == '\0' ? format("{}", value) : text;
  }
  const bool is_negative = text.starts_with('-');
  const std::optional<uint64_t> magnitude = parse_c_integer(text.substr(is_negative || text.starts_with('+') ? 1 : 0));
  if (!magnitude) return text;
  if (kind == ir::Kind::Bool) return *magnitude != 0 ? "true" : "false";
  if (is_negative) return format("-{}", *magnitude);
  // Hexadecimal gives the bits, so it may set a signed integer's sign.
  return lower_case(text).starts_with("0x") ? lower_case(text) : format("{}", *magnitude);
}

}  // namespace

std::map<uint32_t, std::string> parse_default_list(std::string_view list) {
  if (list.empty()) usage_error("--set-spec-const-default-value needs a list of ID:VALUE");
  std::map<uint32_t, std::string> defaults;
  for (const std::string_view pair : split(list, " \t\n")) {
    const size_t colon = pair.find(':');
    const uint64_t id = parse_c_integer(std::string(pair.substr(0, colon))).value_or(UINT64_MAX);
    if (id > UINT32_MAX || colon == std::string_view::npos || colon + 1 == pair.size())
      usage_error("'{}' is not of the form ID:VALUE", pair);
    if (!defaults.emplace(id, pair.substr(colon + 1)).second)
      usage_error("specialization constant {} is given two values", id);
  }
  return defaults;
}

std::map<uint32_t, std::string> respell_defaults(std::map<uint32_t, std::string> defaults, const ir::Module& module) {
  if (defaults.empty()) return defaults;
  for (const ir::Inst& global : module.globals) {
    const std::optional<ir::Words> id = global.type ? module.decoration(global, spv::Decoration::SpecId) : std::nullopt;
    if (const auto given = id ? defaults.find(id->front()) : defaults.end(); given != defaults.end())
      given->second = respelt(given->second, module.shape(global.type).kind);
  }
  return defaults;
}

}  // namespace tepui::cli

#include "hlsl/tree/numeric_names.hpp"

namespace tepui::hlsl {
namespace {

struct BasicName {
  std::string_view name;
  Basic basic;
};
constexpr BasicName kBasicNames[] = {
    {"float", Basic::Float},
    {"uint", Basic::Uint},
    {"int", Basic::Int},
    {"bool", Basic::Bool},
    {"half", Basic::Half},
    {"double", Basic::Double},
    {"dword", Basic::Uint},
    {"min16float", Basic::Min16Float},
    {"min10float", Basic::Min10Float},
    {"min16int", Basic::Min16Int},
    {"min12int", Basic::Min12Int},
    {"min16uint", Basic::Min16Uint},
    {"int16_t", Basic::Int16},
    {"uint16_t", Basic::Uint16},
    {"int32_t", Basic::Int},
    {"uint32_t", Basic::Uint},
    {"int64_t", Basic::Int64},
    {"uint64_t", Basic::Uint64},
    {"float16_t", Basic::Float16},
    {"float32_t", Basic::Float},
    {"float64_t", Basic::Double},
    {"int8_t4_packed", Basic::PackedInt8},
    {"uint8_t4_packed", Basic::PackedUint8},
};

bool is_dimension(char digit) { return digit >= '1' && digit <= '4'; }

}  // namespace

std::optional<NumericName> parse_numeric_name(std::string_view name) {
  if (name.empty()) return std::nullopt;
  for (const BasicName& row : kBasicNames) {
    if (row.name.front() != name.front() || !name.starts_with(row.name)) continue;
    const std::string_view rest = name.substr(row.name.size());
    const auto digit = [&](size_t at) { return static_cast<uint32_t>(rest[at] - '0'); };
    if (rest.empty()) return NumericName{.basic = row.basic};
    if (!is_dimension(rest[0])) continue;
    if (rest.size() == 1) return NumericName{.basic = row.basic, .kind = TypeKind::Vector, .columns = digit(0)};
    if (rest.size() == 3 && rest[1] == 'x' && is_dimension(rest[2]))
      return NumericName{.basic = row.basic, .kind = TypeKind::Matrix, .rows = digit(0), .columns = digit(2)};
  }
  return std::nullopt;
}

Basic with_16_bit_types(Basic basic) {
  switch (basic) {
    case Basic::Half:
    case Basic::Min10Float:
    case Basic::Min16Float: return Basic::Float16;
    case Basic::Min12Int:
    case Basic::Min16Int: return Basic::Int16;
    case Basic::Min16Uint: return Basic::Uint16;
    default: return basic;
  }
}

}  // namespace tepui::hlsl

#include "generated/types.hpp"

#include <algorithm>

#include "support/format.hpp"

namespace tepui::generated {
namespace {

struct ScalarInfo {
  const char* name;
  const char* vector_prefix;
  uint32_t bits;
};

constexpr ScalarInfo kScalarInfo[kScalarCount] = {
    {"bool", "b", 32},       {"uint8_t", "u8", 8},     {"uint16_t", "u16", 16}, {"uint", "u", 32},
    {"uint64_t", "u64", 64}, {"int8_t", "i8", 8},      {"int16_t", "i16", 16},  {"int", "i", 32},
    {"int64_t", "i64", 64},  {"float16_t", "f16", 16}, {"float", "", 32},       {"double", "d", 64}};
constexpr uint32_t kMaxWidth = 4;

Type composite(Shape shape, std::string name, std::vector<Type> parts) {
  TypeInfo info = {.shape = shape, .scalar = parts[0]->scalar, .name = std::move(name), .size = 0};
  for (const Type& part : parts) info.size += part->size;
  info.parts = std::move(parts);
  return std::make_shared<const TypeInfo>(std::move(info));
}

std::vector<Type> all_basic_types() {
  std::vector<Type> types;
  for (uint32_t index = 0; index < kScalarCount; ++index) {
    const ScalarInfo& info = kScalarInfo[index];
    const Type scalar = std::make_shared<const TypeInfo>(TypeInfo{.scalar = Scalar(index), .name = info.name});
    types.push_back(scalar);
    for (uint32_t width = 2; width <= kMaxWidth; ++width)
      types.push_back(
          composite(Shape::Vector, format("{}vec{}", info.vector_prefix, width), std::vector(width, scalar)));
  }
  return types;
}

}  // namespace

uint32_t bits_of(Scalar scalar) { return kScalarInfo[static_cast<size_t>(scalar)].bits; }

Number fit(Number number, Scalar scalar) {
  if (scalar == Scalar::Bool) return number & 1;
  if (is_in(scalar, kFloats)) return Number(std::clamp(int64_t(number), -kFloatLimit, kFloatLimit));
  const uint32_t unused = 64 - bits_of(scalar);
  return is_in(scalar, kSigned) ? Number(int64_t(number << unused) >> unused) : number << unused >> unused;
}

bool is_less(Number left, Number right, Scalar scalar) {
  return is_in(scalar, kUnsigned) ? left < right : int64_t(left) < int64_t(right);
}

Number greatest_of(Scalar scalar) {
  if (is_in(scalar, kFloats)) return kFloatLimit;
  return UINT64_MAX >> (64 - bits_of(scalar) + (is_in(scalar, kSigned) ? 1 : 0));
}

Number least_of(Scalar scalar) { return fit(~greatest_of(scalar), scalar); }

uint32_t TypeInfo::start_of(uint32_t part) const {
  if (shape != Shape::Struct) return part * parts[0]->size;
  uint32_t start = 0;
  for (uint32_t before = 0; before < part; ++before) start += parts[before]->size;
  return start;
}

Type basic_type(Scalar scalar, uint32_t width) {
  static const std::vector<Type> kTypes = all_basic_types();
  return kTypes[static_cast<size_t>(scalar) * kMaxWidth + width - 1];
}

Type matrix_type(uint32_t columns, uint32_t rows) {
  return composite(Shape::Matrix, format("mat{}x{}", columns, rows),
                   std::vector(columns, basic_type(Scalar::F32, rows)));
}

Type array_type(const Type& element, uint32_t length) {
  std::string name = element->name;
  name.insert(std::min(name.find('['), name.size()), format("[{}]", length));
  return composite(Shape::Array, name, std::vector(length, element));
}

Type struct_type(std::string name, std::vector<Type> members) {
  return composite(Shape::Struct, std::move(name), std::move(members));
}

bool holds(const Type& whole, const Type& part) {
  if (same(whole, part)) return true;
  if (whole->shape != Shape::Struct) return !whole->parts.empty() && holds(whole->parts[0], part);
  return std::ranges::any_of(whole->parts, [&](const Type& member) { return holds(member, part); });
}

}  // namespace tepui::generated

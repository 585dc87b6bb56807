#include "hlsl/tree/types.hpp"

#include "hlsl/builtins/objects.hpp"

namespace tepui::hlsl {
namespace {

constexpr BasicInfo integer_info(std::string_view name, uint8_t bits, bool is_signed, bool is_relaxed = false) {
  return {.name = name, .kind = ir::Kind::Int, .bits = bits, .is_signed = is_signed, .is_relaxed = is_relaxed};
}
constexpr BasicInfo float_info(std::string_view name, uint8_t bits, bool is_relaxed = false) {
  return {.name = name, .kind = ir::Kind::Float, .bits = bits, .is_relaxed = is_relaxed};
}

constexpr bool kSigned = true, kUnsigned = false, kRelaxed = true;
constexpr BasicInfo kBasics[kBasicCount] = {
    {.name = "bool", .kind = ir::Kind::Bool, .bits = 1},
    integer_info("literal int", 64, kSigned),
    integer_info("min12int", 32, kSigned, kRelaxed),
    integer_info("min16int", 32, kSigned, kRelaxed),
    integer_info("min16uint", 32, kUnsigned, kRelaxed),
    integer_info("int16_t", 16, kSigned),
    integer_info("uint16_t", 16, kUnsigned),
    integer_info("int", 32, kSigned),
    integer_info("uint", 32, kUnsigned),
    integer_info("int8_t4_packed", 32, kUnsigned),
    integer_info("uint8_t4_packed", 32, kUnsigned),
    integer_info("int64_t", 64, kSigned),
    integer_info("uint64_t", 64, kUnsigned),
    float_info("literal float", 64),
    float_info("min10float", 32, kRelaxed),
    float_info("min16float", 32, kRelaxed),
    float_info("half", 16),
    float_info("half", 32),
    float_info("float", 32),
    float_info("double", 64),
};

uint32_t saturated(uint64_t count) { return static_cast<uint32_t>(std::min<uint64_t>(count, UINT32_MAX)); }

}  // namespace

const BasicInfo& info(Basic basic) { return kBasics[static_cast<size_t>(basic)]; }

Basic concrete(Basic basic) {
  if (basic == Basic::LiteralInt) return Basic::Int;
  return basic == Basic::LiteralFloat ? Basic::Float : basic;
}

Basic common_basic(Basic a, Basic b) {
  const Basic earlier = std::min(a, b);
  const Basic later = std::max(a, b);
  // A literal stays one only among literals.
  if (is_literal(later) && !is_literal(earlier)) return concrete(later);
  const bool is_packed = later == Basic::PackedInt8 || later == Basic::PackedUint8;
  return is_packed && a != b ? Basic::Uint : later;
}

const Type* innermost(const Type* type) {
  while (type->kind == TypeKind::Array) type = type->element;
  return type;
}

std::string describe(const Type* type) {
  const std::string_view basic = info(type->basic).name;
  switch (type->kind) {
    case TypeKind::Void: return "void";
    case TypeKind::String: return "string";
    case TypeKind::Single: return std::string(basic);
    case TypeKind::Vector: return format("{}{}", basic, type->columns);
    case TypeKind::Matrix: return format("{}{}x{}", basic, type->rows, type->columns);
    case TypeKind::Struct:
    case TypeKind::Enum: return type->structure->full_name;
    case TypeKind::Array: {
      std::string text = describe(innermost(type));
      for (; type->kind == TypeKind::Array; type = type->element)
        text += type->count == 0 ? "[]" : format("[{}]", type->count);
      return text;
    }
    case TypeKind::Object: break;
  }
  if (type->element == nullptr) return std::string(type->object->name);
  if (type->count == 0) return format("{}<{}>", type->object->name, describe(type->element));
  return format("{}<{}, {}>", type->object->name, describe(type->element), type->count);
}

Types::Types() : void_(add({.kind = TypeKind::Void})), string_(add({.kind = TypeKind::String})) {}

const Type* Types::add(Type type) {
  type.index = static_cast<uint32_t>(types_.size());
  return &types_.emplace_back(type);
}

const Type* Types::numeric(TypeKind kind, Basic basic, uint32_t rows, uint32_t columns) {
  TEPUI_ASSERT(rows - 1 < kDimensions && columns - 1 < kDimensions);
  const size_t form = static_cast<size_t>(kind) - static_cast<size_t>(TypeKind::Single);
  TEPUI_ASSERT(form < kNumericKinds);
  const size_t family = form * kBasicCount + static_cast<size_t>(basic);
  const Type*& type = numerics_[(family * kDimensions + rows - 1) * kDimensions + columns - 1];
  if (type == nullptr)
    type = add(
        {.kind = kind, .basic = basic, .rows = static_cast<uint8_t>(rows), .columns = static_cast<uint8_t>(columns)});
  return type;
}

const Type* Types::array(const Type* element, uint32_t length) {
  const Type*& type = compounds_[{nullptr, element, length, MatrixOrder::ColumnMajor}];
  if (type == nullptr) type = add({.kind = TypeKind::Array, .count = length, .element = element});
  return type;
}

const Type* Types::object(const ObjectInfo* object, const Type* element, uint32_t count, MatrixOrder order) {
  if (element == nullptr || innermost(element)->kind != TypeKind::Matrix) order = MatrixOrder::ColumnMajor;
  const Type*& type = compounds_[{object, element, count, order}];
  if (type == nullptr)
    type = add({.kind = TypeKind::Object, .count = count, .element = element, .object = object, .order = order});
  return type;
}

std::pair<const Type*, Struct*> Types::add_struct() {
  Struct* const structure = &structs_.emplace_back();
  return {add({.kind = TypeKind::Struct, .structure = structure}), structure};
}

std::pair<const Type*, Struct*> Types::add_enum(Basic basic) {
  Struct* const structure = &structs_.emplace_back();
  return {add({.kind = TypeKind::Enum, .basic = basic, .structure = structure}), structure};
}

Types::Contents Types::contents(const Type* type) {
  if (type->index < contents_.size() && contents_[type->index].is_known) return contents_[type->index];
  Contents found = {.is_known = true};
  if (type->kind == TypeKind::Array) {
    found = contents(type->element);
    found.leaves = saturated(uint64_t{found.leaves} * type->count);
  } else if (type->kind == TypeKind::Struct) {
    found.is_known = type->structure->is_complete;
    for (const Field& field : type->structure->fields) {
      const Contents inner = contents(field.type);
      found.leaves = saturated(uint64_t{found.leaves} + inner.leaves);
      found.has_object |= inner.has_object;
    }
  } else if (type->kind != TypeKind::Void) {
    found.leaves = type->components();
    found.has_object = type->kind == TypeKind::Object;
  }
  contents_.resize(types_.size());
  return contents_[type->index] = found;
}

uint32_t Types::leaf_count(const Type* type) { return contents(type).leaves; }
bool Types::holds_object(const Type* type) { return contents(type).has_object; }

}  // namespace tepui::hlsl

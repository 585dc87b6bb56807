#include "hlsl/check/resolve_types.hpp"

#include "hlsl/builtins/objects.hpp"
#include "hlsl/check/conversions.hpp"
#include "hlsl/check/expressions.hpp"
#include "hlsl/check/structs.hpp"
#include "hlsl/check/templates.hpp"
#include "hlsl/tree/numeric_names.hpp"

namespace tepui::hlsl::check {
namespace {

constexpr uint32_t kMaxDimension = 4;

const Type* numeric_type(Context& context, const NumericName& numeric, const syntax::Name& name) {
  if (name.has_arguments) context.fail(name.position, "'{}' is not a template", name.text);
  if (info(numeric.basic).bits == 16 && !context.options.has_16_bit_types)
    context.fail(name.position, "'{}' needs 16-bit types: -enable-16bit-types", name.text);
  const Basic basic = context.options.has_16_bit_types ? with_16_bit_types(numeric.basic) : numeric.basic;
  if (numeric.kind == TypeKind::Single) return context.types.single(basic);
  if (numeric.kind == TypeKind::Vector) return context.types.vector(basic, numeric.columns);
  return context.types.matrix(basic, numeric.rows, numeric.columns);
}

/// `vector<T, N>` or `matrix<T, R, C>`, where all have defaults.
const Type* vector_or_matrix(Context& context, const syntax::Name& name) {
  const TemplateArguments arguments = resolve_template_arguments(context, name);
  const bool is_matrix = name.text == "matrix";
  if (arguments.size() > (is_matrix ? 3 : 2))
    context.fail(name.position, "too many template arguments for '{}'", name.text);
  const Type* const component = arguments.empty() ? context.types.single(Basic::Float) : arguments[0].type;
  if (component == nullptr || component->kind != TypeKind::Single)
    context.fail(name.position, "the components of a {} must be of a scalar type", name.text);
  const auto dimension = [&](size_t at) {
    if (at >= arguments.size()) return kMaxDimension;
    if (arguments[at].type != nullptr || arguments[at].number < 1 || arguments[at].number > kMaxDimension)
      context.fail(name.position, "a dimension of a {} must be a number from 1 to {}", name.text, kMaxDimension);
    return static_cast<uint32_t>(arguments[at].number);
  };
  if (is_matrix) return context.types.matrix(component->basic, dimension(1), dimension(2));
  return context.types.vector(component->basic, dimension(1));
}

const Type* object_type(Context& context, std::string_view qualified, const syntax::Name& name) {
  const TemplateArguments arguments = resolve_template_arguments(context, name);
  // A buffer pointer may point to the struct that it is in.
  const bool may_be_incomplete = qualified == "vk::BufferPointer";
  for (const TemplateArgument& argument : arguments) {
    if (argument.type == nullptr) continue;
    if (may_be_incomplete)
      instantiate_struct(context, innermost(argument.type), name.position);
    else
      require_complete(context, argument.type, name.position);
  }
  const builtins::TypeOrProblem made = builtins::make_type(
      {.types = context.types, .options = context.options, .name = qualified, .template_arguments = arguments});
  if (made.type == nullptr) context.fail(name.position, "{}", made.problem);
  check_nesting(context, made.type, name.position);
  return made.type;
}

/// Null if there is none.
const Type* built_in_type(Context& context, std::string_view qualified, const syntax::Name& name) {
  if (const std::optional<NumericName> numeric = parse_numeric_name(qualified))
    return numeric_type(context, *numeric, name);
  if (qualified == "void") return context.types.void_type();
  if (qualified == "string") return context.types.string_type();
  if (qualified == "vector" || qualified == "matrix") return vector_or_matrix(context, name);
  return builtins::is_type(qualified) ? object_type(context, qualified, name) : nullptr;
}

const Type* unsigned_type(Context& context, const Type* type, source::Position position) {
  if (!type->is_numeric() || !is_integer(type->basic))
    context.fail(position, "'{}' cannot be unsigned", describe(type));
  switch (type->basic) {
    case Basic::Min12Int:
    case Basic::Min16Int: return context.types.with_basic(type, Basic::Min16Uint);
    case Basic::Int16: return context.types.with_basic(type, Basic::Uint16);
    case Basic::Int: return context.types.with_basic(type, Basic::Uint);
    case Basic::Int64: return context.types.with_basic(type, Basic::Uint64);
    default: return type;
  }
}

QualifiedType unqualified_type(Context& context, const syntax::TypeName& name, std::string_view typedef_name) {
  if (name.definition != nullptr) return {.type = declare_record(context, *name.definition, typedef_name)};
  if (name.type_of != nullptr) return {.type = unevaluated_type(context, *name.type_of)};
  const Found found = look_up(context, name.name);
  if (const std::optional<QualifiedType> type = type_named(context, found, name.name)) return *type;
  if (found.entity == nullptr) fail_undeclared(context, name.name, "unknown type name");
  context.fail_with_note(name.name.position, format("'{}' is not a type", name.name.text), found.entity->position,
                         "it is declared here");
}

struct Extent {
  uint64_t size = 0, alignment = 1;
};

uint64_t aligned(uint64_t offset, uint64_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

Extent natural_extent(Context& context, const Type* type, source::Position position) {
  constexpr uint64_t kBoolBytes = 4, kPointerBytes = 8;
  Extent extent;
  if (type->is_numeric() || type->kind == TypeKind::Enum) {
    extent.alignment = type->basic == Basic::Bool ? kBoolBytes : info(type->basic).bits / 8;
    extent.size = extent.alignment * type->components();
  } else if (type->kind == TypeKind::Array && type->count != 0) {
    extent = natural_extent(context, type->element, position);
    extent.size *= type->count;
  } else if (type->kind == TypeKind::Struct) {
    for (const Field& field : type->structure->fields) {
      if (field.bit_offset != 0) continue;
      const Extent inner = natural_extent(context, field.type, position);
      extent.size = aligned(extent.size, inner.alignment) + inner.size;
      extent.alignment = std::max(extent.alignment, inner.alignment);
    }
    extent.size = aligned(extent.size, extent.alignment);
  } else if (type->kind == TypeKind::Object && type->object->family == Family::BufferPointer) {
    extent = {.size = kPointerBytes, .alignment = kPointerBytes};
  } else {
    context.fail(position, "'{}' has no size", describe(type));
  }
  if (extent.size > UINT32_MAX) context.fail(position, "the size of '{}' does not fit in 32 bits", describe(type));
  return extent;
}

}  // namespace

std::optional<QualifiedType> type_named(Context& context, const Found& found, const syntax::Name& name) {
  if (found.entity == nullptr) {
    const Type* const type = built_in_type(context, found.built_in_name, name);
    return type == nullptr ? std::nullopt : std::optional(QualifiedType{.type = type});
  }
  if (found.entity->kind != EntityKind::Type && found.entity->kind != EntityKind::Template) return std::nullopt;
  const Entity& entity = with_template_arguments(context, *found.entity, name);
  return entity.kind == EntityKind::Type ? std::optional(entity.type) : std::nullopt;
}

QualifiedType resolve_type(Context& context, const syntax::TypeName& name, std::string_view typedef_name) {
  const Step step(context, name.position);
  QualifiedType result = unqualified_type(context, name, typedef_name);
  if (name.is_unsigned) result.type = unsigned_type(context, result.type, name.position);
  result.qualifiers = result.qualifiers | name.qualifiers;
  const bool says_rows = has(name.qualifiers, Qualifiers::RowMajor);
  const bool says_columns = has(name.qualifiers, Qualifiers::ColumnMajor);
  if (says_rows && says_columns) context.fail(name.position, "a matrix cannot be both 'row_major' and 'column_major'");
  if (says_rows || says_columns) {
    if (innermost(result.type)->kind != TypeKind::Matrix)
      context.fail(name.position, "only a matrix can be 'row_major' or 'column_major', and this is '{}'",
                   describe(result.type));
    result.order = says_rows ? MatrixOrder::RowMajor : MatrixOrder::ColumnMajor;
  }
  result.type = with_dimensions(context, result.type, name.dimensions, name.position);
  return result;
}

const Type* array_of(Context& context, const Type* element, uint64_t length, source::Position position) {
  if (element->kind == TypeKind::Void || element->kind == TypeKind::String)
    context.fail(position, "there are no arrays of '{}'", describe(element));
  if (element->kind == TypeKind::Array && element->count == 0)
    context.fail(position, "only an array's first length may be left out");
  if (length > INT32_MAX) context.fail(position, "the array is too long");
  const Type* const array = context.types.array(element, static_cast<uint32_t>(length));
  check_nesting(context, array, position);
  return array;
}

const Type* with_dimensions(Context& context, const Type* element, const syntax::Dimensions& dimensions,
                            source::Position position) {
  for (auto dimension = dimensions.rbegin(); dimension != dimensions.rend(); ++dimension) {
    int64_t length = 0;
    if (*dimension != nullptr) {
      length = constant_integer(context, *check_expression(context, **dimension), "the length of an array");
      if (length <= 0)
        context.fail((*dimension)->position, "the length of an array must be positive, and this is {}", length);
    }
    element = array_of(context, element, length, position);
  }
  return element;
}

uint32_t check_nesting(Context& context, const Type* type, source::Position position) {
  uint32_t nesting = 0;
  for (; type->element != nullptr; type = type->element) ++nesting;
  if (const auto record = context.records.find(type); record != context.records.end())
    nesting += record->second.nesting;
  if (nesting > limits::kTypeNesting)
    context.stop(position, format("the type is nested deeper than the limit of {} levels", limits::kTypeNesting));
  return nesting;
}

uint32_t size_of(Context& context, const Type* type, source::Position position) {
  require_complete(context, type, position);
  return static_cast<uint32_t>(natural_extent(context, type, position).size);
}

}  // namespace tepui::hlsl::check

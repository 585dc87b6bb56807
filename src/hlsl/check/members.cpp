#include "hlsl/check/members.hpp"

#include "hlsl/builtins/objects.hpp"
#include "hlsl/check/calls.hpp"
#include "hlsl/check/conversions.hpp"
#include "hlsl/check/literals.hpp"
#include "hlsl/check/structs.hpp"
#include "hlsl/check/templates.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::check {
namespace {

using Components = std::vector<uint8_t>;
constexpr size_t kLongestSwizzle = 4;

/// Empty unless all letters are of one set, and within the vector.
Components vector_components(std::string_view letters, const Type* type) {
  const std::string_view set =
      std::string_view("xyzw").find(letters.front()) != std::string_view::npos ? "xyzw" : "rgba";
  Components components;
  for (const char letter : letters) {
    const size_t component = set.find(letter);
    if (component >= type->columns) return {};
    components.push_back(static_cast<uint8_t>(component));
  }
  return components;
}

/// `_m00_m11` counts from zero, and `_11_22` from one.
Components matrix_components(std::string_view text, const Type* type) {
  const bool is_from_zero = text.starts_with("_m");
  const std::string_view prefix = is_from_zero ? "_m" : "_";
  const char first_digit = is_from_zero ? '0' : '1';
  Components components;
  for (; !text.empty(); text.remove_prefix(prefix.size() + 2)) {
    if (!text.starts_with(prefix) || text.size() < prefix.size() + 2) return {};
    const auto row = static_cast<unsigned>(text[prefix.size()] - first_digit);
    const auto column = static_cast<unsigned>(text[prefix.size() + 1] - first_digit);
    if (row >= type->rows || column >= type->columns) return {};
    components.push_back(static_cast<uint8_t>(row * type->columns + column));
  }
  return components;
}

const Expression* check_swizzle(Context& context, const Expression* object, const syntax::Name& name) {
  const Type* const type = object->type;
  const Components components =
      type->kind == TypeKind::Matrix ? matrix_components(name.text, type) : vector_components(name.text, type);
  if (components.empty() || components.size() > kLongestSwizzle || name.is_qualified() || name.has_arguments)
    context.fail(name.position, "'{}' is not a swizzle of '{}'", name.text, describe(type));
  const Type* const result = context.types.single_or_vector(type->basic, static_cast<uint32_t>(components.size()));
  if (type->kind == TypeKind::Single && result == type) return object;
  return make_swizzle(context, object, result, components, name.position);
}

const Expression* to_index(Context& context, const Expression* index) {
  index = settle(context, decay_enum(context, index));
  if (!index->type->is_numeric() || index->type->components() != 1)
    context.fail(index->position, "an index must be a scalar, and this is '{}'", describe(index->type));
  return convert(context, index,
                 context.types.single(is_integer(index->type->basic) ? index->type->basic : Basic::Uint));
}

const Expression* variable_value(Context& context, const Entity& entity, const syntax::Name& name) {
  const Variable& variable = *entity.variable;
  if (entity.function == nullptr || entity.function == context.here.function)
    return make_variable(context, variable, name.position);
  // A local struct, and a template's argument, may use the constants of the function around them.
  if (variable.constant && variable.type->components() == 1 && variable.type->kind != TypeKind::Array &&
      variable.type->kind != TypeKind::Struct) {
    const Type* const scalar =
        variable.type->kind == TypeKind::Enum ? variable.type : context.types.single(variable.type->basic);
    return make_constant(context, scalar, variable.constant->front(), name.position);
  }
  context.fail(name.position, "'{}' belongs to the function around this one", name.text);
}

/// As in C, a struct's last field may be an array of one element that stands for more.
bool is_open_ended(const Expression& array) {
  return array.kind == ExpressionKind::Field && array.type->kind == TypeKind::Array && array.type->count == 1 &&
         array.index + 1 == array.operands[0]->type->structure->fields.size();
}

}  // namespace

const Expression* value_of(Context& context, const Entity& named, const syntax::Name& name, const Expression* object) {
  if (named.kind == EntityKind::Functions)
    context.fail(name.position, "the function '{}' can only be called", name.text);
  const Entity& entity = with_template_arguments(context, named, name);
  switch (entity.kind) {
    case EntityKind::Variable: return variable_value(context, entity, name);
    case EntityKind::Constant: {
      Expression& copy = context.unit.expressions.emplace_back(*entity.constant);
      copy.position = name.position;
      return &copy;
    }
    case EntityKind::Field:
      if (object == nullptr && !context.here.is_evaluated)
        object = make(context, ExpressionKind::Held, entity.type.type, name.position);
      if (object == nullptr) context.fail(name.position, "the member '{}' needs an object", name.text);
      return make_field(context, make_base(context, object, entity.type.type), entity.field, name.position);
    default:
      context.fail_with_note(name.position, format("'{}' is not a value", name.text), entity.position,
                             "it is declared here");
  }
}

Found find_member(Context& context, const Type* structure, const syntax::Name& name) {
  const Scope& members = members_of(context, structure, name.position);
  Found found = look_up_member(context, name.is_qualified() ? qualifying_scope(context, name) : members, name);
  if (found.entity == nullptr)
    context.fail_with_note(name.position, format("no member named '{}' in '{}'", name.text, describe(structure)),
                           structure->structure->position, "it is declared here");
  return found;
}

const Expression* check_member(Context& context, const Expression* object, const syntax::Name& name) {
  object = decay_enum(context, open_contents(context, object));
  const Type* const type = object->type;
  if (type->is_numeric()) return check_swizzle(context, object, name);
  if (type->kind == TypeKind::Struct) {
    const Expression* const value = value_of(context, *find_member(context, type, name).entity, name, object);
    return value->kind == ExpressionKind::Field ? value : after_effects_of(context, object, value);
  }
  const bool is_patch = type->kind == TypeKind::Object &&
                        (type->object->family == Family::InputPatch || type->object->family == Family::OutputPatch);
  if (is_patch && name.text == "Length")
    return make_constant(context, context.types.single(Basic::Int), type->count, name.position);
  if (type->kind == TypeKind::Object && builtins::is_property(type, name.text))
    return call_object_method(context, object, name, {});
  context.fail(name.position, "no member named '{}' in '{}'", name.text, describe(type));
}

const Expression* check_subscript(Context& context, const Expression* object, const Expression* index,
                                  source::Position position) {
  const Type* const type = object->type;
  if (type->kind == TypeKind::Object && !builtins::shows_contents(type))
    return subscript_object(context, object, index, position);
  if (type->kind != TypeKind::Array && type->kind != TypeKind::Vector && type->kind != TypeKind::Matrix) {
    if (const Expression* call = call_operator(context, "[]", {object, index}, position)) return call;
    context.fail(position, "'{}' cannot be indexed", describe(type));
  }
  const Type* element = type->element;
  uint32_t count = type->count;
  if (type->is_numeric()) {
    const bool is_matrix = type->kind == TypeKind::Matrix;
    element = is_matrix ? context.types.vector(type->basic, type->columns) : context.types.single(type->basic);
    count = is_matrix ? type->rows : type->columns;
  }
  index = to_index(context, index);
  if (const std::optional<std::vector<uint64_t>> bits = evaluate(*index)) {
    const int64_t number = integer_value(bits->front(), index->type->basic);
    if (number < 0 || (count != 0 && number >= count && !is_open_ended(*object)))
      context.fail(index->position, "the index {} is out of the bounds of '{}'", number, describe(type));
  }
  return make_part(context, ExpressionKind::Element, element, position, {object, index});
}

}  // namespace tepui::hlsl::check

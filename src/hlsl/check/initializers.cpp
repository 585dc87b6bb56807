#include "hlsl/check/initializers.hpp"

#include "hlsl/check/conversions.hpp"
#include "hlsl/check/expressions.hpp"
#include "hlsl/check/leaves.hpp"
#include "hlsl/check/literals.hpp"
#include "hlsl/check/resolve_types.hpp"
#include "hlsl/check/structs.hpp"

namespace tepui::hlsl::check {
namespace {

void collect_values(Context& context, const syntax::Expression& list, Operands& values) {
  const Step step(context, list.position);
  for (const syntax::Expression* element : list.operands) {
    if (element->kind == syntax::ExpressionKind::List)
      collect_values(context, *element, values);
    else
      values.push_back(check_expression(context, *element));
  }
}

uint64_t total_leaves(Context& context, const Operands& values) {
  uint64_t total = 0;
  for (const Expression* value : values) {
    const TypeKind kind = value->type->kind;
    if (kind == TypeKind::Void || kind == TypeKind::String)
      context.fail(value->position, "a value of type '{}' cannot be an element", describe(value->type));
    total += context.types.leaf_count(value->type);
  }
  return total;
}

/// Builds a value part by part, as long as no given value lies across two parts.
class Assembler {
 public:
  Assembler(Context& context, const Operands& values, source::Position position)
      : context_(context), rest_(values), position_(position) {}

  /// Null if the values do not line up.
  const Expression* build_all(const Type* type) {
    const Expression* const built = build(type);
    return rest_.empty() ? built : nullptr;
  }

 private:
  const Expression* take() {
    const Expression* const first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  const Expression* build(const Type* type) {
    if (!rest_.empty() && rest_.front()->type == type) return take();
    if (context_.types.leaf_count(type) == 0)
      return cast(context_, make_constant(context_, context_.types.single(Basic::Int), 0, position_), type, position_);
    if (rest_.empty()) return nullptr;
    if (type->is_numeric()) return build_numeric(type);
    if (type->kind == TypeKind::Enum || type->kind == TypeKind::Object) {
      if (type->kind == TypeKind::Enum && rest_.front()->type->kind == TypeKind::Single)
        return cast(context_, take(), type, position_);
      return conversion_cost(context_, rest_.front()->type, type) ? convert(context_, take(), type) : nullptr;
    }
    const bool is_array = type->kind == TypeKind::Array;
    Operands parts(is_array ? type->count : type->structure->fields.size());
    for (size_t at = 0; at < parts.size(); ++at) {
      parts[at] = build(is_array ? type->element : type->structure->fields[at].type);
      if (parts[at] == nullptr) return nullptr;
    }
    return make(context_, ExpressionKind::Construct, type, position_, std::move(parts));
  }

  const Expression* build_numeric(const Type* type) {
    Operands parts;
    uint32_t count = 0;
    while (count < type->components()) {
      if (rest_.empty() || (!rest_.front()->type->is_numeric() && rest_.front()->type->kind != TypeKind::Enum))
        return nullptr;
      parts.push_back(convert_components(context_, take(), type->basic));
      count += parts.back()->type->components();
    }
    if (count != type->components()) return nullptr;
    if (parts.size() == 1 && parts.front()->type == type) return parts.front();
    return make(context_, ExpressionKind::Flatten, type, position_, std::move(parts));
  }

  Context& context_;
  std::span<const Expression* const> rest_;
  source::Position position_;
};

const Expression* assemble(Context& context, const Type* type, Operands values, source::Position position) {
  const uint64_t given = total_leaves(context, values);
  const uint32_t needed = context.types.leaf_count(type);
  if (given != needed)
    context.fail(position, "too {} elements for '{}': it needs {}, and there are {}", given < needed ? "few" : "many",
                 describe(type), needed, given);
  check_leaf_count(context, type, position);
  if (const Expression* built = Assembler(context, values, position).build_all(type)) return built;

  const std::vector<const Type*> leaves = leaves_of(context, type, position);
  std::vector<const Type*> sources;
  size_t next = 0;
  for (const Expression*& value : values) {
    if (has_literal_type(*value))
      value = value->type->components() == 1 ? settle(context, value, leaves[next]->basic) : settle(context, value);
    next += context.types.leaf_count(value->type);
    sources.push_back(value->type);
  }
  if (!leaves_fit(context, sources, type, LeafMatch::Convertible, position))
    context.fail(position, "the elements do not have the types of those of '{}'", describe(type));
  return make(context, ExpressionKind::Flatten, type, position, std::move(values));
}

}  // namespace

const Expression* check_initializer(Context& context, const syntax::Expression& initializer, const Type* type) {
  const bool lacks_length = type->kind == TypeKind::Array && type->count == 0;
  require_complete(context, type, initializer.position);
  if (initializer.kind != syntax::ExpressionKind::List) {
    const Expression* const value = check_expression(context, initializer);
    if (lacks_length && value->type->kind == TypeKind::Array && value->type->element == type->element) return value;
    return convert(context, value, type);
  }
  if (type->kind == TypeKind::Void || type->kind == TypeKind::String)
    context.fail(initializer.position, "a list cannot give a value of type '{}'", describe(type));
  Operands values;
  collect_values(context, initializer, values);
  if (!context.types.holds_object(type))
    for (const Expression*& value : values) value = open_contents(context, value);
  if (lacks_length) {
    const uint64_t each = context.types.leaf_count(type->element);
    const uint64_t given = total_leaves(context, values);
    if (each == 0 || given == 0) context.fail(initializer.position, "the list does not give the array a length");
    type = array_of(context, type->element, (given + each - 1) / each, initializer.position);
  }
  return assemble(context, type, std::move(values), initializer.position);
}

const Expression* construct(Context& context, const Type* type, const Operands& arguments, source::Position position) {
  // A template's `T(0)` and `T()` must serve for every T.
  const bool is_generic = context.here.template_depth != 0;
  if (arguments.empty() && is_generic)
    return cast(context, make_constant(context, context.types.single(Basic::Int), 0, position), type, position);
  const bool is_scalar = type->kind == TypeKind::Single || type->kind == TypeKind::Enum;
  if (arguments.size() == 1 && (is_scalar || is_generic || arguments.front()->type->kind == TypeKind::Object))
    return read_only(context, cast(context, arguments.front(), type, position));
  if (!type->is_numeric())
    context.fail(position,
                 "only scalars, vectors and matrices have constructors; for '{}', use a cast or a list in braces",
                 describe(type));
  return read_only(context, assemble(context, type, arguments, position));
}

}  // namespace tepui::hlsl::check

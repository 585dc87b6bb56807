#include "hlsl/check/conversions.hpp"

#include "hlsl/builtins/objects.hpp"
#include "hlsl/check/leaves.hpp"
#include "hlsl/check/literals.hpp"
#include "hlsl/check/nodes.hpp"
#include "hlsl/check/structs.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::check {
namespace {

/// From the least bad to the worst, in DXC's order. A conversion is counted as two steps: from the argument up to the
/// common type of the two, and from there down to the parameter.
enum class Blemish : uint8_t {
  OtherForm,  ///< `float` for `float1`, a literal for another type than int or float, or a base for its heir.
  Splat,
  Promotion,
  Demotion,
  SignChangeUp,
  SignChangeDown,
  CastUp,
  CastDown,
  Truncation,
};

constexpr uint64_t cost_of(Blemish blemish) {
  constexpr unsigned kBitsForCount = 6;
  return uint64_t{1} << (kBitsForCount * static_cast<unsigned>(blemish));
}

uint64_t step_cost(Basic lower, Basic common, bool is_up) {
  if (lower == common) return 0;
  const bool is_same_kind = info(lower).kind == info(common).kind;
  if (is_same_kind && is_literal(lower)) return common == concrete(lower) ? 0 : cost_of(Blemish::OtherForm);
  const bool changes_only_sign =
      is_integer(lower) && info(lower).bits == info(common).bits && info(lower).is_relaxed == info(common).is_relaxed;
  if (is_same_kind && changes_only_sign) return cost_of(is_up ? Blemish::SignChangeUp : Blemish::SignChangeDown);
  // Of two promotions or casts, that to a type nearer to the argument's is better.
  const bool is_roundabout = info(common).bits == 64 || (is_same_kind ? info(lower).is_signed != info(common).is_signed
                                                                      : common != Basic::Int && common != Basic::Float);
  const uint64_t tie_break = is_roundabout ? cost_of(Blemish::OtherForm) : 0;
  if (is_same_kind) return tie_break + cost_of(is_up ? Blemish::Promotion : Blemish::Demotion);
  return tie_break + cost_of(is_up ? Blemish::CastUp : Blemish::CastDown);
}

uint64_t numeric_cost(const Type* from, const Type* to) {
  uint64_t cost = 0;
  if (from->components() < to->components()) cost += cost_of(Blemish::Splat);
  if (from->components() > to->components()) cost += cost_of(Blemish::Truncation);
  if (from->components() == to->components() && from->kind != to->kind) cost += cost_of(Blemish::OtherForm);
  if (from->basic == Basic::LiteralFloat && is_float(to->basic)) return cost + step_cost(from->basic, to->basic, true);
  const Basic common = common_basic(from->basic, to->basic);
  return cost + step_cost(from->basic, common, true) + step_cost(to->basic, common, false);
}

bool is_aggregate(const Type* type) { return type->kind == TypeKind::Array || type->kind == TypeKind::Struct; }
bool is_number(const Type* type) { return type->is_numeric() || type->kind == TypeKind::Enum; }
bool has_contents(const Type* type) { return type->kind == TypeKind::Object && builtins::shows_contents(type); }
bool is_scoped_enum(Context& context, const Type* type) {
  return type->kind == TypeKind::Enum && context.record(type).is_scoped;
}

/// To the dimensions of `to`, which has the value's Basic.
const Expression* reshape(Context& context, const Expression* value, const Type* to) {
  const Type* const from = value->type;
  if (from == to) return value;
  FixedVector<uint8_t, 16> components;
  const bool keeps_rows = from->kind == TypeKind::Matrix && to->kind == TypeKind::Matrix;
  for (uint32_t component = 0; component < to->components(); ++component) {
    const uint32_t picked = keeps_rows ? component / to->columns * from->columns + component % to->columns : component;
    components.push_back(static_cast<uint8_t>(from->components() == 1 ? 0 : picked));
  }
  if (from->kind == TypeKind::Single) return make(context, ExpressionKind::Fill, to, value->position, {value});
  return make_swizzle(context, value, to, {components.begin(), components.size()}, value->position);
}

const Expression* convert_number(Context& context, const Expression* value, const Type* to) {
  if (value->type->kind == TypeKind::Enum) value = convert_components(context, value, value->type->basic);
  const Type* const shape = to->kind == TypeKind::Enum ? context.types.single(to->basic) : to;
  // The fewer components are converted.
  if (value->type->components() > to->components())
    value = reshape(context, value, context.types.with_basic(shape, value->type->basic));
  value = reshape(context, convert_components(context, value, to->basic), shape);
  return to == shape ? value : folded(context, make(context, ExpressionKind::Convert, to, value->position, {value}));
}

/// Between aggregates, or one and a number. Null if the leaves do not fit.
const Expression* cast_leaves(Context& context, const Expression* value, const Type* to) {
  const Type* const from = value->type;
  if (is_number(from) && from->components() == 1) {
    if (context.types.holds_object(to) && !evaluate(*value)) return nullptr;
    check_leaf_count(context, to, value->position);
    // A literal must keep its digits for a double among the leaves.
    if (has_literal_type(*value)) value = settle(context, value, widest_use(to, *value));
    return make(context, ExpressionKind::Fill, to, value->position,
                {convert_number(context, value, context.types.single(value->type->basic))});
  }
  value = settle(context, value);
  if (!leaves_fit(context, {value->type}, to, LeafMatch::Convertible, value->position)) return nullptr;
  return make(context, ExpressionKind::Flatten, to, value->position, {value});
}

const Expression* cast_object(Context& context, const Expression* value, const Type* to) {
  const Type* const address = context.types.single(Basic::Uint64);
  if (value->type->kind == TypeKind::Single && is_integer(value->type->basic)) value = convert(context, value, address);
  if (!builtins::casts(value->type, to)) return nullptr;
  return make(context, ExpressionKind::Convert, to, value->position, {value});
}

}  // namespace

bool dimensions_convert(const Type* from, const Type* to) {
  if (from->components() == 1 || to->components() == 1) return true;
  if (from->kind == to->kind) return from->rows >= to->rows && from->columns >= to->columns;
  if (from->components() == to->components()) return true;
  const Type* const matrix = from->kind == TypeKind::Matrix ? from : to;
  return from->components() > to->components() && (matrix->rows == 1 || matrix->columns == 1);
}

std::optional<uint64_t> conversion_cost(Context& context, const Type* from, const Type* to) {
  if (from == to) return 0;
  if (from->kind == TypeKind::Enum && to->is_numeric() && !is_scoped_enum(context, from))
    return cost_of(Blemish::OtherForm) + numeric_cost(context.types.single(from->basic), to);
  // DXC takes the sum of two enumerators for their enum.
  if (to->kind == TypeKind::Enum && from->kind == TypeKind::Single && is_integer(from->basic) &&
      !is_scoped_enum(context, to))
    return cost_of(Blemish::Truncation);
  if (from->is_numeric() && to->is_numeric())
    return dimensions_convert(from, to) ? std::optional(numeric_cost(from, to)) : std::nullopt;
  if (from->kind == TypeKind::Object && builtins::converts(from, to)) return cost_of(Blemish::OtherForm);
  if (has_contents(from) && to->kind == TypeKind::Struct) from = from->element;
  if (const std::optional<std::vector<uint32_t>> path = path_to_base(from, to))
    return (1 + path->size()) * cost_of(Blemish::OtherForm);
  if (!is_aggregate(from) || !is_aggregate(to)) return std::nullopt;
  // HLSL 2021 wants a cast between two structs, if there is a name to cast to.
  const bool is_between_structs = from->kind == TypeKind::Struct && to->kind == TypeKind::Struct;
  if (context.is_2021() && is_between_structs && !to->structure->name.empty()) return std::nullopt;
  if (context.types.leaf_count(from) != context.types.leaf_count(to) || context.types.leaf_count(to) == 0)
    return std::nullopt;
  return leaves_fit(context, {from}, to, LeafMatch::Same, {}) ? std::optional(cost_of(Blemish::CastDown))
                                                              : std::nullopt;
}

const Expression* convert_components(Context& context, const Expression* value, Basic to) {
  const Type* const type =
      value->type->kind == TypeKind::Enum ? context.types.single(to) : context.types.with_basic(value->type, to);
  if (value->type == type) return value;
  if (has_literal_type(*value) && !is_literal(to)) return settle(context, value, to);
  return folded(context, make(context, ExpressionKind::Convert, type, value->position, {value}));
}

const Expression* convert(Context& context, const Expression* value, const Type* to) {
  const Type* const from = value->type;
  if (from == to) return value;
  if (!conversion_cost(context, from, to))
    context.fail(value->position, "cannot implicitly convert from '{}' to '{}'", describe(from), describe(to));
  if (is_number(from)) {
    if (from->components() > to->components() && !context.here.is_trying)
      context.diagnostics.warning(value->position, "implicit truncation from '{}' to '{}' [-Wconversion]",
                                  describe(from), describe(to));
    return convert_number(context, value, to);
  }
  if (to->kind == TypeKind::Object) return make(context, ExpressionKind::Convert, to, value->position, {value});
  value = open_contents(context, value);
  if (path_to_base(value->type, to)) return make_base(context, value, to);
  return make(context, ExpressionKind::Flatten, to, value->position, {value});
}

const Expression* cast(Context& context, const Expression* value, const Type* to, source::Position position) {
  const Type* const from = value->type;
  require_complete(context, to, position);
  if (from == to) return value;
  if (to->kind == TypeKind::Void) return make(context, ExpressionKind::Comma, to, position, {settle(context, value)});
  if (to->kind != TypeKind::Object) value = open_contents(context, value);
  const bool wraps_object = value->type->kind == TypeKind::Object && is_aggregate(to);
  const bool has_leaves =
      wraps_object || ((is_number(value->type) || is_aggregate(value->type)) && (is_number(to) || is_aggregate(to)));
  const Expression* result = nullptr;
  if (is_number(from) && is_number(to)) {
    if (dimensions_convert(from, to)) result = convert_number(context, value, to);
  } else if (conversion_cost(context, value->type, to)) {
    result = convert(context, value, to);
  } else if (!has_leaves) {
    result = cast_object(context, value, to);
  } else if (to->kind != TypeKind::Array || to->count != 0) {
    result = cast_leaves(context, value, to);
  }
  if (result == nullptr) context.fail(position, "cannot convert from '{}' to '{}'", describe(from), describe(to));
  return result;
}

const Expression* decay_enum(Context& context, const Expression* value) {
  if (value->type->kind != TypeKind::Enum || is_scoped_enum(context, value->type)) return value;
  return convert_components(context, value, value->type->basic);
}

const Expression* open_contents(Context& context, const Expression* value) {
  if (!has_contents(value->type)) return value;
  Expression* const contents = make(context, ExpressionKind::Contents, value->type->element, value->position, {value});
  contents->is_place = true;
  return contents;
}

const Expression* to_condition(Context& context, const Expression* value) {
  if (value->type->is_numeric() && value->type->components() != 1)
    context.fail(value->position, "a condition must be a scalar, and this is '{}'; use any() or all()",
                 describe(value->type));
  return convert(context, value, context.types.single(Basic::Bool));
}

int64_t constant_integer(Context& context, const Expression& value, std::string_view what) {
  const Type* const type = value.type;
  if (!is_number(type) || type->components() != 1 || is_float(type->basic))
    context.fail(value.position, "{} must be an integer, and this is '{}'", what, describe(type));
  const std::optional<std::vector<uint64_t>> bits = evaluate(value);
  if (bits) return integer_value(bits->front(), type->basic);
  if (value.kind == ExpressionKind::Variable && value.variable->storage == Storage::External)
    context.fail_with_note(value.position, format("{} must be a constant", what), value.variable->position,
                           "the application sets this, since it is not 'static const'");
  context.fail(value.position, "{} must be a constant", what);
}

}  // namespace tepui::hlsl::check

#include "generated/expressions.hpp"

#include <algorithm>

#include "generated/resources.hpp"

namespace tepui::generated {
namespace {

Expression element(Expression whole, Expression index) {
  const Type type = whole.type->parts[0];
  return {.kind = Expression::Element, .type = type, .operands = {std::move(whole), std::move(index)}};
}

Expression pinned(Expression index) {
  index.is_pinned = true;
  return index;
}

Expression swizzle(Expression vector, std::vector<uint32_t> components) {
  const Type type = basic_type(vector.type->scalar, static_cast<uint32_t>(components.size()));
  return {
      .kind = Expression::Swizzle, .type = type, .operands = {std::move(vector)}, .components = std::move(components)};
}

Expression converted(Expression value, const Type& type) {
  if (same(value.type, type)) return value;
  for (const Operation& row : conversions())
    if (is_in(type->scalar, row.types) && is_in(value.type->scalar, row.sources))
      return {.kind = Expression::Apply, .type = type, .operands = {std::move(value)}, .operation = &row};
  return applied("#T(#0)", type, {std::move(value)});  // It is a Boolean.
}

}  // namespace

Expression applied(std::string_view glsl, Type type, std::vector<Expression> operands) {
  return {.kind = Expression::Apply,
          .type = std::move(type),
          .operands = std::move(operands),
          .operation = &operation_written(glsl)};
}

Expression member(Expression whole, uint32_t index) {
  const Type type = whole.type->parts[index];
  return {.kind = Expression::Member, .type = type, .operands = {std::move(whole)}, .number = index};
}

Expressions::Expressions(Draft& draft, Scope& scope)
    : draft_(draft),
      random_(draft.random),
      scope_(scope),
      uniform_percent_(random_.pick({10U, 40U, 80U})),
      convergent_percent_(random_.pick({6U, 15U, 25U})) {}

// Places

Expression Expressions::named(VariableId variable) const {
  return {.kind = Expression::Named, .type = draft_.program[variable].type, .variable = variable};
}

Expression Expressions::index(uint32_t length) {
  if (open_indices_ > 1 || random_.chance(40)) return uint_constant(random_.below(length));
  ++open_indices_;
  Expression result = from_table(index_operations(), uint_type(), 1, length).value();
  --open_indices_;
  return result;
}

Expression Expressions::own_index(uint32_t stride) {
  const char* form = random_.chance(80) ? "(ID * #1 + #0)" : "(ID * #1 + MINUS + #0 + WRAP)";
  return pinned(applied(form, uint_type(), {index(stride), uint_constant(stride)}));
}

Expression Expressions::any_part(Expression whole) {
  const uint32_t count = whole.type->count();
  if (whole.type->shape == Shape::Struct) return member(std::move(whole), random_.below(count));
  if (whole.type->shape == Shape::Vector && random_.chance(60))
    return swizzle(std::move(whole), {random_.below(count)});
  return element(std::move(whole), index(count));
}

Expression Expressions::part_of_type(Expression whole, const Type& type) {
  while (!same(whole.type, type)) {
    if (whole.type->shape != Shape::Struct) {
      whole = any_part(std::move(whole));
    } else if (const uint32_t chosen = random_.below(whole.type->count()); holds(whole.type->parts[chosen], type)) {
      whole = member(std::move(whole), chosen);
    }
  }
  return whole;
}

Expression Expressions::own_result() const {
  return element(named(draft_.memory.results), pinned(applied("ID", uint_type())));
}

Expression Expressions::own_cell() const {
  return element(named(draft_.memory.cells), pinned(applied("LANE", uint_type())));
}

Expression Expressions::own_memory() {
  const Memory& memory = draft_.memory;
  if (draft_.program.has(kImages) && random_.chance(30))
    return {
        .kind = Expression::Texel, .type = uint_type(), .operands = {index(kPlaneCount)}, .variable = memory.planes};
  if (draft_.program.has(kCompute) && random_.chance(25)) return own_cell();
  if (random_.chance(35)) return element(named(memory.records), pinned(applied("ID", uint_type())));
  if (random_.chance(50)) return element(named(memory.words), own_index(kOwnWords));
  if (random_.chance(60)) return element(named(memory.quads), own_index(kOwnWords / 4));
  const Expression row_length = uint_constant(draft_.program.grid.invocations());
  return element(named(memory.columns),
                 pinned(applied("(#0 * #1 + ID)", uint_type(), {index(kOwnColumns), row_length})));
}

Expression Expressions::readable_memory() {
  const Memory& memory = draft_.memory;
  if (random_.chance(uniform_percent_)) return named(random_.pick({memory.push, memory.parameters}));
  if (random_.chance(60)) return own_memory();
  if (random_.chance(40)) return element(named(memory.inputs), index(kMaxInvocations));
  if (random_.chance(70)) return element(named(memory.inputs), applied("ID", uint_type()));
  return element(named(memory.inputs), applied("(#0 - ID)", uint_type(), {uint_constant(kMaxInvocations - 1)}));
}

Expression Expressions::foreign_memory() {
  const Memory& memory = draft_.memory;
  const Expression distance = uint_constant(random_.between(1, draft_.program.grid.lanes()));
  if (random_.chance(30)) return named(memory.tally);
  if (random_.chance(60))
    return element(named(memory.cells), applied("((LANE + #0) % LANES)", uint_type(), {distance}));
  return element(named(memory.records), pinned(applied("(ID - LANE + (LANE + #0) % LANES)", uint_type(), {distance})));
}

std::optional<Expression> Expressions::variable_holding(const Type& type, bool must_be_assignable) {
  std::vector<VariableId> candidates;
  for (const Visible& each : scope_.variables)
    if ((each.is_assignable || !must_be_assignable) && holds(draft_.program[each.variable].type, type))
      candidates.push_back(each.variable);
  if (candidates.empty()) return std::nullopt;
  return named(candidates[random_.below(candidates.size())]);
}

std::optional<Expression> Expressions::place_of_type(const Type& type) {
  const std::optional<Expression> whole = variable_holding(type, true);
  return whole ? std::optional(part_of_type(*whole, type)) : std::nullopt;
}

Expression Expressions::place() {
  Visible variable = scope_.variables[random_.below(scope_.variables.size())];
  // Aggregates get a second chance, since more can go wrong with them.
  if (draft_.program[variable.variable].type->is_basic())
    variable = scope_.variables[random_.below(scope_.variables.size())];
  const bool is_in_memory = !scope_.is_pure && random_.chance(30);
  if (!is_in_memory && !variable.is_assignable) return place();
  Expression result = is_in_memory ? own_memory() : named(variable.variable);
  while (!result.type->parts.empty() && random_.chance(result.type->is_basic() ? 35 : 80))
    result = any_part(std::move(result));
  if (result.type->shape != Shape::Vector || random_.chance(70)) return result;
  const uint32_t width = result.type->size;
  const uint32_t first = random_.below(width);
  return swizzle(std::move(result), {first, (first + random_.between(1, width - 1)) % width});
}

Expression Expressions::atomic_place() {
  Expression result = own_memory();
  while (!result.type->parts.empty()) result = any_part(std::move(result));
  return is_in(result.type->scalar, kWords | kLongs) ? result : atomic_place();
}

// Values

Expression Expressions::any_constant(const Type& type) {
  if (type->shape == Shape::Scalar) return constant(type, draft_.any_number(type->scalar));
  Expression result = {.kind = Expression::Construct, .type = type};
  for (const Type& part : type->parts) result.operands.push_back(any_constant(part));
  return result;
}

Expression Expressions::leaf(const Type& type) {
  const bool is_bool = same(type, bool_type());
  if (random_.chance(is_bool ? 25 : 55))
    if (const std::optional<Expression> whole = variable_holding(type, false)) return part_of_type(*whole, type);
  if (random_.chance(50))
    if (Expression whole = readable_memory(); holds(whole.type, type)) return part_of_type(std::move(whole), type);
  if (random_.chance(is_bool ? 2 : 15) || !type->is_basic()) return any_constant(type);
  const Operations inputs = random_.chance(uniform_percent_) ? uniform_inputs() : varying_inputs();
  if (type->shape == Shape::Scalar && random_.chance(is_bool ? 35 : 70))
    if (const std::optional<Expression> input = from_table(inputs, type, 0)) return *input;
  if (is_bool) return from_table(common_operations(), type, 1).value();
  if (type->shape == Shape::Vector) return construct(type, 0);
  return converted(leaf(uint_type()), type);
}

Expression Expressions::construct(const Type& type, int depth) {
  Expression result = {.kind = Expression::Construct, .type = type};
  constexpr uint32_t kComputedScalars = 3;  // On average; the rest are constants.
  for (const Type& part : type->parts)
    result.operands.push_back(random_.below(type->size + 1) < kComputedScalars ? any(part, depth - 1)
                                                                               : any_constant(part));
  return result;
}

/// The type that T or V stands for, where the operation must give `result`.
std::optional<Type> Expressions::generic_type(const Operation& operation, const Type& result) {
  const char letter = operation.signature[0];
  if (letter == 'T' || letter == 'V') {
    const bool fits = is_in(result->scalar, operation.types) && (letter == 'T' || result->shape == Shape::Vector);
    return fits ? std::optional(result) : std::nullopt;
  }
  const Scalar fixed = letter == 'b' ? Scalar::Bool : letter == 'f' ? Scalar::F32 : Scalar::U32;
  if (!same(result, basic_type(fixed, letter == 'v' ? 4 : 1))) return std::nullopt;
  const std::optional<Scalar> scalar = draft_.any_scalar(operation.types);
  if (!scalar) return std::nullopt;
  return basic_type(*scalar, operation.signature.find('V') == std::string_view::npos ? 1 : random_.between(2, 4));
}

std::optional<Expression> Expressions::instantiate(const Operation& operation, const Type& type, int depth,
                                                   uint32_t length) {
  if (operation.needs != 0 && !draft_.program.has(operation.needs)) return std::nullopt;
  const std::optional<Type> generic = generic_type(operation, type);
  if (!generic) return std::nullopt;
  const uint32_t width = (*generic)->size;
  const auto operand = [&](char letter) {
    switch (letter) {
      case 'u': return any_uint(depth - 1);
      case 'b': return any(bool_type(), depth - 1);
      case 'f': return any(basic_type(Scalar::F32), depth - 1);
      case 'k': return any_constant(uint_type());
      case 's': return uint_constant(random_.below(4));
      case 'c': return uint_constant(1U << random_.below(4));
      case 'n': return uint_constant(length);
      case 'S': return any(basic_type(draft_.any_scalar(operation.sources).value(), width), depth - 1);
      case 'M': return any(matrix_type(width, width), depth - 1);
      default: return any(*generic, depth - 1);
    }
  };
  Expression result = {.kind = Expression::Apply, .type = type, .operation = &operation};
  for (const char letter : operation.signature.substr(2)) result.operands.push_back(operand(letter));
  return result;
}

std::optional<Expression> Expressions::from_table(Operations table, const Type& type, int depth, uint32_t length) {
  std::vector<const Operation*> untried;
  for (const Operation& row : table) untried.push_back(&row);
  while (!untried.empty()) {
    std::swap(untried[random_.below(untried.size())], untried.back());
    if (std::optional<Expression> result = instantiate(*untried.back(), type, depth, length)) return result;
    untried.pop_back();
  }
  return std::nullopt;
}

std::optional<Expression> Expressions::convergent(const Type& type, int depth) {
  if (!type->is_basic()) return std::nullopt;
  if (draft_.program.has(kSubgroups) && !(draft_.program.has(kQuads) && random_.chance(25)))
    return from_table(subgroup_operations(), type, depth);
  return from_table(quad_operations(), type, depth);
}

std::optional<Expression> Expressions::call(const Callee& callee, int depth) {
  const uint32_t repetitions = scope_.repetitions * callee.repetitions;
  if (scope_.calls_left == 0 || repetitions > kMaxRepetitions) return std::nullopt;
  --scope_.calls_left;
  scope_.most_repetitions = std::max(scope_.most_repetitions, repetitions);
  const Function& function = draft_.program[callee.function];
  Expression result = {.kind = Expression::Call, .type = function.result, .function = callee.function};
  for (const Parameter& parameter : function.parameters) {
    const Type type = draft_.program[parameter.variable].type;
    const std::optional<Expression> argument = parameter.is_inout ? place_of_type(type) : any(type, depth - 1);
    if (!argument) return std::nullopt;
    result.operands.push_back(*argument);
  }
  return result;
}

/// Gives nothing if the kind of expression that it draws cannot have this type.
std::optional<Expression> Expressions::compound(const Type& type, int depth) {
  if (!scope_.callees.empty() && random_.chance(20)) {
    const Callee callee = scope_.callees[random_.below(scope_.callees.size())];
    const Type result = draft_.program[callee.function].result;
    if (callee.is_pure && holds(result, type))
      if (const std::optional<Expression> called = call(callee, depth)) return part_of_type(*called, type);
  }
  // Before SPIR-V 1.4, glslang's choice between two arrays of vectors is invalid.
  if (random_.chance(7) && (type->shape != Shape::Array || draft_.program.environment == "vulkan1.3"))
    return Expression{
        Expression::Choose, type, {any(bool_type(), depth - 1), any(type, depth - 1), any(type, depth - 1)}};
  if (!type->is_basic()) return construct(type, depth);
  if (random_.chance(convergent_percent_)) return convergent(type, depth);
  if (same(type, bool_type()) && random_.chance(20))
    return Expression{
        random_.pick({Expression::And, Expression::Or}), type, {any(type, depth - 1), any(type, depth - 1)}};
  if (type->shape == Shape::Vector && random_.chance(30)) {
    if (random_.chance(50)) return construct(type, depth);
    const uint32_t width = random_.between(2, 4);
    std::vector<uint32_t> components(type->size);
    for (uint32_t& component : components) component = random_.below(width);
    return swizzle(any(basic_type(type->scalar, width), depth - 1), components);
  }
  if (random_.chance(12)) return from_table(conversions(), type, depth);
  if (random_.chance(draft_.program.has(kMediump | kFastMathMode | kFastMathDefault | kDenormals) ? 25 : 3))
    if (std::optional<Expression> result = from_table(precision_operations(), type, depth)) return result;
  if (random_.chance(25))
    if (std::optional<Expression> result = from_table(resource_operations(), type, depth)) return result;
  return from_table(random_.chance(55) ? common_operations() : rarer_operations(), type, depth);
}

Expression Expressions::any(const Type& type, int depth) {
  if (depth <= 0 || random_.chance(15)) return leaf(type);
  const std::optional<Expression> result = compound(type, depth);
  return result ? *result : any(type, depth);
}

Expression Expressions::varying_condition() {
  if (random_.chance(50)) return from_table(varying_inputs(), bool_type(), 0).value();
  return applied("(#0 % 3u != 1u)", bool_type(), {element(named(draft_.memory.inputs), applied("ID", uint_type()))});
}

Expression Expressions::small_change(Expression value) {
  const Type type = value.type;
  const char* form = random_.pick({"~(#0 + #1)", "~(#0 * #1)"});
  return applied(form, type, {std::move(value), any_constant(type)});
}

Expression Expressions::digest(Expression value) {
  while (!value.type->parts.empty()) value = any_part(std::move(value));
  if (is_in(value.type->scalar, kLongs) && random_.chance(60)) return applied("uint(#0 >> 29)", uint_type(), {value});
  if (is_in(value.type->scalar, kFloats)) value = converted(std::move(value), basic_type(Scalar::I32));
  return converted(std::move(value), uint_type());
}

}  // namespace tepui::generated

// The places in stage variables. A struct is spread over one variable for each element, each of which may be an array
// of vertices, and a variable's type may not be its element's. A store to a part writes only that part, since a mesh
// shader's invocations share their outputs and cannot read them.
#include "hlsl/lower/aggregates.hpp"
#include "hlsl/lower/interface/interface.hpp"

namespace tepui::hlsl::lowering {
namespace {

using spv::BuiltIn;

constexpr uint32_t kComponentY = 1, kComponentW = 3;

Value load_elements(Context& context, const Type* array, const Access& access) {
  std::vector<Value> elements;
  for (uint32_t index = 0; index < array->count; ++index)
    elements.push_back(load(context, access.element(context, context.code.uint(index)).value()));
  return construct(context, array, elements);
}

void store_elements(Context& context, Value array, const Access& access) {
  for (uint32_t index = 0; index < array.type->count; ++index) {
    const Value at = context.code.uint(index);
    store(context, access.element(context, at).value(), element(context, array, at));
  }
}

/// Booleans in a variable of uints with the same dimensions.
class BooleanAccess : public Access {
 public:
  BooleanAccess(const Type* type, Place held) : type_(type), held_(std::move(held)) {}

  Value load(Context& context) const override {
    if (type_->kind == TypeKind::Array) return load_elements(context, type_, *this);
    return context.code.convert(lowering::load(context, held_), Basic::Bool);
  }
  void store(Context& context, Value value) const override {
    if (type_->kind == TypeKind::Array) return store_elements(context, value, *this);
    lowering::store(context, held_, context.code.convert(value, Basic::Uint));
  }
  std::optional<Place> element(Context& context, Value index) const override {
    const Type* part = element_type(context, type_);
    return Place{.type = part,
                 .access = std::make_shared<BooleanAccess>(part, lowering::element(context, held_, index))};
  }

 private:
  const Type* type_;
  Place held_;
};

/// What the options change between a built-in and its system value.
enum class Adjustment : uint8_t { None, NegateY, InvertW, SubtractBaseVertex, SubtractBaseInstance };

/// Some of the scalars of a built-in, which is a scalar, a vector or an array of scalars.
class ScalarsAccess : public Access {
 public:
  ScalarsAccess(const Type* type, Place held, Value first, Adjustment adjustment)
      : type_(type), held_(std::move(held)), first_(first), adjustment_(adjustment) {}

  Value load(Context& context) const override {
    if (type_->kind == TypeKind::Array) return load_elements(context, type_, *this);
    Emitter& code = context.code;
    const bool is_array = held_.type->kind == TypeKind::Array;
    const Value whole = is_array ? Value() : lowering::load(context, held_);
    std::vector<ir::Value> scalars;
    for (uint32_t index = 0; index < type_->components(); ++index) {
      const Value at = position(context, index);
      Value scalar = whole;
      if (is_array) scalar = lowering::load(context, lowering::element(context, held_, at));
      if (held_.type->kind == TypeKind::Vector) scalar = lowering::element(context, whole, at);
      scalars.push_back(code.convert(adjusted(context, scalar, at), type_->basic).id);
    }
    return code.from_components(type_, scalars);
  }

  void store(Context& context, Value value) const override {
    if (type_->kind == TypeKind::Array) return store_elements(context, value, *this);
    Emitter& code = context.code;
    const Type* scalar_type = context.unit.types.single(innermost(held_.type)->basic);
    const bool is_whole = held_.type->kind != TypeKind::Array && held_.type->components() == type_->components();
    std::vector<ir::Value> scalars;
    for (uint32_t index = 0; index < type_->components(); ++index) {
      const Value at = position(context, index);
      const Value given = type_->kind == TypeKind::Enum ? value : code.component(value, index);
      const Value scalar = adjusted(context, code.convert(given, scalar_type->basic), at);
      scalars.push_back(scalar.id);
      if (!is_whole) lowering::store(context, lowering::element(context, held_, at), scalar);
    }
    if (is_whole) lowering::store(context, held_, code.from_components(held_.type, scalars));
  }

  std::optional<Place> element(Context& context, Value index) const override {
    Emitter& code = context.code;
    const Type* part = element_type(context, type_);
    const Value step = code.uint(static_cast<uint32_t>(scalar_count(part)));
    const Value skipped = code.binary(Operator::Multiply, code.convert(index, Basic::Uint), step);
    const Value first = code.binary(Operator::Add, first_, skipped);
    return Place{.type = part, .access = std::make_shared<ScalarsAccess>(part, held_, first, adjustment_)};
  }

  bool is_global() const override { return held_.pointer.is_global() && first_.id.is_global(); }

 private:
  Value position(Context& context, uint32_t index) const {
    return context.code.binary(Operator::Add, first_, context.code.uint(index));
  }

  Value adjusted(Context& context, Value scalar, Value at) const {
    Emitter& code = context.code;
    const auto only_at = [&](uint32_t component, Value changed) {
      return code.select(code.binary(Operator::Equal, at, code.uint(component)), changed, scalar);
    };
    const auto less = [&](BuiltIn base) {
      const Value amount = code.convert(stage_variables(context).load_integer(base), scalar.type->basic);
      return code.binary(Operator::Subtract, scalar, amount);
    };
    switch (adjustment_) {
      case Adjustment::NegateY: return only_at(kComponentY, code.unary(Operator::Negate, scalar));
      case Adjustment::InvertW:
        return only_at(kComponentW, code.binary(Operator::Divide, code.number(scalar.type, 1), scalar));
      case Adjustment::SubtractBaseVertex: return less(BuiltIn::BaseVertex);
      case Adjustment::SubtractBaseInstance: return less(BuiltIn::BaseInstance);
      case Adjustment::None: break;
    }
    return scalar;
  }

  const Type* type_;
  Place held_;
  Value first_;
  Adjustment adjustment_;
};

Adjustment adjustment_of(const StageElement& element, const Options& options) {
  constexpr Port kBeforeRasterizer = Port::VertexOut | Port::DomainOut | Port::GeometryOut | Port::MeshVertexOut;
  if (element.built_in == BuiltIn::Position && options.inverts_y && has(kBeforeRasterizer, element.port))
    return Adjustment::NegateY;
  if (element.built_in == BuiltIn::FragCoord && options.inverts_position_w) return Adjustment::InvertW;
  if (element.built_in == BuiltIn::VertexIndex && options.subtracts_base_vertex) return Adjustment::SubtractBaseVertex;
  if (element.built_in == BuiltIn::InstanceIndex && options.subtracts_base_instance)
    return Adjustment::SubtractBaseInstance;
  return Adjustment::None;
}

/// `vertex` is none if the element's value is not an array of them.
Place element_place(Context& context, uint32_t index, Value vertex) {
  const StageVariables& variables = stage_variables(context);
  const StageElement& element = variables.signature().elements[index];
  const StageVariables::Held& held = variables.held(index);
  Emitter& code = context.code;
  if (!held.variable) return constant_place(code.zero(element.type));

  Place place = {.type = held.type, .pointer = held.variable};
  place.is_precise = has(element.qualifiers, Qualifiers::Precise);
  if (held.is_per_vertex) place.pointer = code.access_chain({held.variable, code.uint(0).id});
  if (element.vertices != 0) place.pointer = code.access_chain({held.variable, vertex.id});
  const Adjustment adjustment = adjustment_of(element, context.options);
  if (held.type == element.type && adjustment == Adjustment::None) return place;
  if (!element.built_in) return {.type = element.type, .access = std::make_shared<BooleanAccess>(element.type, place)};
  return {
      .type = element.type,
      .access = std::make_shared<ScalarsAccess>(element.type, place, code.uint(element.first_distance), adjustment)};
}

Place split_place(Context& context, const Type* type, uint32_t first_element, Value vertex);

/// A struct, or an array of them, whose elements start at `first`.
class SplitAccess : public Access {
 public:
  SplitAccess(const Type* type, uint32_t first, Value vertex) : type_(type), first_(first), vertex_(vertex) {}

  Value load(Context& context) const override {
    if (type_->kind == TypeKind::Array) return load_elements(context, type_, *this);
    std::vector<Value> fields;
    for (const Place& place : field_places(context)) fields.push_back(lowering::load(context, place));
    return construct(context, type_, fields);
  }

  void store(Context& context, Value value) const override {
    if (type_->kind == TypeKind::Array) return store_elements(context, value, *this);
    uint32_t index = 0;
    for (const Place& place : field_places(context))
      lowering::store(context, place, lowering::field(context, value, index++));
  }

  std::optional<Place> field(Context& context, uint32_t index) const override {
    const std::vector<Field>& fields = type_->structure->fields;
    uint32_t first = first_;
    for (uint32_t before = 0; before < index; ++before) first += stage_element_count(fields[before].type);
    return split_place(context, fields[index].type, first, vertex_);
  }

  std::optional<Place> element(Context& context, Value index) const override {
    const std::optional<uint64_t> fixed = context.module.scalar_bits(index.id);
    if (!fixed || *fixed >= type_->count) return std::nullopt;
    const uint32_t skipped = static_cast<uint32_t>(*fixed) * stage_element_count(type_->element);
    return split_place(context, type_->element, first_ + skipped, vertex_);
  }

  bool is_global() const override { return !vertex_.id.is_local(); }

 private:
  std::vector<Place> field_places(Context& context) const {
    std::vector<Place> places;
    uint32_t first = first_;
    for (const Field& field : type_->structure->fields) {
      places.push_back(split_place(context, field.type, first, vertex_));
      first += stage_element_count(field.type);
    }
    return places;
  }

  const Type* type_;
  uint32_t first_;
  Value vertex_;
};

Place split_place(Context& context, const Type* type, uint32_t first_element, Value vertex) {
  if (!is_split(type)) return element_place(context, first_element, vertex);
  return {.type = type, .access = std::make_shared<SplitAccess>(type, first_element, vertex)};
}

/// A patch, a geometry shader's input, or an output of a hull or mesh shader.
class VerticesAccess : public Access {
 public:
  VerticesAccess(const Type* type, const StageValue& value) : type_(type), value_(value) {}

  Value load(Context& context) const override {
    return {.type = type_,
            .id = load_elements(context, context.unit.types.array(value_.type, value_.vertices), *this).id};
  }
  void store(Context& context, Value value) const override { store_elements(context, value, *this); }
  std::optional<Place> element(Context& context, Value index) const override {
    return split_place(context, value_.type, value_.first_element, index);
  }
  bool is_global() const override { return true; }

 private:
  const Type* type_;
  StageValue value_;
};

class VariableAccess : public Access {
 public:
  explicit VariableAccess(Place variable) : variable_(std::move(variable)) {}

  Value load(Context& context) const override { return lowering::load(context, variable_); }
  void store(Context& context, Value value) const override { lowering::store(context, variable_, value); }
  std::optional<Place> field(Context& context, uint32_t index) const override {
    return lowering::field(context, variable_, index);
  }
  std::optional<Place> element(Context& context, Value index) const override {
    return lowering::element(context, variable_, index);
  }
  bool is_global() const override { return true; }

 private:
  Place variable_;
};

}  // namespace

Place stage_place(Context& context, const StageValue& value, const Type* type) {
  if (value.vertices == 0) return split_place(context, value.type, value.first_element, {});
  return {.type = type, .access = std::make_shared<VerticesAccess>(type, value)};
}

Place scalars_place(Context& context, const Type* type, const Place& scalars) {
  return {.type = type,
          .access = std::make_shared<ScalarsAccess>(type, scalars, context.code.uint(0), Adjustment::None)};
}

Place uncopied_place(const Place& variable) {
  return {.type = variable.type, .access = std::make_shared<VariableAccess>(variable)};
}

}  // namespace tepui::hlsl::lowering

// Narrows places to their parts. memory.cpp loads and stores them.
#include "hlsl/lower/places.hpp"

#include <bit>
#include <utility>

#include "hlsl/lower/aggregates.hpp"
#include "ir/memory.hpp"

namespace tepui::hlsl::lowering {
namespace {

template <class Kind, class... Args>
Place accessed(const Type* type, bool is_precise, Args&&... args) {
  return {.type = type, .is_precise = is_precise, .access = std::make_shared<Kind>(std::forward<Args>(args)...)};
}

Place retyped(Place place, const Type* type) {
  place.type = type;
  return place;
}

/// Of a part of what a device address points to.
uint32_t part_alignment(Context& context, const Place& whole, ir::Value index) {
  const ir::Module& module = context.module;
  const ir::Type type = module.pointee(context.code.type_of(whole.pointer));
  const auto member = static_cast<uint32_t>(module.scalar_bits(index).value_or(0));
  const std::optional<ir::Words> step = module[type].op == ir::Op::TypeStruct
                                            ? module.member_decoration(type, member, spv::Decoration::Offset)
                                            : module.decoration(module[type], spv::Decoration::ArrayStride);
  return step ? 1U << std::countr_zero(whole.alignment | step->front()) : 1;
}

/// Components are numbered row by row.
Place component_place(Context& context, const Place& whole, uint32_t index) {
  if (whole.type->components() == 1) return retyped(whole, context.unit.types.single(whole.type->basic));
  if (whole.type->kind != TypeKind::Matrix) return element(context, whole, context.code.uint(index));
  const Place row = element(context, whole, context.code.uint(index / whole.type->columns));
  return component_place(context, row, index % whole.type->columns);
}

class HeldValue : public Access {
 public:
  explicit HeldValue(Value value) : value_(value) {}

  Value load(Context& /*context*/) const override { return value_; }
  std::optional<Place> field(Context& context, uint32_t index) const override {
    return constant_place(lowering::field(context, value_, index));
  }
  std::optional<Place> element(Context& context, Value index) const override {
    // Later indices should go to the same table or copy.
    if (value_.type->kind == TypeKind::Array && !context.module.is_constant(index.id))
      return lowering::element(context, addressable(context, value_), index);
    return constant_place(lowering::element(context, value_, index));
  }

 private:
  Value value_;
};

/// A field or an element of a place that can only be loaded and stored whole.
class PartOfWhole : public Access {
 public:
  /// It is a field if `index` has no type.
  PartOfWhole(Place whole, uint32_t field_index, Value index)
      : whole_(std::move(whole)), field_(field_index), index_(index) {}

  Value load(Context& context) const override {
    const Value whole = lowering::load(context, whole_);
    return index_.type ? lowering::element(context, whole, index_) : lowering::field(context, whole, field_);
  }
  void store(Context& context, Value value) const override {
    const Place copy = temporary(context, whole_.type);
    lowering::store(context, copy, lowering::load(context, whole_));
    const Place part = index_.type ? lowering::element(context, copy, index_) : lowering::field(context, copy, field_);
    lowering::store(context, part, value);
    lowering::store(context, whole_, lowering::load(context, copy));
  }

 private:
  Place whole_;
  uint32_t field_;
  Value index_;
};

class BitField : public Access {
 public:
  BitField(Place word, const Field& declared) : word_(std::move(word)), field_(declared) {}

  Value load(Context& context) const override { return extract_bits(context, lowering::load(context, word_), field_); }
  void store(Context& context, Value value) const override {
    lowering::store(context, word_, insert_bits(context, lowering::load(context, word_), field_, value));
  }

 private:
  Place word_;
  const Field& field_;
};

/// A row of a matrix that is stored as an array of its columns.
class ScatteredRow : public Access {
 public:
  ScatteredRow(Place matrix, Value row) : matrix_(std::move(matrix)), row_(row) {}

  Value load(Context& context) const override {
    std::vector<ir::Value> components;
    for (uint32_t column = 0; column < matrix_.type->columns; ++column)
      components.push_back(lowering::load(context, at(context, context.code.uint(column))).id);
    return context.code.from_components(element_type(context, matrix_.type), components);
  }
  void store(Context& context, Value value) const override {
    for (uint32_t column = 0; column < matrix_.type->columns; ++column)
      lowering::store(context, at(context, context.code.uint(column)), context.code.component(value, column));
  }
  std::optional<Place> element(Context& context, Value index) const override { return at(context, index); }

 private:
  Place at(Context& context, Value column) const {
    Types& types = context.unit.types;
    const Basic basic = matrix_.type->basic;
    const Place stored = chained(context, matrix_, types.vector(basic, matrix_.type->rows), column.id);
    return chained(context, stored, types.single(basic), row_.id);
  }

  Place matrix_;
  Value row_;
};

class Swizzled : public Access {
 public:
  Swizzled(Place whole, List<uint8_t> picked, const Type* type)
      : whole_(std::move(whole)), picked_(picked), type_(type) {}

  Value load(Context& context) const override {
    return context.code.swizzle(lowering::load(context, whole_), picked_, type_);
  }

  void store(Context& context, Value value) const override {
    const std::vector<ir::Value> given = context.code.components(value);
    const bool covers_all = picked_.size() == whole_.type->components();
    if (!covers_all && keeps_components_apart(context)) {
      for (size_t index = 0; index < picked_.size(); ++index) {
        const Place part = component_place(context, whole_, picked_[index]);
        lowering::store(context, part, {part.type, given[index]});
      }
      return;
    }
    std::vector<ir::Value> all = covers_all ? given : context.code.components(lowering::load(context, whole_));
    for (size_t index = 0; index < picked_.size(); ++index) all[picked_[index]] = given[index];
    lowering::store(context, whole_, context.code.from_components(whole_.type, all));
  }

  std::optional<Place> element(Context& context, Value index) const override {
    const uint64_t known = context.module.scalar_bits(index.id).value_or(UINT64_MAX);
    if (known >= element_count(type_)) return std::nullopt;
    if (type_->kind != TypeKind::Matrix) return component_place(context, whole_, picked_[known]);
    const List<uint8_t> row = List<uint8_t>(picked_).subspan(known * type_->columns, type_->columns);
    return swizzle(context, whole_, row, element_type(context, type_));
  }

  ir::Value address(Context& context) const override {
    return picked_.size() == 1 ? lowering::address(context, component_place(context, whole_, picked_[0])) : ir::Value();
  }

 private:
  /// Other invocations may be writing the other components of shared memory.
  bool keeps_components_apart(Context& context) const {
    if (whole_.access) return whole_.access->element(context, context.code.uint(0)).has_value();
    return has_rows(whole_.type) || !ir::is_private(context.module.storage_class(context.code.type_of(whole_.pointer)));
  }

  Place whole_;
  FixedVector<uint8_t, 16> picked_;
  const Type* type_;
};

/// What an Access gave for a part of `whole`.
Place inheriting(Place part, const Place& whole) {
  part.is_precise |= whole.is_precise;
  return part;
}

}  // namespace

void Access::store(Context& context, Value /*value*/) const { context.reporter.abandon("this cannot be assigned to"); }

Place chained(Context& context, const Place& whole, const Type* type, ir::Value index) {
  Place part = retyped(whole, type);
  part.pointer = context.code.access_chain({whole.pointer, index});
  if (whole.alignment != 0) part.alignment = part_alignment(context, whole, index);
  return part;
}

Place temporary(Context& context, const Type* type, std::string_view name) {
  return {.type = type, .pointer = context.code.variable(context.types.plain(type), name, precision_of(type))};
}

Place constant_place(Value value) { return accessed<HeldValue>(value.type, false, value); }

Place field(Context& context, const Place& place, uint32_t index) {
  const Field& declared = place.type->structure->fields[index];
  const bool precise = place.is_precise || is_precise(declared);
  if (place.access) {
    if (std::optional<Place> part = place.access->field(context, index)) return inheriting(std::move(*part), place);
    return accessed<PartOfWhole>(declared.type, precise, place, index, Value());
  }
  const uint32_t member = context.types.member_indices(place.type, place.layout)[index];
  if (member == TypeMap::kNoMember) context.reporter.abandon("'{}' cannot be held in a buffer", declared.name);
  Place part = chained(context, place, declared.type, context.module.uint_constant(member));
  part.order = declared.order;
  part.is_precise = precise;
  if (!declared.bit_width) return part;
  part.type = word_type(context, context.module.pointee(context.code.type_of(part.pointer)));
  return accessed<BitField>(declared.type, false, part, declared);
}

Place element(Context& context, const Place& place, Value index) {
  const Type* type = element_type(context, place.type);
  const bool is_whole = place.type->is_numeric() && element_count(place.type) == 1;
  index = as_index(context, index);
  if (place.access) {
    if (std::optional<Place> part = place.access->element(context, index)) return inheriting(std::move(*part), place);
    return accessed<PartOfWhole>(type, place.is_precise, place, 0, index);
  }
  if (is_whole) return retyped(place, type);
  if (is_stored_by_columns(place.type, place.layout, place.order))
    return accessed<ScatteredRow>(type, false, place, index);
  Place part = chained(context, place, type, index.id);
  if (part.counters.variable) part.counters.indices.push_back(index.id);
  return part;
}

Place swizzle(Context& context, const Place& place, List<uint8_t> picked, const Type* type) {
  if (picked.size() == 1 && !place.access) return retyped(component_place(context, place, picked[0]), type);
  return accessed<Swizzled>(type, place.is_precise, place, picked, type);
}

ir::Value address(Context& context, const Place& place) {
  return place.access ? place.access->address(context) : place.pointer;
}

}  // namespace tepui::hlsl::lowering

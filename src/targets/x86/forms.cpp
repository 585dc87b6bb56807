#include "targets/x86/forms.hpp"

#include <algorithm>

namespace tepui::x86 {

machine::Value Forms::scalar(ir::Value value) {
  if (const auto bits = facts_.literal(value)) return builder_.scalar_constant(*bits);
  const Entry& entry = forms_[value.index()];
  return entry.scalar ? entry.scalar : builder_.first_lane(entry.vector);
}

Vector Forms::vector(ir::Value value) {
  if (value.is_local()) {
    // Across a barrier it is cheaper to save one word than a vector.
    const Entry& entry = forms_[value.index()];
    return entry.scalar && value <= last_barrier_ ? spread_again(value) : entry.vector;
  }
  if (facts_.is_double(value)) return builder_.splat_double(facts_.module().scalar_bits(value).value_or(0));
  return builder_.splat(*facts_.literal(value));
}

Vector Forms::second_row(ir::Value value) {
  return value.is_local() ? forms_[value.index()].second_row : vector(value);
}

Vector Forms::spread(ir::Value value) {
  const machine::Value first = forms_[value.index()].scalar;
  const analyses::Divergence& divergence = facts_.divergence();
  if (divergence[value].pattern == 0) return builder_.spread(first, divergence[value].stride);
  return builder_.spread(first, divergence.distances(value));
}

/// The vector is shared only within a block, where it is sure to dominate its uses.
Vector Forms::spread_again(ir::Value value) {
  constexpr size_t kMaxRemembered = 32;  // Bounds the search below.
  const machine::Block block = builder_.function().layout.back();
  if (block != respread_block_ || respread_.size() > kMaxRemembered) respread_.clear();
  respread_block_ = block;

  const auto known = std::ranges::find(respread_, value, &Respread::value);
  if (known != respread_.end()) return known->vector;
  respread_.push_back({.value = value, .vector = spread(value)});
  return respread_.back().vector;
}

Vector Forms::where(Vector mask, ir::Value condition, bool holds) {
  const Vector wanted = holds ? vector(condition) : negation(condition);
  const Vector unwanted = holds ? negation(condition) : vector(condition);
  if (mask == builder_.ones() && exists(wanted)) return wanted;
  // Of a Boolean and its negation, the later is made from the earlier. If nothing uses it, it costs nothing.
  const bool unwanted_came_first = !exists(wanted) || (exists(unwanted) && unwanted[0] < wanted[0]);
  if (unwanted_came_first) return builder_.binary(Mnemonic::vpandn, unwanted, mask);
  return builder_.binary(Mnemonic::vpand, wanted, mask);
}

void Forms::define(ir::Value at, machine::Value scalar) {
  Entry& entry = forms_[at.index()];
  entry = {.scalar = scalar};
  entry.vector = spread(at);
}

void Forms::define(ir::Value at, Vector vector) {
  Entry& entry = forms_[at.index()];
  entry.vector = vector;
  if (facts_.has_scalar(at)) entry.scalar = scalar(at);
}

void Forms::define_double(ir::Value at, Vector first_row, Vector second_row) {
  define(at, first_row);
  forms_[at.index()].second_row = second_row;
}

void Forms::define_boolean(ir::Value at, Vector vector, Vector negation) {
  define(at, vector);
  forms_[at.index()].negation = negation;
}

void Forms::define_halves(ir::Value at, Vector words, Vector packed_halves) {
  define(at, words);
  forms_[at.index()].packed_halves = packed_halves;
}

void Forms::define_as(ir::Value at, ir::Value source) {
  Entry& entry = forms_[at.index()];
  if (facts_.has_scalar(at) && facts_.has_scalar(source)) entry.scalar = scalar(source);
  define(at, vector(source));
  if (facts_.is_double(source)) entry.second_row = second_row(source);
  entry.negation = negation(source);
}

void Forms::pass_barrier(ir::Value barrier) {
  last_barrier_ = barrier;
  respread_.clear();
}

void Forms::record_origins() {
  for (uint32_t position = 0; position < forms_.size(); ++position) {
    if (!facts_.code()[ir::Value::local(position)].notes) continue;
    const Entry& entry = forms_[position];
    for (const Vector form :
         {twice(entry.scalar), entry.vector, entry.second_row, entry.negation, entry.packed_halves}) {
      if (!exists(form)) continue;
      for (const machine::Value held : form) {
        uint32_t& origin = builder_.function().values[held].origin;
        origin = std::min(origin, position);
      }
    }
  }
}

}  // namespace tepui::x86

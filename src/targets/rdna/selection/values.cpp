#include "targets/rdna/selection/values.hpp"

#include <algorithm>

namespace tepui::rdna::selection {
namespace {

/// This bounds both the recursion of get() and the work that is repeated for each use.
constexpr uint8_t kLongestDeferredChain = 6;

}  // namespace

void Values::bind(Value value, Source source) {
  State& state = states_[value.index()];
  state.source = source;
  state.is_made = true;
}

bool Values::try_to_defer(Value value) {
  uint8_t chain = 0;
  for (const Value operand : survey_[value].operands()) {
    const Value source = survey_.strip(operand);
    if (source.is_local()) chain = std::max(chain, states_[source.index()].deferred_chain);
  }
  if (chain >= kLongestDeferredChain) return false;
  states_[value.index()].deferred_chain = chain + 1;
  return true;
}

void Values::defer_extraction(Value value, Container container) {
  set_container(value, container);
  states_[value.index()].deferred_chain = 1;
}

const Values::Container* Values::container(Value value) const {
  if (!value.is_local()) return nullptr;
  const Container& own = states_[value.index()].container;
  return own.word.is_absent() ? nullptr : &own;
}

Source Values::get(Value value) {
  value = survey_.strip(value);
  if (!value.is_local()) {
    const uint64_t bits = survey_.constant(value).value_or(0);
    if (survey_.is_bool(value)) return bits ? writer_.all_lanes() : writer_.no_lanes();
    return Source::constant(bits, survey_.size_of(value));
  }
  if (!is_made(value)) {
    TEPUI_ASSERT(is_deferred(value));
    bind(value, maker_.make(value));
    made_on_demand_.push_back(value);
  }
  return states_[value.index()].source;
}

Source Values::get_float(Value value, bool may_be_half) {
  value = survey_.strip(value);
  if (!is_deferred(value)) return get(value);
  const Inst& inst = survey_[value];
  if (inst.op == Op::FNegate) return get_float(inst.operand(0), may_be_half).negated();
  if (inst.op == Op::FAbs) {
    Source source = get_float(inst.operand(0), may_be_half);
    source.modifiers = (source.modifiers & ~modifier::kNegate) | modifier::kAbsolute;
    return source;
  }
  if (inst.op == Op::WaveFromHalf && may_be_half) {
    Source source = get_half(inst.operand(0));
    source.modifiers |= modifier::kHalf;
    if (!source.is_constant()) return source;
  }
  return get(value);
}

Source Values::get_half(Value word) {
  word = survey_.strip(word);
  const Container* held = container(word);
  if (held && held->first_bit % 16 == 0 && survey_.upper_bound(word) == UINT16_MAX) {
    Source source = held->word;
    source.modifiers = held->first_bit ? modifier::kHigh : 0;
    return source;
  }
  const Inst& inst = survey_[word];
  const bool is_low = inst.op == Op::BitwiseAnd && survey_.constant(inst.operand(1)) == UINT16_MAX;
  const bool is_high = inst.op == Op::ShiftRightLogical && survey_.constant(inst.operand(1)) == 16;
  Source source = get(is_low || is_high ? inst.operand(0) : word);
  source.modifiers = is_high ? modifier::kHigh : 0;
  return source;
}

Source Values::get_low_bits(Value word) {
  const Source half = get_half(word);
  return half.modifiers & modifier::kHigh ? get(word) : half;
}

const Inst* Values::absorbable(Value value) const {
  return is_nearby(value) && survey_.uses(value).count == 1 ? &survey_[value] : nullptr;
}

const Inst* Values::absorbable(Value value, Op op) const {
  const Inst* inst = absorbable(value);
  return inst && inst->op == op ? inst : nullptr;
}

/// It usually pays to read a uniform integer into an SGPR, since more follows from it. The bits of a float would soon
/// go back to the vector unit, so those count only if they are in an SGPR already.
bool Values::prefers_scalar_unit(const Inst& inst) const {
  return std::ranges::all_of(inst.operands(), [&](Value operand) {
    if (!survey_.is_uniform(operand)) return false;
    const Value source = survey_.strip(operand);
    if (!source.is_local() || !survey_.is_float(source)) return true;
    return is_made(source) && !writer_.is_vector(states_[source.index()].source);
  });
}

void Values::roll_back(Checkpoint checkpoint) {
  for (; made_on_demand_.size() > checkpoint.deferred_values; made_on_demand_.pop_back())
    states_[made_on_demand_.back().index()].is_made = false;
  cache_.roll_back(checkpoint.cached_results);
}

void Values::record_origins(machine::Function& function) const {
  for (const Value at : survey_.code().positions()) {
    const machine::Value holder = states_[at.index()].source.value;
    if (!holder || !survey_[at].notes) continue;
    uint32_t& origin = function.values[holder].origin;
    origin = std::min(origin, at.index());
  }
}

}  // namespace tepui::rdna::selection

#include "cpu/wave_facts.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "analyses/loops.hpp"

namespace tepui::cpu {
namespace {

/// Lane 0's word as a sum of multiples of values. The constant term is the multiple of none.
using Terms = std::map<ir::Value, uint32_t>;

void add_terms(const WaveFacts& facts, ir::Value value, uint32_t factor, int depth, Terms& terms) {
  if (facts.is_zero_in_first_lane(value)) return;
  if (const std::optional<uint32_t> constant = facts.literal(value)) {
    terms[{}] += factor * *constant;
    return;
  }
  const ir::Inst& inst = facts.code()[value];
  if (depth != 0 && inst.op == ir::Op::IAdd) {
    for (const ir::Value operand : inst.operands()) add_terms(facts, operand, factor, depth - 1, terms);
  } else if (depth != 0 && inst.op == ir::Op::IMul && facts.literal(inst.operand(1))) {
    add_terms(facts, inst.operand(0), factor * *facts.literal(inst.operand(1)), depth - 1, terms);
  } else {
    terms[value] += factor;
  }
}

}  // namespace

WaveFacts::WaveFacts(const ir::Module& module, const wave::Interface& interface)
    : module_(module),
      code_(module.functions.front().code),
      interface_(interface),
      ranges_(module, code_, analyses::Loops(module, code_)),
      divergence_(module, code_, interface.lanes, &ranges_),
      is_used_(code_.size()) {
  for (const ir::Inst& inst : code_)
    for (const ir::Value operand : inst.operands())
      if (operand.is_local()) is_used_[operand.index()] = true;
}

bool WaveFacts::are_equal(ir::Value a, ir::Value b) const {
  constexpr int kDeepestTerm = 5;
  if (a == b) return true;
  if (meet(divergence_[a], divergence_[b]).varying) return false;  // Their lanes lie at other distances.
  Terms difference;
  add_terms(*this, a, 1, kDeepestTerm, difference);
  add_terms(*this, b, UINT32_MAX, kDeepestTerm, difference);
  return std::ranges::all_of(difference, [](const auto& term) { return term.second == 0; });
}

std::optional<FirstLanes> WaveFacts::first_lanes_where(ir::Value condition, bool holds) {
  const ir::Inst& test = definition(condition);
  if (test.operand_count != 2 || !condition.is_local()) return std::nullopt;
  std::optional<analyses::Ordering> order = analyses::ordering_of(test.op);
  if (order && !holds) order = order->negated();
  const bool tests_zero = test.op == (holds ? ir::Op::IEqual : ir::Op::INotEqual) && literal(test.operand(1)) == 0U;
  if (tests_zero) order = {.allows_equal = true};
  if (!order) return std::nullopt;

  // The index must count the lanes from a multiple of their number that is not negative.
  const ir::Value index = test.operand(order->is_swapped ? 1 : 0);
  const analyses::Divergence::Fact fact = divergence_[index];
  const bool counts_lanes =
      !fact.varying && fact.pattern == 0 && fact.stride == 1 && fact.zeros >= std::countr_zero(interface_.lanes);
  const std::optional<uint32_t> limit = literal(test.operand(order->is_swapped ? 0 : 1));
  if (!counts_lanes || !limit || *limit >= interface_.lanes) return std::nullopt;
  if (order->is_signed && range_of(index, condition).high > INT32_MAX) return std::nullopt;
  const uint32_t count = *limit + (order->allows_equal ? 1 : 0);
  return count != 0 ? std::optional(FirstLanes{index, count}) : std::nullopt;
}

}  // namespace tepui::cpu

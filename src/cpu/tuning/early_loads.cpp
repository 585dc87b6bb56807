#include "cpu/tuning/early_loads.hpp"

#include <algorithm>
#include <utility>

#include "ir/wave.hpp"

namespace tepui::cpu {

std::vector<bool> where_loads_may_be_early(const ir::Code& code, const wave::Interface& interface) {
  using ir::Op;
  const auto writes_or_orders = [&](const ir::Inst& inst) {
    if (inst.op != Op::WaveStore && inst.op != Op::WaveAtomic) return inst.op == Op::WaveFence;
    const wave::Space space = interface.regions[ir::Access(inst).region].space;
    return space != wave::Space::Shared && space != wave::Space::Private;
  };

  std::vector<bool> may_be_early(code.size());
  bool has_written = false;
  // For each open If, `has_written` on the way that the walk is not on: into the second arm, then out of the first.
  std::vector<bool> on_other_way;
  for (const ir::Value at : code.positions()) {
    const ir::Inst& inst = code[at];
    if (inst.op == Op::Loop && !has_written) {
      has_written = std::ranges::any_of(code[ir::Range{at, inst.link}], writes_or_orders);
    } else if (inst.op == Op::If) {
      on_other_way.push_back(has_written);
    } else if (inst.op == Op::Else) {
      const bool before_if = on_other_way.back();
      on_other_way.back() = std::exchange(has_written, before_if);
    } else if (inst.op == Op::End && code[inst.link].op == Op::If) {
      has_written = has_written || on_other_way.back();
      on_other_way.pop_back();
    }
    has_written = has_written || writes_or_orders(inst);
    may_be_early[at.index()] = !has_written;
  }

  // The fence of an atomic or volatile read comes after all of its loads.
  bool is_before_fence = false;
  for (size_t index = code.size(); index-- > 0;) {
    const Op op = code[ir::Value::local(index)].op;
    if (is(op, ir::Trait::Writes)) is_before_fence = op == Op::WaveFence;
    if (is_before_fence) may_be_early[index] = false;
  }
  return may_be_early;
}

}  // namespace tepui::cpu

#include "cpu/tuning/early_loads.hpp"

#include <algorithm>

#include "ir/wave.hpp"

namespace tepui::cpu {

std::vector<bool> where_loads_may_be_early(const ir::Code& code, const wave::Interface& interface) {
  using ir::Op;
  const auto writes_or_orders = [&](const ir::Inst& inst) {
    // An atomic on shared memory may acquire what another invocation has written to a buffer.
    if (inst.op != Op::WaveStore) return inst.op == Op::WaveFence || inst.op == Op::WaveAtomic;
    const wave::Space space = interface.regions[ir::Access(inst).region].space;
    return space != wave::Space::Shared && space != wave::Space::Private;
  };

  std::vector<bool> may_be_early(code.size());
  for (const ir::Value at : code.positions()) {
    const ir::Inst& inst = code[at];
    if (writes_or_orders(inst)) break;
    if (inst.op == Op::Loop && std::ranges::any_of(code[ir::Range{at, inst.link}], writes_or_orders)) break;
    may_be_early[at.index()] = true;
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

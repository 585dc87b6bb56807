// Between two barriers the subgroups run one after another, from the first. So if only the first has touched memory
// since the last barrier, all that the next one would order is in order already, and it becomes a fence. That takes the
// barriers out of the narrow end of a reduction or a scan. Linear.
#include <vector>

#include "analyses/loops.hpp"
#include "analyses/word_ranges.hpp"
#include "cpu/tuning/tune.hpp"
#include "ir/wave.hpp"

namespace tepui::cpu {

bool remove_idle_barriers(const ir::Module& module, ir::Code& code, const wave::Interface& interface) {
  using ir::Op;
  if (!code.contains(Op::WaveBarrier)) return false;
  const auto in_later_subgroups = [&](const ir::Inst& inst) -> std::optional<analyses::Interval> {
    if (inst.op != Op::WaveSystemValue || wave::SystemValue(inst.literal(1)) != wave::SystemValue::Subgroup) return {};
    return analyses::Interval{.low = 1, .high = interface.subgroups() - 1};
  };
  analyses::WordRanges ranges(module, code, analyses::Loops(module, code), in_later_subgroups);

  std::vector<uint32_t> barriers_before(code.size() + 1);
  for (const ir::Value at : code.positions())
    barriers_before[at.index() + 1] = barriers_before[at.index()] + (code[at].op == Op::WaveBarrier ? 1 : 0);
  const auto has_barrier = [&](ir::Value header) {
    return barriers_before[header.index()] != barriers_before[code[header].link.index()];
  };
  const auto others_skip_arm = [&](ir::Value header, bool condition) {
    return !has_barrier(header) && ranges.of(code[header].operand(0), header).single() == (condition ? 0U : 1U);
  };

  bool others_have_worked = false, changed = false;
  for (ir::Value at = ir::Value::local(0); at.index() < code.size(); at = at.next()) {
    ir::Inst& inst = code[at];
    if (inst.op == Op::WaveBarrier) {
      if (!others_have_worked) inst.op = Op::WaveFence;
      changed |= !std::exchange(others_have_worked, false);
    } else if (inst.op == Op::WaveLoad || inst.op == Op::WaveStore || inst.op == Op::WaveAtomic) {
      others_have_worked |= interface.regions[ir::Access(inst).region].space != wave::Space::Private;
    } else if ((inst.op == Op::If && others_skip_arm(at, true)) ||
               (inst.op == Op::Else && others_skip_arm(inst.link, false))) {
      at = code.region_end(at.next()).previous();
    } else if (inst.op == Op::Loop || inst.op == Op::Else || inst.op == Op::End) {
      // Control may come here from before the last barrier that the walk has seen, or from after the next.
      others_have_worked |= has_barrier(inst.op == Op::Loop ? at : inst.link);
    }
  }
  return changed;
}

}  // namespace tepui::cpu

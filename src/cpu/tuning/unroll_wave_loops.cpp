// Unrolls further than the optimizer did, where constant counters would change what kind of code a loop gets. The
// trip counts that only the dispatch gives are known by now. Linear in the code times the depth of its loops.
#include <algorithm>

#include "analyses/interval.hpp"
#include "cpu/tuning/tune.hpp"
#include "ir/wave.hpp"
#include "passes/passes.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;
using ir::Value;

// The most operations that a loop may have once it is unrolled.
constexpr uint32_t kSizeOfAnyLoop = 256;
/// The same for a loop of about this many trips at most, such as one over the taps of a filter.
constexpr uint32_t kFewTrips = 16, kSizeWithFewTrips = 640;
/// Constant indices let a local array live in registers.
constexpr uint32_t kSizeWithLocalArray = 4000;
/// In the steps of a reduction, a scan or a sort, constants show which lanes work and how far apart their data lie.
constexpr uint32_t kSizeOfTree = 2500;

class UnrollingGains {
 public:
  UnrollingGains(const ir::Module& module, const ir::Code& code, const wave::Interface& interface)
      : code_(code), interface_(interface), follows_counters_(code.size()) {
    const auto is_known = [&](Value value) { return module.is_constant(value) || follows_counters(value); };
    Value marker;
    for (const Value at : code.positions()) {
      const ir::Inst& inst = code[at];
      if (inst.op != Op::Phi) marker = at;
      if (inst.op == Op::Phi && code[marker].op == Op::Loop && inst.operand(1).is_local()) {
        const ir::Inst& update = code[inst.operand(1)];
        const auto is_own_or_known = [&](Value value) {
          return value == at || (value < at && is_known(value)) || module.is_constant(value);
        };
        follows_counters_[at.index()] = is_known(inst.operand(0)) && is(update.op, ir::Trait::Elementwise) &&
                                        std::ranges::all_of(update.operands(), is_own_or_known);
      } else if (is(inst.op, ir::Trait::Elementwise) ||
                 (inst.op == Op::WaveLoadConstant && is_in(inst, wave::Space::Table))) {
        follows_counters_[at.index()] = std::ranges::all_of(inst.operands(), is_known);
      }
    }
  }

  uint32_t operator()(ir::Range body) const {
    bool has_barrier = false, counter_shapes_lanes = false;
    for (const Value at : body) {
      const ir::Inst& inst = code_[at];
      const bool is_access = inst.op == Op::WaveLoadPrivate || inst.op == Op::WaveStore;
      if (is_access && is_in(inst, wave::Space::Private) && follows_counters(ir::Access(inst).offset))
        return kSizeWithLocalArray;
      has_barrier |= inst.op == Op::WaveBarrier;
      if (shapes_lanes(inst.op) && !follows_counters(at))
        counter_shapes_lanes |=
            std::ranges::any_of(inst.operands(), [&](Value each) { return follows_counters(each); });
    }
    if (has_barrier && counter_shapes_lanes) return kSizeOfTree;
    return std::clamp<size_t>(kFewTrips * body.size(), kSizeOfAnyLoop, kSizeWithFewTrips);
  }

 private:
  static bool shapes_lanes(Op op) {
    return analyses::ordering_of(op) || op == Op::IMul || op == Op::BitwiseAnd || op == Op::BitwiseXor ||
           op == Op::ShiftLeftLogical || op == Op::ShiftRightLogical;
  }
  bool is_in(const ir::Inst& access, wave::Space space) const {
    return interface_.regions[ir::Access(access).region].space == space;
  }
  bool follows_counters(Value value) const { return value.is_local() && follows_counters_[value.index()]; }

  const ir::Code& code_;
  const wave::Interface& interface_;
  std::vector<bool> follows_counters_;  ///< For each value, whether it would be a constant if all loops were unrolled.
};

}  // namespace

bool unroll_wave_loops(ir::Module& module, ir::Code& code, const wave::Interface& interface) {
  if (!code.contains(Op::Loop)) return false;
  return passes::unroll_loops_up_to(module, code, UnrollingGains(module, code, interface));
}

}  // namespace tepui::cpu

#include "cpu/tuning/tune.hpp"

#include "passes/passes.hpp"
#include "passes/pipeline.hpp"

namespace tepui::cpu {
namespace {

/// Unrolling a loop may give those within it their trip counts.
constexpr int kMostUnrollingRounds = 3;
/// A loop that stays is repeated within itself while its body has at most this many operations.
constexpr uint32_t kPartlyUnrolledSize = 128;

}  // namespace

void tune(ir::Module& module, wave::Interface& interface, const KnownDispatch& known, const passes::Options& options) {
  ir::Code& code = module.functions.front().code;
  passes::Runner runner(module, options);
  const auto run = [&](const passes::Step& step, const auto& pass) {
    bool changed = false;
    runner.run(step, [&] { changed = pass(); });
    return changed;
  };
  const auto fold = [&] { return run(kFoldKnown, [&] { return fold_known(module, code, interface, known); }); };
  const auto sweep = [&] { runner.run(passes::kDeadCode, code, options.costs); };

  if (fold()) {
    fold();  // A loop's step may come after its test, and so was not known in time.
    sweep();
  }
  for (int round = 0; round < kMostUnrollingRounds; ++round) {
    if (!run(kWaveUnroll, [&] { return unroll_wave_loops(module, code, interface); })) break;
    fold();
    sweep();
  }
  if (run(kPromotePrivate, [&] { return promote_private_memory(module, code, interface); })) sweep();
  run(kInterleave, [&] { return interleave_subgroups(module, code, interface); });
  run(kWaveUnroll,
      [&] { return passes::unroll_partially(module, code, {.costs = {.partial_unroll_size = kPartlyUnrolledSize}}); });
  run(kSplitOffsets, [&] { return split_offsets(module, code); });
  run(kJoinLoads, [&] { return join_loads(module, code, interface); });
  run(kIdleBarriers, [&] { return remove_idle_barriers(module, code, interface); });
  run(kMemoize, [&] { return memoize(module, code, interface, known); });

  interface.has_barriers = code.contains(ir::Op::WaveBarrier);
  interface.least_buffer_sizes = known.least_buffer_sizes;
}

}  // namespace tepui::cpu

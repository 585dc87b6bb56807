// Spends compile time on wave code to make it faster on a CPU: folds in what is known of the dispatch, unrolls, keeps
// local arrays in registers, and drops barriers that order nothing.
//
// The results have the same bits as those of the code that was not tuned, so a driver can change from one to the other
// at any time. settle_floats() sees to that, and all else here changes only integers and control flow.
#pragma once

#include "cpu/tuning/known_dispatch.hpp"
#include "passes/runner.hpp"

namespace tepui::cpu {

inline constexpr passes::Step kFoldKnown = passes::rewriting("fold-known"),
                              kWaveUnroll = passes::rewriting("wave-unroll"),
                              kPromotePrivate = passes::rewriting("promote-private"),
                              kInterleave = passes::rewriting("interleave"),
                              kSplitOffsets = passes::rewriting("split-offsets"),
                              kJoinLoads = passes::rewriting("join-loads"),
                              kIdleBarriers = passes::rewriting("idle-barriers"),
                              kMemoize = passes::rewriting("memoize");

/// Decides which products are fused with their sums, and forbids any further change to float arithmetic. Afterwards an
/// FAdd or an FSub that lacks NoContraction has exactly one operand that is an FMul and lacks it too.
void settle_floats(ir::Module& module, ir::Code& code);

/// settle_floats() must have run. It leaves dead code.
void tune(ir::Module& module, wave::Interface& interface, const KnownDispatch& known, const passes::Options& options);

// The passes. Each is one file, and returns whether it changed the code.

bool fold_known(ir::Module& module, ir::Code& code, const wave::Interface& interface, const KnownDispatch& known);
bool unroll_wave_loops(ir::Module& module, ir::Code& code, const wave::Interface& interface);
bool promote_private_memory(ir::Module& module, ir::Code& code, const wave::Interface& interface);
bool interleave_subgroups(ir::Module& module, ir::Code& code, const wave::Interface& interface);
bool split_offsets(ir::Module& module, ir::Code& code);
bool join_loads(ir::Module& module, ir::Code& code, const wave::Interface& interface);
bool remove_idle_barriers(const ir::Module& module, ir::Code& code, const wave::Interface& interface);
bool memoize(ir::Module& module, ir::Code& code, wave::Interface& interface, const KnownDispatch& known);

}  // namespace tepui::cpu

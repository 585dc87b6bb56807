// The x86-64 target: compute shaders to AVX2 code.
#pragma once

#include <string>

#include "cpu/cooperative_matrices.hpp"
#include "cpu/environment.hpp"
#include "cpu/kernel.hpp"
#include "cpu/tuning/tune.hpp"
#include "machine/allocate.hpp"
#include "passes/runner.hpp"

namespace tepui::x86 {

inline constexpr passes::Step kLowerGraphics = passes::required("lower-graphics"), kLower = passes::required("lower"),
                              kSelect = passes::required("select"), kAllocate = passes::required("allocate"),
                              kEmit = passes::required("emit");
inline constexpr passes::Step kUniformReads = passes::rewriting("uniform-reads");
inline constexpr passes::Step kSteps[] = {
    cpu::kCooperativeMatrices, kLowerGraphics,       kLower,           kUniformReads,      cpu::kFoldKnown,
    cpu::kWaveUnroll,          cpu::kPromotePrivate, cpu::kInterleave, cpu::kSplitOffsets, cpu::kJoinLoads,
    cpu::kIdleBarriers,        cpu::kMemoize,        kSelect,          kAllocate,          kEmit};

/// Says what is known of all the dispatches that the wave code will run.
using Foresight = std::function<cpu::KnownDispatch(const ir::Module&, const wave::Interface&)>;

struct Options {
  uint32_t lanes = 0;  ///< 8 or 16, or 0 to choose. A shader that works across lanes has 8 in any case.
  bool with_assembly = false;
  machine::AllocationOptions allocation;
  cpu::Environment environment;
  Foresight tunes_for;  ///< If there is none, the compile is quick: see cpu/tuning/tune.hpp.
};

/// What the optimizer should assume.
passes::CostModel cost_model();

/// The first half of compile(), which finds all that the target must refuse. The kernel gets no code.
cpu::Kernel lower(ir::Module& module, const passes::Options& pass_options, const Options& options);

/// The module must have been through the optimizer with cost_model(), at any level. It is left as wave code.
cpu::Kernel compile(ir::Module& module, const passes::Options& pass_options, const Options& options);

/// The second half of compile(), for a kernel with only its interface. It may be given what an earlier compile() left,
/// if that was not tuned.
void finish(ir::Module& module, cpu::Kernel& kernel, const passes::Options& pass_options, const Options& options);

}  // namespace tepui::x86

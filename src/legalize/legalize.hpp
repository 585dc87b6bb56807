// Legalization for machine targets: passes that rewrite, in the IR, what a target has no instruction for. A target
// lists those that it needs. docs/legalization.md describes them, and for_spirv.hpp has what SPIR-V output needs.
//
// Each pass first looks the function over, and copies it only if there is something to rewrite. The copy is verbatim,
// since the target's own lowering simplifies it.
#pragma once

#include <span>

#include "passes/runner.hpp"

namespace tepui::legalize {

// Each is one file, whose header says what it does. They return whether they changed the code.
bool guard_helper_writes(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool expand_switches(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool expand_float_atomics(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool expand_mixed_sign_atomics(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool expand_geometry(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool expand_matrices(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool expand_packing_with_division(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool expand_packing_with_fma(ir::Module& module, ir::Code& code, const passes::CostModel& costs);

inline constexpr passes::FunctionPass kHelperWrites{passes::required("helper-writes"), guard_helper_writes};
inline constexpr passes::FunctionPass kSwitches{passes::required("switches"), expand_switches};
inline constexpr passes::FunctionPass kFloatAtomics{passes::required("float-atomics"), expand_float_atomics};
inline constexpr passes::FunctionPass kMixedSignAtomics{passes::required("mixed-atomics"), expand_mixed_sign_atomics};
inline constexpr passes::FunctionPass kGeometry{passes::required("geometry"), expand_geometry};
inline constexpr passes::FunctionPass kMatrices{passes::required("matrices"), expand_matrices};
/// For a target whose FDiv is correctly rounded.
inline constexpr passes::FunctionPass kPackingWithDivision{passes::required("packing"), expand_packing_with_division};
/// For a target whose Fma rounds only once.
inline constexpr passes::FunctionPass kPackingWithFma{passes::required("packing"), expand_packing_with_fma};

/// Runs the passes that a target needs on each function, in the order given. Returns whether any of them changed the
/// code.
bool run(ir::Module& module, const passes::Options& options, List<passes::FunctionPass> needed);

/// The steps of all the passes above.
std::span<const passes::Step> steps();

}  // namespace tepui::legalize

// Emits RDNA2's own operations (rdna/intrinsics.hpp) into wave code. Every part of the lowering includes this.
#pragma once

#include "targets/rdna/intrinsics.hpp"
#include "targets/rdna/isa.hpp"
#include "wave/context.hpp"
#include "wave/hooks.hpp"

namespace tepui::rdna::lowering {

using wave::Parts;
using wave::Pointer;
using wave::Scalar;

/// `op` is TargetValue, TargetQuery, TargetConvergent or TargetEffect. `largest` is the most that the result can be.
Scalar intrinsic(wave::Scalars& scalars, ir::Op op, Intrinsic which, ir::Type type, List<Scalar> operands,
                 ir::Words parameters = {}, uint32_t largest = UINT32_MAX);
/// Its result has the type of its first source.
Scalar vector_instruction(Mnemonic mnemonic, List<Scalar> sources, uint32_t modifiers = 0, bool may_fuse = false);

}  // namespace tepui::rdna::lowering

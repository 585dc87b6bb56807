// RDNA2's own operations in wave code: pure ones, those that depend on the active lanes, and effects. Their literals
// are the largest value, an Intrinsic, and then its parameters, which are in brackets here. One that differs between
// lanes for no other reason takes the lane as its last operand.
#pragma once

#include "ir/code.hpp"

namespace tepui::rdna {

enum class Intrinsic : uint8_t {
  Instruction,     ///< sources... [Mnemonic, modifiers, whether it may be fused]: a vector ALU instruction.
  LocalId,         ///< [axis]
  PixelInput,      ///< [PixelInput, which of its VGPRs]
  IsCovered,       ///< Whether the lane was active at the start.
  Interpolate,     ///< i j [four times the attribute, plus the component]
  FlatInput,       ///< [the same]
  Difference,      ///< x [two DPP patterns]: x of the first, less x of the second.
  Scan,            ///< x identity [Mnemonic, spv::GroupOperation, lanes in a cluster]
  DescriptorWord,  ///< entry [index]
  Fence,           ///< any word that must have been loaded [FenceScope, whether it acquires]
  /// entry, sampler's entry, data..., addresses... [Mnemonic, modifiers, Dimension, how many data, a gather's
  /// component] The result has four components, but for an atomic's. A texel buffer has a Mubuf mnemonic.
  Image,
  Export,  ///< whether the pixel is kept, components... [for each, four times its target plus its place]
};

/// How far the accesses to buffers and images before a fence must have come. Those to shared memory always complete.
enum class FenceScope : uint8_t { Subgroup, SharedOnly, Workgroup, Device };

inline bool is_intrinsic(const ir::Inst& inst) {
  return inst.op == ir::Op::TargetValue || inst.op == ir::Op::TargetQuery || inst.op == ir::Op::TargetConvergent ||
         inst.op == ir::Op::TargetEffect;
}
inline Intrinsic intrinsic_of(const ir::Inst& inst) { return Intrinsic(inst.literal(1)); }
inline bool is_intrinsic(const ir::Inst& inst, Intrinsic which) {
  return is_intrinsic(inst) && intrinsic_of(inst) == which;
}
inline ir::Words parameters(const ir::Inst& inst) { return inst.literals().subspan(2); }
inline uint32_t parameter(const ir::Inst& inst, size_t index) { return parameters(inst)[index]; }

}  // namespace tepui::rdna

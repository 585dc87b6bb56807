// Wave code: what wave::Lowering makes of a shader, for targets that run many invocations at a time.
//
// Its constructs are If, Loop and Scope, and its one Return comes last. Its values are Booleans, 32-bit unsigned
// integers and floats ("words"), and doubles. A double also carries any other 64 bits, and only arithmetic, atomics and
// the first three opcodes below touch one. Besides SPIR-V's simplest operations it has these; literals are in brackets.
//
//   WaveJoin low high, WaveLow x, WaveHigh x     a double and its words
//   WaveToHalf x [rounding], WaveFromHalf x      a float and the 16 bits of a half; `rounding` is an FPRoundingMode
//   WaveMultiplyHigh a b                         unsigned
//   WaveLeadingZeros x, WaveTrailingZeros x      32 for zero
//   WaveDot4 a b [a is signed, b is signed]      of packed bytes
//   WaveLane [largest]
//   WaveSystemValue [largest, which]             a wave::SystemValue
//   WaveBufferSize buffer                        in bytes
//   WaveLoad, WaveStore, WaveAtomic              see Access
//   WaveLoadConstant, WaveLoadPrivate            from memory that never changes, and from each lane's own
//   WaveBarrier
//   WaveFence                                    no access moves across it, and a loop around it stays: it stands
//                                                beside what was atomic or volatile, and for a memory barrier
//   WaveBallot condition                         a bit for each active lane where it holds: a double for 64 lanes
//   WaveShuffle x lane                           the low bits of `lane` count
//   WaveSetInactive x y                          x in active lanes and y in the others, and operations on the result
//                                                are carried out in all lanes
//   WaveShiftUp x y [n]                          x of the lane n below, or y if there is none
//   TargetValue, TargetQuery, TargetConvergent, TargetEffect ... [largest, ...]
//                                                a target's own operations; a query reads a descriptor
#pragma once

#include "ir/code.hpp"

namespace tepui::ir {

/// The operands and literals that memory accesses start with. A store goes on with its value, and an atomic with its
/// value, any comparator, and a wave::AtomicOperation. Out of range, a load gives zero or something from within the
/// region, and a store is dropped.
struct Access {
  Value buffer;     ///< An index into the buffer table, the same in all lanes. Zero outside buffers.
  Value offset;     ///< In bytes. The displacement is added to it, modulo 2^32.
  uint32_t region;  ///< An index into wave::Interface::regions.
  uint32_t displacement;
  uint32_t bytes;  ///< 1, 2 or 4, or 8 for an atomic. Loads extend with zeros.
  /// The part of the displacement that came out of variable indices, such as the 1 of `a[i + 1]`. If the indices are in
  /// range, adding it to the offset gives nothing negative. It is the last literal, and left out if zero.
  uint32_t borrowed;

  explicit Access(const Inst& inst)
      : buffer(inst.operand(0)),
        offset(inst.operand(1)),
        region(inst.literal(0)),
        displacement(inst.literal(1)),
        bytes(inst.literal(2)),
        borrowed(inst.literal_count > (inst.op == Op::WaveAtomic ? 4 : 3) ? inst.literals().back() : 0) {}

  bool has_base_of(const Access& other) const {
    return buffer == other.buffer && offset == other.offset && region == other.region;
  }
};

}  // namespace tepui::ir

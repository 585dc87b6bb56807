// RDNA2 in the machine IR. A real instruction has the operands that isa.hpp lists, and its literal, immediate and
// control word in that order among the immediates. An operand with no value is a Field that allocation ignores.
//
// Allocation's moves touch neither SCC nor VCC, but for a swap of SGPRs, which sets SCC. So VCC may live from one
// instruction to the next, and whatever reads SCC is one macro with what sets it.
#pragma once

#include "ir/module.hpp"
#include "machine/allocate.hpp"
#include "targets/rdna/isa.hpp"
#include "targets/rdna/shader.hpp"

namespace tepui::rdna {

inline constexpr uint8_t kScalarBank = 0, kVectorBank = 1;
inline constexpr uint32_t kSgprs = 104, kVgprs = 256;
/// For the expansion of moves.
inline constexpr Field kSpareSgpr = sgpr(kSgprs);

/// The indices of machine::Instruction::immediates.
inline constexpr size_t kLiteralWord = 0, kImmediateWord = 1, kControlWord = 2;

/// Immediates are in brackets. A test is two operands, its literal in the first immediate and its mnemonic in
/// `modifiers`.
enum class Macro : uint16_t {
  Start = static_cast<uint16_t>(machine::Opcode::FirstTarget),  ///< Defines the registers that the hardware fills.
  Select,                                                       ///< test, two choices [, their literal]
  AddCarry,                                                     ///< test, two terms [, their literal]
  Branch,                                                       ///< test [, block if it holds, block if not]
  BranchIfLanes,                                                ///< [, block if some lane is active, block if none is]
  Jump,                                                         ///< [, block, whether to make all lanes inactive]
  Interpolate,                                                  ///< i j [, place]
  Scan,  ///< Defines a temporary SGPR too. x [identity, spv::GroupOperation, width]; `modifiers` is the step.
  ShuffleAcrossHalves,  ///< Defines a temporary SGPR and mask too. x lane
  Fence,                ///< any word that must have been loaded [, FenceScope, whether it acquires]
  Barrier,
  Export,  ///< The components that MachineCode::export_places lists, then any mask of the pixels that are kept.
  Count,
};

inline machine::Opcode opcode_of(Macro macro) { return machine::Opcode(macro); }
inline machine::Opcode opcode_of(Mnemonic mnemonic) {
  return machine::Opcode(static_cast<uint16_t>(Macro::Count) + static_cast<uint16_t>(mnemonic));
}
/// None for a macro or a generic instruction.
inline Mnemonic mnemonic_of(const machine::Instruction& instruction) {
  const int number = static_cast<int>(instruction.opcode) - static_cast<int>(Macro::Count);
  return number < 0 ? Mnemonic::none : Mnemonic(number);
}

inline machine::Operand operand_of(Field field) {
  machine::Operand operand;
  operand.location = {machine::Location::Kind::Constant, uint32_t{field.size} << 16 | field.code};
  return operand;
}
inline Field field_of(const machine::Operand& operand) {
  return sgpr(operand.location.index & 0xffff, operand.location.index >> 16);
}

/// Above the control word: the instruction does more than define values; it loads from memory that nothing writes.
inline constexpr uint32_t kHasEffect = 1 << 30, kReadsConstants = 1 << 29;
/// In the control word of a scalar load: the shader may go on to write what it reads.
inline constexpr uint16_t kReadsVariables = 1;

/// What selection makes, and the stages up to expansion work on.
struct MachineCode {
  machine::Function function;
  std::vector<uint32_t> export_places;  ///< For each exported component, four times its target plus its place there.
  bool has_scans = false;
};

/// A scan runs in all lanes, so its temporaries lie above the VGPRs that allocation hands out.
inline constexpr uint32_t kScanVgprs = 2;

// The stages, in order.

/// Records in `shader` which of the hardware's inputs are used.
MachineCode select_instructions(const ir::Module& module, Shader& shader, bool merges_accesses);
/// `budget` gives the VGPRs that may be used, from those that are needed anyway.
void schedule(machine::Function& function, const std::function<uint32_t(uint32_t)>& budget);

struct Expansion {
  Instructions instructions;
  uint32_t vgprs = 0, sgprs = 0, scratch_bytes = 0;
};
Expansion expand(const MachineCode& machine_code, const Shader& shader, std::span<const machine::BankStatistics> banks);
void tidy(Instructions& instructions);
void fuse_tests(Instructions& instructions, uint32_t lanes);
void insert_waits(Instructions& instructions, const Shader& shader);
void form_clauses(Instructions& instructions);
/// Rewrites the branches that do not reach, and gives the words.
std::vector<uint32_t> assemble(Instructions& instructions);
/// Gives the offsets, in bytes, of the final instructions that must find no vector or shared access in flight.
std::vector<uint32_t> offsets_after_fences(const machine::Function& function, const Instructions& instructions);

/// The immediate of an s_waitcnt.
inline constexpr uint32_t kNoWait = 63;
constexpr uint32_t wait_for(uint32_t vector, uint32_t local) {
  return (vector & 15) | 7 << 4 | local << 8 | vector >> 4 << 14;
}
constexpr uint32_t vector_count_of(uint32_t wait) { return (wait & 15) | wait >> 14 << 4; }
constexpr uint32_t local_count_of(uint32_t wait) { return wait >> 8 & kNoWait; }

}  // namespace tepui::rdna

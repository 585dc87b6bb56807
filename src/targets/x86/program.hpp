// What instruction selection hands to emission: machine IR with this target's opcodes and constants.
//
// Uniform integers and booleans (0 or -1) live in general registers, zero-extended from 32 bits. All else lives in ymm
// registers, eight words each. rax, rcx, rdx and ymm15 are never allocated, and any instruction may overwrite them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "machine/function.hpp"
#include "targets/x86/mnemonics.hpp"
#include "wave/interface.hpp"

namespace tepui::x86 {

inline constexpr uint32_t kLanes = 8;  ///< In one register.
inline constexpr uint8_t kScalarBank = 0, kVectorBank = 1;
inline constexpr machine::RegisterClass kScalar{kScalarBank}, kVector{kVectorBank};
inline constexpr uint8_t kScalarRegisters[] = {6, 7, 8, 9, 10, 11, 12, 13, 14};
inline constexpr uint32_t kVectorRegisterCount = 15;

/// The longest run of bytes that one strided load may span.
inline constexpr uint32_t kMaxSpan = 2048;

// X(name). Below, i0 to i2 are the immediates, and `modifiers` is a Mnemonic or a Condition where one is named.
//
// A memory access has its region in i0 and a displacement in i1, and its element's size in bytes in `modifiers`, with
// the flags below. Its first two uses are the buffer's offset in the buffer table (any constant for other regions) and
// the offset. Lanes' elements travel in "rows": up to four bytes, one register, zero-extended; eight bytes, lanes
// (0 1 | 4 5) and (2 3 | 6 7); sixteen, lanes (0 | 4) to (3 | 7). Shuffles within halves make words of those.
// clang-format off
#define TEPUI_X86_OPERATIONS(X)                                                                                      \
  X(ScalarUnary)    /* Mnemonic. */                                                                                  \
  X(ScalarBinary)   /* Mnemonic. */                                                                                  \
  X(ScalarSelect)   /* Condition on uses 0 and 1: use 2 if it holds, else use 3. */                                  \
  X(MultiplyHigh)   /* Unsigned. */                                                                                  \
  X(Divide)         /* Unsigned. Division by zero gives the dividend. */                                             \
  X(MultiplyAdd)    /* Mnemonic: the 132 form. */                                                                    \
  X(Broadcast)      /* Scalar to vector. */                                                                          \
  X(BufferSize)     /* The use is its offset in the buffer table. */                                                 \
  X(LoadUniform)    /* A definition, of either bank, for each word of the element that has its bit set in i2. */     \
  X(LoadStrided)    /* Rows. The offset is that of lane 0, and i2 is the stride, which may be negative. */           \
  X(Gather)         /* Rows. In a buffer, use 2 is the element's size; other offsets are within the region. */       \
  X(StoreUniform)   /* Use 2 is the value. */                                                                        \
  X(StoreAdjacent)  /* The offset is that of lane 0. Use 2 is the mask, and the rows follow. */                      \
  X(Scatter)        /* As StoreAdjacent, with a vector of offsets. */                                                \
  X(ScatterAll)     /* No mask and no check: use 2 is combined into memory by the Mnemonic in i2. */                 \
  X(Atomic)         /* As Scatter, then any comparators' rows. i2 is the operation. Defines the old values' rows. */ \
  X(Barrier)                                                                                                         \
  X(Jump)           /* To block i0. */                                                                               \
  X(Repeat)         /* To block i0, backwards, unless told to stop. */                                               \
  X(Branch)         /* Condition on uses 0 and 1: to block i0 if it holds, else to i1. */                            \
  X(BranchIfAny)    /* To i0 if some lane is set, else to i1. */                                                     \
  X(Return)
// clang-format on

/// What takes more than one instruction, or a choice among them once registers are known.
enum class Operation : uint8_t {
#define TEPUI_X86_ENUMERATOR(name) name,
  TEPUI_X86_OPERATIONS(TEPUI_X86_ENUMERATOR)
#undef TEPUI_X86_ENUMERATOR
};

/// Modifiers of a memory access.
inline constexpr uint16_t kElementBytes = 0xff, kInRange = 0x100, kAllLanes = 0x200, kOnePlace = 0x400;

/// Modifiers of a plain instruction: one whose opcode is a Mnemonic, and whose operands are the definition, the uses,
/// and then i0 if kHasImmediate.
inline constexpr uint16_t kHasImmediate = 1, kCommutes = 2, kHalfResult = 4, kHalfSource = 8;

inline constexpr uint16_t kFirstMnemonic = uint16_t(machine::Opcode::FirstTarget), kFirstOperation = 512;
constexpr machine::Opcode opcode(Mnemonic mnemonic) { return machine::Opcode(kFirstMnemonic + uint16_t(mnemonic)); }
constexpr machine::Opcode opcode(Operation operation) { return machine::Opcode(kFirstOperation + uint16_t(operation)); }

/// The instruction that applies an atomic operation to memory, if there is one.
constexpr std::optional<Mnemonic> combining(wave::AtomicOperation operation) {
  switch (operation) {
    case wave::AtomicOperation::Add: return Mnemonic::add;
    case wave::AtomicOperation::And: return Mnemonic::and_;
    case wave::AtomicOperation::Or: return Mnemonic::or_;
    case wave::AtomicOperation::Xor: return Mnemonic::xor_;
    default: return std::nullopt;
  }
}

/// The payload of a machine constant. A word stands in every lane of a vector.
struct Constant {
  enum Kind : uint32_t {
    Literal,
    Row,           ///< An index into Program::rows.
    PushConstant,  ///< The word at this offset.
    System,        ///< A wave::SystemValue.
  };

  uint32_t value;
  Kind kind;
};

using Row = std::array<uint32_t, kLanes>;

struct Program {
  machine::Function function;
  std::vector<Row> rows;
};

}  // namespace tepui::x86

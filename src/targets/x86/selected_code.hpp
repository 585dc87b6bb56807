// What instruction selection hands to emission: machine IR with this target's opcodes and constants.
//
// Uniform integers and Booleans (0 or -1) live in general registers, zero-extended from 32 bits. All else lives in ymm
// registers, eight words each. rax, rcx, rdx and ymm15 are never allocated, and any instruction may overwrite them.
//
// Where each lane has an element of more than a word, the elements travel in "rows": registers that hold whole
// elements, in an order from which shuffles within the 128-bit halves make one register for each word.
//
//   Bytes    Rows, by lane
//   1 to 4   (0 1 2 3 | 4 5 6 7), each zero-extended to a word
//   8        (0 1 | 4 5), (2 3 | 6 7); this is also how doubles are held
//   16       (0 | 4), (1 | 5), (2 | 6), (3 | 7)
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/workspace.hpp"
#include "machine/function.hpp"
#include "targets/x86/mnemonics.hpp"
#include "wave/interface.hpp"

namespace tepui::x86 {

using cpu::kWordBytes;
inline constexpr uint32_t kHalfBytes = 2;
inline constexpr uint32_t kYmmBytes = 32, kXmmBytes = 16, kCacheLineBytes = 64;
inline constexpr uint32_t kLanes = kYmmBytes / kWordBytes;    ///< In one register.
inline constexpr uint32_t kAllLaneBits = (1U << kLanes) - 1;  ///< What vmovmskps makes of a full mask.
/// A shift uses only these bits of its amount.
inline constexpr uint32_t kShiftAmountMask = 31;

inline constexpr uint8_t kScalarBank = 0, kVectorBank = 1;
inline constexpr machine::RegisterClass kScalar{kScalarBank}, kVector{kVectorBank};
/// The numbers of rsi, rdi and r8 to r14.
inline constexpr uint8_t kScalarRegisters[] = {6, 7, 8, 9, 10, 11, 12, 13, 14};
inline constexpr uint32_t kVectorRegisterCount = 15;

/// Immediates of vperm2f128, which take the same 128-bit half of both sources.
inline constexpr uint32_t kBothLowHalves = 0x20, kBothHighHalves = 0x31;

/// The longest run of bytes that one strided load may span.
inline constexpr uint32_t kMaxSpan = 2048;

// X(name). Where a comment names a Mnemonic or a Condition, that is in the instruction's `modifiers`. Blocks are in its
// immediates. The operations from LoadUniform to Atomic are memory accesses, whose fields namespace `memory` describes.
// clang-format off
#define TEPUI_X86_OPERATIONS(X)                                                                                       \
  X(ScalarUnary)    /* Applies a Mnemonic to a general register. */                                                   \
  X(ScalarBinary)   /* Applies a Mnemonic to two. */                                                                  \
  X(ScalarSelect)   /* Gives use 2 if a Condition holds between uses 0 and 1, and otherwise use 3. */                 \
  X(MultiplyHigh)   /* Gives the high word of an unsigned product. */                                                 \
  X(Divide)         /* Is unsigned. Division by zero gives the dividend. */                                           \
  X(MultiplyAdd)    /* Applies one of the three forms of a Mnemonic, which names the 132 form. */                     \
  X(Broadcast)      /* Copies a scalar to every lane. */                                                              \
  X(BufferSize)     /* Takes the same first use as an access. */                                              \
  X(LoadUniform)    /* Defines a value, of either bank, for each word of the element that the detail has a bit for. */\
  X(LoadStrided)    /* Defines rows. The offset is that of lane 0, and the detail is the stride. */                   \
  X(LoadSpaced)     /* Defines rows. The offset is the lowest lane's, and the detail names a row of the distances. */ \
  X(Gather)         /* Defines rows. If they need a check, a last use is the element's size.                        */\
  X(Prefetch)       /* Asks for as many cache lines as the detail says, in range or not. */                           \
  X(StoreUniform)   /* Has the value as its last use. */                                                              \
  X(StoreAdjacent)  /* Has a mask and rows. The offset is that of lane 0. */                                          \
  X(StoreSpaced)    /* Has a mask and rows. Its offset and detail are as for LoadSpaced. */                           \
  X(Scatter)        /* Has a mask and rows, and a vector of offsets. */                                               \
  X(ScatterAll)     /* Combines its last use into memory by the Mnemonic in the detail, with no mask and no check. */ \
  X(Atomic)         /* Is as Scatter, with comparators' rows last. The detail is the operation. Defines old rows. */  \
  X(Barrier)                                                                                                          \
  X(Jump)                                                                                                             \
  X(Repeat)         /* Jumps backwards, unless the kernel has been told to stop. */                                   \
  X(Branch)         /* Goes to the first block if a Condition holds between its uses, and otherwise to the second. */ \
  X(BranchIfAny)    /* Goes to the first block if some lane is set, and otherwise to the second. */                   \
  X(Return)
// clang-format on

/// What takes more than one instruction, or a choice among them once registers are known.
enum class Operation : uint8_t {
#define TEPUI_X86_ENUMERATOR(name) name,
  TEPUI_X86_OPERATIONS(TEPUI_X86_ENUMERATOR)
#undef TEPUI_X86_ENUMERATOR
};

/// The fields of a memory access.
namespace memory {

enum Immediate : uint8_t {
  kRegion,
  kDisplacement,
  kDetail,  ///< Each operation says what it is.
};

enum Use : uint8_t {
  kBuffer,  ///< Its offset in the buffer table, the high word of a window, or any constant for other regions.
  kOffset,
  kMask,  ///< Only in the operations that have a mask and rows.
  kFirstRow,
};

// The modifiers.
inline constexpr uint16_t kElementBytes = 0x7f;  ///< These bits hold the size of the element.
/// A LoadStrided or LoadSpaced of 16-bit elements leaves them side by side in the low half of its one row.
inline constexpr uint16_t kPacked = 0x80;
inline constexpr uint16_t kInRange = 0x100;   ///< It needs no check.
inline constexpr uint16_t kAllLanes = 0x200;  ///< The mask is full.
inline constexpr uint16_t kOnePlace = 0x400;  ///< Every lane has the same offset.
inline constexpr uint16_t kByNumber = 0x800;  ///< The first use is the buffer's number, which may name an outer entry.
inline constexpr uint16_t kUnrelated = 0x1000;  ///< Nothing is known of how the lanes' offsets relate.
/// The bits from here on count the last lanes that a StoreSpaced with kAllLanes leaves out.
inline constexpr uint32_t kIdleLanesShift = 13;

/// An entry of the buffer table takes 2 to this power bytes.
inline constexpr uint32_t kBufferEntryShift = 4;

}  // namespace memory

// The modifiers of a plain instruction: one whose opcode is a Mnemonic, and whose operands are its definition and then
// its uses.
inline constexpr uint16_t kHasImmediate = 1;  ///< The first immediate follows as the last operand.
inline constexpr uint16_t kCommutes = 2;      ///< The two uses may change places.
inline constexpr uint16_t kXmmResult = 4;     ///< The definition is the low half of its register.
inline constexpr uint16_t kXmmSource = 8;     ///< The last use is the low half of its register.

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

/// The payload of a machine constant. In a vector, a word stands in every lane.
struct Constant {
  enum Kind : uint32_t {
    Literal,
    Row,           ///< The value is an index into SelectedCode::rows.
    PushConstant,  ///< The value is the offset of a word.
    System,        ///< The value is a wave::SystemValue.
  };

  uint32_t value;
  Kind kind;
};

/// The contents of one vector register.
using Row = std::array<uint32_t, kLanes>;

struct SelectedCode {
  machine::Function function;
  std::vector<Row> rows;
  std::vector<uint32_t> stretches;  ///< As cpu::subgroups_of_stretches() gives them.
};

}  // namespace tepui::x86

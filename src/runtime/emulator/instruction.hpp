// Decoded instructions, and the table of what each opcode does. Each subject's file adds its own rows.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/emulator/wave.hpp"

namespace tepui::emulator {

/// The spaces of opcodes. VOP1, VOP2, VOPC and VOP3 share one, in VOP3's numbering.
// clang-format off
enum class Family : uint8_t {
  Sop1, Sop2, Sopk, Sopc, Sopp, Smem, Vop, Vop3p, Vintrp, Ds, Mubuf, Flat, Scratch, Global, Mimg, Export,
};
// clang-format on
constexpr unsigned kFamilies = static_cast<unsigned>(Family::Export) + 1;
constexpr uint16_t kVop2 = 0x100, kVop1 = 0x180;

/// How an ALU operand is read or written. A Mixed source is a float of 16 or 32 bits, as the instruction says.
enum class Type : uint8_t { None, Mask, Int16, Int32, Uint64, Int64, F16, F32, F64, Int16Pair, F16Pair, Mixed };

constexpr bool is_wide(Type type) { return type == Type::Uint64 || type == Type::Int64 || type == Type::F64; }
constexpr bool is_float(Type type) {
  return type == Type::F16 || type == Type::F32 || type == Type::F64 || type == Type::F16Pair;
}

enum Trait : uint16_t {
  kAccumulates = 1 << 0,     ///< The destination is the third source.
  kLiteralFactor = 1 << 1,   ///< A literal follows, and is the second source.
  kLiteralAddend = 1 << 2,   ///< A literal follows, and is the third source.
  kWritesMask = 1 << 3,      ///< Besides its result.
  kWritesExec = 1 << 4,      ///< A comparison's result goes to EXEC.
  kSaturates = 1 << 5,       ///< An integer result obeys `clamp`.
  kKeepsDenormals = 1 << 6,  ///< Whatever the mode.
  kDropsDenormals = 1 << 7,  ///< Whatever the mode.
  kSignals = 1 << 8,         ///< In IEEE mode, a signalling NaN makes the result a NaN.
  kWritesHighHalf = 1 << 9,
};

struct Instruction;
struct HalfWave;

/// A vector ALU operation that computes each lane from that lane's operands.
struct LaneRule {
  void (*compute)(HalfWave&) = nullptr;
  Type result = Type::None;
  std::array<Type, 4> sources = {};
};

/// What an atomic operation leaves in memory. `extra` is its second operand.
using Combine = uint64_t (*)(uint64_t old, uint64_t data, uint64_t extra);

/// What a memory operation moves for each lane.
struct Transfer {
  enum class Part : uint8_t { Whole, LowHalf, HighHalf };

  uint8_t bytes = 0;
  bool is_signed = false;
  Part part = Part::Whole;  ///< Of the register.
  Combine combine = nullptr;
  bool has_extra = false;
};

struct Operation {
  Family family;
  uint16_t opcode;
  std::string_view name;
  void (*execute)(Wave&, const Instruction&);
  uint16_t traits = 0;
  LaneRule rule;
  Transfer transfer;
};

/// The codes of a first source that say what the second word holds.
constexpr unsigned kDpp8 = 233, kDpp8FetchingInactive = 234, kSdwa = 249, kDpp16 = 250;

/// The fields of all vector ALU encodings. The masks have a bit for each source.
struct VectorFields {
  enum class Extension : uint8_t { None, Sdwa, Dpp16, Dpp8 };

  uint16_t destination = 0;
  uint16_t mask_destination = kVcc;
  std::array<uint16_t, 4> sources = {kNull, kNull, kVcc, kVcc};
  uint8_t negate = 0, absolute = 0;
  uint8_t select = 0;                        ///< op_sel. Bit 3 is for the destination.
  uint8_t select_high = 7, negate_high = 0;  ///< For the upper half of a pair.
  uint8_t output_modifier = 0;
  bool clamp = false;
  Extension extension = Extension::None;  ///< Its fields stay in the second word.
};

struct Instruction {
  const Operation* operation = nullptr;
  uint64_t bits = 0;     ///< The first two words.
  uint32_t literal = 0;  ///< If there is one.
  uint32_t words = 1;
  VectorFields vector;
  std::array<uint8_t, 12> image_addresses = {};  ///< MIMG's further address registers.

  uint32_t operator[](Field field) const { return field.of(bits); }
  bool flag(unsigned index) const { return bit(bits, index); }
  bool has(Trait trait) const { return (operation->traits & trait) != 0; }
};

class OperationTable {
 public:
  OperationTable();

  const Operation* find(Family family, unsigned opcode) const;
  const std::deque<Operation>& all() const { return operations_; }

  void add(std::span<const Operation> operations);
  /// For rows made in a loop: keeps a copy of the name.
  void add(Operation operation, std::string name);

 private:
  std::deque<Operation> operations_;
  std::deque<std::string> names_;
  std::array<std::vector<const Operation*>, kFamilies> by_opcode_;
};

/// Built on first use.
const OperationTable& operation_table();

// clang-format off
namespace scalar_arithmetic { void add_operations(OperationTable& table); }
namespace program_control { void add_operations(OperationTable& table); }
namespace scalar_memory { void add_operations(OperationTable& table); }
namespace vector_integers { void add_operations(OperationTable& table); }
namespace vector_floats { void add_operations(OperationTable& table); }
namespace vector_conversions { void add_operations(OperationTable& table); }
namespace vector_comparisons { void add_operations(OperationTable& table); }
namespace cross_lane { void add_operations(OperationTable& table); }
namespace lds { void add_operations(OperationTable& table); }
namespace device_memory { void add_operations(OperationTable& table); }
namespace images { void add_operations(OperationTable& table); }
namespace pixel_instructions { void add_operations(OperationTable& table); }
// clang-format on

/// Decodes the instruction at the start of `code`, which is not empty. Fails on one that is unknown or illegal.
Instruction decode(std::span<const uint32_t> code);

/// The value of a source that is not a VGPR. `type` gives constants their width and form.
uint64_t scalar_source(const Wave& wave, const Instruction& instruction, unsigned code, Type type);

}  // namespace tepui::emulator

// The machine IR: what instruction selection makes, and register allocation rewrites. It knows no target.
//
// Before allocation a function is in SSA form over virtual registers ("values"). On the CFG of each bank:
//  - a definition dominates its uses;
//  - every edge goes forward in the layout, except back edges to loop headers, and loops nest in the layout;
//  - no edge is critical. Split such an edge with an empty block; the emitter can skip it if it stays empty.
// After allocation every operand has a location, and the only generic instructions left are Move and Swap.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "support/handle.hpp"

namespace tepui::machine {

inline constexpr uint32_t kNone = UINT32_MAX;

using Value = Handle<struct ValueTag>;
using Block = Handle<struct BlockTag>;

/// Registers 0 to size - 1, allocated apart from all others. The target maps the numbers to its own.
struct Bank {
  std::string_view name;
  uint32_t size = 0;
  /// Whether a write leaves inactive lanes alone. If so the bank lives on the logical CFG, else on the linear one.
  bool spares_inactive_lanes = false;
};

/// `size` consecutive registers of a bank. The first is a multiple of `alignment`, a power of two that divides `size`.
struct RegisterClass {
  uint8_t bank = 0;
  uint8_t size = 1;
  uint8_t alignment = 1;

  friend bool operator==(RegisterClass, RegisterClass) = default;
};

/// Generic opcodes. A target numbers its own from FirstTarget.
enum class Opcode : uint16_t {
  Phi,        ///< First in its block. One use for each edge of its bank's CFG, in the order they were added.
  Copy,       ///< One definition and one use, of the same bank and size.
  Collect,    ///< Defines a tuple from its pieces, in order.
  Split,      ///< Defines all the pieces of a tuple, in order.
  Undefined,  ///< Defines a value with any contents.
  /// Made by allocation: one register's worth, from a register, a slot or a constant, to a register or a slot. The
  /// operands' values give the bank and the constant. It may come between any two instructions, so state that the
  /// allocator does not see (condition flags) must not live from one instruction to the next.
  Move,
  Swap,  ///< Made by allocation: exchanges the registers of its two definitions.
  FirstTarget,
};

struct Location {
  enum class Kind : uint8_t {
    None,
    Register,  ///< `index` is the first register.
    Slot,      ///< `index` is the first spill slot. Each bank numbers its own, and a slot holds one register.
    Constant,  ///< The operand's value is a constant; `index` is the first of its registers that is meant.
  };

  Kind kind : 8 = Kind::None;
  uint32_t index : 24 = 0;

  static Location in_register(uint32_t index) { return {Kind::Register, index}; }
  static Location in_slot(uint32_t index) { return {Kind::Slot, index}; }
  bool is_register() const { return kind == Kind::Register; }
  friend bool operator==(Location, Location) = default;
};

enum class Constraint : uint8_t {
  Register,          ///< Any register of the class. A definition may get the register of a use that dies.
  Fixed,             ///< The register that `location` names. A fixed definition shares it with no use but a fixed one.
  EarlyClobber,      ///< Definition: shares no register with a use. One that nothing reads is a temporary.
  Tied,              ///< Use: is in the register of the first definition of its bank, which no other use is in.
  Reused,            ///< Use: as Register, but the code is shorter if that definition takes over its register.
  RegisterOrMemory,  ///< Use: may be a slot or a constant. At most one such use in a bank is, for each instruction.
  ReusedOrMemory,    ///< Use: both of the above.
  Anywhere,          ///< Use: may be a slot or a constant, however many others are.
};

struct Operand {
  Value value;  ///< None for an undefined operand of a Phi, or a target's operand that allocation ignores.
  Constraint constraint = Constraint::Register;
  Location location;

  Operand() = default;
  Operand(Value of, Constraint with = Constraint::Register) : value(of), constraint(with) {}

  static Operand fixed(Value value, uint32_t first_register) {
    Operand operand(value, Constraint::Fixed);
    operand.location = Location::in_register(first_register);
    return operand;
  }
};

struct Instruction {
  Opcode opcode = Opcode::Undefined;
  uint16_t definition_count = 0;
  uint32_t use_count = 0;
  uint32_t first_operand = 0;  ///< In Function::operands: the definitions, then the uses.
  /// A bit for each bank whose registers are all lost here (a call, a barrier): what lives across is in slots.
  uint8_t clobbered_banks = 0;
  /// A branch, or what must stay next to it. Terminators come last and define nothing, and only the first has uses.
  /// Moves for an edge go before it, so it uses a bank only where its CFG has several successors, or none.
  bool terminator = false;
  uint16_t modifiers = 0;  ///< The target's own, like the rest.
  /// The position in wave code that it was selected for. See Trace for what it is after allocation.
  uint32_t origin = kNone;
  uint32_t immediates[3] = {};
};

struct ValueInfo {
  RegisterClass register_class;
  bool is_constant = false;
  uint32_t origin = kNone;  ///< In a traced module, a position in wave code that has a name and whose value it holds.
  uint64_t payload = 0;     ///< Tells the target which constant.
};

struct BlockInfo {
  uint32_t begin = 0, end = 0;  ///< In Function::instructions.
  bool rare = false;            ///< Seldom run, so a good place to spill. Loop depth is worked out from the edges.
};

struct Edge {
  enum Kind : uint8_t { Linear = 1, Logical = 2, Both = 3 };

  Block from, to;
  Kind kind = Both;
};

struct Function {
  Table<Value, ValueInfo> values;
  Table<Block, BlockInfo> blocks;
  std::vector<Block> layout;  ///< The entry is first.
  std::vector<Edge> edges;
  std::vector<Instruction> instructions;  ///< In layout order.
  std::vector<Operand> operands;
  uint32_t origin = kNone;  ///< Given to what is appended from here on.

  Value add_value(RegisterClass register_class) { return values.add({register_class}); }

  /// Anything that the target can make at any point from no allocated register: a literal, a load from a constant
  /// pool or of a kernel argument. It has no definition and is never spilled. The allocator rematerializes it with a
  /// Move where it is needed, or ahead of a loop that has room. Ask once for each constant, so that uses share it.
  Value add_constant(RegisterClass register_class, uint64_t payload) {
    return values.add({register_class, true, kNone, payload});
  }

  /// A block can be named by edges and branches before it is started.
  Block add_block() { return blocks.add({}); }
  void add_edge(Block from, Block to, Edge::Kind kind = Edge::Both) { edges.push_back({from, to, kind}); }

  /// Puts the block next in the layout, and makes it the one that append() fills.
  void start_block(Block block) {
    blocks[block].begin = blocks[block].end = static_cast<uint32_t>(instructions.size());
    layout.push_back(block);
  }

  /// The reference lasts until the next call. A loop's phi gets its last use later, through uses().
  Instruction& append(Opcode opcode, std::span<const Operand> definitions, std::span<const Operand> uses);
  Instruction& append(Opcode opcode, std::initializer_list<Operand> definitions, std::initializer_list<Operand> uses) {
    return append(opcode, std::span(definitions), std::span(uses));
  }

  std::span<const Instruction> instructions_of(Block block) const {
    return {instructions.data() + blocks[block].begin, instructions.data() + blocks[block].end};
  }
  std::span<Operand> definitions(const Instruction& of) {
    return {operands.data() + of.first_operand, of.definition_count};
  }
  std::span<const Operand> definitions(const Instruction& of) const {
    return {operands.data() + of.first_operand, of.definition_count};
  }
  std::span<Operand> uses(const Instruction& of) {
    return {operands.data() + of.first_operand + of.definition_count, of.use_count};
  }
  std::span<const Operand> uses(const Instruction& of) const {
    return {operands.data() + of.first_operand + of.definition_count, of.use_count};
  }
};

/// What the target-free passes know of a target.
struct Machine {
  std::span<const Bank> banks;                        ///< At most 8, of at most 256 registers.
  std::string_view (*opcode_name)(Opcode) = nullptr;  ///< For printing the target's opcodes.
};

}  // namespace tepui::machine

// Facts about opcodes and their operands, from opcodes.txt and SPIRV-Headers' grammar.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ir/op.hpp"
#include "support/flags.hpp"

namespace tepui::ir {

/// Passes do not decide from the first six of these, but ask effects.hpp.
enum class Trait : uint32_t {
  Pure = 1 << 0,         ///< The result depends on the operands alone (and on the active lanes, if Convergent).
  Cheap = 1 << 1,        ///< Pure, and harmless where the program would not have run it.
  Convergent = 1 << 2,   ///< Depends on which lanes are active: never moved or merged across control flow.
  Reads = 1 << 3,        ///< Reads memory or other state.
  Writes = 1 << 4,       ///< Writes memory, or makes the writes of others visible.
  Effect = 1 << 5,       ///< Stays even if nothing uses its result.
  Commutative = 1 << 6,  ///< In its two operands.
  Elementwise = 1 << 7,  ///< Component i of the result comes from component i of each vector operand.
  Signless = 1 << 8,     ///< Takes and gives integer types of either signedness, to the same effect.
  Control = 1 << 9,      ///< A marker of structure or an edge, which has a link.
  Terminator = 1 << 10,  ///< Ends a region.
  HasType = 1 << 11,     ///< In SPIR-V, has a result type,
  HasResult = 1 << 12,   ///< has a result ID,
  IdsFirst = 1 << 13,    ///< and has no ID after a literal.
  DeclaresType = 1 << 14,
  Preamble = 1 << 15,    ///< Says something of the module as a whole.
  Note = 1 << 16,        ///< A name or a decoration.
  Slow = 1 << 17,        ///< Elementwise, but several times the cost of an addition.
  Collective = 1 << 18,  ///< Has no result that depends on the lanes, but they must reach it together.
};
TEPUI_FLAG_OPERATORS(Trait)

/// Which instruction set numbers an opcode. Newer ones are SPIR-V's, but missing from the headers of this build.
enum class Origin : uint8_t { Tepui, Core, Glsl, Newer };
enum class Quantifier : uint8_t { One, Optional, Any };

struct Operand {
  OperandKind kind;
  Quantifier quantifier;
};

struct OperandRange {
  uint16_t first, count;
};

struct OpInfo {
  uint16_t name;
  uint16_t number;
  Origin origin;
  uint8_t required_words;  ///< Not counting the result and its type.
  uint8_t leading_ids;     ///< How many operands at the start are IDs; 255 for any number.
  uint8_t plain_literals;  ///< How many words after those are sure to be literals that need no look; 255 for all.
  OperandRange operands;
  char signature[8];  ///< See opcodes.txt.
};

extern const OpInfo kOpInfo[];
extern const Trait kOpTraits[];  // apart, since every pass asks for them at every instruction

inline const OpInfo& info(Op op) { return kOpInfo[static_cast<size_t>(op)]; }
/// Whether `op` has any of `traits`.
inline bool is(Op op, Trait traits) { return has(kOpTraits[static_cast<size_t>(op)], traits); }
inline bool is_all(Op op, Trait traits) { return (kOpTraits[static_cast<size_t>(op)] & traits) == traits; }

std::string_view name_of(Op op);
std::optional<Op> op_named(std::string_view name);
extern const std::span<const Op> kCoreOpsByNumber;
/// Op::Count if there is none.
inline Op core_op(uint32_t number) { return number < kCoreOpsByNumber.size() ? kCoreOpsByNumber[number] : Op::Count; }
Op glsl_op(uint32_t number);

/// Masks are written `A|B`, and values that have no name as numbers.
std::string name_of(OperandKind kind, uint32_t value);
std::optional<uint32_t> enumerant_named(OperandKind kind, std::string_view name);

/// Which operand words are literals in instruction `number` of the extended set `set`. Bit 31 stands for the rest.
uint32_t debug_literal_mask(std::string_view set, uint32_t number);

/// Refuses operands that the grammar does not allow: `ids` of them are IDs.
void check_operands(Op op, size_t ids, std::span<const uint32_t> literals);

/// Steps through the words of an instruction's operands in SPIR-V's order, saying what each must be.
class OperandWalker {
 public:
  explicit OperandWalker(Op op);

  bool may_continue() const { return size_ > 0; }
  bool may_stop() const { return size_ == 0 || (!in_string_ && pending_[size_ - 1].quantifier != Quantifier::One); }
  OperandKind kind() const { return pending_[size_ - 1].kind; }
  /// Steps over IDs. Past what the grammar describes, it gives OperandKind::Literal.
  OperandKind next_literal();
  /// Steps over one word. Its value matters if it is a literal.
  void advance(uint32_t word) {
    const Operand operand = pending_[size_ - 1];
    in_string_ = operand.kind == OperandKind::String && (word >> 24) != 0;
    if (operand.quantifier != Quantifier::Any && !in_string_) --size_;
    if (operand.kind >= OperandKind::NestedOpcode) expect_parameters(operand.kind, word);
  }

 private:
  /// Those that follow a nested opcode or an enumerant.
  void expect_parameters(OperandKind kind, uint32_t word);
  void expect(OperandRange operands);

  std::array<Operand, 128> pending_;  // last first
  uint32_t size_ = 0;
  bool in_string_ = false;
};

}  // namespace tepui::ir

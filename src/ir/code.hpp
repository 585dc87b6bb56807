// Instructions, and the flat arrays that hold them. docs/ir.md describes the IR as a whole.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ir/grammar.hpp"
#include "support/handle.hpp"
#include "support/list.hpp"

namespace tepui::ir {

/// An instruction and its result: a position in a function's code, or in the module's globals. Positions of one
/// function compare in program order. A default one is "none" and tests false.
class Value {
 public:
  constexpr Value() = default;
  static constexpr Value local(size_t index) { return Value(static_cast<uint32_t>(index)); }
  static constexpr Value global(size_t index) { return Value(static_cast<uint32_t>(index) | kGlobal); }

  constexpr bool is_local() const { return bits_ < kGlobal; }
  constexpr bool is_global() const { return !is_local() && bits_ != kNone; }
  constexpr uint32_t index() const { return bits_ & ~kGlobal; }
  /// Differs between any two values: for hashing.
  constexpr uint32_t bits() const { return bits_; }
  constexpr Value next() const { return Value(bits_ + 1); }
  constexpr Value previous() const { return Value(bits_ - 1); }
  /// What `table` has at the index of a local value. Any other value stands for itself. This has no branch, since
  /// none could be predicted, so it always reads the table, which must not be empty.
  constexpr Value through(const Value* table) const {
    const uint32_t stays = 0 - (bits_ >> 31);
    return Value((table[bits_ & ~stays].bits_ & ~stays) | (bits_ & stays));
  }
  constexpr explicit operator bool() const { return bits_ != kNone; }
  friend constexpr auto operator<=>(Value, Value) = default;

 private:
  static constexpr uint32_t kGlobal = 1U << 31, kNone = UINT32_MAX;
  constexpr explicit Value(uint32_t bits) : bits_(bits) {}
  uint32_t bits_ = kNone;
};

/// A global that declares a type.
using Type = Handle<struct TypeTag>;
inline Type as_type(Value global) { return Type(global.index()); }
inline Value as_value(Type type) { return Value::global(type.index()); }

/// An index into Module::places.
using Location = Handle<struct LocationTag>;
/// The head of a list of names and decorations in the module. Lists never change, so instructions may share them.
using Note = Handle<struct NoteTag>;

using Values = List<Value>;
using Words = List<uint32_t>;

/// The decorations that are part of a value's identity.
enum class Flags : uint8_t {
  None = 0,
  RelaxedPrecision = 1 << 0,
  NoContraction = 1 << 1,
  NonUniform = 1 << 2,
  Decorated = 1 << 3,  ///< Has other decorations among its notes, so it is neither simplified nor merged.
};
TEPUI_FLAG_OPERATORS(Flags)

/// The values that an instruction uses and its literal words are kept apart, each in SPIR-V's order.
struct Inst {
  Op op = Op::Nop;
  Flags flags = Flags::None;
  uint16_t operand_count = 0;
  uint16_t literal_count = 0;
  Type type;
  /// If, Switch, Loop, Scope: its End. Else, Case, End: its construct. Exit, Repeat, Fallthrough: its target.
  Value link;
  Location location;
  Note notes;
  Value* words = nullptr;

  Values operands() const { return {words, operand_count}; }
  std::span<Value> operands() { return {words, operand_count}; }
  Value operand(size_t index) const { return words[index]; }
  Words literals() const { return {reinterpret_cast<const uint32_t*>(words + operand_count), literal_count}; }
  std::span<uint32_t> literals() { return {reinterpret_cast<uint32_t*>(words + operand_count), literal_count}; }
  uint32_t literal(size_t index) const { return literals()[index]; }
};

inline bool opens_construct(Op op) { return op == Op::If || op == Op::Switch || op == Op::Loop || op == Op::Scope; }

/// The positions from `first` up to `last`, which is not among them.
struct Range {
  struct Iterator {
    Value at;
    Value operator*() const { return at; }
    void operator++() { at = at.next(); }
    bool operator!=(Iterator other) const { return at != other.at; }
  };
  Value first, last;

  Iterator begin() const { return {first}; }
  Iterator end() const { return {last}; }
  size_t size() const { return last.index() - first.index(); }
  bool contains(Value value) const { return first <= value && value < last; }
};

/// A way into a join: each of the phis takes its operand number `index` from it.
struct Edge {
  Range phis;
  uint32_t index = 0;
};

/// An array of instructions. Adding to it frees nothing, so references and spans that were taken earlier can still be
/// read.
class Code {
 public:
  static constexpr size_t kMaxOperands = UINT16_MAX;

  Code() = default;
  Code(const Code& other);
  Code(Code&& other) noexcept { swap(other); }
  Code& operator=(Code other) noexcept { return swap(other), *this; }
  ~Code() = default;

  size_t size() const { return insts_.size(); }
  Range positions() const { return {Value::local(0), Value::local(size())}; }
  const Inst* begin() const { return insts_.data(); }
  const Inst* end() const { return insts_.data() + size(); }
  Inst* begin() { return insts_.data(); }
  Inst* end() { return insts_.data() + size(); }
  const Inst& operator[](Value at) const { return insts_[at.index()]; }
  Inst& operator[](Value at) { return insts_[at.index()]; }
  List<Inst> operator[](Range range) const { return {insts_.data() + range.first.index(), range.size()}; }

  /// The first instruction with this opcode at or after `from`, or none.
  Value find(Op op, Value from = Value::local(0)) const;
  bool contains(Op op) const { return bool(find(op)); }

  void reserve(size_t count);
  /// Takes all but the operands and literals from `inst`. Each operand goes through `map`.
  template <class Map = std::identity>
  Value add(const Inst& inst, Values operands, Words literals, Map map = {});
  void pop_back() { insts_ = insts_.first(size() - 1); }
  /// Puts straight-line code that uses only globals before a function's, and renumbers that.
  void prepend(const Code& first);
  /// Drops the Nops of a function, which nothing may use, and renumbers the rest.
  void compact();

  /// The phis that follow an End, a Loop or a Case.
  Range phis(Value marker) const;
  /// Of an Exit, Repeat or Fallthrough, or into a Loop or Case from outside. Anything else has one without phis.
  Edge edge(Value at) const;
  /// The Else, Case or End that closes the region which `at` is directly in. Linear in that region.
  Value region_end(Value at) const;
  /// For each instruction, the position from which its value is no longer visible.
  std::vector<Value> visibility_limits() const;

 private:
  /// The start of some memory, which owns the block that it took over from. The rest is not initialized, so that
  /// unused pages are never touched.
  struct Block;
  struct FreeBlock {
    void operator()(Block* block) const;
  };
  using Blocks = std::unique_ptr<Block, FreeBlock>;

  static void* add_block(Blocks& blocks, size_t bytes);
  void swap(Code& other) noexcept;
  void make_room(size_t words);

  std::span<Inst> insts_;  // in the newest of inst_blocks_
  size_t capacity_ = 0;
  std::span<Value> room_;  // what is left of the newest of word_blocks_; at most kMaxOperands
  Blocks inst_blocks_, word_blocks_;
};

template <class Map>
[[gnu::always_inline]] inline Value Code::add(const Inst& inst, Values operands, Words literals, Map map) {
  const size_t count = operands.size() + literals.size();
  if (room_.size() < count || size() == capacity_) [[unlikely]]
    make_room(count);
  Value* word = std::exchange(room_, room_.subspan(count)).data();
  const Value at = Value::local(size());
  Inst& added = *std::construct_at(end(), inst);
  insts_ = {insts_.data(), size() + 1};
  added.operand_count = static_cast<uint16_t>(operands.size());
  added.literal_count = static_cast<uint16_t>(literals.size());
  added.words = word;
  for (const Value operand : operands) *word++ = map(operand);
  for (const uint32_t literal : literals) *word++ = Value::local(literal);
  return at;
}

inline Range Code::phis(Value marker) const {
  Value last = marker.next();
  while (last.index() < size() && (*this)[last].op == Op::Phi) last = last.next();
  return {marker.next(), last};
}

[[gnu::always_inline]] inline Edge Code::edge(Value at) const {
  const Inst& inst = (*this)[at];
  switch (inst.op) {
    case Op::Loop:
    case Op::Case: return {phis(at), 0};
    case Op::Repeat: return {phis(inst.link), 1};
    case Op::Fallthrough: return {phis(at.next()), 1};
    case Op::Exit: return {phis((*this)[inst.link].link), inst.literal(0)};
    default: return {};
  }
}

/// SPIR-V's literal strings.
std::string decode_string(Words words);
std::vector<uint32_t> encode_string(std::string_view text);

/// The literals of a Case: whether it is the default, then two words for each value, the low one first.
inline bool is_default(const Inst& case_marker) { return case_marker.literal(0) != 0; }
inline size_t case_count(const Inst& case_marker) { return case_marker.literal_count / 2; }
inline uint64_t case_value(const Inst& case_marker, size_t index) {
  return case_marker.literal(1 + 2 * index) | uint64_t{case_marker.literal(2 + 2 * index)} << 32;
}

}  // namespace tepui::ir

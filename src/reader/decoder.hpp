// Splits a module's words into instructions, and their operands into values and literals.
#pragma once

#include <span>
#include <vector>

#include "ir/module.hpp"

namespace tepui::reader {

using Id = Handle<struct IdTag>;
using BlockId = Handle<struct BlockTag>;

/// An instruction in the input.
struct Encoded {
  const uint32_t* words = nullptr;

  uint32_t size() const { return words[0] >> 16; }
  spv::Op opcode() const { return spv::Op(words[0] & 0xffff); }
  Encoded next() const { return {words + size()}; }
  /// Word `index` after the opcode, which must be there.
  uint32_t operator[](uint32_t index) const {
    if (index + 1 >= size()) fail("too few operands");
    return words[index + 1];
  }
  std::span<const uint32_t> from(uint32_t index) const {
    if (index + 1 > size()) fail("too few operands");
    return {words + index + 1, words + size()};
  }
  bool operator==(const Encoded&) const = default;
};

/// The same with its IDs looked up. It is overwritten by the next one.
struct Decoded : ir::Expression {
  Id result;
  /// The positions in `operands` that hold a stand-in for an ID which is defined later.
  std::vector<std::pair<size_t, Id>> forward;
};

class Decoder {
 public:
  /// What is known of an ID. Its flags and notes come before its definition.
  struct Entry {
    ir::Value value;
    ir::Note notes;
    BlockId block;  ///< For a label.
    ir::Flags flags = ir::Flags::None;
    bool is_wide = false;    ///< A 64-bit integer that a function defines.
    bool is_hidden = false;  ///< The region that defines it has ended.
  };

  /// Checks the header, and that the instructions fill the module exactly.
  Decoder(std::span<const uint32_t> words, ir::Module& module);

  Encoded begin() const { return {words_.data() + kHeaderWords}; }
  Encoded end() const { return {words_.data() + words_.size()}; }
  /// About how many instructions there are of each kind, to make room for them at once.
  size_t note_count = 0, global_count = 0;
  /// Each OpFunction.
  std::vector<Encoded> functions;
  /// Is set by each use of a hidden ID.
  bool has_hidden_uses = false;

  /// The instruction that an error is blamed on.
  Encoded current;
  size_t current_offset() const { return current.words - words_.data(); }

  Id id(uint32_t word) const {
    if (word == 0 || word >= entries_.size()) refuse_id("outside the bound", word);
    return Id(word);
  }
  Entry& operator[](Id id) { return entries_[id]; }
  /// The ID must be defined.
  ir::Value value(uint32_t word) {
    const ir::Value found = use(word);
    if (!found) refuse_id("not defined here", word);
    return found;
  }
  ir::Type type(uint32_t word) {
    const ir::Value found = value(word);
    if (found.is_local() || !is(module_[found].op, ir::Trait::DeclaresType)) refuse_id("not a type", word);
    return as_type(found);
  }
  void define(Id id, ir::Value value) {
    if (entries_[id].value) refuse_id("defined twice", id.index());
    entries_[id].value = value;
  }

  /// Whether it may be debug information or the like, which can stand among phis and parameters.
  bool may_be_remark(Encoded inst) const {
    const spv::Op opcode = inst.opcode();
    return opcode == spv::Op::OpLine || opcode == spv::Op::OpNoLine ||
           (opcode == spv::Op::OpExtInst && inst[2] != glsl_set_);
  }

  static ir::Op op(Encoded inst) {
    const ir::Op found = ir::core_op(static_cast<uint32_t>(inst.opcode()));
    if (found == ir::Op::Count || info(found).origin == ir::Origin::Newer) refuse_opcode(inst);
    return found;
  }
  /// `skipped` operands at the start are left out. With `may_look_forward`, an undefined ID is no error.
  Decoded& decode(Encoded inst, bool may_look_forward = false, uint32_t skipped = 0);
  /// If the instruction that was just decoded repeats one value, spells that out where its length is known.
  void expand_replication();

 private:
  static constexpr size_t kHeaderWords = 5;

  [[noreturn]] static void refuse_opcode(Encoded inst);
  [[noreturn]] static void refuse_id(const char* fault, uint32_t word);
  ir::Value use(uint32_t word) {
    const Entry& entry = entries_[id(word)];
    has_hidden_uses |= entry.is_hidden;
    return entry.value;
  }
  void note_undefined(uint32_t word, size_t position, bool may_look_forward);
  void set_operand(size_t position, uint32_t word, bool may_look_forward);
  void decode_operands(std::span<const uint32_t> words, bool may_look_forward, uint32_t skipped);
  void walk_operands(std::span<const uint32_t> words, bool may_look_forward, uint32_t skipped);
  void decode_extended(std::span<const uint32_t> words, bool may_look_forward);

  std::span<const uint32_t> words_;
  ir::Module& module_;
  Table<Id, Entry> entries_;
  Decoded decoded_{};
  // For `decoded_`, with room for the longest instruction.
  std::vector<ir::Value> operands_;
  std::vector<uint32_t> literals_;
  uint32_t glsl_set_ = 0;
};

}  // namespace tepui::reader

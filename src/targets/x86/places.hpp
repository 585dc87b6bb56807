// Says where the operands of allocated instructions are, and moves values from one such place to another.
#pragma once

#include <map>
#include <optional>

#include "targets/x86/conventions.hpp"

namespace tepui::x86 {

class Places {
 public:
  Places(const SelectedCode& selected, const cpu::WorkspaceLayout& layout, Assembler& code)
      : selected_(selected), layout_(layout), code_(code), pool_offsets_(selected.function.values.size()) {}

  Assembler& code() { return code_; }
  const machine::Function& function() const { return selected_.function; }
  const Row& row(uint32_t number) const { return selected_.rows[number]; }

  /// A register, a slot, an entry of the pool, an immediate, or one word in memory that stands for a whole vector.
  Argument of(const machine::Operand& operand);
  Argument result(const machine::Instruction& instruction, size_t index = 0) {
    return of(function().definitions(instruction)[index]);
  }
  Argument use(const machine::Instruction& instruction, size_t index) {
    return of(function().uses(instruction)[index]);
  }
  /// As of(), but a word that stands for a vector is first broadcast into the scratch register.
  Argument whole(const machine::Operand& operand);
  /// Where a constant is when it is in no register. A vector is added to the pool on first use.
  Argument constant(machine::Value value);
  /// An entry of the pool that has these words.
  Argument pooled(const Row& words);

  /// Loads the argument into `scratch`, unless it is a register.
  Argument in_register(Argument argument, Argument scratch);
  /// The moves leave the flags alone. From memory to memory, they overwrite eax or the scratch vector.
  void move(Argument to, Argument from);
  void move(Argument to, const machine::Operand& from);
  void swap(Argument a, Argument b);

 private:
  bool is_vector(machine::Value value) const { return function().values[value].register_class.bank == kVectorBank; }

  const SelectedCode& selected_;
  const cpu::WorkspaceLayout& layout_;
  Assembler& code_;
  Table<machine::Value, std::optional<uint32_t>> pool_offsets_;
  std::map<Row, uint32_t> pooled_rows_;
};

}  // namespace tepui::x86

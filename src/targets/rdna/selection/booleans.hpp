// Selects comparisons, logic and selects. Every Boolean is a lane mask, whose bits mean something only in the lanes
// that are active. A comparison that the scalar unit can make is repeated at each use, since its result is in SCC.
#pragma once

#include "targets/rdna/selection/values.hpp"

namespace tepui::rdna::selection {

bool is_comparison(Op op);

/// A scalar instruction, not yet appended, that sets SCC to a condition or to its opposite.
struct Test {
  Mnemonic mnemonic;
  Source a, b;
  bool is_inverted = false;
};

class BooleanSelector {
 public:
  BooleanSelector(const Survey& survey, Writer& writer, Values& values)
      : survey_(survey), writer_(writer), values_(values) {}

  Source comparison(Value at);
  Source logic(Value at);
  /// Selects an OpSelect of any type.
  Source choice(Value at);
  /// Gives `a + b`, and one more if the scalar comparison holds.
  Source scalar_sum_with_carry(Source a, Source b, Value comparison);
  /// Selects `x * (condition ? 1.0 : 0.0)` as a choice between x and zero. It gives none for any other instruction.
  std::optional<Source> product_with_condition(Value at);
  Source ballot(const Inst& inst);

  bool is_scalar_comparison(Value value) const;
  /// Gives the condition's mask, perhaps in VCC, so the caller must use it in the next instruction.
  Source mask_for_next_instruction(Value condition);
  /// The condition must be the same in all active lanes.
  Test test(Value condition);
  /// Appends a terminator that goes to one of the blocks.
  void branch(const Test& test, machine::Block if_true, machine::Block if_false);

 private:
  Source vector_comparison(const Inst& inst, Source result);
  Source and_or(const Inst& inst);
  Source scalar_choice(const Test& test, Source if_true, Source if_false);
  machine::Instruction& append_with_test(Macro macro, List<Source> results, Test test, List<Source> choices);

  const Survey& survey_;
  Writer& writer_;
  Values& values_;
};

}  // namespace tepui::rdna::selection

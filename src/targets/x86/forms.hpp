// The machine values that stand for each value of wave code.
//
// A value is made in every form that it can have, and wave::sweep() removes those that nothing used. So a user just
// asks for the form that it likes, and a pattern that takes in an operand's own operands (a fused comparison or
// multiplication) need not tell that operand.
#pragma once

#include <vector>

#include "cpu/wave_facts.hpp"
#include "targets/x86/builder.hpp"

namespace tepui::x86 {

class Forms {
 public:
  Forms(cpu::WaveFacts& facts, Builder& builder) : facts_(facts), builder_(builder), forms_(facts.code().size()) {}

  cpu::WaveFacts& facts() { return facts_; }
  Builder& builder() { return builder_; }

  /// Lane 0's word, in a general register.
  machine::Value scalar(ir::Value value);
  /// The words of all lanes, or the first row of a double.
  Vector vector(ir::Value value);
  /// Of a double.
  Vector second_row(ir::Value value);
  /// Of a Boolean, if it has been made.
  Vector negation(ir::Value value) const { return value.is_local() ? forms_[value.index()].negation : Vector(); }
  /// The 16-bit results of a WaveToHalf or of some loads, not widened to words. Absent for other values.
  Vector packed_halves(ir::Value value) const {
    return value.is_local() ? forms_[value.index()].packed_halves : Vector();
  }
  /// The lanes of `mask` in which the condition is as `holds` says.
  Vector where(Vector mask, ir::Value condition, bool holds);

  void define(ir::Value at, machine::Value scalar);
  void define(ir::Value at, Vector vector);
  void define_double(ir::Value at, Vector first_row, Vector second_row);
  void define_boolean(ir::Value at, Vector vector, Vector negation);
  void define_halves(ir::Value at, Vector words, Vector packed_halves);
  /// For a copy or a cast, which keeps the bits.
  void define_as(ir::Value at, ir::Value source);

  void pass_barrier(ir::Value barrier);
  /// Tells each machine value the first named value of wave code that it holds.
  void record_origins();

 private:
  struct Entry {
    machine::Value scalar;  ///< Only where WaveFacts::has_scalar() holds.
    Vector vector, second_row, negation, packed_halves;
  };
  struct Respread {
    ir::Value value;
    Vector vector;
  };

  Vector spread(ir::Value value);
  Vector spread_again(ir::Value value);

  cpu::WaveFacts& facts_;
  Builder& builder_;
  std::vector<Entry> forms_;
  ir::Value last_barrier_ = ir::Value::local(0);
  /// The vectors that have been made again from their scalars since the last barrier, all in `respread_block_`.
  std::vector<Respread> respread_;
  machine::Block respread_block_;
};

}  // namespace tepui::x86

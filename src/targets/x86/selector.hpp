// Instruction selection: wave code to machine IR. select.cpp has the forms of values and control flow, and the other
// select_*.cpp files a subject each.
//
// Each value is made in every form that it can have, and wave::sweep() removes those that nothing used. So a pattern
// that takes in an operand's own operands (a fused comparison or multiplication) need not tell that operand.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analyses/upper_bounds.hpp"
#include "ir/wave.hpp"
#include "targets/x86/program.hpp"
#include "wave/flow.hpp"
#include "wave/interface.hpp"

namespace tepui::x86 {

/// Immediates of vshufps and vroundps.
inline constexpr uint32_t kEvenWords = 0b10'00'10'00, kOddWords = 0b11'01'11'01, kRoundToZero = 11;

Program select_instructions(const ir::Module& module, const wave::Interface& interface);

class Selector final : wave::FlowTarget {
 public:
  Selector(const ir::Module& module, const wave::Interface& interface);
  Program run();

 private:
  using Value = ir::Value;
  using Inst = ir::Inst;
  /// Sixteen lanes take two registers, or one twice if the value is uniform. Eight have one, twice.
  using Vector = wave::Registers;
  using Constraint = machine::Constraint;
  using Rows = FixedVector<Vector, 4>;

  struct Forms {
    machine::Value scalar;  ///< Lane 0's, for an integer or a Boolean that is not varying.
    Vector vector;
    Vector second;  ///< A double's second row, a Boolean's negation where that comes free, or packed halves.
  };
  struct Use {
    Vector value;
    Constraint constraint = Constraint::Register;
  };
  struct Comparison {
    Condition condition;
    machine::Value left, right;
  };
  /// An access, and the form of its offset.
  struct Site {
    ir::Access access;
    const wave::Region& region;
    bool is_strided = false;
    int32_t stride = 0;  ///< Between lanes, in bytes.
    bool is_uniform() const { return is_strided && stride == 0; }
  };

  /// Loads that are made together, and how many bytes they span.
  struct Neighbours {
    FixedVector<Value, 16> loads;
    uint32_t bytes = 0;
  };

  // select.cpp
  void select(ir::Range instructions, Vector mask) override;
  Storage mask_storage() override { return {kVector, is_wide_}; }
  Vector constant_mask(bool all_lanes) override { return all_lanes ? ones_ : zeros_; }
  Vector where(Vector mask, Value condition, bool holds) override;
  Vector either(Vector a, Vector b) override;
  Vector blend(Vector old, Vector fresh, Vector mask) override;
  Storage phi_storage(Value phi) override;
  Vector phi_input(Value phi, Value operand) override;
  void bind_phi(Value phi, Vector registers) override;
  void branch(Value condition, machine::Block holds, machine::Block fails) override;
  void branch_if_any(Vector mask, machine::Block some, machine::Block none) override;
  void jump(machine::Block target, bool is_backward) override;
  void finish() override;

  const Inst& definition(Value value) const { return value.is_local() ? code_[value] : module_[value]; }
  ir::Shape shape_of(Value value) const { return module_.shape(definition(value).type); }
  std::optional<uint32_t> literal(Value value) const;
  bool has_scalar(Value value) const { return !divergence_[value].varying && shape_of(value).kind != ir::Kind::Float; }
  machine::Value scalar(Value value);
  Vector vector(Value value);
  Vector second(Value value);
  Vector spread(machine::Value scalar, uint32_t stride);
  void define(Value at, machine::Value scalar);
  void define(Value at, Vector vector, Vector second = {});
  void define(Value at, Constant constant);
  machine::Value constant(machine::RegisterClass register_class, Constant constant);
  machine::Value scalar_constant(uint32_t bits) { return constant(kScalar, {bits, Constant::Literal}); }
  Vector splat(uint32_t bits) { return twice(constant(kVector, {bits, Constant::Literal})); }
  Vector row(const Row& words);
  Vector ramp(uint32_t first, uint32_t stride);
  static Vector twice(machine::Value value) { return {value, value}; }
  size_t halves() const { return is_wide_ ? 2 : 1; }
  machine::Value append(machine::Opcode opcode, machine::RegisterClass result, List<machine::Operand> uses,
                        uint16_t modifiers = 0, uint32_t immediate = 0);
  Vector on_vectors(machine::Opcode opcode, List<Use> uses, uint16_t modifiers = 0, uint32_t immediate = 0);
  Vector unary(Mnemonic mnemonic, Vector a, uint16_t modifiers = 0);
  Vector binary(Mnemonic mnemonic, Vector a, Vector b);
  Vector with_immediate(Mnemonic mnemonic, Vector a, uint32_t immediate, uint16_t modifiers = 0);
  Vector with_immediate(Mnemonic mnemonic, Vector a, Vector b, uint32_t immediate);
  machine::Value on_scalars(Mnemonic mnemonic, machine::Value a, machine::Value b = {});

  // select_integers.cpp
  machine::Value scalar_integer(const Inst& inst);
  std::optional<Comparison> scalar_comparison(const Inst& inst);
  Comparison as_comparison(Value condition);
  machine::Value choose(Comparison comparison, machine::Value holds, machine::Value fails);
  bool vector_boolean(Value at);
  Vector vector_integer(const Inst& inst);
  Vector multiply_high(Vector a, Vector b);
  Vector divide(Value dividend, Value divisor);
  Vector count_bits(Vector x);
  Vector leading_zeros(Vector x);
  Vector dot4(const Inst& inst);

  // select_floats.cpp
  bool floating(Value at);
  Vector arithmetic(const Inst& inst, bool is_double, bool second_row);
  Vector multiply_add(Mnemonic mnemonic, Vector a, Vector b, Vector c);
  std::pair<Vector, Vector> widen(Mnemonic conversion, Vector words);
  Vector narrow(Mnemonic conversion, Vector first, Vector second);

  // select_memory.cpp
  Site site_of(const Inst& inst);
  Neighbours neighbours(const Site& site, Value at, Value end);
  void load(Value at, Value end);
  void load_uniform(const Site& site, List<Value> members, uint32_t bytes);
  Rows load_lanes(const Site& site, uint32_t bytes);
  void store(Value at);
  void flush_stores();
  void store_lanes(const Site& site, const Rows& rows, uint32_t bytes);
  void store_uniform(const Site& site, Value value);
  void scatter_all(const Site& site, Mnemonic combine, Vector values);
  void atomic(Value at);
  Rows transposed(const Rows& rows, bool to_words);
  Vector offsets(const Site& site, uint32_t bytes, bool drops_inactive);
  machine::Value table_offset(const Site& site);
  bool is_in_range(const Site& site, uint32_t bytes);
  machine::Instruction& append_access(Operation operation, const Site& site, uint32_t bytes, machine::Value offset,
                                      List<machine::Operand> results, List<machine::Operand> more_uses);
  void append_masked(Operation operation, const Site& site, uint32_t bytes, Vector offset, List<Vector> rows,
                     List<Vector> results = {}, uint32_t immediate = 0);

  // select_lanes.cpp
  bool across_lanes(Value at);
  Vector shuffle(Vector x, Value lane);
  machine::Value ballot(Vector mask);

  const ir::Module& module_;
  const ir::Code& code_;
  const wave::Interface& interface_;
  const bool is_wide_;
  const analyses::Divergence divergence_;
  analyses::UpperBounds bounds_;
  Program program_;
  machine::Function& function_ = program_.function;

  std::vector<Forms> forms_;
  std::vector<uint8_t> use_counts_;  ///< Up to 2.
  /// An open-addressing set of the machine constants, apart from rows.
  std::vector<machine::Value> constants_ = std::vector<machine::Value>(128);
  size_t constant_count_ = 0;
  std::map<Row, machine::Value> rows_;
  Vector zeros_, ones_, mask_;
  Value last_barrier_ = Value::local(0);
  /// Vectors made again from their scalars since the last barrier, in the block `respread_block_`.
  std::vector<std::pair<Value, Vector>> respread_;
  machine::Block respread_block_;
  FixedVector<Value, 4> pending_stores_;  ///< Of adjacent words, waiting for more.
};

}  // namespace tepui::x86

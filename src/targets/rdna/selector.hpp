// Instruction selection: one forward walk over wave code.
//
// A value that is the same in all lanes goes to an SGPR if the scalar unit can compute it. Every Boolean is a lane
// mask, whose bits mean something only in the lanes that are active. An instruction looks at its operands' definitions
// for something to absorb, and a sweep afterwards removes what is then unused. Values that are usually absorbed
// (negations, halves, scalar comparisons) are deferred: they are made only where something asks for them. Linear.
#pragma once

#include <unordered_map>

#include "analyses/divergence.hpp"
#include "analyses/upper_bounds.hpp"
#include "ir/wave.hpp"
#include "targets/rdna/intrinsics.hpp"
#include "targets/rdna/program.hpp"

namespace tepui::rdna {

/// An operand before it is made legal: a virtual register, a register of the hardware's, or else a constant.
struct Source {
  uint64_t bits = 0;
  machine::Value value;
  Field special;
  uint8_t size = 1;        ///< 0 for an operand that is left out.
  uint16_t modifiers = 0;  ///< As for a first source.

  static Source constant(uint64_t bits, uint8_t size = 1) {
    return {.bits = size == 1 ? uint32_t(bits) : bits, .size = size};
  }
  static Source of(Field field) { return {.special = field, .size = static_cast<uint8_t>(field.size)}; }
  static Source absent() { return {.size = 0}; }
  bool is_constant() const { return !value && !special && size != 0; }
  Source negated() const {
    Source result = *this;
    result.modifiers ^= modifier::kNegate;
    return result;
  }
};

inline bool is_access(ir::Op op) {
  return op == ir::Op::WaveLoad || op == ir::Op::WaveLoadConstant || op == ir::Op::WaveLoadPrivate ||
         op == ir::Op::WaveStore;
}

/// Sets SCC.
struct Test {
  Mnemonic mnemonic;
  Source a, b;
  bool is_inverted = false;
};

class Selector {
 public:
  using Value = ir::Value;
  using Inst = ir::Inst;

  Selector(const ir::Module& module, Shader& shader);
  Program run();

 private:
  friend class ControlFlow;

  struct Facts {
    uint32_t uses = 0, uses_by_sums = 0;
    uint32_t piece = 0;  ///< Of a memory access that leads a merged one: one more than its index.
    Value last_use;
    uint8_t zeros = 0;       ///< Low bits that are known to be zero.
    uint8_t components = 0;  ///< Of a texel, a bit for each that is used.
    uint8_t deferred = 0;    ///< If not zero, the length of the longest chain of deferred values that ends here.
    uint8_t first_bit = 0;
    bool is_selected = false;
    bool is_read_whole = false;  ///< Something reads more than its low 16 bits.
    Source source;
    /// If present, a register that has the value's 8 or 16 bits from `first_bit` on, and anything beside them.
    Source container = Source::absent();
  };
  /// Accesses that become one instruction.
  struct Piece {
    uint32_t first_member, member_count;  ///< In members_, by displacement.
    uint32_t displacement, bytes;
    bool is_pair = false;  ///< Two words of shared memory, at any distance.
  };
  /// A result that is kept for later instructions of its region. It is made again after long disuse.
  enum class Kept : uint8_t { VectorCopy, ScalarCopy, VectorSum, ScalarSum, Address, Argument, Descriptor };
  struct Address {
    Source base = Source::absent(), offset = Source::absent();
    uint32_t immediate = 0;
  };
  struct Extras {
    uint16_t modifiers = 0;
    uint32_t immediate = 0, control = 0;
  };

  // select.cpp
  void survey();
  bool can_defer(Value at);
  void start();
  void select(ir::Range instructions);
  Source compute(Value at);
  Source get(Value value);
  void bind(Value value, Source source);
  Value strip(Value value) const;
  const Inst& definition(Value value) const { return value.is_local() ? code_[value] : module_[value]; }
  Facts& facts(Value value) { return facts_[value.index()]; }
  std::optional<uint64_t> constant(Value value) const { return module_.scalar_bits(value); }
  bool is_uniform(Value value) const { return divergence_[value].is_uniform(); }
  bool is_bool(Value value) const { return module_.shape(definition(value).type).kind == ir::Kind::Bool; }
  uint8_t size_of(Value value) const;
  /// The definition, if it is `op`, is nearby and has no other use.
  const Inst* sole(Value value, ir::Op op) const;
  bool prefers_scalar_unit(const Inst& inst);
  size_t begin_region() const { return undo_.size(); }
  void end_region(size_t mark);
  Source keep(Kept kind, uint32_t a, uint32_t b, const std::function<Source()>& make);

  // select_operands.cpp
  Source fresh(uint8_t bank, uint32_t size = 1);
  bool is_vector(const Source& source) const;
  machine::Value in_register(const Source& source, uint8_t bank);
  Source to_vector(Source source);
  Source to_scalar(Source source);
  Source collect(List<Source> parts, uint8_t bank);
  FixedVector<Source, 16> split(Source tuple);
  machine::Instruction& append(machine::Opcode opcode, List<Source> results, List<Source> sources, Extras extras);
  machine::Instruction& append(Mnemonic mnemonic, List<Source> results, List<Source> sources) {
    return append(opcode_of(mnemonic), results, sources, {});
  }
  Mnemonic made_by(const Source& source) const;
  void make_scalar_sources(Source& a, Source& b);
  Source scalar(Mnemonic mnemonic, List<Source> sources, Source result = Source::absent());
  Source vector(Mnemonic mnemonic, List<Source> sources, Source result = Source::absent(), uint16_t modifiers = 0);
  /// The form of an instruction on 32 bits that fits a lane mask.
  Mnemonic wide(Mnemonic mnemonic) const { return mnemonic + (mask_size_ - 1U); }
  Source exec() const { return Source::of(sgpr(Field::kExec, mask_size_)); }
  Source vcc() const { return Source::of(sgpr(Field::kVcc, mask_size_)); }
  Source on_masks(Mnemonic mnemonic, List<Source> sources) {
    return scalar(wide(mnemonic), sources, fresh(kScalarBank, mask_size_));
  }

  // select_booleans.cpp
  static bool is_comparison(ir::Op op);
  bool is_scalar_comparison(Value value);
  Source compare(Value at, Source result);
  Test test(Value condition);
  machine::Instruction& append_test(Macro macro, List<Source> results, Test test, List<Source> more);
  Source select_on(const Test& test, Source a, Source b);
  Source logical(Value at);
  Source choose(Value at);
  /// The mask may be in VCC, so the caller must use it at once.
  Source passing_mask(Value condition);

  // select_integers.cpp
  Source integer(Value at);
  Source scalar_integer(const Inst& inst);
  Source vector_integer(const Inst& inst);
  std::optional<Source> three_operand_form(const Inst& inst);
  Source dot_product(const Inst& inst, Source addend);
  bool has_narrow_factors(const Inst& product);
  std::optional<Source> bit_field(const Inst& inst, bool is_scalar);
  std::optional<std::pair<Value, Source>> as_shift(const Inst* inst);

  // select_floats.cpp
  Source real(Value value, bool may_be_half = false);
  Source half(Value word);
  std::optional<std::array<Source, 3>> as_fused(const Inst& inst, bool always);
  Source floating(Value at);
  std::optional<Source> clamped(const Inst& inst);
  Source convert(Value at);
  Source to_half(Value at);
  std::optional<Source> pack_halves(const Inst& inst);

  // select_arguments.cpp
  void load_arguments();
  std::optional<uint32_t> push_constant_offset(const Inst& inst) const;
  Source load_scalars(Mnemonic first, Address address, uint32_t words);
  Source descriptor(Value entry, uint32_t words);
  Source argument(uint32_t offset, uint32_t words);

  // select_memory.cpp
  const wave::Region& region(const Inst& inst) const { return shader_.interface.regions[ir::Access(inst).region]; }
  bool is_scalar_load(const Inst& inst) const;
  uint32_t alignment(const Inst& inst, uint32_t displacement);
  uint32_t assured_immediate(const Inst& inst, uint32_t displacement, uint32_t largest_immediate);
  Address address(const Inst& inst, uint32_t displacement, uint32_t largest_immediate);
  std::pair<Mnemonic, Extras> vector_access(const Piece& piece, Address& place);
  Source add_offset(Value offset, uint32_t addend, bool is_scalar);
  void load(const Piece& piece);
  void store(const Piece& piece);
  void bind_part(Value load, Source word, uint32_t first_bit);
  Source extract_part(Value load);
  Source atomic(Value at);
  Source atomic_in_place(Value at, Mnemonic mnemonic, List<Source> sources, Extras extras);

  // merge_accesses.cpp
  void merge_accesses(ir::Range instructions);
  void cut_into_pieces(std::vector<Value>& run);
  bool may_straddle_start(const ir::Access& first, const ir::Access& next);
  void extend(Piece& piece, std::span<const Value> sorted);

  // select_intrinsics.cpp
  Source intrinsic(Value at);
  Source system_value(const Inst& inst);
  Source lane();
  Source shuffle(const Inst& inst);
  Source with_dpp(Mnemonic mnemonic, List<Source> sources, uint32_t pattern);
  Source scan(const Inst& inst);
  Source image(Value at);
  void export_outputs(const Inst& inst);

  const ir::Module& module_;
  const ir::Code& code_;
  Shader& shader_;
  const uint8_t mask_size_;
  const analyses::Divergence divergence_;
  analyses::UpperBounds bounds_;
  Program program_;
  machine::Function& function_ = program_.function;

  std::vector<Facts> facts_;
  ir::Range range_;  ///< The straight-line code being selected,
  Value at_;         ///< and the place in it.
  struct Remembered {
    Source source;
    Value at;
  };
  std::unordered_map<uint64_t, Remembered> kept_;
  std::vector<uint64_t> undo_;  ///< Keys of kept_, and indices of deferred values, which are smaller.
  std::unordered_map<uint64_t, machine::Value> constants_[3];   ///< Scalar words, scalar pairs, vector words.
  Table<machine::Value, uint32_t> producers_;                   ///< The instruction that defines each.
  std::unordered_map<uint32_t, std::array<Source, 4>> texels_;  ///< By the index of the image instruction.
  std::vector<Piece> pieces_;
  std::vector<Value> members_;
  std::vector<machine::Operand> operands_;

  Source arguments_, covered_;
  std::array<Source, 4> system_sgprs_;  ///< Group ids and group info.
  std::array<Source, 3> local_ids_;
  std::array<std::array<Source, 2>, size_t(PixelInput::Count)> pixel_inputs_;
  std::unordered_map<uint32_t, Source> loaded_arguments_;  ///< By offset.
};

/// Makes the blocks and the changes to EXEC, and has the selector fill them.
void select_control_flow(Selector& selector);

}  // namespace tepui::rdna

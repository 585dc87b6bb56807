// All that selection knows of the wave code before it starts: the definition, type and uses of each value, whether it
// is uniform, and what is known of its bits. None of it depends on what has been selected. Linear.
#pragma once

#include "analyses/divergence.hpp"
#include "analyses/word_ranges.hpp"
#include "ir/wave.hpp"
#include "wave/interface.hpp"

namespace tepui::rdna::selection {

using ir::Inst;
using ir::Op;
using ir::Value;

/// Whether it is a load or a store. An atomic is neither.
inline bool is_access(Op op) {
  return op == Op::WaveLoad || op == Op::WaveLoadConstant || op == Op::WaveLoadPrivate || op == Op::WaveStore;
}
inline bool is_precise(const Inst& inst) { return has(inst.flags, ir::Flags::NoContraction); }

class Survey {
 public:
  struct Uses {
    uint32_t count = 0;
    uint32_t by_sums = 0;  ///< How many are float sums that may be fused with a product.
    Value last;
    uint8_t components = 0;      ///< A texel has a bit here for each component that is used.
    bool is_read_whole = false;  ///< Something reads more than its low 16 bits.
  };

  Survey(const ir::Module& module, const wave::Interface& interface);

  const ir::Code& code() const { return code_; }
  const Inst& operator[](Value value) const { return value.is_local() ? code_[value] : module_[value]; }
  const Uses& uses(Value local) const { return uses_[local.index()]; }
  std::optional<uint64_t> constant(Value value) const { return module_.scalar_bits(value); }
  /// Whether the float operation may take its operands to be finite, and zeros to have no sign.
  bool is_fast(const Inst& inst) const { return !is_precise(inst) && module_.float_mode == ir::FloatMode::Fast; }
  bool is_undefined(Value value) const { return module_.is_undef(value); }
  /// Looks through bit casts and copies, which need no instruction.
  Value strip(Value value) const;

  ir::Shape shape(const Inst& inst) const { return module_.shape(inst.type); }
  ir::Kind kind(Value value) const { return shape((*this)[value]).kind; }
  bool is_bool(Value value) const { return kind(value) == ir::Kind::Bool; }
  bool is_float(Value value) const { return kind(value) == ir::Kind::Float; }
  /// The number of registers that hold the value.
  uint8_t size_of(Value value) const;
  uint8_t mask_size() const { return mask_size_; }

  bool is_uniform(Value value) const { return divergence_[value].is_uniform(); }
  const analyses::Divergence::Construct& construct(Value header) const { return divergence_.construct(header); }

  uint32_t upper_bound(Value value) const { return bounds_.upper_bound(value); }
  /// How many of the low bits are certainly zero, in every lane.
  uint32_t low_zeros(Value value) const;

  const wave::Region& region(const Inst& access) const { return interface_.regions[ir::Access(access).region]; }
  /// Whether the scalar unit can make the access.
  bool is_scalar_load(const Inst& access) const;

 private:
  void count_uses_by(Value user);
  bool may_change_buffers(const Inst& inst) const;
  const Inst* find_first_change() const;
  bool loads_before_changes(const Inst& access) const;
  uint32_t derive_low_zeros(const Inst& inst) const;

  const ir::Module& module_;
  const ir::Code& code_;
  const wave::Interface& interface_;
  const uint8_t mask_size_;
  const analyses::Divergence divergence_;
  mutable analyses::WordRanges bounds_;  ///< It works them out as they are asked for.
  std::vector<Uses> uses_;
  std::vector<uint8_t> low_zeros_;
  const Inst* first_change_;  ///< The loads before this find buffers as the dispatch did.
};

}  // namespace tepui::rdna::selection

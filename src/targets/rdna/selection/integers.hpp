// Selects arithmetic on words, for the scalar unit or the vector one.
#pragma once

#include "targets/rdna/selection/booleans.hpp"

namespace tepui::rdna::selection {

class IntegerSelector {
 public:
  IntegerSelector(const Survey& survey, Writer& writer, Values& values, BooleanSelector& booleans)
      : survey_(survey), writer_(writer), values_(values), booleans_(booleans) {}

  Source arithmetic(const Inst& inst);

 private:
  struct LeftShift {
    Value shifted;
    Source distance;
  };
  struct BitField {
    Value whole;
    Source first_bit;
    uint64_t width = 0;
  };

  std::optional<LeftShift> as_left_shift(const Inst& inst);
  std::optional<BitField> as_bit_field(const Inst& inst);
  BitField look_through_mask_and_shift(BitField field) const;
  bool has_24_bit_factors(const Inst& product) const;
  bool is_lone_shift(const Inst& inst, Value other);
  bool is_plain_sum(Value value);
  bool is_carry(const Inst& inst) const;
  std::array<Source, 2> terms_for_carry(Value value);

  // Each of these appends an instruction for a pattern, or gives nothing if the pattern is not there.
  std::optional<Source> pack_halves(const Inst& inst);
  std::optional<Source> extract_bit_field(const Inst& inst, bool is_scalar);
  std::optional<Source> absorb_an_operand(const Inst& inst);
  std::optional<Source> absorb(Op outer, const Inst& inner, Value other);
  std::optional<Source> extend_sign_by_load(const Inst& inst);
  std::optional<Source> read_subwords(const Inst& inst);
  std::optional<Source> clamp(const Inst& inst);
  std::optional<Source> multiply_uniform_factors_first(const Inst& inst);

  Source shift_distance(Value distance);
  Source second_source(const Inst& inst);
  Source scalar_product(Source a, Source b);
  Source on_scalar_unit(const Inst& inst);
  Source on_vector_unit(const Inst& inst);
  Source dot_product(const Inst& inst, Source addend);

  const Survey& survey_;
  Writer& writer_;
  Values& values_;
  BooleanSelector& booleans_;
};

}  // namespace tepui::rdna::selection

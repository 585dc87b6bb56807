// Selects arithmetic on floats and doubles, and conversions. Halves go through the mixed-precision multiply-add, which
// reads them from either half of a register and can round its result to one.
#pragma once

#include "targets/rdna/selection/values.hpp"

namespace tepui::rdna::selection {

class FloatSelector {
 public:
  FloatSelector(const Survey& survey, Writer& writer, Values& values)
      : survey_(survey), writer_(writer), values_(values) {}

  Source arithmetic(Value at);
  /// Selects a conversion between floats, doubles and integers.
  Source conversion(Value at);
  Source from_half(Value word);
  Source to_half(Value at);

 private:
  /// The sources of `a * b + c`.
  using MultiplyAdd = std::array<Source, 3>;

  Source change_sign(const Inst& inst);
  std::optional<Source> clamp(const Inst& inst);
  Source divide(const Inst& inst, Mnemonic reciprocal, Source result);
  Source integer_to_float(const Inst& inst, Source result);
  Source round_to_half(Value x);
  std::optional<Source> extreme_of_halves(const Inst& inst);

  std::optional<MultiplyAdd> as_multiply_add(const Inst& inst, bool rounds_to_half);
  const Inst* fusable_product(Value term, bool rounds_to_half) const;

  const Survey& survey_;
  Writer& writer_;
  Values& values_;
};

}  // namespace tepui::rdna::selection

// Packed arithmetic on vectors of halves. The wave layer holds a half as a float. Here two neighbours become one word
// for an instruction that works on both, and stay in it through phis.
#pragma once

#include <optional>

#include "targets/rdna/lowering/emit.hpp"

namespace tepui::rdna::lowering {

/// For an elementwise instruction. It gives none where there is no packed form, or packing costs more than it saves.
std::optional<Parts> lower_packed_arithmetic(wave::ValueMap& values, const ir::Inst& inst);

class PackedPhis final : public wave::PhiEncoding {
 public:
  explicit PackedPhis(wave::ValueMap& values) : values_(values) {}

  void encode(const ir::Inst& phi, Parts input, std::vector<ir::Value>& words) override;
  Parts decode(const ir::Inst& phi, ir::Values& words) override;

 private:
  wave::ValueMap& values_;
};

}  // namespace tepui::rdna::lowering

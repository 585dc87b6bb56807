// Selects the operations that read other lanes, or depend on which lane they are in.
#pragma once

#include "targets/rdna/selection/values.hpp"

namespace tepui::rdna::selection {

class CrossLaneSelector {
 public:
  CrossLaneSelector(const Survey& survey, Writer& writer, Values& values)
      : survey_(survey), writer_(writer), values_(values), lanes_(32 * survey.mask_size()) {}

  Source lane_index();
  Source shuffle(const Inst& inst);
  /// Selects an Intrinsic::Difference, which is a derivative.
  Source difference(const Inst& inst);
  /// Selects an Intrinsic::Scan.
  Source scan(const Inst& inst);

 private:
  Source read_lane(Source word, Value lane);
  bool is_first_active_lane(Value lane) const;
  std::optional<uint64_t> flipped_lane_bits(Value lane) const;
  Source with_dpp(Mnemonic mnemonic, List<Source> sources, uint32_t pattern);

  const Survey& survey_;
  Writer& writer_;
  Values& values_;
  const uint32_t lanes_;
};

}  // namespace tepui::rdna::selection

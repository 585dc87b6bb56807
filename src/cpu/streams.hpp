// Finds the accesses that go through a large buffer workgroup by workgroup. A thread runs workgroups in order, so it
// can ask for the next one's bytes while it works on these. The processor does that by itself only where addresses rise
// steadily, and the subgroups of a workgroup often take turns at several places in a page.
//
// The answers are only hints, so a value that is not understood counts as the same in all workgroups. Linear.
#pragma once

#include <optional>
#include <vector>

#include "cpu/accesses.hpp"

namespace tepui::cpu {

class Streams {
 public:
  explicit Streams(const WaveFacts& facts);

  /// How many bytes further on the site will be in a workgroup that comes soon, if it pays to fetch those now.
  std::optional<uint32_t> distance_ahead(const AccessSite& site) const;

 private:
  uint32_t step_of(ir::Value value) const { return value.is_local() ? steps_[value.index()] : 0; }

  const WaveFacts& facts_;
  std::vector<uint32_t> steps_;  ///< What each word gains from one workgroup to the next. Empty if no buffer is large.
};

}  // namespace tepui::cpu

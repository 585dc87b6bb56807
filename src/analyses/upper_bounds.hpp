// The largest unsigned value that each word of wave code can have, in any lane, active or not. That makes it sound to
// drop a range check on it. Values that come through a phi have no bound. Linear, and computed as far as it is asked.
#pragma once

#include <vector>

#include "ir/module.hpp"

namespace tepui::analyses {

class UpperBounds {
 public:
  /// `code` may still grow.
  UpperBounds(const ir::Module& module, const ir::Code& code) : module_(module), code_(code) {}

  uint32_t of(ir::Value value);

 private:
  uint64_t derive(const ir::Inst& inst);

  const ir::Module& module_;
  const ir::Code& code_;
  std::vector<uint32_t> bounds_;
};

}  // namespace tepui::analyses

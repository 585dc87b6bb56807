// What each of SPIR-V's derivative instructions asks for.
#pragma once

#include <algorithm>

#include "ir/grammar.hpp"

namespace tepui::graphics {

/// One along both axes is the sum of their absolute values.
struct Derivative {
  ir::Op op;
  bool along_x, along_y, is_fine;
};

/// Null for another instruction. Where the shader leaves the choice open a derivative is fine, as on lavapipe.
inline const Derivative* derivative_of(ir::Op op) {
  using enum ir::Op;
  static constexpr Derivative kAll[] = {
      {DPdx, true, false, true},  {DPdxFine, true, false, true},  {DPdxCoarse, true, false, false},
      {DPdy, false, true, true},  {DPdyFine, false, true, true},  {DPdyCoarse, false, true, false},
      {Fwidth, true, true, true}, {FwidthFine, true, true, true}, {FwidthCoarse, true, true, false}};
  const Derivative* found = std::ranges::find(kAll, op, &Derivative::op);
  return found == std::end(kAll) ? nullptr : found;
}

}  // namespace tepui::graphics

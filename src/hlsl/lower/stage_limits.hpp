// What a stage lacks, such as `discard` in a vertex shader, is an error only if it can run. Engines share functions
// between stages, and switch such code off with a constant argument.
//
// So it becomes a mark: a store to a private variable that nothing reads. Whoever has the optimizer then finds out
// which marks it would keep.
#pragma once

#include <string>

#include "ir/module.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl {

/// An operation that the stage lacks.
struct Misplaced {
  source::Position position;
  std::string message;
  ir::Value mark = {};  ///< The variable that is stored to in its place.
};

namespace lowering {

struct Context;

/// Gives up the call of a built-in function or method at hand, which then leaves a mark.
struct LackedByStage {
  std::string message;
};

void mark_misplaced(Context& context, std::string message);

}  // namespace lowering
}  // namespace tepui::hlsl

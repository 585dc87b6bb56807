// Constant folding, algebraic rules, value numbering and removal of dead branches: one copy through the builder, which
// does them all. Linear.
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {

bool simplify(ir::Module& module, ir::Code& code, const CostModel& /*costs*/) {
  const size_t before = code.size();
  ir::rebuild(module, code, ir::Builder::Mode::Simplify);
  return code.size() != before;
}

}  // namespace tepui::passes

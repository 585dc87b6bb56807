// Drops all entry points but one, for a target that makes a single program. Linear.
#include "analyses/call_graph.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {

void keep_one_entry_point(ir::Module& module, const Options& options) {
  using ir::Op;
  const ir::Inst* kept = &analyses::find_entry_point(module, options.entry);
  for (ir::Inst& inst : module.preamble) {
    const bool is_mode = inst.op == Op::ExecutionMode || inst.op == Op::ExecutionModeId;
    if (is_mode ? inst.operand(0) != kept->operand(0) : inst.op == Op::EntryPoint && &inst != kept) inst = {};
  }
  module.preamble.compact();
}

}  // namespace tepui::passes

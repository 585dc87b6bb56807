// Drops all entry points but one, for a target that makes a single program. Linear.
#include "passes/passes.hpp"

namespace tepui::passes {

void keep_one_entry_point(ir::Module& module, const Options& options) {
  using ir::Op;
  const auto is_compute = [](const ir::Inst& entry) {
    return spv::ExecutionModel(entry.literal(0)) == spv::ExecutionModel::GLCompute;
  };
  const ir::Inst* kept = nullptr;
  for (const ir::Inst& inst : module.preamble) {
    if (inst.op != Op::EntryPoint) continue;
    if (!options.entry.empty() && ir::decode_string(inst.literals().subspan(1)) != options.entry) continue;
    if (!kept || (is_compute(inst) && !is_compute(*kept))) kept = &inst;
  }
  if (!kept) fail("there is no entry point named '{}'", options.entry);
  for (ir::Inst& inst : module.preamble) {
    const bool is_mode = inst.op == Op::ExecutionMode || inst.op == Op::ExecutionModeId;
    if (is_mode ? inst.operand(0) != kept->operand(0) : inst.op == Op::EntryPoint && &inst != kept) inst = {};
  }
  module.preamble.compact();
}

}  // namespace tepui::passes

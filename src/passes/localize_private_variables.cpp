// Makes a Private variable local where only entry points use it, so that it can be promoted. One that is never written
// stays, and is marked as a table of constants. Linear.
#include <algorithm>
#include <map>

#include "analyses/call_graph.hpp"
#include "ir/memory.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

struct Usage {
  bool is_private = false, is_written = false, must_stay = false;
};

void note_uses(const ir::Code& code, bool runs_once, std::vector<Usage>& usages) {
  for (const Inst& inst : code) {
    if (inst.op == Op::DebugInfo || is(inst.op, ir::Trait::Control)) continue;
    for (size_t index = 0; index < inst.operand_count; ++index) {
      const Value root = ir::root_of(code, inst.operand(index));
      if (!root.is_global() || !usages[root.index()].is_private) continue;
      const bool reads = ir::is_access_chain(inst.op) || inst.op == Op::Load || inst.op == Op::ImageTexelPointer ||
                         (inst.op == Op::CopyMemory && index == 1);
      const bool writes = (inst.op == Op::Store || inst.op == Op::CopyMemory) && index == 0;
      Usage& usage = usages[root.index()];
      usage.is_written |= !reads;
      // Other instructions that take a pointer may insist on its storage class.
      usage.must_stay |= !runs_once || (!reads && !writes);
    }
  }
}

void localize(ir::Module& module, ir::Code& code, const std::vector<Usage>& usages) {
  constexpr auto kFunction = spv::StorageClass::Function;
  const auto moves = [&](Value value) {
    return value.is_global() && value.index() < usages.size() && usages[value.index()].is_private &&
           !usages[value.index()].must_stay;
  };
  ir::Code variables;
  std::map<Value, Value> locals;
  std::vector<std::pair<Value*, Value>> replacements;
  for (const Value at : code.positions()) {
    Inst& inst = code[at];
    for (Value& operand : inst.operands()) {
      if (!moves(operand)) continue;
      Value& local = locals[operand];
      if (!local) {
        Inst variable = module[operand];
        variable.type = module.pointer_type(kFunction, module.pointee(variable.type));
        variable.location = {};
        local = variables.add(variable, variable.operands(), {static_cast<uint32_t>(kFunction)});
      }
      replacements.emplace_back(&operand, local);
    }
    if (ir::is_access_chain(inst.op) && moves(ir::root_of(code, at)))
      inst.type = module.pointer_type(kFunction, module.pointee(inst.type));
  }
  if (locals.empty()) return;
  code.prepend(variables);
  for (const auto& [operand, local] : replacements) *operand = local;
}

}  // namespace

void localize_private_variables(ir::Module& module, const Options& /*options*/) {
  std::vector<Usage> usages(module.globals.size());
  for (const Value global : module.global_values())
    usages[global.index()].is_private = module[global].op == Op::Variable && !module.is_read_only(global) &&
                                        !module.is_linked(module[global]) &&
                                        module.storage_class(module[global].type) == spv::StorageClass::Private;
  if (std::ranges::none_of(usages, &Usage::is_private)) return;

  const std::vector<Value> entries = analyses::entry_functions(module);
  std::vector<bool> is_entry(module.globals.size());
  for (const Value entry : entries) is_entry[entry.index()] = true;
  for (const ir::Function& function : module.functions) note_uses(function.code, is_entry[function.id.index()], usages);
  for (const Inst& inst : module.globals)
    for (const Value operand : inst.operands()) {
      if (inst.op == Op::DebugInfo) continue;
      usages[operand.index()].must_stay = usages[operand.index()].is_written = true;
    }
  for (const Value global : module.global_values()) {
    Usage& usage = usages[global.index()];
    if (!usage.is_private || usage.is_written || module[global].operand_count == 0) continue;
    module.set_read_only(global);
    usage.must_stay = true;
  }
  for (const Value entry : entries) localize(module, module.function(entry).code, usages);
}

}  // namespace tepui::passes

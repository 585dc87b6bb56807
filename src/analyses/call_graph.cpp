#include "analyses/call_graph.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace tepui::analyses {

using ir::Value;

std::vector<Value> callees_first(const ir::Module& module, ir::Values roots) {
  enum class Visit : uint8_t { New, Open, Done };
  struct Step {
    Value function;
    bool closes;
  };
  std::vector<Visit> visits(module.functions.size());
  std::vector<Step> steps;
  std::vector<Value> order;
  for (size_t index = roots.size(); index-- > 0;) steps.push_back({roots[index], false});
  while (!steps.empty()) {
    const Step step = steps.back();
    steps.pop_back();
    Visit& visit = visits[module.function_index(step.function)];
    if (step.closes) {
      visit = Visit::Done;
      order.push_back(step.function);
    } else if (visit == Visit::Open) {
      fail("function '{}' is recursive", module.name(module[step.function]));
    } else if (visit == Visit::New) {
      visit = Visit::Open;
      steps.push_back({step.function, true});
      for (const ir::Inst& inst : module.function(step.function).code)
        for_each_callee(module, inst, [&](Value callee) { steps.push_back({callee, false}); });
    }
  }
  return order;
}

std::vector<Value> callees_first(const ir::Module& module) {
  std::vector<Value> all;
  all.reserve(module.functions.size());
  for (const ir::Function& function : module.functions) all.push_back(function.id);
  return callees_first(module, all);
}

const ir::Inst& find_entry_point(const ir::Module& module, std::string_view name) {
  const auto is_compute = [](const ir::Inst* entry) {
    return spv::ExecutionModel(entry->literal(0)) == spv::ExecutionModel::GLCompute;
  };
  const ir::Inst* found = nullptr;
  std::string names;
  for (const ir::Inst& inst : module.preamble) {
    if (inst.op != ir::Op::EntryPoint) continue;
    const std::string own = ir::decode_string(inst.literals().subspan(1));
    append_to_list(names, own);
    if ((name.empty() || own == name) && (found == nullptr || (is_compute(&inst) && !is_compute(found)))) found = &inst;
  }
  if (names.empty()) fail("the module has no entry point");
  if (found == nullptr) fail("there is no entry point '{}' (there are: {})", name, names);
  return *found;
}

std::vector<Value> entry_functions(const ir::Module& module) {
  std::vector<Value> entries;
  for (const ir::Inst& inst : module.preamble)
    if (inst.op == ir::Op::EntryPoint) entries.push_back(inst.operand(0));
  return entries;
}

std::vector<Value> visible_functions(const ir::Module& module) {
  std::vector<Value> visible = entry_functions(module);
  const auto add_named_functions = [&](const ir::Code& code) {
    for (const ir::Inst& inst : code) {
      if (inst.op != ir::Op::ExtInst) continue;
      for (const Value operand : inst.operands())
        if (operand.is_global() && module[operand].op == ir::Op::Function) visible.push_back(operand);
    }
  };
  add_named_functions(module.globals);
  for (const ir::Function& function : module.functions) {
    add_named_functions(function.code);
    const ir::Inst& header = module[function.id];
    if (module.is_linked(header) && !module.is_imported(header)) visible.push_back(function.id);
  }
  return visible;
}

bool is_fragment_shader(const ir::Module& module) {
  return std::ranges::any_of(module.preamble, [](const ir::Inst& inst) {
    return inst.op == ir::Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) == spv::ExecutionModel::Fragment;
  });
}

}  // namespace tepui::analyses

#include "analyses/call_graph.hpp"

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

std::vector<Value> entry_functions(const ir::Module& module) {
  std::vector<Value> entries;
  for (const ir::Inst& inst : module.preamble)
    if (inst.op == ir::Op::EntryPoint) entries.push_back(inst.operand(0));
  return entries;
}

}  // namespace tepui::analyses

// Who calls whom. Linear, and without recursion of its own.
#pragma once

#include <vector>

#include "ir/module.hpp"

namespace tepui::analyses {

/// The functions that `roots` are or reach, each after all that it names. Refuses recursion.
std::vector<ir::Value> callees_first(const ir::Module& module, ir::Values roots);
/// The same for all functions.
std::vector<ir::Value> callees_first(const ir::Module& module);

/// The EntryPoint called `name`; if that is empty, the first compute entry point, or else the first.
const ir::Inst& find_entry_point(const ir::Module& module, std::string_view name);
/// The functions of the entry points. One may be there twice.
std::vector<ir::Value> entry_functions(const ir::Module& module);
/// Those, the exported functions, and the ones that a non-semantic instruction names.
std::vector<ir::Value> visible_functions(const ir::Module& module);

/// Calls `visit` for the function that `inst` calls, or that it hands to a cooperative-matrix operation.
template <class Visit>
void for_each_callee(const ir::Module& module, const ir::Inst& inst, Visit visit) {
  if (!is_all(inst.op, ir::Trait::Convergent | ir::Trait::Writes) || inst.op == ir::Op::ExtInst) return;
  for (const ir::Value operand : inst.operands())
    if (operand.is_global() && module[operand].op == ir::Op::Function) visit(operand);
}

/// For a module with one entry point.
bool is_fragment_shader(const ir::Module& module);

}  // namespace tepui::analyses

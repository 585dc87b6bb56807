// Drops the elements of a vertex shader's input array that come after the last one that it reads. The arrays of other
// stages must match those of the stage before, and stay. Linear.
#include <algorithm>

#include "ir/memory.hpp"
#include "legalize/on_request.hpp"
#include "passes/global_variables.hpp"

namespace tepui::legalize {

void shorten_input_arrays(ir::Module& module) {
  using ir::Op;
  using ir::Value;
  constexpr uint64_t kAll = UINT32_MAX;
  std::map<Value, uint64_t> last_read;  // by variable
  for (const ir::Inst& entry : module.preamble) {
    if (entry.op != Op::EntryPoint) continue;
    const bool is_vertex = spv::ExecutionModel(entry.literal(0)) == spv::ExecutionModel::Vertex;
    for (const Value global : entry.operands().subspan(1)) {
      const ir::Inst& variable = module[global];
      if (variable.op != Op::Variable || module.storage_class(variable.type) != spv::StorageClass::Input) continue;
      if (module[module.pointee(variable.type)].op == Op::TypeArray)
        last_read[global] = std::max(last_read[global], is_vertex ? 0 : kAll);
    }
  }
  for (const ir::Function& function : module.functions) {
    for (const ir::Inst& inst : function.code) {
      for (const Value operand : inst.operands()) {
        const auto array = last_read.find(operand);
        if (array == last_read.end() || inst.op == Op::DebugInfo) continue;
        const bool is_indexed = ir::is_access_chain(inst.op) && inst.operand_count > 1;
        array->second = std::max(array->second, is_indexed ? module.scalar_bits(inst.operand(1)).value_or(kAll) : kAll);
      }
    }
  }

  std::map<Value, Value> replacements;
  for (const auto& [global, last] : last_read) {
    const ir::Type array = module.pointee(module[global].type);
    if (last >= kAll || last + 1 >= module.element_count(array)) continue;
    const Value length = module.uint_constant(static_cast<uint32_t>(last + 1));
    const Value shorter = module.intern({Op::TypeArray, {}, {module[array].operand(0), length}});
    replacements[global] = passes::add_variable_like(module, global, ir::as_type(shorter), module.name(module[global]));
  }
  passes::replace_variables(module, replacements);
}

}  // namespace tepui::legalize

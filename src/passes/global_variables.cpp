#include "passes/global_variables.hpp"

#include <utility>

namespace tepui::passes {

ir::Value add_variable_like(ir::Module& module, ir::Value like, ir::Type type, const std::string& name,
                            std::optional<uint32_t> binding) {
  using ir::Op;
  const ir::Inst old = module[like];
  const spv::StorageClass storage = module.storage_class(old.type);
  ir::Inst variable = {
      .op = Op::Variable, .flags = old.flags, .type = module.pointer_type(storage, type), .location = old.location};
  if (!name.empty()) module.annotate(variable, Op::Name, {}, ir::encode_string(name));
  for (const ir::Note note : module.notes(old)) {
    const ir::Inst said = module[note];
    if (binding && said.op == Op::Decorate && spv::Decoration(said.literal(0)) == spv::Decoration::Binding)
      module.annotate(variable, Op::Decorate, {}, {said.literal(0), *binding});
    else if (said.op != Op::Name)
      module.annotate(variable, said.op, said.operands(), said.literals());
  }
  return module.add_global(variable, {}, {static_cast<uint32_t>(storage)});
}

void replace_variables(ir::Module& module, const std::map<ir::Value, ir::Value>& replacements) {
  if (replacements.empty()) return;
  const auto rename = [&](ir::Code& code) {
    for (ir::Inst& inst : code)
      for (ir::Value& operand : inst.operands())
        if (const auto found = replacements.find(operand); found != replacements.end()) operand = found->second;
  };
  for (ir::Function& function : module.functions) rename(function.code);
  for (ir::Code* code : {&module.preamble, &module.globals, &module.annotations}) rename(*code);
  for (const auto& replacement : replacements) module.globals[replacement.first] = {};
}

void unlist_variables(ir::Module& module, const std::set<ir::Value>& variables) {
  for (const ir::Inst& inst : std::exchange(module.preamble, {})) {
    std::vector<ir::Value> operands(inst.operands().begin(), inst.operands().end());
    if (inst.op == ir::Op::EntryPoint)
      std::erase_if(operands, [&](ir::Value each) { return variables.contains(each); });
    module.preamble.add(inst, operands, inst.literals());
  }
}

}  // namespace tepui::passes

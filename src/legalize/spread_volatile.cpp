// Makes volatile the built-in inputs that can change while an invocation runs, as Vulkan requires: by a decoration, or
// in Vulkan's memory model by an operand of each load. Linear for each entry point.
#include <algorithm>

#include "analyses/call_graph.hpp"
#include "ir/memory.hpp"
#include "legalize/on_request.hpp"
#include "passes/global_variables.hpp"

namespace tepui::legalize {
namespace {

bool can_change(const ir::Module& module, spv::ExecutionModel stage, spv::BuiltIn built_in) {
  using enum spv::BuiltIn;
  using Stage = spv::ExecutionModel;
  constexpr uint32_t kVersionWithDemotion = 0x10600;
  // These stages may be moved to another subgroup when they call a shader.
  constexpr Stage kMovable[] = {Stage::RayGenerationKHR, Stage::ClosestHitKHR, Stage::MissKHR, Stage::CallableKHR,
                                Stage::IntersectionKHR};
  constexpr spv::BuiltIn kOfSubgroup[] = {SMIDNV,         WarpIDNV,       SubgroupSize,   SubgroupLocalInvocationId,
                                          SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask,
                                          SubgroupLtMask};
  if (built_in == HelperInvocation) return stage == Stage::Fragment && module.version >= kVersionWithDemotion;
  if (built_in == RayTmaxKHR) return stage == Stage::IntersectionKHR;
  return std::ranges::count(kMovable, stage) != 0 && std::ranges::count(kOfSubgroup, built_in) != 0;
}

void make_loads_volatile(ir::Code& code, const std::set<ir::Value>& variables) {
  ir::Code changed;
  for (const ir::Inst& inst : code) {
    std::vector<uint32_t> literals(inst.literals().begin(), inst.literals().end());
    if (inst.op == ir::Op::Load && variables.contains(ir::root_of(code, inst.operand(0)))) {
      if (literals.empty()) literals.push_back(0);
      literals[0] |= static_cast<uint32_t>(spv::MemoryAccessMask::Volatile);
    }
    changed.add(inst, inst.operands(), literals);
  }
  code = std::move(changed);
}

/// The module notes how a variable is shared as it is added, so each gets a new one.
void decorate_as_volatile(ir::Module& module, const std::set<ir::Value>& variables) {
  std::map<ir::Value, ir::Value> replacements;
  for (const ir::Value global : variables) {
    ir::Inst variable = module[global];
    if (module.decoration(variable, spv::Decoration::Volatile)) continue;
    module.annotate(variable, ir::Op::Decorate, {}, {static_cast<uint32_t>(spv::Decoration::Volatile)});
    replacements[global] = module.add_global(variable, variable.operands(), variable.literals());
  }
  passes::replace_variables(module, replacements);
}

}  // namespace

void spread_volatile(ir::Module& module) {
  std::set<ir::Value> to_decorate;
  for (const ir::Inst& entry : module.preamble) {
    if (entry.op != ir::Op::EntryPoint) continue;
    std::set<ir::Value> changing;
    for (const ir::Value variable : entry.operands().subspan(1)) {
      const std::optional<ir::Words> built_in = module.decoration(module[variable], spv::Decoration::BuiltIn);
      if (built_in && can_change(module, spv::ExecutionModel(entry.literal(0)), spv::BuiltIn(built_in->front())))
        changing.insert(variable);
    }
    if (changing.empty() || !module.has_capability(spv::Capability::VulkanMemoryModel)) {
      to_decorate.merge(changing);
      continue;
    }
    for (const ir::Value function : analyses::callees_first(module, {entry.operand(0)}))
      make_loads_volatile(module.function(function).code, changing);
  }
  decorate_as_volatile(module, to_decorate);
}

}  // namespace tepui::legalize

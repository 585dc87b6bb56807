#include "passes/varyings.hpp"

#include <algorithm>

#include "analyses/call_graph.hpp"

namespace tepui::passes {

Varyings::Varyings(const ir::Module& module, spv::StorageClass storage) : module_(module) {
  const ir::Inst& entry = analyses::find_entry_point(module, "");
  for (const ir::Value global : entry.operands().subspan(1))
    if (module.storage_class(module[global].type) == storage && !variables.contains(global))
      add_variable(spv::ExecutionModel(entry.literal(0)), global);
  for (const ir::Function& function : module.functions) note_uses(function.code);
}

void Varyings::add_variable(spv::ExecutionModel stage, ir::Value global) {
  using spv::Decoration;
  const ir::Inst& variable = module_[global];
  if (module_.decoration(variable, Decoration::BuiltIn) || module_.decoration(variable, Decoration::PerTaskNV)) return;
  const ir::Type type =
      variable.op == ir::Op::Variable ? analyses::type_for_one_vertex(module_, stage, variable) : ir::Type();
  if (type && module_.member_decoration(type, 0, Decoration::BuiltIn)) return;
  const std::vector<analyses::VaryingPart> laid_out =
      type ? analyses::lay_out_varying(module_, variable, type) : std::vector<analyses::VaryingPart>();
  const auto has_place = [&](const analyses::VaryingPart& part) {
    return part.has_location && module_.shape(part.type).length != 0;
  };
  if (laid_out.empty() || !std::ranges::all_of(laid_out, has_place)) {
    is_complete = false;
    return;
  }

  size_t next = parts.size();
  variables[global] = {.first_part = next,
                       .part_count = laid_out.size(),
                       .type = type,
                       .is_arrayed = type != module_.pointee(variable.type)};
  for (const analyses::VaryingPart& part : laid_out) parts.push_back({part, global});
  std::vector<uint32_t> indices;
  number_parts(type, indices, has(variable.flags, ir::Flags::RelaxedPrecision), next);
}

/// This and count_parts() recurse as deeply as types nest, which the IR limits.
void Varyings::number_parts(ir::Type type, std::vector<uint32_t>& indices, bool is_relaxed, size_t& next) {
  if (module_.shape(type).length != 0) {
    parts[next].indices = indices;
    parts[next++].is_relaxed = is_relaxed;
    return;
  }
  for (uint32_t index = 0; index < module_.element_count(type); ++index) {
    const bool says_relaxed = module_.member_decoration(type, index, spv::Decoration::RelaxedPrecision).has_value();
    indices.push_back(index);
    number_parts(module_.element_type(type, index), indices, is_relaxed || says_relaxed, next);
    indices.pop_back();
  }
}

size_t Varyings::count_parts(ir::Type type) const {
  if (module_.shape(type).length != 0) return 1;
  if (module_[type].op != ir::Op::TypeStruct)
    return module_.element_count(type) * count_parts(module_.element_type(type, 0));
  size_t count = 0;
  for (const ir::Value member : module_[type].operands()) count += count_parts(ir::as_type(member));
  return count;
}

std::optional<Varyings::Reach> Varyings::reach_of(const ir::Code& code, ir::Value pointer) const {
  const auto found = variables.find(ir::root_of(code, pointer));
  if (found == variables.end()) return std::nullopt;
  const Variable& variable = found->second;
  std::vector<ir::Value> indices;
  for (; pointer.is_local(); pointer = code[pointer].operand(0))
    indices.insert(indices.begin(), code[pointer].operands().begin() + 1, code[pointer].operands().end());

  Reach reach = {.first_part = variable.first_part, .part_count = variable.part_count};
  if (variable.is_arrayed && indices.empty()) return reach;
  ir::Type type = variable.type;
  for (const ir::Value operand : std::span(indices).subspan(variable.is_arrayed ? 1 : 0)) {
    const uint64_t known = module_.scalar_bits(operand).value_or(UINT64_MAX);
    if (known >= module_.element_count(type)) return reach;
    const auto index = static_cast<uint32_t>(known);
    const ir::Type element = module_.element_type(type, index);
    if (module_.shape(type).length != 0) {
      reach.component = index;
    } else {
      for (uint32_t before = 0; before < index; ++before)
        reach.first_part += count_parts(module_.element_type(type, before));
      reach.part_count = count_parts(element);
    }
    type = element;
  }
  reach.is_exact = module_.shape(type).length != 0;
  return reach;
}

void Varyings::note_uses(const ir::Code& code) {
  for (const ir::Inst& inst : code) {
    if (ir::is_access_chain(inst.op)) continue;
    for (size_t index = 0; index < inst.operand_count; ++index) {
      const std::optional<Reach> reach = reach_of(code, inst.operand(index));
      if (!reach || (index == 0 && is_plain_store(inst))) continue;
      Variable& variable = variables.at(parts[reach->first_part].variable);
      variable.is_read = true;
      if (inst.op != ir::Op::Load || !ir::is_plain_access(inst.literals())) variable.is_only_loaded_and_stored = false;
      for (Part& part : std::span(parts).subspan(reach->first_part, reach->part_count)) part.is_read = true;
    }
  }
}

}  // namespace tepui::passes

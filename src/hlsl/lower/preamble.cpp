#include "hlsl/lower/preamble.hpp"

#include <algorithm>
#include <set>

namespace tepui::hlsl::lowering {
namespace {

using ir::Op;
using spv::StorageClass;

/// The variables that an entry point has to list, in the order of the module.
std::vector<ir::Value> interface_of(const Context& context, const Entry& entry) {
  const ir::Module& module = context.module;
  std::vector<ir::Value> variables = entry.variables;
  std::set<ir::Value> seen;
  for (std::vector<ir::Value> pending{entry.id}; !pending.empty();) {
    const ir::Code& code = module.function(pending.back()).code;
    pending.pop_back();
    for (const ir::Inst& inst : code)
      for (const ir::Value operand : inst.operands()) {
        if (!operand.is_global()) continue;
        if (module[operand].op == Op::Variable) variables.push_back(operand);
        if (module[operand].op == Op::Function && seen.insert(operand).second) pending.push_back(operand);
      }
  }
  const bool lists_all = context.options.spirv_minor >= 4;
  std::erase_if(variables, [&](ir::Value variable) {
    const StorageClass storage = module.storage_class(module[variable].type);
    return !lists_all && storage != StorageClass::Input && storage != StorageClass::Output;
  });
  std::ranges::sort(variables);
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  return variables;
}

void declare_entry_point(Context& context, const Entry& entry) {
  std::vector<ir::Value> operands = interface_of(context, entry);
  operands.insert(operands.begin(), entry.id);
  std::vector<uint32_t> literals = ir::encode_string(entry.name);
  literals.insert(literals.begin(), static_cast<uint32_t>(entry.model));
  context.module.declare(Op::EntryPoint, operands, literals);
}

/// What it takes to keep 16-bit numbers in this memory.
std::optional<spv::Capability> storage_capability(const ir::Module& module, StorageClass storage, ir::Type type) {
  using enum spv::Capability;
  switch (storage) {
    case StorageClass::Input:
    case StorageClass::Output: return StorageInputOutput16;
    case StorageClass::PushConstant: return StoragePushConstant16;
    case StorageClass::StorageBuffer:
    case StorageClass::ShaderRecordBufferKHR:
    case StorageClass::PhysicalStorageBuffer: return StorageBuffer16BitAccess;
    case StorageClass::Uniform:
      while (module[type].op != Op::TypeStruct) type = module.element_type(type, 0);
      if (module.decoration(module[type], spv::Decoration::BufferBlock)) return StorageBuffer16BitAccess;
      return UniformAndStorageBuffer16BitAccess;
    default: return std::nullopt;
  }
}

void require_16_bit_storage(Context& context) {
  const ir::Module& module = context.module;
  std::vector<bool> is_narrow(module.globals.size());
  const auto holds_narrow = [&](ir::Value type) { return bool(is_narrow[type.index()]); };
  for (const ir::Value global : module.global_values()) {
    const ir::Inst& inst = module[global];
    if (is(inst.op, ir::Trait::DeclaresType) && inst.op != Op::TypePointer)
      is_narrow[global.index()] =
          module.shape(as_type(global)).bits == 16 || std::ranges::any_of(inst.operands(), holds_narrow);
    const bool is_address = inst.op == Op::TypePointer && !module.shape(as_type(global)).is_handle;
    if (inst.op != Op::Variable && !is_address) continue;
    const ir::Type pointer = is_address ? as_type(global) : inst.type;
    if (!holds_narrow(as_value(module.pointee(pointer)))) continue;
    if (const auto capability = storage_capability(module, module.storage_class(pointer), module.pointee(pointer)))
      context.features.require(*capability, "SPV_KHR_16bit_storage");
  }
}

}  // namespace

void finish_preamble(Context& context) {
  ir::Module& module = context.module;
  bool has_entry_point = false;
  for (const Entry& entry : context.entries) {
    if (!entry.source) continue;
    declare_entry_point(context, entry);
    has_entry_point = true;
  }
  if (!has_entry_point) context.features.require(spv::Capability::Linkage);
  if (context.options.has_16_bit_types) require_16_bit_storage(context);

  const auto addressing = module.has_capability(spv::Capability::PhysicalStorageBufferAddresses)
                              ? spv::AddressingModel::PhysicalStorageBuffer64
                              : spv::AddressingModel::Logical;
  const auto memory =
      module.has_capability(spv::Capability::VulkanMemoryModel) ? spv::MemoryModel::Vulkan : spv::MemoryModel::GLSL450;
  module.declare(Op::MemoryModel, {}, {static_cast<uint32_t>(addressing), static_cast<uint32_t>(memory)});
}

}  // namespace tepui::hlsl::lowering

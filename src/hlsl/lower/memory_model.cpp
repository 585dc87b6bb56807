#include "hlsl/lower/memory_model.hpp"

#include "ir/memory.hpp"
#include "ir/rewriter.hpp"

namespace tepui::hlsl::lowering {
namespace {

using ir::Op;

bool is_coherent(const ir::Module& module, const ir::Code& code, ir::Value pointer) {
  const ir::Value root = ir::root_of(code, pointer);
  return (root.is_global() ? module.sharing(root) : module.strongest_sharing()) != ir::Sharing::None;
}

/// What an instruction gets: bits of its mask of memory or image operands, and perhaps a scope.
struct ModelOperands {
  uint32_t mask = 0;
  std::optional<spv::Scope> scope;
};

ModelOperands operands_for_memory(const ir::Module& module, const ir::Code& code, const ir::Inst& access) {
  using enum spv::MemoryAccessMask;
  const auto shared =
      static_cast<uint32_t>(NonPrivatePointer | (access.op == Op::Load ? MakePointerVisible : MakePointerAvailable));
  const ir::Value pointer = access.operand(0);
  switch (module.storage_class(ir::definition(module, code, pointer).type)) {
    case spv::StorageClass::Workgroup: return {.mask = shared, .scope = spv::Scope::Workgroup};
    case spv::StorageClass::Input:
      return {.mask = is_coherent(module, code, pointer) ? static_cast<uint32_t>(Volatile) : 0};
    case spv::StorageClass::Uniform:
    case spv::StorageClass::StorageBuffer:
      if (ir::is_read_only(module, code, pointer)) return {};
      if (is_coherent(module, code, pointer)) return {.mask = shared, .scope = spv::Scope::QueueFamily};
      return {.mask = static_cast<uint32_t>(NonPrivatePointer)};  // Barriers order it.
    default: return {};
  }
}

ModelOperands operands_for_texel(const ir::Module& module, const ir::Code& code, const ir::Inst& access) {
  using enum spv::ImageOperandsMask;
  const ir::Inst& image = ir::definition(module, code, access.operand(0));
  if (spv::Dim(module[image.type].literal(0)) == spv::Dim::SubpassData) return {};
  if (image.op == Op::Load && !is_coherent(module, code, image.operand(0)))
    return {.mask = static_cast<uint32_t>(NonPrivateTexel)};
  const auto mask = NonPrivateTexel | (access.op == Op::ImageWrite ? MakeTexelAvailable : MakeTexelVisible);
  return {.mask = static_cast<uint32_t>(mask), .scope = spv::Scope::QueueFamily};
}

void add_model_operands(ir::Module& module, ir::Code& code) {
  ir::Builder builder(module, ir::Builder::Mode::Verbatim, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const ir::Value at = rewriter.next()) {
    const ir::Inst& inst = code[at];
    ModelOperands added;
    if (inst.op == Op::Load || inst.op == Op::Store) added = operands_for_memory(module, code, inst);
    if (inst.op == Op::ImageRead || inst.op == Op::ImageSparseRead || inst.op == Op::ImageWrite)
      added = operands_for_texel(module, code, inst);
    if (added.mask == 0) {
      rewriter.copy(at);
      continue;
    }
    const ir::Values mapped = rewriter.map(inst.operands());
    std::vector<ir::Value> operands(mapped.begin(), mapped.end());
    if (added.scope) operands.push_back(module.uint_constant(static_cast<uint32_t>(*added.scope)));
    std::vector<uint32_t> literals(inst.literals().begin(), inst.literals().end());
    if (literals.empty()) literals.push_back(0);
    literals[0] |= added.mask;
    rewriter.bind(at, builder.emit({inst.op, inst.type, operands, literals, inst.flags}, inst.notes));
  }
  code = builder.finish();
}

void remove_sharing_decorations(ir::Module& module, ir::Value variable) {
  ir::Inst kept;
  for (const ir::Note note : module.notes(module[variable])) {
    const ir::Inst old = module[note];
    const auto decoration = old.op == Op::Decorate ? spv::Decoration(old.literal(0)) : spv::Decoration::Max;
    if (decoration != spv::Decoration::Coherent && decoration != spv::Decoration::Volatile)
      module.annotate(kept, old.op, old.operands(), old.literals());
  }
  module.globals[variable].notes = kept.notes;
}

}  // namespace

void use_vulkan_memory_model(Context& context) {
  ir::Module& module = context.module;
  context.features.require(spv::Capability::VulkanMemoryModel, "SPV_KHR_vulkan_memory_model");
  for (ir::Function& function : module.functions) add_model_operands(module, function.code);
  for (const ir::Value global : module.global_values())
    if (module[global].op == Op::Variable && module.is_volatile(global)) remove_sharing_decorations(module, global);
}

}  // namespace tepui::hlsl::lowering

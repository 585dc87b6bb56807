#include "ir/check_module.hpp"

#include <algorithm>

namespace tepui::ir {
namespace {

struct BuiltInShape {
  spv::BuiltIn built_in;
  Kind kind;
  uint8_t length;
};

/// The inputs that targets compute, and so must know the type of.
constexpr BuiltInShape kBuiltInShapes[] = {{spv::BuiltIn::NumWorkgroups, Kind::Int, 3},
                                           {spv::BuiltIn::WorkgroupSize, Kind::Int, 3},
                                           {spv::BuiltIn::WorkgroupId, Kind::Int, 3},
                                           {spv::BuiltIn::LocalInvocationId, Kind::Int, 3},
                                           {spv::BuiltIn::GlobalInvocationId, Kind::Int, 3},
                                           {spv::BuiltIn::LocalInvocationIndex, Kind::Int, 1},
                                           {spv::BuiltIn::DeviceIndex, Kind::Int, 1},
                                           {spv::BuiltIn::SubgroupSize, Kind::Int, 1},
                                           {spv::BuiltIn::NumSubgroups, Kind::Int, 1},
                                           {spv::BuiltIn::SubgroupId, Kind::Int, 1},
                                           {spv::BuiltIn::SubgroupLocalInvocationId, Kind::Int, 1},
                                           {spv::BuiltIn::SubgroupEqMask, Kind::Int, 4},
                                           {spv::BuiltIn::SubgroupGeMask, Kind::Int, 4},
                                           {spv::BuiltIn::SubgroupGtMask, Kind::Int, 4},
                                           {spv::BuiltIn::SubgroupLeMask, Kind::Int, 4},
                                           {spv::BuiltIn::SubgroupLtMask, Kind::Int, 4},
                                           {spv::BuiltIn::FragCoord, Kind::Float, 4},
                                           {spv::BuiltIn::PointCoord, Kind::Float, 2},
                                           {spv::BuiltIn::SamplePosition, Kind::Float, 2},
                                           {spv::BuiltIn::SampleId, Kind::Int, 1},
                                           {spv::BuiltIn::FrontFacing, Kind::Bool, 1},
                                           {spv::BuiltIn::HelperInvocation, Kind::Bool, 1}};

void check_entry_points(const Module& module) {
  bool has_memory_model = false;
  bool has_entry_point = false;
  for (const Inst& inst : module.preamble) {
    has_memory_model |= inst.op == Op::MemoryModel;
    has_entry_point |= inst.op == Op::EntryPoint;
    if (inst.op == Op::Capability && spv::Capability(inst.literal(0)) == spv::Capability::Kernel)
      fail("the Kernel capability (OpenCL) is not supported");
    if (inst.op == Op::Source && inst.operand_count != 0 && module[inst.operand(0)].op != Op::String)
      fail("Source: its file is not a String");
    if (inst.op != Op::EntryPoint && inst.op != Op::ExecutionMode && inst.op != Op::ExecutionModeId) continue;
    const Inst& function = module[inst.operand(0)];
    if (function.op != Op::Function || module[function.type].op != Op::TypeVoid ||
        module[function.operand(0)].operand_count != 1)
      fail("{} does not name a function without parameters and result", name_of(inst.op));
    if (module.is_imported(function)) fail("{} names an imported function", name_of(inst.op));
    for (const Value operand : inst.operands().subspan(1)) {
      const Op op = module[operand].op;
      if (inst.op == Op::EntryPoint ? op != Op::Variable && op != Op::UntypedVariableKHR
                                    : !module[operand].type && !is(op, Trait::DeclaresType))
        fail("{} has an operand of the wrong kind", name_of(inst.op));
    }
  }
  if (!has_memory_model) fail("the module has no memory model");
  if (!has_entry_point && !module.has_capability(spv::Capability::Linkage)) fail("the module has no entry point");
}

/// A cycle of types has to pass through an address, where walks over types stop.
void check_pointer(const Module& module, Value pointer) {
  const Inst& inst = module[pointer];
  if (inst.operand_count == 0) fail("a forward pointer is never defined");
  if (inst.operand(0) < pointer) return;
  if (module[inst.operand(0)].op != Op::TypeStruct || module.shape(as_type(pointer)).is_handle)
    fail("a forward pointer must be the address of a struct");
}

void check_built_in(const Module& module, const Inst& inst) {
  const std::optional<Words> which = module.decoration(inst, spv::Decoration::BuiltIn);
  if (!which) return;
  const auto* wanted = std::ranges::find(kBuiltInShapes, spv::BuiltIn(which->front()), &BuiltInShape::built_in);
  if (wanted == std::end(kBuiltInShapes)) return;
  const Shape shape = module.shape(inst.op == Op::Variable ? module.pointee(inst.type) : inst.type);
  // glslang keeps the type that an HLSL shader declares, which may be shorter, or a number for a Boolean.
  const bool fits = shape.kind == Kind::Bool
                        ? wanted->kind == Kind::Bool
                        : shape.bits == 32 && (shape.kind == wanted->kind || wanted->kind == Kind::Bool);
  if (!fits || shape.length > wanted->length)
    fail("the built-in {} has the wrong type", name_of(OperandKind::BuiltIn, which->front()));
}

/// Saturates far above any limit.
struct Size {
  uint64_t scalars = 1, bytes = 0;

  void add(Size element, uint64_t count) {
    constexpr uint64_t kSaturated = uint64_t{1} << 31;
    scalars = std::min(scalars + element.scalars * count, kSaturated);
    bytes = std::min(bytes + element.bytes * count, kSaturated);
  }
};

/// `sizes` has those of the globals before the type. Padding is not counted.
Size size_of_type(const Module& module, Type type, const std::vector<Size>& sizes) {
  const Inst& inst = module[type];
  if (inst.op != Op::TypeStruct && !module.element_type(type, 0)) return {1, (module.shape(type).bits + 7U) / 8U};
  Size size = {0, 0};
  if (inst.op == Op::TypeStruct)
    for (const Value member : inst.operands()) size.add(sizes[member.index()], 1);
  else
    size.add(sizes[inst.operand(0).index()], std::max(module.element_count(type), 1U));
  size.scalars = std::max<uint64_t>(size.scalars, 1);  // Walking over empty structs takes time too.
  return size;
}

bool is_in_a_buffer(spv::StorageClass storage) {
  return storage == spv::StorageClass::Uniform || storage == spv::StorageClass::StorageBuffer ||
         storage == spv::StorageClass::UniformConstant;
}

void check_size(const Module& module, const Inst& inst, const std::vector<Size>& sizes, uint32_t most_scalars) {
  if (!inst.type || inst.op == Op::DebugInfo) return;
  const bool is_variable = inst.op == Op::Variable;
  if (is_variable && is_in_a_buffer(module.storage_class(inst.type))) return;
  if (sizes[(is_variable ? module.pointee(inst.type) : inst.type).index()].scalars <= most_scalars) return;
  const std::string name = module.name(inst);
  fail("{}{} has more than the limit of {} scalars", module.prefix(inst.location),
       name.empty() ? "a value" : format("'{}'", name), most_scalars);
}

}  // namespace

bool may_be_global(Op op) {
  switch (op) {
    case Op::Constant:
    case Op::Variable:
    case Op::UntypedVariableKHR:
    case Op::Function:
    case Op::Undef:
    case Op::String:
    case Op::ExtInstImport:
    case Op::ExtInst:
    case Op::DebugInfo: return true;
    default: {
      if (is(op, Trait::DeclaresType)) return true;
      const std::string_view name = name_of(op);
      return is(op, Trait::HasResult) && (name.starts_with("Constant") || name.starts_with("SpecConstant") ||
                                          name.starts_with("Alias") || name == "PoisonKHR");
    }
  }
}

bool may_be_local(Op op) {
  if (info(op).origin == Origin::Tepui) return is(op, Trait::Control) || op == Op::DebugInfo;
  if (info(op).origin != Origin::Core || op == Op::ExtInst) return info(op).origin != Origin::Newer;
  if (info(op).number <= info(Op::Function).number || is(op, Trait::DeclaresType | Trait::Preamble | Trait::Note))
    return false;
  switch (op) {
    case Op::FunctionEnd:
    case Op::Label:
    case Op::Branch:
    case Op::BranchConditional:
    case Op::SelectionMerge:
    case Op::LoopMerge:
    case Op::NoLine:
    case Op::DecorationGroup:
    case Op::GroupDecorate:
    case Op::GroupMemberDecorate:
    case Op::ExtInstWithForwardRefsKHR:
    case Op::ConstantCompositeReplicateEXT:
    case Op::SpecConstantCompositeReplicateEXT: return false;
    default: return true;
  }
}

void check_module(const Module& module) {
  check_entry_points(module);
  for (const Value global : module.global_values()) {
    const Inst& inst = module[global];
    if (inst.op == Op::TypePointer) check_pointer(module, global);
    if (inst.type && has(inst.flags, Flags::Decorated)) check_built_in(module, inst);
  }
  check_sizes(module);
}

void check_sizes(const Module& module, uint32_t most_scalars) {
  std::vector<Size> sizes(module.globals.size());
  uint64_t largest = 0;
  Size shared;
  for (const Value global : module.global_values()) {
    const Inst& inst = module[global];
    if (is(inst.op, Trait::DeclaresType)) {
      sizes[global.index()] = size_of_type(module, as_type(global), sizes);
      largest = std::max(largest, sizes[global.index()].scalars);
    } else if (inst.op == Op::Variable && module.storage_class(inst.type) == spv::StorageClass::Workgroup) {
      shared.add(sizes[module.pointee(inst.type).index()], 1);
    }
  }
  if (shared.bytes > limits::kMemoryBytes)
    fail("shared variables need more than the limit of {} MiB", limits::kMemoryBytes >> 20);
  if (largest <= most_scalars) return;
  for (const Inst& inst : module.globals) check_size(module, inst, sizes, most_scalars);
  for (const Function& function : module.functions)
    for (const Inst& inst : function.code) check_size(module, inst, sizes, most_scalars);
}

}  // namespace tepui::ir

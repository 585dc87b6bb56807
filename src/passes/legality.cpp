#include "passes/legality.hpp"

#include <algorithm>

#include "ir/memory.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;
using spv::Capability;
using spv::StorageClass;

constexpr auto kDescriptorHeap = Capability(5128);  // newer than some headers

bool is_for_vulkan(const ir::Module& module) { return !module.has_capability(Capability::Linkage); }

bool is_resource_type(Op op) {
  return op == Op::TypeImage || op == Op::TypeSampler || op == Op::TypeSampledImage ||
         op == Op::TypeAccelerationStructureKHR;
}

bool is_any_array(const Inst& type) { return type.op == Op::TypeArray || type.op == Op::TypeRuntimeArray; }

/// Whether `type` is or holds a handle for which `test` holds.
template <class Test>
bool holds_handle_that(const ir::Module& module, ir::Type type, const Test& test) {
  if (!type || !module.shape(type).holds_handle) return false;
  if (module.shape(type).is_handle) return test(type);
  return std::ranges::any_of(module[type].operands(),
                             [&](Value element) { return holds_handle_that(module, as_type(element), test); });
}

bool holds_bound_resource(const ir::Module& module, ir::Type type) {
  return holds_handle_that(module, type, [&](ir::Type handle) { return is_resource_type(module[handle].op); }) &&
         !module.has_capability(Capability::BindlessTextureNV);
}

/// Whether it holds a pointer that must be known when compiling.
bool holds_fixed_pointer(const ir::Module& module, ir::Type type) {
  return holds_handle_that(
      module, type, [&](ir::Type handle) { return module.is_pointer(handle) && !may_be_chosen(module, handle); });
}

class Judge {
 public:
  Judge(const ir::Module& module, const ir::Code& code) : module_(module), code_(code) {}

  [[gnu::always_inline]] std::string_view judge(Value at) const {
    const Inst& inst = code_[at];
    if (follows_undefined_pointer(inst)) return "a resource is used that was never assigned";
    switch (inst.op) {
      case Op::Phi:
      case Op::Select:
        if (may_be_chosen(module_, inst.type) || !has_rivals(at)) return {};
        return kChosenAtRunTime;
      case Op::Variable:
        if (!holds_fixed_pointer(module_, module_.pointee(inst.type))) return {};
        return "a variable refers to a buffer that is not known when compiling";
      case Op::CompositeConstruct:
        return holds_fixed_pointer(module_, inst.type) ? "a value refers to a buffer that is not known when compiling"
                                                       : "";
      case Op::Store:
      case Op::CopyMemory:
        if (!holds_bound_resource(module_, module_.pointee(type_of(inst.operand(0)))) || !is_for_vulkan(module_))
          return {};
        return "a variable holds a resource that is not known when compiling, which Vulkan does not allow";
      case Op::ImageTexelPointer:
        if (!ir::is_private(module_.storage_class(type_of(inst.operand(0)))) || !is_for_vulkan(module_) ||
            module_.has_capability(Capability::BindlessTextureNV))
          return {};
        return "an atomic's image is not known when compiling";
      case Op::CopyLogical:
        if (module_.version >= 0x10400 && !module_.shape(inst.type).is_handle) return {};
        return "a value is copied to another type in a way that this version of SPIR-V cannot express";
      case Op::PtrAccessChain:
      case Op::InBoundsPtrAccessChain:
        if (may_be_chosen(module_, inst.type) || module_.has_capability(Capability::Addresses)) return {};
        return "pointer arithmetic needs a device address or variable pointers";
      case Op::FunctionCall: return judge_call(inst);
      case Op::GroupNonUniformBroadcast:
      case Op::GroupNonUniformQuadBroadcast:
        if (module_.version >= 0x10500 || inst.operand(2).is_global()) return {};
        return "a broadcast's lane is not a constant, which needs SPIR-V 1.5";
      default:
        return is_interpolation(inst.op)     ? judge_interpolation(inst)
               : has_image_operands(inst.op) ? judge_offset(inst)
                                             : "";
    }
  }

 private:
  const Inst& definition(Value value) const { return ir::definition(module_, code_, value); }
  ir::Type type_of(Value value) const { return definition(value).type; }

  bool follows_undefined_pointer(const Inst& inst) const {
    const bool follows = inst.op == Op::Load || ir::is_access_chain(inst.op) || inst.op == Op::ImageTexelPointer ||
                         inst.op == Op::ArrayLength;
    return follows && module_.is_undef(inst.operand(0)) && !may_be_chosen(module_, type_of(inst.operand(0)));
  }

  bool has_rivals(Value at) const {
    if (code_[at].op == Op::Select) return true;
    Value chosen;
    for (const Value operand : code_[at].operands()) {
      if (operand == at || operand == chosen || module_.is_undef(operand)) continue;
      if (chosen) return true;
      chosen = operand;
    }
    return false;
  }

  bool may_be_passed(const Inst& argument) const {
    if (!module_.is_pointer(argument.type) || may_be_chosen(module_, argument.type)) return true;
    switch (module_.storage_class(argument.type)) {
      case StorageClass::UniformConstant: return true;
      case StorageClass::Uniform:
      case StorageClass::StorageBuffer:
      case StorageClass::PushConstant:
      case StorageClass::Input:
      case StorageClass::Output: return false;
      default:
        return argument.op == Op::Variable || argument.op == Op::UntypedVariableKHR ||
               argument.op == Op::FunctionParameter;
    }
  }

  std::string_view judge_call(const Inst& call) const {
    const ir::Values parameters = module_[module_[call.operand(0)].operand(0)].operands();
    bool is_legal = !holds_fixed_pointer(module_, call.type);
    for (size_t index = 1; index < call.operand_count; ++index) {
      const Inst& argument = definition(call.operand(index));
      is_legal = is_legal && argument.type == as_type(parameters[index]) && may_be_passed(argument);
    }
    return is_legal ? "" : "a call that cannot be inlined passes a pointer that SPIR-V does not let it pass";
  }

  std::string_view judge_interpolation(const Inst& inst) const {
    if (inst.op == Op::AttributeAtVertex) return "an attribute of a vertex must come from a 'nointerpolation' input";
    const ir::Type type = type_of(inst.operand(0));
    if (module_.is_pointer(type) && module_.storage_class(type) == StorageClass::Input) return {};
    return "what is interpolated is neither an input nor a copy of one";
  }

  std::string_view judge_offset(const Inst& inst) const {
    const std::optional<size_t> offset = offset_operand(inst);
    if (!offset || inst.operand(*offset).is_global()) return {};
    const bool is_variable_form = (inst.literal(0) & static_cast<uint32_t>(spv::ImageOperandsMask::Offset)) != 0;
    if (is_variable_form && (is_gather(inst.op) || !is_for_vulkan(module_))) return {};
    return "a texel offset is not a constant, which Vulkan allows only for the one offset of a gather";
  }

  const ir::Module& module_;
  const ir::Code& code_;
};

std::string_view why_global_is_illegal(const ir::Module& module, const Options& options, Value global) {
  const Inst& inst = module[global];
  if (inst.op != Op::Variable && inst.op != Op::TypeStruct) return {};
  if (is_static_resource(module, inst)) return "a static variable refers to a buffer that is not known when compiling";
  if (!options.vulkan_interface) return {};
  if (inst.op == Op::TypeStruct && holds_bound_resource(module, as_type(global)) && is_for_vulkan(module) &&
      !module.has_capability(kDescriptorHeap))
    return "a struct holds a resource, which Vulkan does not allow";
  if (is_array_of_resource_arrays(module, inst) && is_for_vulkan(module))
    return "an array of arrays of resources, which Vulkan does not allow, is used in a way that cannot be flattened";
  return {};
}

}  // namespace

bool may_be_chosen(const ir::Module& module, ir::Type type) {
  if (!module.shape(type).holds_handle) return true;
  if (!module.is_pointer(type)) return !holds_bound_resource(module, type) && !holds_fixed_pointer(module, type);
  const StorageClass storage = module.storage_class(type);
  if (storage != StorageClass::StorageBuffer && storage != StorageClass::Workgroup) return false;
  return module.has_capability(Capability::VariablePointers) ||
         (storage == StorageClass::StorageBuffer && module.has_capability(Capability::VariablePointersStorageBuffer));
}

std::optional<size_t> offset_operand(const Inst& inst) {
  using enum spv::ImageOperandsMask;
  if (!has_image_operands(inst.op) || inst.literal_count == 0) return std::nullopt;
  const auto given = [&](spv::ImageOperandsMask options) -> size_t {
    return (inst.literal(0) & static_cast<uint32_t>(options)) != 0 ? 1 : 0;
  };
  if (given(Offset | ConstOffset | ConstOffsets) == 0) return std::nullopt;
  return info(inst.op).leading_ids + given(Bias) + given(Lod) + 2 * given(Grad);
}

bool is_static_resource(const ir::Module& module, const Inst& global) {
  return global.op == Op::Variable && ir::is_private(module.storage_class(global.type)) &&
         holds_fixed_pointer(module, module.pointee(global.type));
}

bool is_array_of_resource_arrays(const ir::Module& module, const Inst& global) {
  if (global.op != Op::Variable) return false;
  uint32_t dimensions = 0;
  ir::Type element = module.pointee(global.type);
  for (; is_any_array(module[element]); element = module.element_type(element, 0)) ++dimensions;
  if (dimensions < 2) return false;
  const StorageClass storage = module.storage_class(global.type);
  return storage == StorageClass::Uniform || storage == StorageClass::StorageBuffer ||
         (storage == StorageClass::UniformConstant && module.shape(element).is_handle);
}

std::string_view why_illegal(const ir::Module& module, const ir::Code& code, Value at) {
  return Judge(module, code).judge(at);
}

std::string first_illegality(const ir::Module& module, const Options& options, Phis phis) {
  const auto message = [&](const Inst& inst, std::string_view reason) {
    const std::string name = module.name(inst);
    return format("{}{}{}", module.prefix(inst.location), name.empty() ? "" : format("'{}': ", name), reason);
  };
  for (const ir::Function& function : module.functions) {
    const Judge judge(module, function.code);
    for (const Value at : function.code.positions()) {
      const std::string_view reason = judge.judge(at);
      if (!reason.empty() && (phis == Phis::Count || function.code[at].op != Op::Phi))
        return message(function.code[at], reason);
    }
  }
  for (const Value global : module.global_values())
    if (const std::string_view reason = why_global_is_illegal(module, options, global); !reason.empty())
      return message(module[global], reason);
  return {};
}

}  // namespace tepui::passes

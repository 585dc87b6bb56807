#include "analyses/interface.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "analyses/call_graph.hpp"
#include "analyses/locations.hpp"
#include "analyses/reflection.hpp"
#include "ir/numbers.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tepui::analyses {
namespace {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;
using spv::Decoration;
using spv::StorageClass;

struct StageRow {
  spv::ExecutionModel model;
  Interface::Stage stage;
  std::string_view name;
};

constexpr StageRow kStageRows[] = {
    {spv::ExecutionModel::Vertex, Interface::Stage::Vertex, "vertex"},
    {spv::ExecutionModel::TessellationControl, Interface::Stage::TessellationControl, "tessellation_control"},
    {spv::ExecutionModel::TessellationEvaluation, Interface::Stage::TessellationEvaluation, "tessellation_evaluation"},
    {spv::ExecutionModel::Geometry, Interface::Stage::Geometry, "geometry"},
    {spv::ExecutionModel::Fragment, Interface::Stage::Fragment, "fragment"},
    {spv::ExecutionModel::GLCompute, Interface::Stage::Compute, "compute"},
    {spv::ExecutionModel::TaskEXT, Interface::Stage::Task, "task"},
    {spv::ExecutionModel::TaskNV, Interface::Stage::Task, "task"},
    {spv::ExecutionModel::MeshEXT, Interface::Stage::Mesh, "mesh"},
    {spv::ExecutionModel::MeshNV, Interface::Stage::Mesh, "mesh"},
    {spv::ExecutionModel::RayGenerationKHR, Interface::Stage::RayGeneration, "raygen"},
    {spv::ExecutionModel::AnyHitKHR, Interface::Stage::AnyHit, "any_hit"},
    {spv::ExecutionModel::ClosestHitKHR, Interface::Stage::ClosestHit, "closest_hit"},
    {spv::ExecutionModel::MissKHR, Interface::Stage::Miss, "miss"},
    {spv::ExecutionModel::IntersectionKHR, Interface::Stage::Intersection, "intersection"},
    {spv::ExecutionModel::CallableKHR, Interface::Stage::Callable, "callable"},
};

struct DescriptorRow {
  Interface::Descriptor descriptor;
  std::string_view name;
  ResourceKind kind;
  std::string_view opaque_type = {};  ///< The opcode's name, which tells apart those of ResourceKind::Other.
};

constexpr std::string_view kTensorType = "TypeTensorARM";

constexpr DescriptorRow kDescriptorRows[] = {
    {Interface::Descriptor::Sampler, "sampler", ResourceKind::Sampler},
    {Interface::Descriptor::CombinedImageSampler, "combined_image_sampler", ResourceKind::CombinedImageSampler},
    {Interface::Descriptor::SampledImage, "sampled_image", ResourceKind::SampledImage},
    {Interface::Descriptor::StorageImage, "storage_image", ResourceKind::StorageImage},
    {Interface::Descriptor::UniformTexelBuffer, "uniform_texel_buffer", ResourceKind::UniformTexelBuffer},
    {Interface::Descriptor::StorageTexelBuffer, "storage_texel_buffer", ResourceKind::StorageTexelBuffer},
    {Interface::Descriptor::UniformBuffer, "uniform_buffer", ResourceKind::UniformBuffer},
    {Interface::Descriptor::StorageBuffer, "storage_buffer", ResourceKind::StorageBuffer},
    {Interface::Descriptor::InputAttachment, "input_attachment", ResourceKind::InputAttachment},
    {Interface::Descriptor::AccelerationStructure, "acceleration_structure_khr", ResourceKind::Other,
     "TypeAccelerationStructureKHR"},
    {Interface::Descriptor::Tensor, "tensor_arm", ResourceKind::Other, kTensorType},
};

Interface::Stage stage_of(const Inst& entry) {
  const auto* row = std::ranges::find(kStageRows, spv::ExecutionModel(entry.literal(0)), &StageRow::model);
  if (row == std::end(kStageRows))
    fail("Vulkan has no stage for the execution model {}", name_of(ir::OperandKind::ExecutionModel, entry.literal(0)));
  return row->stage;
}

Interface::Descriptor descriptor_of(const Resource& resource) {
  for (const DescriptorRow& row : kDescriptorRows)
    if (row.kind == resource.kind && (row.opaque_type.empty() || row.opaque_type == resource.type_name))
      return row.descriptor;
  fail("Vulkan has no descriptor for the uniform '{}', which is a {}", resource.name, resource.type_name);
}

/// GLSL's name for a format. It is SPIR-V's in lower case, with an underscore before each of a few parts.
std::string format_qualifier(uint32_t image_format) {
  std::string name = lower_case(name_of(ir::OperandKind::ImageFormat, image_format));
  for (const std::string_view part : {"snorm", "a2", "g11f", "b10f"})
    if (const size_t at = name.find(part); at != std::string::npos) name.insert(at, "_");
  return name;
}

uint32_t literal_or_zero(std::optional<ir::Words> literals) {
  return literals && !literals->empty() ? literals->front() : 0;
}

/// The bytes that a type takes in a buffer. It saturates, so that sums of sizes do not wrap.
uint64_t bytes_taken(const Interface::Type& type) {
  constexpr uint64_t kHuge = uint64_t{1} << 60;
  if (!type.array.empty()) return std::min(uint64_t{type.array[0].length} * type.array[0].stride, kHuge);
  if (type.columns > 1) return uint64_t{type.row_major ? type.rows : type.columns} * type.matrix_stride;
  uint64_t size = uint64_t{type.rows} * (type.bits / 8);
  for (const Interface::Member& member : type.members) size = std::max(size, member.offset + member.size);
  return size;
}

/// Spells out types as trees. Those can be far larger than the module, where each struct stands once.
class TypeDescriber {
 public:
  explicit TypeDescriber(const ir::Module& module) : module_(module) {}

  /// Recurses as deeply as types nest, which the IR limits.
  Interface::Type describe(Type type) {
    Interface::Type result;
    for (; is_array(type); type = module_.element_type(type, 0)) {
      const uint32_t stride = literal_or_zero(module_.decoration(module_[type], Decoration::ArrayStride));
      result.array.push_back({.length = module_.element_count(type), .stride = stride});
    }
    if (module_[type].op == Op::TypeStruct)
      describe_struct(type, result);
    else if (module_.is_pointer(type))
      describe_address(type, result);
    else
      describe_numbers(type, result);
    return result;
  }

 private:
  bool is_array(Type type) const {
    return module_[type].op == Op::TypeArray || module_[type].op == Op::TypeRuntimeArray;
  }

  void describe_struct(Type type, Interface::Type& result) {
    result.name = module_.name(module_[type]);
    for (uint32_t index = 0; index < module_.element_count(type); ++index) {
      if (++members_ > limits::kStructMembers)
        fail("the interface has more members than the limit of {}", limits::kStructMembers);
      const auto decoration = [&](Decoration which) { return module_.member_decoration(type, index, which); };
      Interface::Member member = {.name = module_.member_name(type, index),
                                  .offset = literal_or_zero(decoration(Decoration::Offset)),
                                  .type = describe(module_.element_type(type, index))};
      if (member.type.columns > 1) {
        member.type.matrix_stride = literal_or_zero(decoration(Decoration::MatrixStride));
        member.type.row_major = decoration(Decoration::RowMajor).has_value();
      }
      member.size = bytes_taken(member.type);
      result.members.push_back(std::move(member));
    }
  }

  /// What it points to is only named, since that may hold the same address again.
  void describe_address(Type type, Interface::Type& result) const {
    if (const Type pointee = module_.pointee(type)) result.name = module_.name(module_[pointee]);
    if (result.name.empty()) result.name = "address";
    result.scalar = Interface::Scalar::Address;
    result.bits = 64;
  }

  void describe_numbers(Type type, Interface::Type& result) const {
    if (module_[type].op == Op::TypeMatrix) {
      result.columns = module_.element_count(type);
      type = module_.element_type(type, 0);
    }
    if (module_[type].op == Op::TypeVector) {
      result.rows = module_.element_count(type);
      type = module_.element_type(type, 0);
    }
    const Inst& inst = module_[type];
    ScalarType scalar = {ScalarKind::Bool, 4};
    if (inst.op == Op::TypeBool) {
      result.scalar = Interface::Scalar::Bool;
    } else if (inst.op == Op::TypeFloat) {
      result.scalar = Interface::Scalar::Float;
      scalar = {ScalarKind::Float, inst.literal(0) / 8};
    } else if (inst.op == Op::TypeInt) {
      const bool is_signed = module_.shape(type).is_signed;
      result.scalar = is_signed ? Interface::Scalar::Int : Interface::Scalar::Uint;
      scalar = {is_signed ? ScalarKind::Sint : ScalarKind::Uint, inst.literal(0) / 8};
    } else {
      result.name = ir::name_of(inst.op);
      return;
    }
    result.bits = inst.op == Op::TypeBool ? 8 * scalar.bytes : inst.literal(0);
    result.name = name_of(scalar, result.rows, result.columns);
    if (inst.op == Op::TypeFloat && inst.literal_count > 1) result.name += format(" in encoding {}", inst.literal(1));
  }

  const ir::Module& module_;
  uint32_t members_ = 0;
};

/// The type of one of a variable's descriptors.
Type descriptor_type(const ir::Module& module, const Inst& variable) {
  Type type = module.pointee(variable.type);
  if (!type) type = ir::as_type(variable.operand(0));
  while (module[type].op == Op::TypeArray || module[type].op == Op::TypeRuntimeArray)
    type = module.element_type(type, 0);
  return type;
}

class InterfaceDescriber {
 public:
  explicit InterfaceDescriber(const ir::Module& frozen) : module_(frozen), types_(frozen) {}

  void add_entry_point(const Inst& entry) {
    const Reflection reflection = reflect(module_, entry);
    Interface::EntryPoint described = {
        .name = reflection.entry_name, .stage = stage_of(entry), .workgroup_size = reflection.workgroup_size};
    for (const Value variable : entry.operands().subspan(1)) add_variable(entry, module_[variable], described);
    for (std::vector<Interface::Variable>* variables : {&described.inputs, &described.outputs}) {
      std::ranges::stable_sort(*variables, {}, [](const Interface::Variable& each) {
        return std::tuple(!each.built_in.empty(), each.location, each.component, each.index);
      });
    }

    // Every entry point's reflection lists all of the module's resources, in one order.
    const auto stage = static_cast<uint32_t>(described.stage);
    for (size_t index = 0; index < reflection.resources.size(); ++index) {
      if (index == result_.resources.size()) result_.resources.push_back(describe(reflection.resources[index]));
      if (reflection.resources[index].used) result_.resources[index].stages |= stage;
    }
    if (reflection.push_constants) add_push_constants(*reflection.push_constants, stage);
    result_.entry_points.push_back(std::move(described));
  }

  Interface take() { return std::move(result_); }

 private:
  Interface::Resource describe(const Resource& resource) {
    const Inst& variable = module_[Value::global(resource.variable)];
    Interface::Resource result = {.name = resource.name,
                                  .kind = descriptor_of(resource),
                                  .set = resource.set,
                                  .binding = resource.binding,
                                  .count = resource.count,
                                  .type = {.name = resource.type_name}};
    if (resource.is_buffer()) {
      result.type = types_.describe(descriptor_type(module_, variable));
      result.size = bytes_taken(result.type);
      if (result.name.empty()) result.name = result.type.name;
    }
    if (result.kind == Interface::Descriptor::AccelerationStructure) result.type.name = "accelerationStructureEXT";
    if (result.kind == Interface::Descriptor::Tensor) result.type.name = "tensorARM";
    result.read_only = is_read_only(module_, resource);
    if (resource.image.format != 0) result.image_format = format_qualifier(resource.image.format);
    result.input_attachment_index = literal_or_zero(module_.decoration(variable, Decoration::InputAttachmentIndex));
    return result;
  }

  void add_push_constants(const Resource& block, uint32_t stage) {
    const auto [position, is_new] = push_positions_.try_emplace(block.variable, result_.push_constants.size());
    if (is_new) {
      Interface::PushConstants range = {
          .name = block.name,
          .type = types_.describe(descriptor_type(module_, module_[Value::global(block.variable)]))};
      if (range.name.empty()) range.name = range.type.name;
      // Vulkan counts push constants in whole words.
      constexpr uint32_t kWord = 4;
      if (!range.type.members.empty())
        range.offset = std::ranges::min(range.type.members, {}, &Interface::Member::offset).offset / kWord * kWord;
      const uint64_t end = (bytes_taken(range.type) + kWord - 1) / kWord * kWord;
      if (end > UINT32_MAX) fail("the push constants are larger than 4 GiB");
      range.size = static_cast<uint32_t>(end) - range.offset;
      result_.push_constants.push_back(std::move(range));
    }
    if (block.used) result_.push_constants[position->second].stages |= stage;
  }

  static void place(Interface::Variable& variable, std::span<const VaryingPart> parts, const ir::Module& module) {
    if (parts.empty()) return;
    const VaryingPart& first = parts.front();
    if (first.built_in) {
      variable.built_in = name_of(ir::OperandKind::BuiltIn, static_cast<uint32_t>(*first.built_in));
      return;
    }
    variable.location = first.location;
    variable.component = first.component;
    variable.index = first.blend_index;
    for (const VaryingPart& part : parts) variable.location_count += locations_of(module.shape(part.type));
  }

  void add_variable(const Inst& entry, const Inst& variable, Interface::EntryPoint& described) {
    if (variable.op != Op::Variable) return;
    const StorageClass storage = module_.storage_class(variable.type);
    if (storage != StorageClass::Input && storage != StorageClass::Output) return;
    if (module_.decoration(variable, Decoration::PerTaskNV)) return;  // It is memory, and has no location.
    std::vector<Interface::Variable>& variables = storage == StorageClass::Input ? described.inputs : described.outputs;
    const std::string name = module_.name(variable);
    const Type type = type_for_one_vertex(module_, spv::ExecutionModel(entry.literal(0)), variable);
    if (const std::optional<ir::Words> built_in = module_.decoration(variable, Decoration::BuiltIn)) {
      variables.push_back({.name = name,
                           .type = types_.describe(type),
                           .built_in = name_of(ir::OperandKind::BuiltIn, built_in->front())});
      return;
    }

    const std::vector<VaryingPart> parts = lay_out_varying(module_, variable, type);
    if (module_[type].op != Op::TypeStruct || !module_.decoration(module_[type], Decoration::Block)) {
      variables.push_back({.name = name, .type = types_.describe(type)});
      return place(variables.back(), parts, module_);
    }
    for (uint32_t member = 0; member < module_.element_count(type); ++member) {
      const std::string own = module_.member_name(type, member);
      variables.push_back({.name = name.empty() || own.empty() ? own : format("{}.{}", name, own),
                           .type = types_.describe(module_.element_type(type, member))});
      place(variables.back(), with_key(parts, member, &VaryingPart::member), module_);
    }
  }

  const ir::Module& module_;
  TypeDescriber types_;
  Interface result_;
  std::map<uint32_t, size_t> push_positions_;  ///< In the result, by variable.
};

Interface::Constant describe_constant(const ir::Module& module, const Inst& inst, uint32_t id) {
  const ir::Shape shape = module.shape(inst.type);
  Interface::Constant constant = {
      .name = module.name(inst), .id = id, .type = TypeDescriber(module).describe(inst.type)};
  constant.size = constant.type.bits / 8;
  if (inst.op != Op::SpecConstant) {
    constant.default_bits = inst.op == Op::SpecConstantTrue ? 1 : 0;
    constant.default_text = inst.op == Op::SpecConstantTrue ? "true" : "false";
    return constant;
  }
  const uint64_t high = inst.literal_count > 1 ? inst.literal(1) : 0;
  const uint64_t bits = ir::truncate(high << 32 | inst.literal(0), std::clamp(constant.type.bits, 1U, 64U));
  constant.default_bits = bits;
  if (shape.kind == ir::Kind::Float && shape.bits == 32)
    constant.default_text = format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
  else if (shape.kind == ir::Kind::Float)
    constant.default_text = format("{}", ir::to_double(bits, shape.bits));
  else if (shape.is_signed)
    constant.default_text = format("{}", ir::sign_extend(bits, shape.bits));
  else if (shape.kind == ir::Kind::Int)
    constant.default_text = format("{}", bits);
  else  // A float in another encoding than IEEE's.
    constant.default_text = format("{:#x}", bits);
  return constant;
}

std::vector<Interface::Constant> open_constants(const ir::Module& module) {
  std::vector<Interface::Constant> constants;
  for (const Inst& inst : module.globals) {
    const bool is_open =
        inst.op == Op::SpecConstant || inst.op == Op::SpecConstantTrue || inst.op == Op::SpecConstantFalse;
    if (const std::optional<ir::Words> id = is_open ? module.decoration(inst, Decoration::SpecId) : std::nullopt)
      constants.push_back(describe_constant(module, inst, id->front()));
  }
  // Vulkan takes each ID once, and glslang declares that of a workgroup size up to three times, once with a name.
  std::ranges::stable_sort(constants, {},
                           [](const Interface::Constant& each) { return std::pair(each.id, each.name.empty()); });
  const auto share_id = [](const Interface::Constant& a, const Interface::Constant& b) { return a.id == b.id; };
  constants.erase(std::unique(constants.begin(), constants.end(), share_id), constants.end());
  return constants;
}

std::vector<const Inst*> entry_points_named(const ir::Module& module, std::string_view name) {
  find_entry_point(module, name);  // It fails if there is none.
  std::vector<const Inst*> entries;
  for (const Inst& inst : module.preamble)
    if (inst.op == Op::EntryPoint && (name.empty() || ir::decode_string(inst.literals().subspan(1)) == name))
      entries.push_back(&inst);
  return entries;
}

}  // namespace

bool is_read_only(const ir::Module& module, const Resource& resource) {
  const Inst& variable = module[Value::global(resource.variable)];
  const Type type = descriptor_type(module, variable);
  const bool is_storage = resource.kind == ResourceKind::StorageBuffer || resource.kind == ResourceKind::StorageImage ||
                          resource.kind == ResourceKind::StorageTexelBuffer ||
                          (resource.kind == ResourceKind::Other && resource.type_name == kTensorType);
  if (!is_storage || module.decoration(variable, Decoration::NonWritable)) return true;
  if (module[type].op != Op::TypeStruct) return false;
  for (uint32_t member = 0; member < module.element_count(type); ++member)
    if (!module.member_decoration(type, member, Decoration::NonWritable)) return false;
  return true;
}

Interface interface_of(const ir::Module& module, const ir::Module& frozen, std::string_view entry) {
  InterfaceDescriber describer(frozen);
  for (const Inst* each : entry_points_named(frozen, entry)) describer.add_entry_point(*each);
  Interface result = describer.take();

  const std::vector<const Inst*> entries = entry_points_named(module, entry);
  for (size_t index = 0; index < entries.size(); ++index) {
    const ir::Values sizes = workgroup_size_operands(module, entries[index]->operand(0));
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      if (const std::optional<ir::Words> id = module.decoration(module[sizes[axis]], Decoration::SpecId))
        result.entry_points[index].workgroup_size_ids[axis] = id->front();
  }
  result.constants = open_constants(module);
  return result;
}

std::string_view name_of(Interface::Stage stage) {
  return std::ranges::find(kStageRows, stage, &StageRow::stage)->name;
}

std::string_view name_of(Interface::Descriptor kind) {
  return std::ranges::find(kDescriptorRows, kind, &DescriptorRow::descriptor)->name;
}

}  // namespace tepui::analyses

// Removes the capabilities that nothing in the module needs any more, and the extensions that were only for those. A
// device refuses a module for a capability that it lacks, and one HLSL file often serves many devices.
//
// It knows the capabilities of types, instructions and built-in variables that HLSL has, and a few of GLSL's. Any
// other stays, and so does each that an execution mode or the addressing model needs. Linear.
#include <algorithm>
#include <set>
#include <utility>

#include "legalize/for_spirv.hpp"

namespace tepui::legalize {
namespace {

using Cap = spv::Capability;

struct Trimmable {
  Cap capability;
  std::string_view extension = {};
  Cap implies = Cap::Shader;
};

constexpr std::string_view kIndexing = "SPV_EXT_descriptor_indexing";
constexpr std::string_view kNarrowStorage = "SPV_KHR_16bit_storage";

constexpr Trimmable kTrimmable[] = {
    {Cap::Float16},
    {Cap::Float64},
    {Cap::Int8},
    {Cap::Int16},
    {Cap::Int64},
    {Cap::Int64Atomics, "", Cap::Int64},
    {Cap::StorageBuffer16BitAccess, kNarrowStorage},
    {Cap::UniformAndStorageBuffer16BitAccess, kNarrowStorage, Cap::StorageBuffer16BitAccess},
    {Cap::StoragePushConstant16, kNarrowStorage},
    {Cap::StorageInputOutput16, kNarrowStorage},
    {Cap::Sampled1D},
    {Cap::Image1D, "", Cap::Sampled1D},
    {Cap::SampledBuffer},
    {Cap::ImageBuffer, "", Cap::SampledBuffer},
    {Cap::SampledCubeArray},
    {Cap::InputAttachment},
    {Cap::StorageImageMultisample},
    {Cap::ImageMSArray},
    {Cap::StorageImageExtendedFormats},
    {Cap::StorageImageReadWithoutFormat},
    {Cap::StorageImageWriteWithoutFormat},
    {Cap::Int64ImageEXT, "SPV_EXT_shader_image_int64"},
    {Cap::ImageQuery},
    {Cap::ImageGatherExtended},
    {Cap::MinLod},
    {Cap::SparseResidency},
    {Cap::RuntimeDescriptorArray, kIndexing},
    {Cap::ShaderNonUniform, kIndexing},
    {Cap::UniformBufferArrayNonUniformIndexing, kIndexing, Cap::ShaderNonUniform},
    {Cap::StorageBufferArrayNonUniformIndexing, kIndexing, Cap::ShaderNonUniform},
    {Cap::SampledImageArrayNonUniformIndexing, kIndexing, Cap::ShaderNonUniform},
    {Cap::StorageImageArrayNonUniformIndexing, kIndexing, Cap::ShaderNonUniform},
    {Cap::InputAttachmentArrayNonUniformIndexing, kIndexing, Cap::InputAttachment},
    {Cap::UniformTexelBufferArrayNonUniformIndexing, kIndexing, Cap::SampledBuffer},
    {Cap::StorageTexelBufferArrayNonUniformIndexing, kIndexing, Cap::ImageBuffer},
    {Cap::InputAttachmentArrayDynamicIndexing, kIndexing, Cap::InputAttachment},
    {Cap::UniformTexelBufferArrayDynamicIndexing, kIndexing, Cap::SampledBuffer},
    {Cap::StorageTexelBufferArrayDynamicIndexing, kIndexing, Cap::ImageBuffer},
    {Cap::GroupNonUniform},
    {Cap::GroupNonUniformVote, "", Cap::GroupNonUniform},
    {Cap::GroupNonUniformBallot, "", Cap::GroupNonUniform},
    {Cap::GroupNonUniformShuffle, "", Cap::GroupNonUniform},
    {Cap::GroupNonUniformShuffleRelative, "", Cap::GroupNonUniform},
    {Cap::GroupNonUniformClustered, "", Cap::GroupNonUniform},
    {Cap::GroupNonUniformQuad, "", Cap::GroupNonUniform},
    {Cap::GroupNonUniformArithmetic, "", Cap::GroupNonUniform},
    {Cap::DerivativeControl},
    {Cap::InterpolationFunction},
    {Cap::DemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation"},
    {Cap::ShaderClockKHR, "SPV_KHR_shader_clock"},
    {Cap::RayQueryKHR, "SPV_KHR_ray_query"},
    {Cap::RayTraversalPrimitiveCullingKHR},
    {Cap::Geometry},
    {Cap::MultiViewport, "", Cap::Geometry},
    {Cap::ClipDistance},
    {Cap::CullDistance},
    {Cap::DrawParameters, "SPV_KHR_shader_draw_parameters"},
    {Cap::MultiView, "SPV_KHR_multiview"},
    {Cap::FragmentFullyCoveredEXT, "SPV_EXT_fragment_fully_covered"},
    {Cap::FragmentShadingRateKHR, "SPV_KHR_fragment_shading_rate"},
};

/// An opcode or a built-in whose name holds `part` keeps `capability`.
struct NamedNeed {
  std::string_view part;
  Cap capability;
};

constexpr NamedNeed kNamedNeeds[] = {
    {"ImageQuery", Cap::ImageQuery},
    {"ImageSparse", Cap::SparseResidency},
    {"GroupNonUniform", Cap::GroupNonUniform},
    {"Subgroup", Cap::GroupNonUniform},
    {"NonUniformAll", Cap::GroupNonUniformVote},
    {"NonUniformAny", Cap::GroupNonUniformVote},
    {"Ballot", Cap::GroupNonUniformBallot},
    {"NonUniformBroadcast", Cap::GroupNonUniformBallot},
    {"SubgroupEq", Cap::GroupNonUniformBallot},
    {"SubgroupG", Cap::GroupNonUniformBallot},
    {"SubgroupLe", Cap::GroupNonUniformBallot},
    {"SubgroupLt", Cap::GroupNonUniformBallot},
    {"NonUniformShuffle", Cap::GroupNonUniformShuffle},
    {"ShuffleUp", Cap::GroupNonUniformShuffleRelative},
    {"ShuffleDown", Cap::GroupNonUniformShuffleRelative},
    {"NonUniformQuad", Cap::GroupNonUniformQuad},
    {"NonUniformIAdd", Cap::GroupNonUniformArithmetic},
    {"NonUniformIMul", Cap::GroupNonUniformArithmetic},
    {"NonUniformF", Cap::GroupNonUniformArithmetic},
    {"NonUniformSM", Cap::GroupNonUniformArithmetic},
    {"NonUniformUM", Cap::GroupNonUniformArithmetic},
    {"NonUniformBitwise", Cap::GroupNonUniformArithmetic},
    {"NonUniformLogical", Cap::GroupNonUniformArithmetic},
    {"Fine", Cap::DerivativeControl},
    {"Coarse", Cap::DerivativeControl},
    {"InterpolateAt", Cap::InterpolationFunction},
    {"DemoteToHelper", Cap::DemoteToHelperInvocation},
    {"IsHelperInvocation", Cap::DemoteToHelperInvocation},
    {"ReadClock", Cap::ShaderClockKHR},
    {"RayQuery", Cap::RayQueryKHR},
    {"AccelerationStructure", Cap::RayQueryKHR},
    {"RayQuery", Cap::RayTraversalPrimitiveCullingKHR},
    {"Trace", Cap::RayTraversalPrimitiveCullingKHR},
    {"PrimitiveId", Cap::Geometry},
    {"Layer", Cap::Geometry},
    {"ViewportIndex", Cap::MultiViewport},
    {"ClipDistance", Cap::ClipDistance},
    {"CullDistance", Cap::CullDistance},
    {"BaseVertex", Cap::DrawParameters},
    {"BaseInstance", Cap::DrawParameters},
    {"DrawIndex", Cap::DrawParameters},
    {"ViewIndex", Cap::MultiView},
    {"FullyCovered", Cap::FragmentFullyCoveredEXT},
    {"ShadingRate", Cap::FragmentShadingRateKHR},
};

/// The capabilities that a module may need. Where it is in doubt, it says that one is.
class CapabilityNeeds {
 public:
  explicit CapabilityNeeds(const ir::Module& module) : module_(module), holds_narrow_(module.globals.size()) {
    for (const ir::Inst& inst : module.preamble)
      if (inst.op == ir::Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) == spv::ExecutionModel::Geometry)
        add({Cap::Geometry});
    for (const ir::Value global : module.global_values()) visit_global(global);
    for (const ir::Function& function : module.functions)
      for (const ir::Inst& inst : function.code) visit_instruction(function.code, inst);
    for (const ir::Op op : opcodes_) add_for_name(ir::name_of(op));
  }

  bool contains(Cap capability) const { return needed_.contains(capability); }

 private:
  void add(std::initializer_list<Cap> capabilities) { needed_.insert(capabilities); }

  void add_for_name(std::string_view name) {
    for (const NamedNeed& need : kNamedNeeds)
      if (name.find(need.part) != std::string_view::npos) add({need.capability});
  }

  void visit_any(const ir::Inst& inst) {
    opcodes_.insert(inst.op);
    if (has(inst.flags, ir::Flags::NonUniform))
      add({Cap::ShaderNonUniform, Cap::UniformBufferArrayNonUniformIndexing, Cap::StorageBufferArrayNonUniformIndexing,
           Cap::SampledImageArrayNonUniformIndexing, Cap::StorageImageArrayNonUniformIndexing,
           Cap::InputAttachmentArrayNonUniformIndexing, Cap::UniformTexelBufferArrayNonUniformIndexing,
           Cap::StorageTexelBufferArrayNonUniformIndexing});
  }

  void visit_global(ir::Value global) {
    const ir::Inst& inst = module_[global];
    visit_any(inst);
    for (const ir::Note note : module_.notes(inst)) visit_note(module_[note]);
    if (inst.op == ir::Op::TypeInt || inst.op == ir::Op::TypeFloat) {
      const bool is_float = inst.op == ir::Op::TypeFloat;
      holds_narrow_[global.index()] = inst.literal(0) == 16;
      if (inst.literal(0) == 8 && !is_float) add({Cap::Int8});
      if (inst.literal(0) == 16) add({is_float ? Cap::Float16 : Cap::Int16});
      if (inst.literal(0) == 64) add({is_float ? Cap::Float64 : Cap::Int64});
    } else if (inst.op == ir::Op::TypePointer) {
      visit_pointer(as_type(global));
    } else if (inst.op == ir::Op::TypeUntypedPointerKHR) {  // It may point to anything.
      add({Cap::StorageBuffer16BitAccess, Cap::UniformAndStorageBuffer16BitAccess, Cap::StoragePushConstant16,
           Cap::RuntimeDescriptorArray});
    } else if (inst.op == ir::Op::TypeImage) {
      visit_image(inst);
    } else if (is(inst.op, ir::Trait::DeclaresType)) {
      holds_narrow_[global.index()] =
          std::ranges::any_of(inst.operands(), [&](ir::Value part) { return bool(holds_narrow_[part.index()]); });
    }
  }

  void visit_note(const ir::Inst& note) {
    if (note.op != ir::Op::Decorate && note.op != ir::Op::MemberDecorate) return;
    const size_t at = note.op == ir::Op::MemberDecorate ? 1 : 0;
    if (spv::Decoration(note.literal(at)) == spv::Decoration::BuiltIn)
      add_for_name(ir::name_of(ir::OperandKind::BuiltIn, note.literal(at + 1)));
  }

  void visit_pointer(ir::Type pointer) {
    using enum spv::StorageClass;
    const spv::StorageClass storage = module_.storage_class(pointer);
    const ir::Type pointee = module_.pointee(pointer);
    const bool is_bound = storage == UniformConstant || storage == Uniform || storage == StorageBuffer;
    if (is_bound && module_[pointee].op == ir::Op::TypeRuntimeArray) add({Cap::RuntimeDescriptorArray});
    // A pointer may come before its struct, which has not been looked at then.
    if (pointee.index() < pointer.index() && !holds_narrow_[as_value(pointee).index()]) return;
    if (storage == Input || storage == Output)
      add({Cap::StorageInputOutput16});
    else if (storage == PushConstant)
      add({Cap::StoragePushConstant16});
    else if (storage != Function && storage != Private)
      add({Cap::StorageBuffer16BitAccess, Cap::UniformAndStorageBuffer16BitAccess});
  }

  void visit_image(const ir::Inst& image) {
    using enum spv::ImageFormat;
    constexpr size_t kDimension = 0, kArrayed = 2, kMultisampled = 3, kSampled = 4, kFormat = 5;
    constexpr spv::ImageFormat kBasicFormats[] = {Unknown, Rgba32f, Rgba16f,  R32f,     Rgba8,   Rgba8Snorm, Rgba32i,
                                                  Rgba16i, Rgba8i,  Rgba32ui, Rgba16ui, Rgba8ui, R32i,       R32ui};
    const auto dimension = spv::Dim(image.literal(kDimension));
    const auto texels = spv::ImageFormat(image.literal(kFormat));
    const bool is_storage = image.literal(kSampled) != 1;
    if (dimension == spv::Dim::Dim1D) add({Cap::Sampled1D});
    if (dimension == spv::Dim::Dim1D && is_storage) add({Cap::Image1D});
    if (dimension == spv::Dim::Buffer) add({Cap::SampledBuffer, Cap::UniformTexelBufferArrayDynamicIndexing});
    if (dimension == spv::Dim::Buffer && is_storage)
      add({Cap::ImageBuffer, Cap::StorageTexelBufferArrayDynamicIndexing});
    if (dimension == spv::Dim::Cube && image.literal(kArrayed) != 0) add({Cap::SampledCubeArray});
    if (dimension == spv::Dim::SubpassData) add({Cap::InputAttachment, Cap::InputAttachmentArrayDynamicIndexing});
    if (is_storage && image.literal(kMultisampled) != 0) add({Cap::StorageImageMultisample, Cap::ImageMSArray});
    if (std::ranges::count(kBasicFormats, texels) == 0) add({Cap::StorageImageExtendedFormats});
    if (module_.shape(as_type(image.operand(0))).bits == 64 || texels == R64i || texels == R64ui)
      add({Cap::Int64ImageEXT});
    has_formatless_image_ |= is_storage && texels == Unknown;
  }

  void visit_instruction(const ir::Code& code, const ir::Inst& inst) {
    visit_any(inst);
    const std::string_view name = ir::name_of(inst.op);
    if (name.starts_with("Atomic")) {
      const ir::Type target = module_.pointee(ir::definition(module_, code, inst.operand(0)).type);
      if (!target || module_.shape(target).bits == 64) add({Cap::Int64Atomics});
    }
    if (name.starts_with("GroupNonUniform") && inst.literal_count != 0 &&
        spv::GroupOperation(inst.literal(0)) == spv::GroupOperation::ClusteredReduce)
      add({Cap::GroupNonUniformClustered});
    if (!name.starts_with("Image")) return;
    if (has_formatless_image_ && name.ends_with("Read")) add({Cap::StorageImageReadWithoutFormat});
    if (has_formatless_image_ && inst.op == ir::Op::ImageWrite) add({Cap::StorageImageWriteWithoutFormat});
    using enum spv::ImageOperandsMask;
    const auto options = spv::ImageOperandsMask(inst.literal_count == 0 ? 0 : inst.literal(0));
    if ((options & (Offset | ConstOffsets | Offsets)) != MaskNone) add({Cap::ImageGatherExtended});
    if ((options & MinLod) != MaskNone) add({Cap::MinLod});
  }

  const ir::Module& module_;
  std::vector<bool> holds_narrow_;  ///< For each type, whether it has numbers of 16 bits.
  bool has_formatless_image_ = false;
  std::set<ir::Op> opcodes_;
  std::set<Cap> needed_;
};

}  // namespace

void trim_capabilities(ir::Module& module) {
  if (module.has_capability(Cap::Linkage)) return;  // The other modules may need them.
  const CapabilityNeeds needs(module);
  std::set<Cap> unneeded, implied;
  std::set<std::string_view> released_extensions, kept_extensions;
  for (const Trimmable& row : kTrimmable) {
    if (!module.has_capability(row.capability)) continue;
    if (needs.contains(row.capability)) {
      kept_extensions.insert(row.extension);
      continue;
    }
    unneeded.insert(row.capability);
    released_extensions.insert(row.extension);
    if (needs.contains(row.implies) && !module.has_capability(row.implies)) {
      implied.insert(row.implies);
      kept_extensions.insert(row.extension);
    }
  }
  if (unneeded.empty()) return;

  for (const ir::Inst& inst : std::exchange(module.preamble, {})) {
    if (inst.op == ir::Op::Capability && unneeded.contains(Cap(inst.literal(0)))) continue;
    if (inst.op == ir::Op::Extension) {
      const std::string extension = ir::decode_string(inst.literals());
      if (released_extensions.contains(extension) && !kept_extensions.contains(extension)) continue;
    }
    module.preamble.add(inst, inst.operands(), inst.literals());
  }
  for (const Cap capability : implied) module.declare(ir::Op::Capability, {}, {static_cast<uint32_t>(capability)});
}

}  // namespace tepui::legalize

#include "hlsl/builtins/objects.hpp"

#include <algorithm>

namespace tepui::hlsl::builtins {
namespace {

using spv::Dim;

constexpr ObjectTraits kLayers = ObjectTraits::Arrayed, kSamples = ObjectTraits::Multisampled;
constexpr ObjectTraits kWritable = ObjectTraits::Writable, kOrdered = kWritable | ObjectTraits::RasterizerOrdered;

constexpr ObjectInfo resource_row(std::string_view name, Family family, ObjectTraits traits = {}, Dim dim = Dim::Max) {
  const char register_class = has(traits, kWritable) ? 'u' : 't';
  return {.name = name, .family = family, .register_class = register_class, .traits = traits, .dim = dim};
}
constexpr ObjectInfo image_row(std::string_view name, Dim dim, ObjectTraits traits = {}) {
  return resource_row(name, Family::Image, traits, dim);
}
constexpr ObjectInfo combined_row(std::string_view name, Dim dim, ObjectTraits traits = {}) {
  return resource_row(name, Family::SampledTexture, traits, dim);
}
constexpr ObjectInfo counted_row(std::string_view name, ObjectTraits traits) {
  return resource_row(name, Family::StructuredBuffer, traits | kWritable | ObjectTraits::Counter);
}

constexpr ObjectInfo kObjects[] = {
    {.name = "SamplerState", .family = Family::Sampler, .register_class = 's'},
    {.name = "SamplerComparisonState",
     .family = Family::Sampler,
     .register_class = 's',
     .traits = ObjectTraits::Comparison},
    image_row("Buffer", Dim::Buffer),
    image_row("Texture1D", Dim::Dim1D),
    image_row("Texture1DArray", Dim::Dim1D, kLayers),
    image_row("Texture2D", Dim::Dim2D),
    image_row("Texture2DArray", Dim::Dim2D, kLayers),
    image_row("Texture2DMS", Dim::Dim2D, kSamples),
    image_row("Texture2DMSArray", Dim::Dim2D, kSamples | kLayers),
    image_row("Texture3D", Dim::Dim3D),
    image_row("TextureCube", Dim::Cube),
    image_row("TextureCubeArray", Dim::Cube, kLayers),
    image_row("RWBuffer", Dim::Buffer, kWritable),
    image_row("RWTexture1D", Dim::Dim1D, kWritable),
    image_row("RWTexture1DArray", Dim::Dim1D, kWritable | kLayers),
    image_row("RWTexture2D", Dim::Dim2D, kWritable),
    image_row("RWTexture2DArray", Dim::Dim2D, kWritable | kLayers),
    image_row("RWTexture2DMS", Dim::Dim2D, kWritable | kSamples),
    image_row("RWTexture2DMSArray", Dim::Dim2D, kWritable | kSamples | kLayers),
    image_row("RWTexture3D", Dim::Dim3D, kWritable),
    image_row("RasterizerOrderedBuffer", Dim::Buffer, kOrdered),
    image_row("RasterizerOrderedTexture1D", Dim::Dim1D, kOrdered),
    image_row("RasterizerOrderedTexture1DArray", Dim::Dim1D, kOrdered | kLayers),
    image_row("RasterizerOrderedTexture2D", Dim::Dim2D, kOrdered),
    image_row("RasterizerOrderedTexture2DArray", Dim::Dim2D, kOrdered | kLayers),
    image_row("RasterizerOrderedTexture3D", Dim::Dim3D, kOrdered),
    image_row("SubpassInput", Dim::SubpassData),
    image_row("SubpassInputMS", Dim::SubpassData, kSamples),
    combined_row("vk::SampledTexture1D", Dim::Dim1D),
    combined_row("vk::SampledTexture1DArray", Dim::Dim1D, kLayers),
    combined_row("vk::SampledTexture2D", Dim::Dim2D),
    combined_row("vk::SampledTexture2DArray", Dim::Dim2D, kLayers),
    combined_row("vk::SampledTexture2DMS", Dim::Dim2D, kSamples),
    combined_row("vk::SampledTexture2DMSArray", Dim::Dim2D, kSamples | kLayers),
    combined_row("vk::SampledTexture3D", Dim::Dim3D),
    combined_row("vk::SampledTextureCUBE", Dim::Cube),
    combined_row("vk::SampledTextureCUBEArray", Dim::Cube, kLayers),
    resource_row("StructuredBuffer", Family::StructuredBuffer),
    counted_row("RWStructuredBuffer", kWritable),
    counted_row("RasterizerOrderedStructuredBuffer", kOrdered),
    counted_row("AppendStructuredBuffer", ObjectTraits::Append),
    counted_row("ConsumeStructuredBuffer", ObjectTraits::Consume),
    resource_row("ByteAddressBuffer", Family::ByteAddressBuffer),
    resource_row("RWByteAddressBuffer", Family::ByteAddressBuffer, kWritable),
    resource_row("RasterizerOrderedByteAddressBuffer", Family::ByteAddressBuffer, kOrdered),
    {.name = "ConstantBuffer", .family = Family::ConstantBuffer, .register_class = 'b'},
    resource_row("TextureBuffer", Family::TextureBuffer),
    resource_row("RaytracingAccelerationStructure", Family::AccelerationStructure),
    {.name = "InputPatch", .family = Family::InputPatch},
    {.name = "OutputPatch", .family = Family::OutputPatch},
    {.name = "PointStream", .family = Family::Stream, .vertices = 1},
    {.name = "LineStream", .family = Family::Stream, .vertices = 2},
    {.name = "TriangleStream", .family = Family::Stream, .vertices = 3},
    {.name = "RayQuery", .family = Family::RayQuery},
    {.name = "vk::BufferPointer", .family = Family::BufferPointer},
};

/// A source cannot name these.
constexpr ObjectInfo kSteps[] = {
    {.name = "ResourceHeap", .family = Family::ResourceHeap},
    {.name = "SamplerHeap", .family = Family::SamplerHeap},
    {.name = "HeapElement", .family = Family::HeapElement},
    {.name = "Slices", .family = Family::Slices},
    {.name = "Slice", .family = Family::Slice},
};

struct ObjectAlias {
  std::string_view name, object;
};
constexpr ObjectAlias kObjectAliases[] = {
    {"sampler", "SamplerState"}, {"vk::SubpassInput", "SubpassInput"}, {"vk::SubpassInputMS", "SubpassInputMS"}};

constexpr std::string_view kUintAliases[] = {"RAY_FLAG",       "RAYQUERY_FLAG",    "COMMITTED_STATUS",
                                             "CANDIDATE_TYPE", "MEMORY_TYPE_FLAG", "BARRIER_SEMANTIC_FLAG"};

struct BuiltInField {
  std::string_view structure, name;
  uint32_t floats;
};
constexpr BuiltInField kBuiltInFields[] = {
    {"RayDesc", "Origin", 3},
    {"RayDesc", "TMin", 1},
    {"RayDesc", "Direction", 3},
    {"RayDesc", "TMax", 1},
    {"BuiltInTriangleIntersectionAttributes", "barycentrics", 2},
};

struct RefusedType {
  std::string_view name, reason;
};
constexpr std::string_view kFeedback = "Vulkan has no sampler feedback";
constexpr std::string_view kInlineSpirv = "inline SPIR-V is not implemented";
constexpr std::string_view kWorkGraphs = "work graphs are not implemented";
constexpr std::string_view kSubobjects = "a Vulkan application states this when it creates the pipeline";
constexpr std::string_view kDirect3d9 = "use a texture and a SamplerState";
constexpr RefusedType kRefusedTypes[] = {
    {"FeedbackTexture2D", kFeedback},
    {"FeedbackTexture2DArray", kFeedback},
    {"vk::SpirvType", kInlineSpirv},
    {"vk::SpirvOpaqueType", kInlineSpirv},
    {"vk::integral_constant", kInlineSpirv},
    {"vk::Literal", kInlineSpirv},
    {"vk::ext_type", kInlineSpirv},
    {"vk::ext_result_id", kInlineSpirv},
    {"DispatchNodeInputRecord", kWorkGraphs},
    {"RWDispatchNodeInputRecord", kWorkGraphs},
    {"GroupNodeInputRecords", kWorkGraphs},
    {"RWGroupNodeInputRecords", kWorkGraphs},
    {"ThreadNodeInputRecord", kWorkGraphs},
    {"RWThreadNodeInputRecord", kWorkGraphs},
    {"EmptyNodeInput", kWorkGraphs},
    {"NodeOutput", kWorkGraphs},
    {"NodeOutputArray", kWorkGraphs},
    {"EmptyNodeOutput", kWorkGraphs},
    {"EmptyNodeOutputArray", kWorkGraphs},
    {"ThreadNodeOutputRecords", kWorkGraphs},
    {"GroupNodeOutputRecords", kWorkGraphs},
    {"StateObjectConfig", kSubobjects},
    {"GlobalRootSignature", kSubobjects},
    {"LocalRootSignature", kSubobjects},
    {"SubobjectToExportsAssociation", kSubobjects},
    {"RaytracingShaderConfig", kSubobjects},
    {"RaytracingPipelineConfig", kSubobjects},
    {"RaytracingPipelineConfig1", kSubobjects},
    {"TriangleHitGroup", kSubobjects},
    {"ProceduralPrimitiveHitGroup", kSubobjects},
    {"dx::HitObject", "it needs shader model 6.9"},
    {"sampler1D", kDirect3d9},
    {"sampler2D", kDirect3d9},
    {"sampler3D", kDirect3d9},
    {"samplerCUBE", kDirect3d9},
};

struct NamedConstant {
  std::string_view name;
  uint32_t value;
};
constexpr NamedConstant kNamedConstants[] = {
    {"RAY_FLAG_NONE", 0},
    {"RAY_FLAG_FORCE_OPAQUE", 0x1},
    {"RAY_FLAG_FORCE_NON_OPAQUE", 0x2},
    {"RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 0x4},
    {"RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 0x8},
    {"RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10},
    {"RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20},
    {"RAY_FLAG_CULL_OPAQUE", 0x40},
    {"RAY_FLAG_CULL_NON_OPAQUE", 0x80},
    {"RAY_FLAG_SKIP_TRIANGLES", 0x100},
    {"RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200},
    {"RAYQUERY_FLAG_NONE", 0},
    {"COMMITTED_NOTHING", 0},
    {"COMMITTED_TRIANGLE_HIT", 1},
    {"COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2},
    {"CANDIDATE_NON_OPAQUE_TRIANGLE", 0},
    {"CANDIDATE_PROCEDURAL_PRIMITIVE", 1},
    {"HIT_KIND_NONE", 0},
    {"HIT_KIND_TRIANGLE_FRONT_FACE", 0xfe},
    {"HIT_KIND_TRIANGLE_BACK_FACE", 0xff},
    {"SAMPLER_FEEDBACK_MIN_MIP", 0},
    {"SAMPLER_FEEDBACK_MIP_REGION_USED", 1},
    {"UAV_MEMORY", 0x1},
    {"GROUP_SHARED_MEMORY", 0x2},
    {"NODE_INPUT_MEMORY", 0x4},
    {"NODE_OUTPUT_MEMORY", 0x8},
    {"ALL_MEMORY", 0xf},
    {"GROUP_SYNC", 0x1},
    {"GROUP_SCOPE", 0x2},
    {"DEVICE_SCOPE", 0x4},
    {"vk::CrossDeviceScope", 0},
    {"vk::DeviceScope", 1},
    {"vk::WorkgroupScope", 2},
    {"vk::SubgroupScope", 3},
    {"vk::InvocationScope", 4},
    {"vk::QueueFamilyScope", 5},
};

constexpr uint32_t kMaxTexelBits = 128;
constexpr int64_t kMaxPatchPoints = 32, kMaxTextureSamples = 128;

template <class Row, size_t Count>
const Row* row_named(const Row (&rows)[Count], std::string_view name) {
  const Row* const found = std::ranges::find(rows, name, &Row::name);
  return found == std::end(rows) ? nullptr : found;
}

const ObjectInfo* find_object(std::string_view name) {
  const ObjectAlias* const alias = row_named(kObjectAliases, name);
  return row_named(kObjects, alias != nullptr ? alias->object : name);
}

bool is_uint_alias(std::string_view name) { return std::ranges::count(kUintAliases, name) != 0; }
bool is_built_in_struct(std::string_view name) {
  return std::ranges::count(kBuiltInFields, name, &BuiltInField::structure) != 0;
}

const Type* built_in_struct(Types& types, std::string_view requested) {
  // The table's own text outlives the types.
  const std::string_view name = std::ranges::find(kBuiltInFields, requested, &BuiltInField::structure)->structure;
  const Type*& known = types.built_in_struct(name);
  if (known != nullptr) return known;
  const auto [type, structure] = types.add_struct();
  structure->name = structure->full_name = name;
  for (const BuiltInField& row : kBuiltInFields) {
    if (row.structure != name) continue;
    Field& field = structure->fields.emplace_back();
    field.name = row.name;
    field.type = types.single_or_vector(Basic::Float, row.floats);
  }
  structure->is_complete = true;
  return known = type;
}

bool is_of_family(const Type* type, Family family) {
  return type->kind == TypeKind::Object && type->object->family == family;
}

/// How many template arguments an object takes. The first is a type, except for a RayQuery, and the rest are numbers.
struct TemplateForm {
  size_t least = 0, most = 0;
};

TemplateForm template_form(const ObjectInfo& object) {
  if (object.is_image()) return {.most = object.has(kSamples) && !object.is_subpass_input() ? 2U : 1U};
  switch (object.family) {
    case Family::Sampler:
    case Family::ByteAddressBuffer:
    case Family::AccelerationStructure: return {};
    case Family::InputPatch:
    case Family::OutputPatch: return {.least = 2, .most = 2};
    case Family::RayQuery:
    case Family::BufferPointer: return {.least = 1, .most = 2};
    default: return {.least = 1, .most = 1};
  }
}

std::string template_problem(const ObjectInfo& object, List<TemplateArgument> arguments) {
  const TemplateForm form = template_form(object);
  if (arguments.size() < form.least) return format("too few template arguments for '{}'", object.name);
  if (arguments.size() > form.most) return format("too many template arguments for '{}'", object.name);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool wants_type = i == 0 && object.family != Family::RayQuery;
    if (wants_type != (arguments[i].type != nullptr))
      return format("template argument {} of '{}' must be {}", i + 1, object.name, wants_type ? "a type" : "a number");
  }
  return {};
}

/// Whether it has a descriptor, a query or the like inside. A vk::BufferPointer is plain data.
bool holds_opaque(Types& types, const Type* type) {
  type = innermost(type);
  if (!types.holds_object(type)) return false;
  if (type->kind == TypeKind::Object) return type->object->family != Family::BufferPointer;
  return std::ranges::any_of(type->structure->fields,
                             [&](const Field& field) { return holds_opaque(types, field.type); });
}

std::string element_problem(Types& types, const ObjectInfo& object, const Type* element) {
  if (object.is_image()) {
    if (element->kind != TypeKind::Single && element->kind != TypeKind::Vector)
      return format("the element of a {} must be a scalar or a vector, not '{}'", object.name, describe(element));
    if (element->components() * info(element->basic).bits > kMaxTexelBits)
      return format("the element of a {} must fit in four 32-bit numbers, and '{}' does not", object.name,
                    describe(element));
    return {};
  }
  if (shows_contents(types.object(&object, element)) && element->kind != TypeKind::Struct)
    return format("the element of a {} must be a struct, not '{}'", object.name, describe(element));
  if (element->kind == TypeKind::Void || element->kind == TypeKind::String || holds_opaque(types, element))
    return format("the element of a {} must be data, not '{}'", object.name, describe(element));
  const Type* const inner = innermost(element);
  const bool is_incomplete = (inner->kind == TypeKind::Struct && !inner->structure->is_complete) ||
                             (element->kind == TypeKind::Array && element->count == 0);
  if (is_incomplete && object.family != Family::BufferPointer)
    return format("the element of a {} has the incomplete type '{}'", object.name, describe(element));
  return {};
}

std::string number_problem(const ObjectInfo& object, int64_t number) {
  const bool is_patch = object.family == Family::InputPatch || object.family == Family::OutputPatch;
  if (is_patch && (number < 1 || number > kMaxPatchPoints))
    return format("a patch has from 1 to {} control points, not {}", kMaxPatchPoints, number);
  if (object.is_image() && (number < 0 || number > kMaxTextureSamples))
    return format("a texture has up to {} samples, not {}", kMaxTextureSamples, number);
  if (object.family == Family::BufferPointer && (number < 0 || number > INT32_MAX || (number & (number - 1)) != 0))
    return format("the alignment of a {} must be a power of two, not {}", object.name, number);
  return {};
}

TypeOrProblem make_object(Types& types, const ObjectInfo& object, List<TemplateArgument> arguments) {
  std::string problem = template_problem(object, arguments);
  if (!problem.empty()) return {.problem = problem};
  if (arguments.empty())
    return {.type = types.object(&object, object.is_image() ? types.vector(Basic::Float, 4) : nullptr)};
  const int64_t number = arguments.size() > 1 ? arguments[1].number : 0;
  if (object.family == Family::RayQuery) {
    if (number != 0) return {.problem = "the second template argument of 'RayQuery' needs shader model 6.9"};
    return {.type = types.object(&object, nullptr, static_cast<uint32_t>(arguments[0].number))};
  }
  problem = element_problem(types, object, arguments[0].type);
  if (problem.empty()) problem = number_problem(object, number);
  if (!problem.empty()) return {.problem = problem};
  return {.type = types.object(&object, arguments[0].type, static_cast<uint32_t>(number), arguments[0].order)};
}

}  // namespace

bool is_type(std::string_view name) {
  return find_object(name) != nullptr || is_uint_alias(name) || is_built_in_struct(name) ||
         row_named(kRefusedTypes, name) != nullptr;
}

TypeOrProblem make_type(const Request& request) {
  if (const ObjectInfo* const object = find_object(request.name))
    return make_object(request.types, *object, request.template_arguments);
  if (const RefusedType* const refused = row_named(kRefusedTypes, request.name))
    return {.problem = format("'{}' is not supported: {}", request.name, refused->reason)};
  if (!request.template_arguments.empty()) return {.problem = format("'{}' is not a template", request.name)};
  if (is_uint_alias(request.name)) return {.type = request.types.single(Basic::Uint)};
  TEPUI_ASSERT(is_built_in_struct(request.name));
  return {.type = built_in_struct(request.types, request.name)};
}

const ObjectInfo& object_named(std::string_view name) {
  const ObjectInfo* object = row_named(kSteps, name);
  if (object == nullptr) object = find_object(name);
  TEPUI_ASSERT(object != nullptr);
  return *object;
}

const Type* ray_description(Types& types) { return built_in_struct(types, "RayDesc"); }

std::optional<uint32_t> find_constant(std::string_view name) {
  const NamedConstant* const constant = row_named(kNamedConstants, name);
  if (constant == nullptr) return std::nullopt;
  return constant->value;
}

const Type* find_variable(Types& types, std::string_view name) {
  if (name == "ResourceDescriptorHeap") return types.object(&object_named("ResourceHeap"), nullptr);
  if (name == "SamplerDescriptorHeap") return types.object(&object_named("SamplerHeap"), nullptr);
  return nullptr;
}

bool shows_contents(const Type* object) {
  return is_of_family(object, Family::ConstantBuffer) || is_of_family(object, Family::TextureBuffer);
}

bool converts(const Type* from, const Type* to) {
  if (to->kind != TypeKind::Object) return false;
  if (is_of_family(from, Family::HeapElement)) return to->object->is_descriptor() && !to->object->is_subpass_input();
  return false;
}

bool casts(const Type* from, const Type* to) {
  if (is_of_family(from, Family::BufferPointer))
    return to->kind == TypeKind::Single && (to->basic == Basic::Uint64 || to->basic == Basic::Bool);
  if (is_of_family(to, Family::BufferPointer)) return from->kind == TypeKind::Single && is_integer(from->basic);
  return converts(from, to);
}

}  // namespace tepui::hlsl::builtins

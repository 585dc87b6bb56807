#include "hlsl/lower/interface/stage_variables.hpp"

#include <algorithm>

#include "hlsl/builtins/functions.hpp"
#include "hlsl/lower/interface/interface.hpp"
#include "hlsl/lower/interface/stage_rules.hpp"

namespace tepui::hlsl::lowering {
namespace {

using spv::BuiltIn;
using spv::Capability;

struct BuiltInNeed {
  BuiltIn built_in;
  Capability capability;
  std::string_view extension;
};
constexpr BuiltInNeed kBuiltInNeeds[] = {
    {BuiltIn::ClipDistance, Capability::ClipDistance, ""},
    {BuiltIn::CullDistance, Capability::CullDistance, ""},
    {BuiltIn::SampleId, Capability::SampleRateShading, ""},
    {BuiltIn::BaseVertex, Capability::DrawParameters, "SPV_KHR_shader_draw_parameters"},
    {BuiltIn::BaseInstance, Capability::DrawParameters, "SPV_KHR_shader_draw_parameters"},
    {BuiltIn::DrawIndex, Capability::DrawParameters, "SPV_KHR_shader_draw_parameters"},
    {BuiltIn::DeviceIndex, Capability::DeviceGroup, "SPV_KHR_device_group"},
    {BuiltIn::ViewIndex, Capability::MultiView, "SPV_KHR_multiview"},
    {BuiltIn::FragStencilRefEXT, Capability::StencilExportEXT, "SPV_EXT_shader_stencil_export"},
    {BuiltIn::FullyCoveredEXT, Capability::FragmentFullyCoveredEXT, "SPV_EXT_fragment_fully_covered"},
    {BuiltIn::BaryCoordKHR, Capability::FragmentBarycentricKHR, "SPV_KHR_fragment_shader_barycentric"},
    {BuiltIn::BaryCoordNoPerspKHR, Capability::FragmentBarycentricKHR, "SPV_KHR_fragment_shader_barycentric"},
    {BuiltIn::ShadingRateKHR, Capability::FragmentShadingRateKHR, "SPV_KHR_fragment_shading_rate"},
    {BuiltIn::PrimitiveShadingRateKHR, Capability::FragmentShadingRateKHR, "SPV_KHR_fragment_shading_rate"},
    {BuiltIn::CullPrimitiveEXT, Capability::MeshShadingEXT, "SPV_EXT_mesh_shader"},
    {BuiltIn::ViewportMaskNV, Capability::MeshShadingNV, "SPV_NV_mesh_shader"},
};

struct QualifierDecoration {
  Qualifiers qualifier;
  spv::Decoration decoration;
};
constexpr QualifierDecoration kInterpolationDecorations[] = {
    {Qualifiers::Centroid, spv::Decoration::Centroid},
    {Qualifiers::NoPerspective, spv::Decoration::NoPerspective},
    {Qualifiers::Sample, spv::Decoration::Sample}};

void require_built_in(Context& context, BuiltIn which) {
  Features& features = context.features;
  for (const BuiltInNeed& need : kBuiltInNeeds) {
    if (need.built_in != which) continue;
    features.require(need.capability);
    if (!need.extension.empty()) features.require_extension(need.extension);
  }

  const Stage stage = context.entry().stage;
  const bool chooses_target = which == BuiltIn::Layer || which == BuiltIn::ViewportIndex;
  if (chooses_target && (stage == Stage::Vertex || stage == Stage::Domain)) {
    if (context.options.vulkan_minor < 2)
      features.require(Capability::ShaderViewportIndexLayerEXT, "SPV_EXT_shader_viewport_index_layer");
    else
      features.require(which == BuiltIn::Layer ? Capability::ShaderLayer : Capability::ShaderViewportIndex);
  } else if (which == BuiltIn::ViewportIndex && stage != Stage::Mesh) {
    features.require(Capability::MultiViewport);
  } else if ((which == BuiltIn::Layer || which == BuiltIn::PrimitiveId) && stage == Stage::Pixel) {
    features.require(Capability::Geometry);
  }
}

/// Whether it can change while the shader runs: a ray's invocation may move to another wave, and report a nearer hit.
bool is_volatile(const Context& context, BuiltIn which, Stage stage) {
  if (which == BuiltIn::HelperInvocation) return context.options.spirv_minor >= 6;
  if (which == BuiltIn::RayTmaxKHR) return stage == Stage::Intersection;
  return is_ray_stage(stage) && (which == BuiltIn::SubgroupSize || which == BuiltIn::SubgroupLocalInvocationId);
}

/// No variable with a location has Booleans.
const Type* without_booleans(Types& types, const Type* type) {
  if (type->kind == TypeKind::Array) return types.array(without_booleans(types, type->element), type->count);
  return type->is_numeric() && type->basic == Basic::Bool ? types.with_basic(type, Basic::Uint) : type;
}

const Type* built_in_type(Types& types, const StageElement& element) {
  const BuiltInType& wanted = element.meaning->type;
  const bool keeps_sign = wanted.basic == Basic::Uint && innermost(element.type)->basic == Basic::Int;
  const Basic basic = keeps_sign ? Basic::Int : wanted.basic;
  if (!wanted.is_array) return types.single_or_vector(basic, wanted.length);
  if (element.built_in == BuiltIn::ViewportMaskNV) return element.type;
  return types.array(types.single(basic), element.is_distance() ? element.total_distances : wanted.length);
}

bool reads_vertex_attributes(const Unit& unit) {
  return std::ranges::any_of(unit.expressions, [](const Expression& expression) {
    return expression.kind == ExpressionKind::BuiltinCall &&
           expression.builtin->operation == builtins::Operation::VertexAttribute;
  });
}

spv::StorageClass storage_of(const StageElement& element) {
  return element.is_output() ? spv::StorageClass::Output : spv::StorageClass::Input;
}

}  // namespace

StageVariables::StageVariables(Context& context, StageSignature signature)
    : context_(context), entry_(context.entry()), signature_(std::move(signature)) {
  for (const StageElement& element : signature_.elements) {
    context.reporter.position = element.declared->position;
    held_.push_back(declare(element));
  }
}

std::vector<Decoration> StageVariables::decorations_of(const StageElement& element) {
  std::vector<Decoration> decorations;
  const auto add = [&](spv::Decoration which, std::vector<uint32_t> literals = {}) {
    decorations.push_back({.which = which, .literals = std::move(literals)});
  };
  if (!element.built_in) add(spv::Decoration::Location, {element.location});
  if (element.component) add(spv::Decoration::Component, {*element.component});
  if (element.blend_index) add(spv::Decoration::Index, {*element.blend_index});
  if (element.stream != 0) {
    context_.features.require(Capability::GeometryStreams);
    add(spv::Decoration::Stream, {element.stream});
  }
  if (element.port == Port::MeshPrimitiveOut) add(spv::Decoration::PerPrimitiveEXT);
  if (has(Port::PatchConstantOut | Port::DomainIn, element.port) && element.built_in != BuiltIn::TessCoord)
    add(spv::Decoration::Patch);
  if (element.is_distance()) return decorations;

  if (!element.built_in && precision_of(element.type) != ir::Flags::None) add(spv::Decoration::RelaxedPrecision);
  if (element.is_flat) add(spv::Decoration::Flat);
  for (const QualifierDecoration& row : kInterpolationDecorations)
    if (has(element.qualifiers, row.qualifier)) add(row.decoration);
  if (has(element.qualifiers, Qualifiers::Sample)) context_.features.require(Capability::SampleRateShading);
  return decorations;
}

StageVariables::Held StageVariables::declare(const StageElement& element) {
  Types& types = context_.unit.types;
  if (element.built_in == BuiltIn::CullPrimitiveEXT && !element.is_output()) return {};
  Held held = {.type = element.built_in ? built_in_type(types, element) : without_booleans(types, element.type)};
  std::vector<Decoration> decorations = decorations_of(element);
  uint32_t vertices = element.vertices;

  // Which inputs GetAttributeAtVertex reads is known only after inlining, so it may read any of these.
  held.is_per_vertex = element.port == Port::PixelIn && !element.built_in && held.type == element.type &&
                       has(element.qualifiers, Qualifiers::NoInterpolation) && reads_vertex_attributes(context_.unit);
  if (held.is_per_vertex) {
    constexpr uint32_t kTriangleVertices = 3;
    vertices = kTriangleVertices;
    context_.features.require(Capability::FragmentBarycentricKHR, "SPV_KHR_fragment_shader_barycentric");
    decorations.push_back({.which = spv::Decoration::PerVertexKHR});
  }

  const ir::Type type = context_.types.plain(vertices == 0 ? held.type : types.array(held.type, vertices));
  if (!element.built_in) {
    const std::string name = (element.is_output() ? "out.var." : "in.var.") + element.semantic;
    held.variable = add_variable(context_, storage_of(element), type, name, decorations);
    entry_.variables.push_back(held.variable);
  } else {
    const auto [found, is_new] = built_ins_.try_emplace({*element.built_in, storage_of(element)}, held);
    if (!is_new) return found->second;
    held.variable = add_built_in(*element.built_in, storage_of(element), type, std::move(decorations));
    found->second = held;
  }
  const bool is_one_of_several = element.is_distance() && element.total_distances != scalar_count(element.type);
  reflect(context_, held.variable, spv::Decoration::UserSemantic,
          is_one_of_several ? element.meaning->name : element.semantic);
  return held;
}

ir::Value StageVariables::add_built_in(BuiltIn which, spv::StorageClass storage, ir::Type type,
                                       std::vector<Decoration> decorations) {
  require_built_in(context_, which);
  decorations.push_back({.which = spv::Decoration::BuiltIn, .literals = {static_cast<uint32_t>(which)}});
  if (is_volatile(context_, which, entry_.stage)) decorations.push_back({.which = spv::Decoration::Volatile});
  return entry_.variables.emplace_back(add_variable(context_, storage, type, {}, decorations));
}

ir::Value StageVariables::built_in(BuiltIn which, spv::StorageClass storage, ir::Type type) {
  ir::Value& variable = built_ins_[{which, storage}].variable;
  if (variable) return variable;
  std::vector<Decoration> decorations;
  if (entry_.stage == Stage::Pixel && context_.module.shape(type).kind == ir::Kind::Int)
    decorations.push_back({.which = spv::Decoration::Flat});
  variable = add_built_in(which, storage, type, std::move(decorations));
  return variable;
}

Place StageVariables::only_variable(spv::StorageClass storage, const Type* type, std::string_view name) {
  Place& place = only_variables_[storage];
  if (place.type != nullptr && place.type != type)
    context_.reporter.abandon("Vulkan lets a shader pass only one type here, and it passes '{}'", describe(place.type));
  if (place.type != nullptr) return place;

  place.type = type;
  ir::Type held = context_.types.plain(type);
  // NV_mesh_shader passes its payload in a block of inputs or outputs.
  if (storage == spv::StorageClass::Input || storage == spv::StorageClass::Output) {
    place.layout = storage_layout(context_);
    std::vector<Decoration> decorations = {{.which = spv::Decoration::Block}};
    for (uint32_t member = 0; member < context_.module.element_count(held); ++member)
      decorations.push_back({.which = spv::Decoration::PerTaskNV, .member = member});
    held = context_.types.add_struct(type->structure->name, type->structure->fields, place.layout, decorations);
  }
  place.pointer = entry_.variables.emplace_back(add_variable(context_, storage, held, name));
  return place;
}

Place mesh_payload(Context& context, const Type* type, std::string_view name) {
  using enum spv::StorageClass;
  const spv::StorageClass of_nv = context.entry().stage == Stage::Mesh ? Input : Output;
  return stage_variables(context).only_variable(uses_nv_meshes(context) ? of_nv : TaskPayloadWorkgroupEXT, type, name);
}

Value StageVariables::load_integer(BuiltIn which) {
  const ir::Value variable = built_in(which, spv::StorageClass::Input, context_.types.plain(Basic::Uint));
  const bool is_signed = context_.module.shape(context_.module.pointee(context_.module[variable].type)).is_signed;
  const Type* type = context_.unit.types.single(is_signed ? Basic::Int : Basic::Uint);
  return context_.code.convert(context_.code.emit(ir::Op::Load, type, {variable}), Basic::Uint);
}

}  // namespace tepui::hlsl::lowering

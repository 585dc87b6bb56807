#include "hlsl/lower/interface/semantics.hpp"

#include <algorithm>
#include <bit>

#include "support/text.hpp"

namespace tepui::hlsl {
namespace {

using spv::BuiltIn;

constexpr Port kPatchConstants = Port::PatchConstantOut | Port::DomainIn;
/// Between the stages that may come before the rasterizer.
constexpr Port kInnerVertices = Port::HullPointIn | Port::HullPointOut | Port::DomainPointIn | Port::GeometryVertexIn;
constexpr Port kRasterizedVertices = Port::VertexOut | Port::DomainOut | Port::GeometryOut;
constexpr Port kVertices = kInnerVertices | kRasterizedVertices | Port::MeshVertexOut;
constexpr Port kWorkgroups = Port::ComputeIn | Port::AmplificationIn | Port::MeshIn;
constexpr Port kPrimitives = kRasterizedVertices | Port::MeshPrimitiveOut | Port::PixelIn;
/// Where the system values of a vertex are only data.
constexpr Port kUninterpreted = Port::VertexIn | kPatchConstants;
constexpr Port kPerInvocationInputs = Port::HullIn | Port::DomainIn | Port::GeometryIn | Port::PixelIn;

constexpr BuiltInType kBool{.basic = Basic::Bool}, kInteger{}, kInteger3{.length = 3}, kFloat{.basic = Basic::Float};
constexpr BuiltInType kFloat3{.basic = Basic::Float, .length = 3}, kFloat4{.basic = Basic::Float, .length = 4};
constexpr BuiltInType kMask{.is_array = true};
/// Its length is that of all the distances of a port.
constexpr BuiltInType kDistances{.basic = Basic::Float, .is_array = true};
constexpr BuiltInType kOuterLevels{.basic = Basic::Float, .length = 4, .is_array = true};
constexpr BuiltInType kInnerLevels{.basic = Basic::Float, .length = 2, .is_array = true};

constexpr SystemValue kUserSemantic = {"", kUninterpreted | kVertices | Port::MeshPrimitiveOut | Port::PixelIn};

constexpr SystemValue kSystemValues[] = {
    {"SV_Position", kVertices, BuiltIn::Position, kFloat4},
    {"SV_Position", Port::PixelIn, BuiltIn::FragCoord, kFloat4},
    {"SV_Position", kUninterpreted},
    {"SV_Target", Port::PixelOut},
    {"SV_DispatchThreadID", kWorkgroups, BuiltIn::GlobalInvocationId, kInteger3},
    {"SV_GroupID", kWorkgroups, BuiltIn::WorkgroupId, kInteger3},
    {"SV_GroupThreadID", kWorkgroups, BuiltIn::LocalInvocationId, kInteger3},
    {"SV_GroupIndex", kWorkgroups, BuiltIn::LocalInvocationIndex, kInteger},
    {"SV_VertexID", Port::VertexIn, BuiltIn::VertexIndex, kInteger},
    {"SV_InstanceID", Port::VertexIn, BuiltIn::InstanceIndex, kInteger},
    {"SV_InstanceID", kInnerVertices | kRasterizedVertices | Port::PixelIn},
    {"SV_StartVertexLocation", Port::VertexIn, BuiltIn::BaseVertex, kInteger, 68},
    {"SV_StartInstanceLocation", Port::VertexIn, BuiltIn::BaseInstance, kInteger, 68},
    {"SV_ClipDistance", kVertices | Port::PixelIn, BuiltIn::ClipDistance, kDistances},
    {"SV_ClipDistance", kUninterpreted},
    {"SV_CullDistance", kVertices | Port::PixelIn, BuiltIn::CullDistance, kDistances},
    {"SV_CullDistance", kUninterpreted},
    {"SV_RenderTargetArrayIndex", kPrimitives, BuiltIn::Layer, kInteger},
    {"SV_RenderTargetArrayIndex", kUninterpreted | kInnerVertices},
    {"SV_ViewportArrayIndex", kPrimitives, BuiltIn::ViewportIndex, kInteger},
    {"SV_ViewportArrayIndex", kUninterpreted | kInnerVertices},
    {"SV_PrimitiveID", kPerInvocationInputs | Port::GeometryOut | Port::MeshPrimitiveOut, BuiltIn::PrimitiveId,
     kInteger},
    {"SV_ViewID", kPerInvocationInputs | Port::VertexIn | Port::MeshIn, BuiltIn::ViewIndex, kInteger, 61},
    {"SV_OutputControlPointID", Port::HullIn, BuiltIn::InvocationId, kInteger},
    {"SV_TessFactor", kPatchConstants, BuiltIn::TessLevelOuter, kOuterLevels},
    {"SV_InsideTessFactor", kPatchConstants, BuiltIn::TessLevelInner, kInnerLevels},
    {"SV_DomainLocation", Port::DomainIn, BuiltIn::TessCoord, kFloat3},
    {"SV_GSInstanceID", Port::GeometryIn, BuiltIn::InvocationId, kInteger},
    {"SV_IsFrontFace", Port::PixelIn, BuiltIn::FrontFacing, kBool},
    {"SV_IsFrontFace", Port::GeometryOut},
    {"SV_SampleIndex", Port::PixelIn, BuiltIn::SampleId, kInteger},
    {"SV_Coverage", Port::PixelIn | Port::PixelOut, BuiltIn::SampleMask, kMask},
    {"SV_InnerCoverage", Port::PixelIn, BuiltIn::FullyCoveredEXT, kBool},
    {"SV_Barycentrics", Port::PixelIn, BuiltIn::BaryCoordKHR, kFloat3, 61},
    {"SV_Depth", Port::PixelOut, BuiltIn::FragDepth, kFloat},
    {"SV_DepthLessEqual", Port::PixelOut, BuiltIn::FragDepth, kFloat},
    {"SV_DepthGreaterEqual", Port::PixelOut, BuiltIn::FragDepth, kFloat},
    {"SV_StencilRef", Port::PixelOut, BuiltIn::FragStencilRefEXT, kInteger},
    {"SV_ShadingRate", Port::PixelIn, BuiltIn::ShadingRateKHR, kInteger, 64},
    {"SV_ShadingRate", Port::VertexOut | Port::GeometryOut | Port::MeshPrimitiveOut, BuiltIn::PrimitiveShadingRateKHR,
     kInteger, 64},
    {"SV_CullPrimitive", Port::MeshPrimitiveOut | Port::PixelIn, BuiltIn::CullPrimitiveEXT, kBool},
};

constexpr SystemValue kVulkanBuiltIns[] = {
    {"PointSize", kVertices | Port::PixelIn, BuiltIn::PointSize, kFloat},
    {"HelperInvocation", Port::PixelIn, BuiltIn::HelperInvocation, kBool},
    {"BaseVertex", Port::VertexIn, BuiltIn::BaseVertex, kInteger},
    {"BaseInstance", Port::VertexIn, BuiltIn::BaseInstance, kInteger},
    {"DrawIndex", Port::VertexIn | Port::AmplificationIn | Port::MeshIn, BuiltIn::DrawIndex, kInteger},
    {"DeviceIndex", ~kOutputPorts, BuiltIn::DeviceIndex, kInteger},
    {"ViewportMaskNV", Port::MeshPrimitiveOut, BuiltIn::ViewportMaskNV, kMask},
};

/// In the order of Port's bits.
constexpr std::string_view kPortNames[] = {
    "a vertex shader's input",
    "a vertex shader's output",
    "a hull shader's input",
    "a hull shader's input control point",
    "a hull shader's output control point",
    "a patch constant",
    "a domain shader's input",
    "a domain shader's control point",
    "a domain shader's output",
    "a geometry shader's input",
    "a geometry shader's input vertex",
    "a geometry shader's output",
    "a pixel shader's input",
    "a pixel shader's output",
    "a compute shader's input",
    "an amplification shader's input",
    "a mesh shader's input",
    "a mesh shader's vertex",
    "a mesh shader's primitive",
};

bool is_named(const SystemValue& row, std::string_view name) {
  return row.name.size() == name.size() && lower_case(row.name) == lower_case(name);
}

}  // namespace

std::string_view describe(Port port) { return kPortNames[std::countr_zero(static_cast<uint32_t>(port))]; }

Semantic split_semantic(std::string_view text) {
  const size_t digits = text.find_last_not_of("0123456789") + 1;
  return {.name = text.substr(0, digits), .index = parse_number<uint32_t>(text.substr(digits)).value_or(0)};
}

bool is_system_value(std::string_view name) { return lower_case(name).starts_with("sv_"); }

bool is_known_system_value(std::string_view name) {
  return std::ranges::any_of(kSystemValues, [&](const SystemValue& row) { return is_named(row, name); });
}

const SystemValue* find_semantic(std::string_view name, Port port) {
  if (!is_system_value(name)) return has(kUserSemantic.ports, port) ? &kUserSemantic : nullptr;
  for (const SystemValue& row : kSystemValues)
    if (has(row.ports, port) && is_named(row, name)) return &row;
  return nullptr;
}

const SystemValue* find_vulkan_built_in(std::string_view name) {
  for (const SystemValue& row : kVulkanBuiltIns)
    if (row.name == name) return &row;
  return nullptr;
}

}  // namespace tepui::hlsl

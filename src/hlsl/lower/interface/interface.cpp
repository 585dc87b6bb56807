#include "hlsl/lower/interface/interface.hpp"

#include <algorithm>

#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {
namespace {

bool is_requested(const Context& context, std::string_view extension) {
  return std::ranges::count(context.options.extensions, extension) != 0;
}

}  // namespace

void begin_module(Context& context) {
  context.interface = std::make_shared<Interface>(context);
  context.interface->externals.declare_all();
}

Place external_place(Context& context, const Variable& variable) {
  return context.interface->externals.place(variable);
}

void finish_module(Context& context) { context.interface->descriptors.bind_all(); }

Extent measure(Context& context, const Type* type, Layout layout, MatrixOrder order) {
  return context.interface->layouts.extent(type, layout, order);
}

std::vector<uint32_t> field_offsets(Context& context, List<Field> fields, Layout layout) {
  return context.interface->layouts.place(fields, layout).offsets;
}

StageVariables& stage_variables(Context& context) {
  std::optional<StageVariables>& stage = context.interface->stage;
  if (!stage || &stage->entry() != &context.entry()) stage.emplace(context, StageSignature());
  return *stage;
}

bool uses_nv_meshes(const Context& context) {
  if (context.options.extensions.empty()) return context.options.spirv_minor < 4;
  return !is_requested(context, "SPV_EXT_mesh_shader");
}

bool uses_nv_rays(const Context& context) { return is_requested(context, "SPV_NV_ray_tracing"); }

void require_ray_tracing(Context& context) {
  if (uses_nv_rays(context)) return context.features.require(spv::Capability::RayTracingNV, "SPV_NV_ray_tracing");
  if (context.options.spirv_minor < 4)
    context.reporter.abandon("ray tracing needs SPIR-V 1.4: target vulkan1.1spirv1.4, or vulkan1.2 or later");
  context.features.require(spv::Capability::RayTracingKHR, "SPV_KHR_ray_tracing");
}

void reflect(Context& context, ir::Value variable, spv::Decoration which, std::string_view text) {
  if (!context.options.reflection) return;
  context.features.require_extension("SPV_GOOGLE_hlsl_functionality1");
  if (which == spv::Decoration::UserTypeGOOGLE) context.features.require_extension("SPV_GOOGLE_user_type");
  std::vector<uint32_t> literals = ir::encode_string(text);
  literals.insert(literals.begin(), static_cast<uint32_t>(which));
  context.module.annotate(context.module.globals[variable], ir::Op::DecorateString, {}, literals);
}

}  // namespace tepui::hlsl::lowering

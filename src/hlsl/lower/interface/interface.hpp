// The state of this folder, which lowers all that an engine reflects on: resources, blocks and entry points.
#pragma once

#include <optional>

#include "hlsl/lower/interface/descriptors.hpp"
#include "hlsl/lower/interface/externals.hpp"
#include "hlsl/lower/interface/layout.hpp"
#include "hlsl/lower/interface/stage_variables.hpp"

namespace tepui::hlsl::lowering {

class Interface {
 public:
  explicit Interface(Context& context)
      : layouts(context.reporter.diagnostics), descriptors(context), externals(context, descriptors) {}

  Layouts layouts;
  Descriptors descriptors;
  Externals externals;
  /// Of the entry point at hand. stage_variables() gives them.
  std::optional<StageVariables> stage;
  /// The variables that TraceRay and CallShader pass data in, by storage class and Type::index. Each has a location.
  std::map<std::pair<spv::StorageClass, uint32_t>, ir::Value> outgoing_data;
};

/// Those of the entry point at hand. A library's exports have some too, for the built-ins that they read.
StageVariables& stage_variables(Context& context);

/// Whether Vulkan's first extension for mesh shaders, or for ray tracing, is used in place of the later one. As in DXC,
/// the first is below SPIR-V 1.4 or on request, and the second only on request.
bool uses_nv_meshes(const Context& context);
bool uses_nv_rays(const Context& context);
void require_ray_tracing(Context& context);

/// With -fspv-reflect, gives a variable a UserSemantic or a UserTypeGOOGLE.
void reflect(Context& context, ir::Value variable, spv::Decoration which, std::string_view text);

}  // namespace tepui::hlsl::lowering

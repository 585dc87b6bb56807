#include "hlsl/lower/features.hpp"

#include <algorithm>

namespace tepui::hlsl::lowering {
namespace {

struct CoreExtension {
  std::string_view name;
  uint32_t spirv_minor;  ///< The version that took it in.
};

constexpr CoreExtension kCoreExtensions[] = {
    {"SPV_KHR_16bit_storage", 3},
    {"SPV_KHR_device_group", 3},
    {"SPV_KHR_multiview", 3},
    {"SPV_KHR_shader_draw_parameters", 3},
    {"SPV_KHR_storage_buffer_storage_class", 3},
    {"SPV_KHR_variable_pointers", 3},
    {"SPV_KHR_float_controls", 4},
    {"SPV_EXT_descriptor_indexing", 5},
    {"SPV_KHR_8bit_storage", 5},
    {"SPV_KHR_physical_storage_buffer", 5},
    {"SPV_KHR_vulkan_memory_model", 5},
    {"SPV_EXT_demote_to_helper_invocation", 6},
    {"SPV_KHR_integer_dot_product", 6},
    {"SPV_KHR_non_semantic_info", 6},
    {"SPV_KHR_terminate_invocation", 6},
};

}  // namespace

void Features::require(spv::Capability capability) {
  if (!module_.has_capability(capability)) module_.declare(ir::Op::Capability, {}, {static_cast<uint32_t>(capability)});
}

void Features::require(spv::Capability capability, std::string_view extension) {
  require_extension(extension);
  require(capability);
}

void Features::require_extension(std::string_view extension) {
  if (is_in_core(extension) || std::ranges::count(extensions_, extension) != 0) return;
  if (!allows(extension))
    reporter_.abandon("this needs the SPIR-V extension {}, which is not among those that are allowed", extension);
  extensions_.emplace_back(extension);
  module_.declare(ir::Op::Extension, {}, ir::encode_string(extension));
}

bool Features::allows(std::string_view extension) const {
  return options_.extensions.empty() || is_asked_for(extension) ||
         (extension.starts_with("SPV_KHR_") && is_asked_for("KHR"));
}

bool Features::is_asked_for(std::string_view extension) const {
  return is_in_core(extension) || std::ranges::count(options_.extensions, extension) != 0;
}

void Features::require_vulkan(uint32_t minor, std::string_view what) const {
  if (options_.vulkan_minor < minor)
    reporter_.abandon("{0} needs Vulkan 1.{1} or later (-fspv-target-env=vulkan1.{1})", what, minor);
}

bool Features::is_in_core(std::string_view extension) const {
  const auto* found = std::ranges::find(kCoreExtensions, extension, &CoreExtension::name);
  return found != std::end(kCoreExtensions) && found->spirv_minor <= options_.spirv_minor;
}

}  // namespace tepui::hlsl::lowering

// In place of the folder vulkan, where Vulkan's headers were not found.
#include "runtime/vulkan/vulkan.hpp"
#include "support/error.hpp"

namespace tepui::runtime {
namespace {

[[noreturn]] void refuse_vulkan() {
  fail("the Vulkan device is not supported by this build of Tepui, which had no Vulkan headers");
}

}  // namespace

Outcome run_on_vulkan(std::span<const uint32_t> /*spirv*/, const analyses::Reflection& /*reflection*/, Job& /*job*/,
                      const Geometry& /*geometry*/, const Specializations& /*specializations*/) {
  refuse_vulkan();
}

uint32_t vulkan_subgroup_size() { refuse_vulkan(); }

}  // namespace tepui::runtime

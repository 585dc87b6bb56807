// Runs jobs on the system's Vulkan device, which must support Vulkan 1.3. The loader is opened on first use.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "analyses/reflection.hpp"
#include "runtime/job.hpp"

namespace tepui::runtime {

/// Triangles to draw in place of the one that covers a job's target. The shader has no attributes, its entry point is
/// `main`, and the reflection must list its resources as used too.
struct Geometry {
  std::span<const uint32_t> vertex_shader;
  uint32_t vertex_count = 3;
};

/// The bytes of specialization constants, by SpecId. A Boolean takes four.
using Specializations = std::map<uint32_t, Bytes>;

/// `reflection` describes `spirv`, or the module that it was optimized from. Calls from several threads take turns.
/// After a time-out the device is still busy, and refuses further jobs.
Outcome run_on_vulkan(std::span<const uint32_t> spirv, const analyses::Reflection& reflection, Job& job,
                      const Geometry& geometry = {}, const Specializations& specializations = {});

uint32_t vulkan_subgroup_size();

namespace vulkan {

struct Device;

/// As run_on_vulkan(), on a device that the caller has opened and no other thread is using.
Outcome run(Device& device, std::span<const uint32_t> spirv, const analyses::Reflection& reflection, Job& job,
            const Geometry& geometry, const Specializations& specializations);

}  // namespace vulkan

}  // namespace tepui::runtime

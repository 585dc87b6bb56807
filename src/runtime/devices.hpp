// The devices that can run a shader, each with the target that compiles for it.
#pragma once

#include <span>
#include <string_view>

#include "analyses/reflection.hpp"
#include "runtime/job.hpp"
#include "targets/target.hpp"

namespace tepui::runtime {

struct DeviceInfo {
  std::string_view name;
  /// Compiles a specialized module for this job, and runs it. The outcome's compile_ms covers all of the compile.
  Outcome (*run)(ir::Module&, const analyses::Reflection&, const targets::Options&, Job&);
};

/// In the order of tepui::Device.
std::span<const DeviceInfo> devices();
/// Fails with the names that there are.
const DeviceInfo& device_named(std::string_view name);

/// Freezes the module's specialization constants and describes it. This comes before optimization, so the description
/// has every name and resource.
analyses::Reflection specialize(ir::Module& module, const targets::Options& options);

/// The specializations of the options as Vulkan takes them: by ID, in the bytes of each constant's own type.
std::map<uint32_t, Bytes> specialization_bytes(ir::Module module, const targets::Options& options);

}  // namespace tepui::runtime

// From a module to a target's output, or to a program that a device can run.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "analyses/reflection.hpp"
#include "ir/module.hpp"
#include "machine/allocate.hpp"
#include "passes/options.hpp"
#include "runtime/job.hpp"
#include "tepui/tepui.hpp"

namespace tepui::driver {

/// Each target fills in its own cost model.
struct Options {
  passes::Options passes;
  machine::AllocationOptions allocation;
  bool assembly = false;
};

/// Runs a job. It may be called many times.
using Runner = std::function<runtime::Outcome(runtime::Job&)>;

struct TargetInfo {
  std::string_view name;
  std::string_view binary_extension;
  std::string_view text_extension;
  Compiled (*compile)(ir::Module&, const Options&);
};

struct DeviceInfo {
  std::string_view name;
  Runner (*load)(ir::Module&, const analyses::Reflection&, const Options&);
};

/// In the order of Target and of Device.
std::span<const TargetInfo> targets();
std::span<const DeviceInfo> devices();

/// Each fails with the names that there are.
const TargetInfo& target_named(std::string_view name);
const DeviceInfo& device_named(std::string_view name);

struct Program {
  analyses::Reflection reflection;  ///< From before optimization, so it has every name and resource.
  Runner run;
};

/// Freezes the module's specialization constants and describes it.
analyses::Reflection specialize(ir::Module& module, const Options& options);

/// Specializes and compiles a compute or fragment shader for `device`.
Program prepare(ir::Module& module, const DeviceInfo& device, const Options& options);

}  // namespace tepui::driver

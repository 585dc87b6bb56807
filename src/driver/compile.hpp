// From a module to a target's output, or to a run on a device.
#pragma once

#include <span>
#include <string_view>

#include "analyses/reflection.hpp"
#include "ir/module.hpp"
#include "machine/allocate.hpp"
#include "passes/runner.hpp"
#include "runtime/job.hpp"
#include "tepui/tepui.hpp"

namespace tepui::driver {

/// Each target fills in its own cost model.
struct Options {
  passes::Options passes;
  machine::AllocationOptions allocation;
  bool assembly = false;
  /// For SPIR-V: where set, SPIRV-Tools checks the output against this environment.
  std::string validate_for;
  /// For SPIR-V: whether a block that is left early may be a switch with only a default. If not, it is a loop.
  bool caseless_switches = true;
  // For x86-64:
  uint32_t lanes = 0;                   ///< 8 or 16, or 0 to choose.
  std::string symbol = "tepui_shader";  ///< The name of the object's function.
  std::string* c_header = nullptr;      ///< Where set, gets the declarations for the object.
  // For gfx1030:
  uint32_t wave_size = 32;
  uint32_t max_vgprs = 0;  ///< 0 for as many as a workgroup can have.
};

struct TargetInfo {
  std::string_view name;
  std::string_view binary_extension;
  std::string_view text_extension;
  Compiled (*compile)(ir::Module&, const Options&);
  std::span<const passes::Step> steps;  ///< What it runs after the optimizer.
};

struct DeviceInfo {
  std::string_view name;
  /// Compiles a specialized module for this job, and runs it. The outcome's compile_ms covers all of the compile.
  runtime::Outcome (*run)(ir::Module&, const analyses::Reflection&, const Options&, runtime::Job&);
};

/// In the order of Target and of Device.
std::span<const TargetInfo> targets();
std::span<const DeviceInfo> devices();

/// Of the optimizer and of every target. A name that several targets have stands once.
std::vector<passes::Step> all_steps();

/// Each fails with the names that there are.
const TargetInfo& target_named(std::string_view name);
const DeviceInfo& device_named(std::string_view name);

/// Freezes the module's specialization constants and describes it. This comes before optimization, so the description
/// has every name and resource.
analyses::Reflection specialize(ir::Module& module, const Options& options);

}  // namespace tepui::driver

// What every target offers, and the table of all of them. A new target is a folder here, and a row in table.cpp.
#pragma once

#include <span>
#include <string_view>

#include "ir/module.hpp"
#include "machine/allocate.hpp"
#include "passes/runner.hpp"
#include "targets/listing.hpp"
#include "tepui/tepui.hpp"

namespace tepui::targets {

/// Each target fills in its own cost model.
struct Options {
  passes::Options passes;
  machine::AllocationOptions allocation;
  bool assembly = false;
  /// For SPIR-V: where set, SPIRV-Tools checks the output against this environment.
  std::string validate_for;
  /// For SPIR-V: whether a block that is left early may be a switch with only a default. If not, it is a loop.
  bool caseless_switches = true;
  /// For SPIR-V: capabilities that nothing needs go, as they always do from optimized HLSL.
  bool trims_capabilities = false;
  bool canonical_ids = false;                   ///< For SPIR-V: see writer/canonical_ids.hpp.
  bool is_optimized_for_any_constants = false;  ///< For SPIR-V: see targets/spirv/target.hpp.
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
  std::span<const passes::Step> (
      *steps)();  ///< What it runs after the optimizer, besides the passes of legalize/legalize.hpp.
  /// Compiles in the same way, for a report. Null for a target that does not use the machine IR.
  Listing (*list)(ir::Module&, const Options&) = nullptr;
};

/// In the order of tepui::Target.
std::span<const TargetInfo> all();
/// Fails with the names that there are.
const TargetInfo& named(std::string_view name);

/// Of the optimizer, of legalization and of every target. A name that several targets have stands once.
std::vector<passes::Step> all_steps();

}  // namespace tepui::targets

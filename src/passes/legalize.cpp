#include "passes/legalize.hpp"

#include <algorithm>

#include "passes/legality.hpp"
#include "passes/pipeline.hpp"

namespace tepui::passes {
namespace {

constexpr FunctionPass kResources{rewriting("resources"), load_resources_directly};
constexpr FunctionPass kLogicalCopies{rewriting("logical-copies"), spell_out_logical_copies};
constexpr FunctionPass kInterpolants{rewriting("interpolants"), trace_interpolants};
constexpr FunctionPass kOffsets{rewriting("offsets"), fix_texel_offsets};
constexpr Step kResourceArrays = rewriting("resource-arrays");
constexpr Step kInterlocks = rewriting("interlocks");
constexpr std::array kLegalizationSteps{kResources.step, kLogicalCopies.step, kInterpolants.step,
                                        kOffsets.step,   kResourceArrays,     kInterlocks};

/// Rewrites what needs no more optimizing to become legal.
void repair(ir::Module& module, const Options& options, List<FunctionPass> repairs) {
  Runner runner(module, options);
  bool leaves_garbage = false;
  for (ir::Function& function : module.functions) {
    bool changed = false;
    for (const FunctionPass& pass : repairs) changed |= runner.run(pass, function.code, options.costs);
    if (changed) runner.run(kDeadCode, function.code, options.costs);
    leaves_garbage |= changed;
  }
  const size_t globals = module.globals.size();
  if (options.vulkan_interface) runner.run(kResourceArrays, [&] { flatten_resource_arrays(module); });
  leaves_garbage |= module.globals.size() != globals;
  if (leaves_garbage && options.level != Level::None)
    runner.run(kDeadGlobals.step, [&] { kDeadGlobals.run(module, options); });
}

/// For a second run of the optimizer, which spares no size. An unoptimized module keeps all its variables.
Options insisting(Options options) {
  options.legalizes = true;
  if (options.level == Level::None) {
    options.level = Level::Speed;
    options.preserve_bindings = options.preserve_interface = true;
  }
  return options;
}

}  // namespace

void legalize_for_spirv(ir::Module& module, const Options& options) {
  // `resources` waits for the optimizer's last run, since it would hide from `copies` that an array is a copy.
  repair(module, options, {kLogicalCopies, kInterpolants, kOffsets});
  if (first_illegality(module, options, Phis::Count).empty()) {
    repair(module, options, {kResources});
  } else {
    const Options harder = insisting(options);
    optimize(module, harder);
    repair(module, harder, {kLogicalCopies, kResources, kInterpolants, kOffsets});
    const std::string reason = first_illegality(module, options, Phis::AreLeftToTheWriter);
    if (!reason.empty()) fail("{}", reason);
  }
  Runner(module, options).run(kInterlocks, [&] { place_interlocks(module); });
}

std::span<const Step> legalization_steps() { return kLegalizationSteps; }

}  // namespace tepui::passes

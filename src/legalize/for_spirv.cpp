#include "legalize/for_spirv.hpp"

#include <algorithm>

#include "passes/legality.hpp"
#include "passes/pipeline.hpp"

namespace tepui::legalize {
namespace {

using passes::FunctionPass;
using passes::Options;
using passes::Step;

constexpr FunctionPass kResources{passes::rewriting("resources"), load_resources_directly};
constexpr FunctionPass kLogicalCopies{passes::rewriting("logical-copies"), spell_out_logical_copies};
constexpr FunctionPass kInterpolants{passes::rewriting("interpolants"), trace_interpolants};
constexpr FunctionPass kOffsets{passes::rewriting("offsets"), fix_texel_offsets};
constexpr FunctionPass kIndices{passes::rewriting("negative-indices"), unsign_negative_indices};
constexpr Step kResourceArrays = passes::rewriting("resource-arrays");
constexpr Step kInterlocks = passes::rewriting("interlocks");
constexpr std::array kLegalizationSteps{kResources.step, kLogicalCopies.step, kInterpolants.step, kOffsets.step,
                                        kIndices.step,   kResourceArrays,     kInterlocks};

/// Rewrites what needs no more optimizing to become legal.
void repair(ir::Module& module, const Options& options, List<FunctionPass> repairs) {
  passes::Runner runner(module, options);
  bool leaves_garbage = false;
  for (ir::Function& function : module.functions) {
    bool changed = false;
    for (const FunctionPass& pass : repairs) changed |= runner.run(pass, function.code, options.costs);
    if (changed) runner.run(passes::kDeadCode, function.code, options.costs);
    leaves_garbage |= changed;
  }
  const size_t globals = module.globals.size();
  if (options.vulkan_interface) runner.run(kResourceArrays, [&] { flatten_resource_arrays(module); });
  leaves_garbage |= module.globals.size() != globals;
  if (leaves_garbage && options.level != passes::Level::None)
    runner.run(passes::kDeadGlobals.step, [&] { passes::kDeadGlobals.run(module, options); });
}

/// For a second run of the optimizer, which spares no size. An unoptimized module keeps all its variables.
Options insisting(Options options) {
  options.legalizes = true;
  if (options.level == passes::Level::None) {
    options.level = passes::Level::Speed;
    options.preserve_bindings = options.preserve_interface = true;
  }
  return options;
}

}  // namespace

void for_spirv(ir::Module& module, const Options& options) {
  // `resources` waits for the optimizer's last run, since it would hide from `copies` that an array is a copy.
  repair(module, options, {kLogicalCopies, kInterpolants, kOffsets, kIndices});
  if (passes::first_illegality(module, options, passes::Phis::Count).empty()) {
    repair(module, options, {kResources});
  } else {
    const Options harder = insisting(options);
    passes::optimize(module, harder);
    repair(module, harder, {kLogicalCopies, kResources, kInterpolants, kOffsets, kIndices});
    const std::string reason = passes::first_illegality(module, options, passes::Phis::AreLeftToTheWriter);
    if (!reason.empty()) fail("{}", reason);
  }
  passes::Runner(module, options).run(kInterlocks, [&] { place_interlocks(module); });
}

std::span<const Step> spirv_steps() { return kLegalizationSteps; }

}  // namespace tepui::legalize

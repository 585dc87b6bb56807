#include "passes/legalize.hpp"

#include <algorithm>

#include "passes/legality.hpp"
#include "passes/pipeline.hpp"

namespace tepui::passes {
namespace {

constexpr FunctionPass kRepairs[] = {{rewriting("logical-copies"), spell_out_logical_copies},
                                     {rewriting("resources"), load_resources_directly},
                                     {rewriting("interpolants"), trace_interpolants},
                                     {rewriting("offsets"), fix_texel_offsets}};
constexpr Step kResourceArrays = rewriting("resource-arrays");
constexpr Step kInterlocks = rewriting("interlocks");
constexpr std::array kLegalizationSteps{kRepairs[0].step, kRepairs[1].step, kRepairs[2].step,
                                        kRepairs[3].step, kResourceArrays,  kInterlocks};

/// Rewrites what needs no more optimizing to become legal.
void repair(ir::Module& module, const Options& options) {
  Runner runner(module, options);
  bool leaves_garbage = false;
  for (ir::Function& function : module.functions) {
    bool changed = false;
    for (const FunctionPass& pass : kRepairs) changed |= runner.run(pass, function.code, options.costs);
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
  repair(module, options);
  if (!first_illegality(module, options, Phis::Count).empty()) {
    const Options harder = insisting(options);
    optimize(module, harder);
    repair(module, harder);
    const std::string reason = first_illegality(module, options, Phis::AreLeftToTheWriter);
    if (!reason.empty()) fail("{}", reason);
  }
  Runner(module, options).run(kInterlocks, [&] { place_interlocks(module); });
}

std::span<const Step> legalization_steps() { return kLegalizationSteps; }

}  // namespace tepui::passes

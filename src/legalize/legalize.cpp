#include "legalize/legalize.hpp"

namespace tepui::legalize {

bool run(ir::Module& module, const passes::Options& options, List<passes::FunctionPass> needed) {
  passes::Runner runner(module, options);
  bool changed = false;
  for (ir::Function& function : module.functions)
    for (const passes::FunctionPass& pass : needed) changed |= runner.run(pass, function.code, options.costs);
  return changed;
}

std::span<const passes::Step> steps() {
  static constexpr passes::Step kSteps[] = {kHelperWrites.step,     kSwitches.step, kFloatAtomics.step,
                                            kMixedSignAtomics.step, kGeometry.step, kMatrices.step,
                                            kPackingWithFma.step};
  return kSteps;
}

}  // namespace tepui::legalize

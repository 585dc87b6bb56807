#include <algorithm>

#include "legalize/legalize.hpp"
#include "passes/pipeline.hpp"
#include "support/named_row.hpp"
#include "targets/rdna/target.hpp"
#include "targets/spirv/target.hpp"
#include "targets/tgsi/target.hpp"
#include "targets/x86/target.hpp"

namespace tepui::targets {

std::span<const TargetInfo> all() {
  static const TargetInfo kTargets[] = {spirv::kTarget, x86::kTarget, tgsi::kTarget, rdna::kTarget};
  return kTargets;
}

const TargetInfo& named(std::string_view name) { return row_named(all(), "target", name); }

std::vector<passes::Step> all_steps() {
  std::vector<passes::Step> steps(passes::optimizer_steps().begin(), passes::optimizer_steps().end());
  steps.insert(steps.end(), legalize::steps().begin(), legalize::steps().end());
  for (const TargetInfo& target : all())
    for (const passes::Step& step : target.steps())
      if (std::ranges::count(steps, step.name, &passes::Step::name) == 0) steps.push_back(step);
  return steps;
}

}  // namespace tepui::targets

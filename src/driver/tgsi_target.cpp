#include "driver/tgsi_target.hpp"

#include "passes/pipeline.hpp"
#include "targets/tgsi/compile.hpp"

namespace tepui::driver {

Compiled compile_for_tgsi(ir::Module& module, const Options& options) {
  passes::Options pass_options = options.passes;
  pass_options.costs = tgsi::cost_model();
  // The target merges arrays itself, by component, which the pass would only hinder.
  const std::string merging(passes::kMergeArrays.step.name);
  const bool merges_arrays = std::erase(pass_options.disabled, merging) == 0;
  pass_options.disabled.push_back(merging);
  passes::optimize(module, pass_options);
  tgsi::Shader shader = tgsi::compile(module, pass_options, merges_arrays);
  return {std::move(shader.text),
          {{"instructions", shader.instructions}, {"temps", shader.temporaries}},
          std::move(shader.bindings),
          std::move(shader.warnings)};
}

}  // namespace tepui::driver

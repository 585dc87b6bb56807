#include "targets/tgsi/target.hpp"

#include "passes/pipeline.hpp"
#include "targets/tgsi/compile.hpp"

namespace tepui::tgsi {
namespace {

Compiled compile_to_file(ir::Module& module, const targets::Options& options) {
  passes::Options pass_options = options.passes;
  pass_options.costs = cost_model();
  // The target merges arrays itself, by component, which the pass would only hinder.
  const std::string merging(passes::kMergeArrays.step.name);
  const bool merges_arrays = std::erase(pass_options.disabled, merging) == 0;
  pass_options.disabled.push_back(merging);
  passes::optimize(module, pass_options);
  Shader shader = compile(module, pass_options, merges_arrays);
  return {std::move(shader.text),
          {{"instructions", shader.instructions}, {"temps", shader.temporaries}},
          std::move(shader.bindings),
          std::move(shader.warnings)};
}

}  // namespace

constexpr targets::TargetInfo kTarget = {
    .name = "tgsi", .binary_extension = "tgsi", .text_extension = "tgsi", .compile = compile_to_file, .steps = [] {
      return std::span<const passes::Step>(kSteps);
    }};

}  // namespace tepui::tgsi

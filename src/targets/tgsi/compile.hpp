// The TGSI target: from an optimized module to text that virglrenderer runs. docs/tgsi.md describes it.
#pragma once

#include <string>
#include <vector>

#include "passes/options.hpp"

namespace tepui::tgsi {

struct Shader {
  std::string text;
  std::string bindings;               ///< A line for each slot, such as `BUFFER[0] = 1:3 'lights'`.
  std::vector<std::string> warnings;  ///< The limits of virglrenderer's that it passes.
  uint32_t instructions = 0, temporaries = 0;
};

passes::CostModel cost_model();

/// The module has been optimized with cost_model(). Arrays are merged and interleaved if `merges_arrays` is set.
Shader compile(ir::Module& module, const passes::Options& options, bool merges_arrays);

}  // namespace tepui::tgsi

// The TGSI target: from an optimized module to text that virglrenderer runs. docs/tgsi.md describes it.
#pragma once

#include <string>
#include <vector>

#include "passes/runner.hpp"

namespace tepui::tgsi {

inline constexpr passes::Step kPrepare = passes::required("prepare"), kSelect = passes::required("select"),
                              kCombine = passes::rewriting("combine"), kLeaveSsa = passes::required("leave-ssa"),
                              kAllocate = passes::required("allocate"), kPrint = passes::required("print");
inline constexpr passes::Step kSteps[] = {kPrepare, kSelect, kCombine, kLeaveSsa, kAllocate, kPrint};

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

// What each stage demands of an entry point's attributes and parameters, and the execution modes that follow from them.
#pragma once

#include "hlsl/tree/options.hpp"
#include "hlsl/tree/tree.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl {

struct StageMode {
  spv::ExecutionMode mode = spv::ExecutionMode::Max;
  std::vector<uint32_t> literals;
};

inline bool is_ray_stage(Stage stage) { return stage >= Stage::RayGeneration && stage <= Stage::Callable; }
inline bool has_workgroups(Stage stage) {
  return stage == Stage::Compute || stage == Stage::Amplification || stage == Stage::Mesh;
}

/// That of the options, or in a library that of the `shader` attribute. Abandons an entry point with an unknown one.
Stage stage_of(const Function& function, const Options& options, source::Diagnostics& diagnostics);

/// Reports what is missing or wrong. The modes lack the size of a workgroup, which may be no constant.
std::vector<StageMode> check_stage(const EntryPoint& entry, Stage stage, const Options& options,
                                   source::Diagnostics& diagnostics);

}  // namespace tepui::hlsl

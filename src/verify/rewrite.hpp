// Holds a rewritten shader to the old one that it replaces. Both are interpreted as they were written, so neither a
// device nor the optimizer has a part in the verdict.
#pragma once

#include "verify/verify.hpp"

namespace tepui::verify {

struct OldShader {
  const ir::Module& module;
  const targets::Options& options;
  /// For a rewrite with another size of workgroup. If there are none, both run as many.
  std::optional<std::array<uint32_t, 3>> groups;
};

/// The inputs are those of the old shader, and the settings' targets are ignored.
Report compare_rewrite(const OldShader& old, const ir::Module& module, const targets::Options& options,
                       const Settings& settings);

}  // namespace tepui::verify

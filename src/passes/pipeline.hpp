// The optimizer as a whole.
#pragma once

#include <span>
#include <string_view>

#include "passes/options.hpp"
#include "support/stopwatch.hpp"

namespace tepui::passes {

void optimize(ir::Module& module, const Options& options);

/// What pays again once wave::lower() has exposed the scalars and the offsets.
void optimize_wave_code(ir::Module& module, const Options& options);

/// Tells Options::after_pass of a target's own stages, as each ends.
class StageTimer {
 public:
  StageTimer(const ir::Module& module, const Options& options) : module_(module), options_(options) {}

  void end(std::string_view stage) {
    if (!options_.after_pass) return;
    options_.after_pass(stage, module_, stopwatch_.milliseconds() / 1000);
    restart();
  }
  /// After passes that told of themselves.
  void restart() { stopwatch_ = {}; }

 private:
  const ir::Module& module_;
  const Options& options_;
  Stopwatch stopwatch_;
};

/// The names that Options::disabled and Options::after_pass use.
std::span<const std::string_view> pass_names();

}  // namespace tepui::passes

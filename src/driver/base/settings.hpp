// What the environment asks of the driver. docs/driver.md describes the variables.
#pragma once

#include <optional>

namespace tepui::driver {

struct Settings {
  bool is_checked = false;  ///< An access out of range loses the device.
  std::optional<double> timeout_seconds;
  unsigned threads = 0;  ///< 0 leaves the choice to the runtime.
  bool prints = false;   ///< Whether debugPrintfEXT writes to standard output.
  bool writes_perf_map = false;
  std::optional<double> tune_after;  ///< As a compute pipeline's description has it.
};

/// Fails, naming the variable, if one has a value that it cannot have.
Settings settings_from_environment();

}  // namespace tepui::driver

// The JSON that --stats writes and `diff` reads: one object on one line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/job.hpp"
#include "tepui/tepui.hpp"

namespace tepui::cli {

/// `label` is that of a permutation, or empty.
std::string compile_statistics(const std::string& input, const std::string& label, std::string_view target,
                               const std::optional<std::string>& error, double compile_ms, const Compiled& compiled);
std::string run_statistics(const runtime::Outcome& outcome);

/// A line from compile_statistics().
struct ShaderStatistics {
  struct Figure {
    std::string name;
    double value;
  };

  size_t line = 0;
  std::string input;  ///< With its label, if it has one, as in `a.frag [dark]`.
  std::string target, error;
  bool ok = false;
  std::vector<Figure> figures;
};
std::vector<ShaderStatistics> read_statistics(const std::string& path);

}  // namespace tepui::cli

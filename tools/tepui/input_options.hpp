// The options with which `run` and `verify` give a shader its buffers, images and values.
#pragma once

#include "command_line.hpp"
#include "data/workspace.hpp"
#include "tepui/options.hpp"

namespace tepui::cli {

struct InputOptions {
  /// One option that fills a workspace.
  struct Step {
    std::string_view option;
    Assignment assignment;
    std::function<void(data::Workspace&, const std::string& name, const std::string& value)> apply;
  };

  /// In the order in which they apply: settings, then whole resources, then values within them.
  std::vector<Step> configurations, bindings, values;
  std::vector<std::string> bound_files;

  /// Adds the options that fill in this object.
  void add_options(Command& command);
  bool is_empty() const { return configurations.empty() && bindings.empty() && values.empty(); }

  /// `cube` and `3d` in the --image of a Shadertoy channel say how it is declared. This moves them to the macros.
  void declare_channels(SourceOptions& source);
  void fill(data::Workspace& workspace) const;
};

/// Does `action`, and puts the option at fault into any error.
void for_option(std::string_view option, const Assignment& assignment, const std::function<void()>& action);
/// Such as `--bind x=x.npy`. A long value is left out.
std::string quote_option(std::string_view option, const Assignment& assignment);

}  // namespace tepui::cli

// glslc's command line. Its flags have one dash and may touch their value, and some hold only for the inputs after
// them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "frontend/frontend.hpp"
#include "passes/options.hpp"

namespace tepui::cli {

struct GlslcSettings {
  struct Input {
    std::string path;
    std::string stage;     ///< By the -fshader-stage before it, as an extension such as `frag`.
    std::string language;  ///< By the -x before it.
  };
  struct BindingBase {
    frontend::BindingClass binding_class;
    std::string stage;  ///< Empty for all.
    uint32_t base;
  };
  /// With several flags for these, the last in this order wins.
  enum class Product : uint8_t { Program, Binaries, Assembly, Preprocessed };
  enum class Format : uint8_t { Binary, Numbers, Initializer };

  std::vector<Input> inputs;
  std::vector<std::string> limit_files;
  SourceOptions source = {.target_environment = "vulkan1.0"};
  frontend::GlslOptions glsl;
  std::vector<BindingBase> binding_bases;
  passes::Options passes = {.level = passes::Level::None};

  Product product = Product::Program;
  std::optional<Format> format;
  std::string output;
  bool only_lists_dependencies = false, writes_dependencies = false;
  std::string dependency_file, dependency_target;
  bool hides_warnings = false, warnings_are_errors = false;

  bool asks_for_help = false, asks_for_version = false;
};

/// A flag that glslc lacks is a UsageError, and one that Tepui lacks an InputError.
GlslcSettings parse_glslc_options(Arguments arguments);

/// The extension of a stage that glslc calls `vertex`, `tesscontrol` and so on, or by that extension.
std::optional<std::string_view> glslc_stage(std::string_view name);

}  // namespace tepui::cli

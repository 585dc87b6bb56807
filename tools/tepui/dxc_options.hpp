// DXC's command line. Its flags begin with - or /, and many may touch their value, so CLI11 cannot read them.
#pragma once

#include <string>
#include <vector>

#include "command_line.hpp"
#include "input/hlsl.hpp"
#include "passes/options.hpp"

namespace tepui::cli {

struct DxcSettings {
  std::vector<std::string> inputs, response_files;
  input::HlslSettings hlsl;
  passes::Options passes;
  bool has_profile = false, wants_spirv = false;
  uint32_t largest_id = 0;  ///< Of -fspv-max-id, or 0.

  std::string object_file, header_file, listing_file, messages_file, preprocessed_file, dependency_file;
  std::string array_name;
  bool preprocesses = false;
  bool only_lists_dependencies = false, writes_dependencies = false;
  bool shows_includes = false;

  bool asks_for_help = false, asks_for_version = false;
  std::string warnings;  ///< About the flags.
};

/// A flag that DXC lacks is a UsageError, and one that Tepui lacks an InputError.
DxcSettings parse_dxc_options(Arguments arguments);

}  // namespace tepui::cli

// A shader in any of the forms that Tepui accepts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/module.hpp"
#include "tepui/tepui.hpp"

namespace tepui::driver {

/// What the front end made of a file: SPIR-V, or else the IR's own text.
struct Input {
  std::vector<uint32_t> words;
  std::string ir_text;
  std::string warnings;
  std::vector<std::string> included_files;
};

/// SPIR-V is known by its contents. For text, `name` gives the language unless the options do.
Input load(std::string_view contents, const std::string& name, const SourceOptions& options);
Input load_file(const std::string& path, const SourceOptions& options);

ir::Module read(const Input& input);

/// Describes the exception being handled, with `name` as the place unless it has one. Tepui checks only what it relies
/// on, so before it owns to a bug it asks SPIRV-Tools whether `input` was valid.
Error current_error(const std::string& name, const Input& input = {});

}  // namespace tepui::driver

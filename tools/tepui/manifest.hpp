// A manifest lists shaders with their permutations of defines, as JSON. docs/commands.md has its fields.
#pragma once

#include <string>
#include <vector>

#include "shader_files.hpp"

namespace tepui::cli {

/// One compile that a manifest asks for.
struct Permutation {
  ShaderFile file;    ///< Its name ends with the label.
  std::string label;  ///< Tells it from the other compiles of its file. It may be empty.
  std::vector<std::string> defines;
  std::vector<std::string> options;  ///< Words of a command line.
  std::string symbol;                ///< Empty for the default.
  bool has_header = false;
};

/// In the order of the manifest. Paths in it start from its folder. No two have the same name, or file and label.
std::vector<Permutation> read_manifest(const std::string& path);

/// What a path that the manifest at `manifest` holds is from the current folder.
std::string path_from_manifest(const std::string& manifest, const std::string& path);

}  // namespace tepui::cli

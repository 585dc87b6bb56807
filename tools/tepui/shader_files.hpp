// The shaders that a command line names, one by one or by their folders.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tepui/options.hpp"

namespace tepui::cli {

struct ShaderFile {
  std::string path;
  /// What its outputs are called, before their extension. For a file that was named itself, that is its stem. For one
  /// in a folder, it is the path from there with the stage kept, such as `sky/cloud.frag`.
  std::string name;
  bool in_folder = false;
};

/// The path less an extension that names a language and not a stage.
std::string without_language(const std::string& path);

/// Replaces each folder with the shaders below it, sorted. Hidden files, links to folders and `output_folder` are
/// passed over. So is x.frag.spv beside x.frag, and a .glsl or .hlsl file whose stage is not known: it is a header.
std::vector<ShaderFile> find_shaders(std::span<const std::string> inputs, const SourceOptions& options,
                                     const std::string& output_folder = "");

/// With those above it, unless it is there.
void make_folder(const std::string& path);

}  // namespace tepui::cli

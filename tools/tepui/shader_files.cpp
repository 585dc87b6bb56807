#include "shader_files.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "frontend/frontend.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/system/system_paths.hpp"

namespace tepui::cli {
namespace {

namespace fs = std::filesystem;

bool is_translated(std::string_view extension) {
  return extension == "spv" || extension == "spvasm" || extension == "tir";
}

bool is_language(std::string_view extension) { return extension == "glsl" || extension == "hlsl"; }

bool is_shader(const std::string& path, const SourceOptions& options) {
  const std::string extension = extension_of(path);
  if (is_language(extension)) return !options.stage.empty() || frontend::names_a_stage(path);
  return is_translated(extension) || frontend::names_a_stage("." + extension);
}

/// A broken link, or a folder that cannot be read, is listed too: it gets its error as an input, and stops no other.
void list_shaders(const fs::path& folder, const SourceOptions& options, const std::string& output_folder,
                  std::vector<fs::path>& paths) {
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable); entry != fs::end(entry); entry.increment(unreadable)) {
    const fs::path& path = entry->path();
    std::error_code ignored;
    if (path.filename().native().starts_with('.') || fs::equivalent(path, system_path(output_folder), ignored))
      continue;
    if (fs::is_directory(entry->symlink_status(ignored)))
      list_shaders(path, options, output_folder, paths);
    else if (is_shader(path_text(path), options) && (entry->is_regular_file(ignored) || !entry->exists(ignored)))
      paths.push_back(path);
  }
  if (unreadable) paths.push_back(folder);
}

std::vector<ShaderFile> shaders_below(const std::string& folder, const SourceOptions& options,
                                      const std::string& output_folder) {
  const fs::path root = system_path(folder);
  std::vector<fs::path> paths;
  list_shaders(root, options, output_folder, paths);
  std::vector<ShaderFile> files;
  for (const fs::path& path : paths)
    files.push_back({path_text(path), without_language(path_text(path.lexically_relative(root))), true});
  std::set<std::string> sources;
  for (const ShaderFile& file : files)
    if (!is_translated(extension_of(file.path))) sources.insert(file.name);
  std::erase_if(files, [&](const ShaderFile& file) {
    return is_translated(extension_of(file.path)) && sources.contains(file.name);
  });
  std::ranges::sort(files, {}, &ShaderFile::path);
  return files;
}

}  // namespace

std::string without_language(const std::string& path) {
  const std::string extension = extension_of(path);
  return is_language(extension) || is_translated(extension) ? path.substr(0, path.rfind('.')) : path;
}

std::vector<ShaderFile> find_shaders(std::span<const std::string> inputs, const SourceOptions& options,
                                     const std::string& output_folder) {
  std::vector<ShaderFile> files;
  for (const std::string& input : inputs) {
    if (std::error_code absent; input == "-" || !fs::is_directory(system_path(input), absent)) {
      files.push_back({input, std::string(stem_of(input))});
      continue;
    }
    const std::vector<ShaderFile> found = shaders_below(input, options, output_folder);
    if (found.empty()) fail("the folder {} has no shaders (a .glsl or .hlsl file needs a stage)", input);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(system_path(path), error);
  if (error) fail("cannot create the folder {}: {}", path, error.message());
}

}  // namespace tepui::cli

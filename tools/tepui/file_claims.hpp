// Keeps a command from writing over what it reads, or from writing two things to one file.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "support/system/files.hpp"

namespace tepui::cli {

/// The files that a command reads and writes, by whatever names and links.
class FileClaims {
 public:
  /// `role` is what messages call the file, such as "its shader".
  void add_input(const std::string& path, std::string_view role);
  void add_included(std::span<const std::string> paths);

  /// Fails if writing `output` would replace an input.
  void check_inputs_stay(const std::string& output) const;

  /// It is a usage error if another output is that file. A stream may take any number of them.
  void add_output(const std::string& path);

 private:
  std::map<FileId, std::string_view> inputs_;
  std::map<std::string, std::string> outputs_;  ///< The name that was given, by the file that it replaces.
  std::map<FileId, std::string> streams_;       ///< The same, by the file behind a stream.
};

/// Fails if `output` would replace the shader or a file that it includes.
void check_shader_stays(const std::string& shader, std::span<const std::string> included, const std::string& output);

/// What an output holds.
enum class Contents : uint8_t { Code, Data, Text, Report };

/// It is a usage error if the extension names a format in which Tepui does not write such contents.
void check_extension(const std::string& output, Contents contents);

}  // namespace tepui::cli

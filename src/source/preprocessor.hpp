// C's preprocessor, as clang has it. It knows no language, and no operating system.
//
// Errors are reported, and end the compile with Diagnostics::stop() once the whole text has been read. Time and memory
// are linear in the text and its expansions, which source/limits.hpp bounds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/diagnostics.hpp"
#include "source/sources.hpp"

namespace tepui::source {

/// Where included files come from. Paths have forward slashes.
class FileSystem {
 public:
  /// The same text for all paths of one file, or none if there is no file at `path`.
  virtual std::optional<std::string> identify(const std::string& path) = 0;
  /// Throws InputError if it cannot.
  virtual std::string read(const std::string& path) = 0;
  /// The names in a folder, whose path is empty or ends with a slash.
  virtual std::vector<std::string> list(const std::string& folder) = 0;

 protected:
  ~FileSystem() = default;
};

struct PreprocessorOptions {
  std::vector<std::string> defines;  ///< Each `NAME`, `NAME=VALUE` or `NAME(PARAMETERS)=VALUE`.
  std::vector<std::string> include_folders;
  std::vector<std::string> features;    ///< For which `__has_feature` gives 1.
  bool expands_before_pasting = false;  ///< The operands of `##` are expanded first, as FXC does.
  bool ignores_line_directives = false;
};

struct PreprocessorInput {
  std::string name;
  std::string bytes;  ///< In any encoding that decode() takes.
  FileSystem& files;
  const PreprocessorOptions& options;
};

/// The last token is an End. `sources` is empty before, and has every file that was read after, even on failure.
std::vector<Token> preprocess(PreprocessorInput input, Sources& sources, Diagnostics& diagnostics);

/// Text that gives the same tokens on the same lines, with `#line` directives and no macros.
std::string preprocess_to_text(PreprocessorInput input, Sources& sources, Diagnostics& diagnostics);

}  // namespace tepui::source

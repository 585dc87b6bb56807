// Finds and reads included files, each once.
//
// As in DXC and MSVC, `"name"` is sought beside the file that includes it, then beside the files that include that one,
// and then in the include folders. `<name>` is sought in the include folders first. Sources that were written on
// Windows work too: a backslash is a slash, and if no file has the very name, one that differs only in case is taken.
#pragma once

#include <map>
#include <span>
#include <string>

#include "source/preprocessor.hpp"

namespace tepui::source {

class IncludeSearch {
 public:
  IncludeSearch(FileSystem& files, std::span<const std::string> folders, Sources& sources)
      : files_(files), folders_(folders), sources_(sources) {}

  /// `header` has its quotes or angle brackets, and the innermost of `includers` is the last. Gives the file's path.
  /// Throws InputError if only the case of the name tells two files apart.
  std::optional<std::string> find(std::string_view header, std::span<const File* const> includers);

  /// `path` is one that find() gave.
  const File& read(const std::string& path);
  /// Makes the main file known, which may include itself.
  void add(const File& file);

 private:
  const std::optional<std::string>& identity_of(const std::string& path);
  std::optional<std::string> find_in_any_case(std::string path, std::string_view name);

  FileSystem& files_;
  std::span<const std::string> folders_;
  Sources& sources_;
  std::map<std::string, std::optional<std::string>> identities_;             ///< By path.
  std::map<std::string, const File*> files_read_;                            ///< By identity.
  std::map<std::string, std::multimap<std::string, std::string>> listings_;  ///< By folder, then by name in lower case.
};

}  // namespace tepui::source

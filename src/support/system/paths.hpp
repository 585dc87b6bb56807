// Paths as text. That is UTF-8 on Windows too, where a backslash also separates folders and a path may name a drive.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "support/system/platform.hpp"
#include "support/text.hpp"

namespace tepui {

/// All that comes before the file's name, so it is empty or ends with a separator.
constexpr std::string_view folder_of(std::string_view path) {
  return path.substr(0, path.find_last_of(kIsWindows ? "/\\" : "/") + 1);
}

constexpr std::string_view file_name_of(std::string_view path) { return path.substr(folder_of(path).size()); }

/// What makes a path absolute: "/", or on Windows also "C:/" or the "//" before a server. Empty for a relative path.
constexpr std::string_view root_of(std::string_view path_with_slashes) {
  if (kIsWindows && path_with_slashes.find(":/") == 1) return path_with_slashes.substr(0, 3);
  if (kIsWindows && path_with_slashes.starts_with("//")) return "//";
  return path_with_slashes.starts_with('/') ? "/" : "";
}

/// The same path, with a slash for each separator.
inline std::string with_slashes(std::string path) {
  if (kIsWindows) std::ranges::replace(path, '\\', '/');
  return path;
}

/// What follows the last dot of the file's name, in lower case.
inline std::string extension_of(std::string_view path) {
  const std::string_view name = file_name_of(path);
  const size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : lower_case(name.substr(dot + 1));
}

/// The file's name without its folders and its last extension.
constexpr std::string_view stem_of(std::string_view path) {
  const std::string_view name = file_name_of(path);
  return name.substr(0, name.rfind('.'));
}

}  // namespace tepui

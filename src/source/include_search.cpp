#include "source/include_search.hpp"

#include <algorithm>

#include "source/encoding.hpp"
#include "support/error.hpp"
#include "support/system/paths.hpp"
#include "support/text.hpp"

namespace tepui::source {
namespace {

/// Each is empty or ends with a slash.
std::vector<std::string> folders_to_search(bool is_angled, std::span<const File* const> includers,
                                           std::span<const std::string> include_folders) {
  std::vector<std::string> folders;
  for (size_t i = includers.size(); i-- > 0;) {
    const std::string folder = with_slashes(std::string(folder_of(includers[i]->name)));
    if (std::ranges::count(folders, folder) == 0) folders.emplace_back(folder);
  }
  const auto beside_includers = static_cast<ptrdiff_t>(folders.size());
  for (std::string folder : include_folders) {
    std::ranges::replace(folder, '\\', '/');
    folders.push_back(folder.empty() || folder.ends_with('/') ? folder : folder + '/');
  }
  if (is_angled) std::rotate(folders.begin(), folders.begin() + beside_includers, folders.end());
  return folders;
}

}  // namespace

std::optional<std::string> IncludeSearch::find(std::string_view header, std::span<const File* const> includers) {
  std::string name(header.substr(1, header.size() - 2));
  if (name.empty() || name.find('\0') != std::string::npos) return std::nullopt;
  std::ranges::replace(name, '\\', '/');
  std::vector<std::string> folders = folders_to_search(header.starts_with('<'), includers, folders_);
  if (const std::string root(root_of(name)); !root.empty()) {
    folders = {root};
    name.erase(0, root.size());
  }
  for (const std::string& folder : folders)
    if (identity_of(folder + name)) return folder + name;
  for (const std::string& folder : folders)
    if (std::optional<std::string> path = find_in_any_case(folder, name)) return path;
  return std::nullopt;
}

const File& IncludeSearch::read(const std::string& path) {
  const File*& file = files_read_[*identity_of(path)];
  if (file == nullptr) file = &sources_.add_file({.name = path, .text = decode(files_.read(path))});
  return *file;
}

void IncludeSearch::add(const File& file) {
  if (const std::optional<std::string>& identity = identity_of(file.name)) files_read_[*identity] = &file;
}

const std::optional<std::string>& IncludeSearch::identity_of(const std::string& path) {
  const auto [entry, is_new] = identities_.try_emplace(path);
  if (is_new) entry->second = files_.identify(path);
  return entry->second;
}

/// Follows `name` from the folder `path`, one part at a time.
std::optional<std::string> IncludeSearch::find_in_any_case(std::string path, std::string_view name) {
  for (const std::string_view part : split(name, "/")) {
    if (!path.empty() && !path.ends_with('/')) path += '/';
    if (part == "." || part == "..") {
      path += part;
      continue;
    }
    const auto [listing, is_new] = listings_.try_emplace(path);
    if (is_new)
      for (const std::string& entry : files_.list(path)) listing->second.emplace(lower_case(entry), entry);
    std::vector<std::string_view> matches;
    const auto [first, last] = listing->second.equal_range(lower_case(part));
    for (auto entry = first; entry != last; ++entry) matches.push_back(entry->second);
    if (matches.empty()) return std::nullopt;
    if (std::ranges::count(matches, part) != 0) matches = {part};
    std::ranges::sort(matches);
    if (matches.size() > 1) fail("'{}' could mean '{}{}' or '{}{}'", name, path, matches[0], path, matches[1]);
    path += matches[0];
  }
  return identity_of(path) ? std::optional(path) : std::nullopt;
}

}  // namespace tepui::source

// Between paths as text and those of std::filesystem, whose own conversions are not UTF-8 on every Windows compiler.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tepui {

std::filesystem::path system_path(std::string_view text);

/// With a slash for each separator.
std::string path_text(const std::filesystem::path& path);

}  // namespace tepui

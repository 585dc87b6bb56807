// Text for the tools of a user's build.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tepui::cli {

/// A rule as Make and Ninja read it, and an empty one for each included file, so that removing such a file does not
/// stop the build. Fails for a name that they cannot both be given.
std::string dependency_rule(const std::string& output, const std::string& input, std::span<const std::string> included);

/// The rule as glslc writes it. The `target` is taken as it stands.
std::string one_line_rule(const std::string& target, const std::string& input, std::span<const std::string> included);
std::string escaped_path(const std::string& path);

enum class ArrayOf { Words, Bytes, Text };

/// A C header that defines the array `name`, which is made an identifier. Text gets a final zero.
std::string c_array(std::string_view name, std::string_view contents, ArrayOf elements);

/// The header that DXC writes: an array of bytes, with no guard, so that it can be included in any scope.
std::string dxc_array(std::string_view name, std::string_view contents);

/// A module's words as glslc lists them, with commas between.
std::string listed_words(std::string_view contents);

}  // namespace tepui::cli

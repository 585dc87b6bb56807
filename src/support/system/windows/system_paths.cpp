#include "support/system/system_paths.hpp"

#include "support/system/paths.hpp"
#include "support/system/windows/win32.hpp"

namespace tepui {

std::filesystem::path system_path(std::string_view text) { return win32::to_utf16(text); }

std::string path_text(const std::filesystem::path& path) { return with_slashes(win32::to_utf8(path.native())); }

}  // namespace tepui

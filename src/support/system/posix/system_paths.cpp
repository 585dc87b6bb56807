#include "support/system/system_paths.hpp"

namespace tepui {

std::filesystem::path system_path(std::string_view text) { return text; }

std::string path_text(const std::filesystem::path& path) { return path.native(); }

}  // namespace tepui

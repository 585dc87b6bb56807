#include "support/format.hpp"

namespace tepui {

std::string vformat(fmt::string_view pattern, fmt::format_args args) { return fmt::vformat(pattern, args); }

}  // namespace tepui

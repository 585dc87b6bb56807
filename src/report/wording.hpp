// Phrases that several parts of a report use.
#pragma once

#include <string>
#include <string_view>

#include "support/format.hpp"

namespace tepui::report {

/// Such as "1 store" or "2 stores".
inline std::string counted(size_t count, std::string_view noun, std::string_view plural_ending = "s") {
  return format("{} {}{}", count, noun, count == 1 ? "" : plural_ending);
}

}  // namespace tepui::report

// Text formatting. Going through vformat() keeps fmt's machinery in one object file.
#pragma once

#include <fmt/format.h>

#include <string>

namespace tepui {

std::string vformat(fmt::string_view pattern, fmt::format_args args);

template <class... Args>
std::string format(fmt::format_string<const Args&...> pattern, const Args&... args) {
  return tepui::vformat(pattern, fmt::make_format_args(args...));
}

}  // namespace tepui

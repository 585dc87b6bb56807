// Text formatting. Going through vformat() keeps fmt's machinery in one object file.
#pragma once

#include <fmt/format.h>

#include <string>

namespace tepui {

std::string vformat(fmt::string_view pattern, fmt::format_args args);

template <class Pattern>
fmt::string_view pattern_text(const Pattern& pattern) {
#if FMT_VERSION >= 100000
  return pattern.get();
#else
  return pattern;
#endif
}

template <class... Args>
std::string format(fmt::format_string<const Args&...> pattern, const Args&... args) {
  return tepui::vformat(pattern_text(pattern), fmt::make_format_args(args...));
}

}  // namespace tepui

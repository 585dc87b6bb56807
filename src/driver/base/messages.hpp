// What the driver says on standard error.
#pragma once

#include <cstdio>

namespace tepui::driver {

inline void print_error(const char* message) noexcept { std::fprintf(stderr, "tepui: error: %s\n", message); }

}  // namespace tepui::driver

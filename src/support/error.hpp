// The two ways in which a compile stops. Both unwind to the public API, which returns them as values.
#pragma once

#include <stdexcept>

#include "support/format.hpp"

namespace tepui {

/// Bad or unsupported input. The message names the cause and, where there is one, the place.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bug in Tepui.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<const Args&...> pattern, const Args&... args) {
  throw InputError(tepui::vformat(pattern_text(pattern), fmt::make_format_args(args...)));
}

[[noreturn, gnu::cold]] void assertion_failed(const char* condition, const char* function);

}  // namespace tepui

/// For the compiler's own bugs only. Checked in every build: a refusal is better than a wrong result.
#define TEPUI_ASSERT(condition) ((condition) ? void() : ::tepui::assertion_failed(#condition, __func__))

// Errors at the place in the source that is being lowered.
#pragma once

#include "source/diagnostics.hpp"

namespace tepui::hlsl::lowering {

struct Reporter {
  source::Diagnostics& diagnostics;
  /// Of the expression, statement or declaration at hand. With debug information, code gets its line from this too.
  source::Position position;

  /// Gives up the function at hand.
  template <class... Args>
  [[noreturn]] void abandon(fmt::format_string<const Args&...> pattern, const Args&... args) const {
    diagnostics.abandon<Args...>(position, pattern, args...);
  }
};

}  // namespace tepui::hlsl::lowering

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

/// Sets the reporter's position for as long as it lives.
class At {
 public:
  At(Reporter& reporter, source::Position position) : reporter_(reporter), outer_(reporter.position) {
    if (position) reporter.position = position;
  }
  At(const At&) = delete;
  ~At() { reporter_.position = outer_; }

 private:
  Reporter& reporter_;
  source::Position outer_;
};

}  // namespace tepui::hlsl::lowering

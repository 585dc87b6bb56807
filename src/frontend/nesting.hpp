// Follows how brackets and statements nest. glslang recurses for each, and its time grows with the square of the
// statements' depth, and of a switch's cases.
#pragma once

#include <cstdint>
#include <vector>

#include "frontend/tokens.hpp"

namespace tepui::frontend {

class Nesting {
 public:
  /// Fails past a limit.
  void follow(Token token);

  uint32_t brackets() const { return brackets_; }

 private:
  enum class Kind : uint8_t { Bracket, If, Do, OtherStatement };
  struct Level {
    Kind kind;
    uint32_t cases = 0;
  };

  void end_statements(Token next);

  std::vector<Level> open_;
  uint32_t brackets_ = 0;   ///< Among those.
  bool has_ended_ = false;  ///< The last token ended a statement, but an `else` or a `while` may take up an outer one.
};

}  // namespace tepui::frontend

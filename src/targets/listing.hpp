// Machine code as a report shows it, in terms that are the same for every target.
#pragma once

#include <string>
#include <vector>

#include "machine/allocate.hpp"

namespace tepui::targets {

/// A headline number.
struct Figure {
  std::string label, value;
  std::vector<std::string> notes;
};

struct Listing {
  /// A line of the assembly text.
  struct Line {
    std::string text;
    bool is_label = false;
    uint32_t instruction = machine::kNone;  ///< The one in `trace.after` that it belongs to.
  };
  struct Bank {
    std::string name;  ///< In the plural.
    uint32_t used = 0, limit = 0;
  };

  std::string variant;  ///< Such as "wave32".
  uint32_t lanes = 0;
  machine::Trace trace;
  std::vector<Line> lines;
  std::vector<Bank> banks;  ///< In the trace's order.
  uint32_t instructions = 0;
  size_t code_bytes = 0;
  std::vector<Figure> figures;  ///< Those that only this target has.
};

}  // namespace tepui::targets

// Turns each debugPrintfEXT into a record appended to the buffer at kPrintedBinding. The runtime formats the records
// afterwards.
//
// Needs a flat module: one entry point and no calls. Linear.
#pragma once

#include <string>
#include <vector>

#include "graphics/reserved_bindings.hpp"
#include "ir/module.hpp"

namespace tepui::graphics {

/// One debugPrintfEXT. Its record holds the message's index, the invocation's global ID, and then a word for each
/// component of each argument, or two for one of 64 bits.
struct Message {
  static constexpr uint32_t kHeaderWords = 4;
  struct Argument {
    bool is_wide;
    uint32_t components;
  };

  std::string text;
  std::vector<Argument> arguments;
};

/// What it takes to read a shader's records.
struct Printing {
  std::vector<Message> messages;
  uint32_t record_words = 0;  ///< Every record has the size of the longest.
};

bool prints(const ir::Module& module);

Printing lower_printing(ir::Module& module);

}  // namespace tepui::graphics

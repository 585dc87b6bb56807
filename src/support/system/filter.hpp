// Runs another program on a text.
#pragma once

#include <string>
#include <string_view>

namespace tepui {

struct Filtered {
  std::string start_error;  ///< Why the program did not start, if it did not.
  bool succeeded = false;
  std::string output;
};

/// Runs `program`, from the PATH, with one argument that needs no quotes. Keeps at most `max_bytes` of its output.
Filtered run_filter(std::string program, std::string argument, std::string_view input, size_t max_bytes);

}  // namespace tepui

// Tasks in child processes, so that one that crashes or hangs takes nothing with it and leaves nothing running.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tepui {

/// Sends a message to the parent, and gives the child its whole time limit again.
using Send = std::function<void(const std::string&)>;

struct Ending {
  enum class Kind : uint8_t { Returned, Crashed, TimedOut };

  Kind kind = Kind::Returned;
  std::string last_message;
  std::string cause;  ///< Of a crash.
};

/// Runs `task` for each index below `count`, `parallel` at a time, and calls `ended` in the order of the indices. The
/// calling process must have one thread. It forks, so on Windows it fails.
void run_in_children(size_t count, unsigned parallel, double seconds,
                     const std::function<void(size_t, const Send&)>& task,
                     const std::function<void(size_t, const Ending&)>& ended);

}  // namespace tepui

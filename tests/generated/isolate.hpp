// Runs work in another process, so that a crash or a hang is one more result.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace tepui::generated {

/// Calls `task` with each number below `count`, in a child process, and `receive` with its text in this one. A task
/// that ends the child gets a text that says so, and a new child does the rest. This process must have only one thread.
void run_isolated(size_t count, const std::function<std::string(size_t)>& task,
                  const std::function<void(size_t, const std::string&)>& receive);

}  // namespace tepui::generated

// Many tasks on many threads, reported in order.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace tepui::cli {

/// Calls `perform` with each number below `count`, on `threads` threads, or on one for each core if that is 0. It must
/// not throw, and returns the task's messages. Those go to standard error in the order of the tasks, above a progress
/// bar if that is a terminal.
void perform_batch(size_t count, unsigned threads, const std::function<std::string(size_t)>& perform);

}  // namespace tepui::cli

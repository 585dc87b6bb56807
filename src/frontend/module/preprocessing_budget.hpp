// Stops glslang's preprocessor when macros expand without end. It has no limit of its own, and calls nothing back.
//
// It does ask for its thread's allocator at each name that it reads and each macro that it expands. The module stands
// in for that function, and counts the calls as steps. So the same text always stops at the same point.
#pragma once

#include <cstddef>
#include <functional>

namespace tepui::budget {

/// Calls `preprocess`, and returns false if it was stopped: for running out of steps, or for using more than
/// `stack_bytes`. Then the destructors of its frames have not run, and what they held outside glslang's pool is lost.
bool run(size_t stack_bytes, const std::function<void()>& preprocess);

/// Steps are counted from the first call within run(). Until then glslang may hold a lock, and must not be stopped.
void add_steps(size_t steps);

}  // namespace tepui::budget

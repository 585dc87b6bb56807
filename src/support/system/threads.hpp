// What std::thread lacks. glslang's module has a copy of this, so it needs nothing else of Tepui.
#pragma once

#include <cstddef>

namespace tepui {

/// Calls `work(context)`, which must not throw, on a new thread and waits for it. Of its stack, only what is touched
/// costs memory. Returns 0, or the errno with which the thread failed to start.
int call_on_new_thread(size_t stack_bytes, void (*work)(void*), void* context);

/// Has `handler` called in each child that this process forks, which has none of its other threads.
void call_after_fork(void (*handler)());

}  // namespace tepui

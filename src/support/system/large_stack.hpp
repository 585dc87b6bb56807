// Runs code that recurses deeply, whatever stack its caller has.
#pragma once

#include <cstddef>
#include <functional>

namespace tepui {

/// Calls `work` on a thread with a stack of `bytes`, of which only what is touched costs memory, and waits for it.
/// What it throws is thrown on.
void call_on_large_stack(size_t bytes, const std::function<void()>& work);

}  // namespace tepui

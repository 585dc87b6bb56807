// The process's one pool of worker threads. They start when first needed, and sleep while there is no work.
#pragma once

#include <functional>

namespace tepui::runtime::host {

/// Calls `work` on this thread, and on up to `helpers` workers that come before that call returns. So `work` must take
/// its pieces from a common supply until that is empty, and must not throw. Returns when all of its calls have.
///
/// Any number of threads may call this at once. The pool grows to the most helpers that were asked for.
void work_together(unsigned helpers, const std::function<void()>& work);

}  // namespace tepui::runtime::host

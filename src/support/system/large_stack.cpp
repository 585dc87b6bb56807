#include "support/system/large_stack.hpp"

#include <cstring>
#include <exception>

#include "support/error.hpp"
#include "support/system/threads.hpp"

namespace tepui {

void call_on_large_stack(size_t bytes, const std::function<void()>& work) {
  struct Call {
    const std::function<void()>& work;
    std::exception_ptr thrown;
  } call = {.work = work};
  const auto perform = [](void* context) {
    Call& own = *static_cast<Call*>(context);
    try {
      own.work();
    } catch (...) {
      own.thrown = std::current_exception();
    }
  };

  const int error = call_on_new_thread(bytes, perform, &call);
  if (error != 0) fail("cannot start a thread with a stack of {} MiB: {}", bytes >> 20, std::strerror(error));
  if (call.thrown) std::rethrow_exception(call.thrown);
}

}  // namespace tepui

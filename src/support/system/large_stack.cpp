#include "support/system/large_stack.hpp"

#include <pthread.h>

#include <cstring>
#include <exception>

#include "support/error.hpp"

namespace tepui {

void call_on_large_stack(size_t bytes, const std::function<void()>& work) {
  struct Call {
    const std::function<void()>& work;
    std::exception_ptr thrown;
  } call = {.work = work};
  const auto perform = [](void* context) -> void* {
    Call& own = *static_cast<Call*>(context);
    try {
      own.work();
    } catch (...) {
      own.thrown = std::current_exception();
    }
    return nullptr;
  };

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread = {};
  const int error = pthread_create(&thread, &attributes, perform, &call);
  pthread_attr_destroy(&attributes);
  if (error != 0) fail("cannot start a thread with a stack of {} MiB: {}", bytes >> 20, std::strerror(error));
  pthread_join(thread, nullptr);
  if (call.thrown) std::rethrow_exception(call.thrown);
}

}  // namespace tepui

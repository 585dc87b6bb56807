#include "support/system/threads.hpp"

#include <pthread.h>

namespace tepui {

int call_on_new_thread(size_t stack_bytes, void (*work)(void*), void* context) {
  struct Call {
    void (*work)(void*);
    void* context;
  } call = {work, context};
  const auto perform = [](void* given) -> void* {
    const Call& own = *static_cast<Call*>(given);
    own.work(own.context);
    return nullptr;
  };

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread = {};
  const int error = pthread_create(&thread, &attributes, perform, &call);
  pthread_attr_destroy(&attributes);
  if (error == 0) pthread_join(thread, nullptr);
  return error;
}

void call_after_fork(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

}  // namespace tepui

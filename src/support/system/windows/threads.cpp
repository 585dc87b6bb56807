#include "support/system/threads.hpp"

#include <process.h>

#include <cerrno>
#include <climits>

#include "support/system/windows/win32.hpp"

namespace tepui {

int call_on_new_thread(size_t stack_bytes, void (*work)(void*), void* context) {
  struct Call {
    void (*work)(void*);
    void* context;
  } call = {work, context};
  const auto perform = [](void* given) -> unsigned {
    const Call& own = *static_cast<Call*>(given);
    own.work(own.context);
    return 0;
  };

  if (stack_bytes > UINT_MAX) return ENOMEM;
  const win32::OwnedHandle thread(reinterpret_cast<HANDLE>(_beginthreadex(
      nullptr, static_cast<unsigned>(stack_bytes), perform, &call, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr)));
  if (!thread) return errno;
  WaitForSingleObject(thread.get(), INFINITE);
  return 0;
}

void call_after_fork(void (* /*handler*/)()) {}  // No process forks here.

}  // namespace tepui

#include "generated/isolate.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "support/error.hpp"

namespace tepui::generated {
namespace {

/// A task takes milliseconds, so only one that hangs comes near this.
constexpr unsigned kSecondsForTask = 120;

/// Writes each task's text to the pipe, with a zero byte after it.
[[noreturn]] void work(size_t first, size_t count, const std::function<std::string(size_t)>& task, int pipe) noexcept {
  for (size_t index = first; index < count; ++index) {
    alarm(kSecondsForTask);
    const std::string text = task(index);
    if (dprintf(pipe, "%s%c", text.c_str(), '\0') < 0) break;
  }
  std::_Exit(EXIT_SUCCESS);
}

std::string cause_of_end(int status) {
  if (WIFSIGNALED(status)) return format("the process was ended by a signal: {}", strsignal(WTERMSIG(status)));
  return format("the process ended with status {}", WEXITSTATUS(status));
}

}  // namespace

void run_isolated(size_t count, const std::function<std::string(size_t)>& task,
                  const std::function<void(size_t, const std::string&)>& receive) {
  for (size_t next = 0; next < count;) {
    int ends[2] = {};
    TEPUI_ASSERT(pipe2(ends, O_CLOEXEC) == 0);
    const pid_t child = fork();
    TEPUI_ASSERT(child >= 0);
    if (child == 0) {
      close(ends[0]);
      work(next, count, task, ends[1]);
    }
    close(ends[1]);
    std::string text;
    for (char byte = 0; read(ends[0], &byte, 1) == 1;) {
      if (byte != '\0')
        text += byte;
      else
        receive(next++, std::exchange(text, ""));
    }
    close(ends[0]);
    int status = 0;
    waitpid(child, &status, 0);
    if (next < count) receive(next++, cause_of_end(status));
  }
}

}  // namespace tepui::generated

#include "support/system/children.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>

#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace tepui {
namespace {

struct Child {
  size_t index = 0;
  pid_t process = 0;
  int pipe = -1;
  Stopwatch silence;
  bool is_late = false;
  std::string received;  ///< Each message ends in a zero byte.
};

/// Never returns to the caller, whose destructors and buffered output are the parent's.
[[noreturn]] void be_child(size_t index, int pipe, pid_t parent,
                           const std::function<void(size_t, const Send&)>& task) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::FILE* const stream = fdopen(pipe, "w");
  if (getppid() != parent || stream == nullptr) _exit(1);
  task(index, [&](std::string message) {
    std::erase(message, '\0');
    std::fwrite(message.c_str(), 1, message.size() + 1, stream);
    std::fflush(stream);
  });
  _exit(0);
}

Child start(size_t index, const std::function<void(size_t, const Send&)>& task) {
  std::array<int, 2> ends = {};
  const pid_t parent = getpid(), process = pipe(ends.data()) == 0 ? fork() : -1;
  if (process < 0) fail("cannot start a process: {}", std::strerror(errno));
  if (process == 0) be_child(index, ends[1], parent, task);
  close(ends[1]);
  return {index, process, ends[0]};
}

Ending finish(const Child& child) {
  close(child.pipe);
  int status = 0;
  waitpid(child.process, &status, 0);
  const std::string whole = child.received.substr(0, child.received.rfind('\0'));
  Ending ending = {.last_message = whole.substr(whole.rfind('\0') + 1)};
  if (status == 0) return ending;
  ending.kind = child.is_late ? Ending::Kind::TimedOut : Ending::Kind::Crashed;
  ending.cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : format("exit status {}", WEXITSTATUS(status));
  return ending;
}

/// False once the child has ended.
bool receive(Child& child) {
  std::array<char, 4096> bytes = {};
  const ssize_t count = read(child.pipe, bytes.data(), bytes.size());
  if (count > 0) child.received.append(bytes.data(), static_cast<size_t>(count));
  child.silence = {};
  return count > 0;
}

}  // namespace

void run_in_children(size_t count, unsigned parallel, double seconds,
                     const std::function<void(size_t, const Send&)>& task,
                     const std::function<void(size_t, const Ending&)>& ended) {
  constexpr int kCheckEveryMs = 100;
  std::vector<Child> running;
  std::map<size_t, Ending> endings;
  for (size_t started = 0, reported = 0; reported < count;) {
    while (started < count && running.size() < parallel) running.push_back(start(started++, task));
    std::vector<pollfd> pipes;
    for (const Child& child : running) pipes.push_back({child.pipe, POLLIN});
    poll(pipes.data(), pipes.size(), kCheckEveryMs);
    for (size_t i = running.size(); i-- > 0;) {
      Child& child = running[i];
      if (pipes[i].revents != 0 && !receive(child)) {
        endings[child.index] = finish(child);
        running.erase(running.begin() + static_cast<ptrdiff_t>(i));
      } else if (child.silence.milliseconds() > 1000 * seconds) {
        child.is_late = true;
        kill(child.process, SIGKILL);
      }
    }
    for (; endings.contains(reported); ++reported) ended(reported, endings.extract(reported).mapped());
  }
}

}  // namespace tepui

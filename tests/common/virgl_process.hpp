// A running tests/tgsi/virglrun. Starting one takes far longer than a small shader does, so each serves many.
#pragma once

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <string>

#include "support/error.hpp"

namespace tepui::test {

class VirglProcess {
 public:
  explicit VirglProcess(std::string_view driver) : driver_(driver) {}
  VirglProcess(const VirglProcess&) = delete;
  VirglProcess& operator=(const VirglProcess&) = delete;
  ~VirglProcess() { stop(); }

  /// The process for one of Mesa's drivers.
  static VirglProcess& on(std::string_view driver) {
    static std::map<std::string, VirglProcess> processes;
    return processes.try_emplace(std::string(driver), driver).first->second;
  }

  /// Throws what the process printed, if a command ends it.
  void perform(std::string commands) {
    if (process_ == 0) start();
    commands += "finish\n";
    send(socket_, commands.data(), commands.size(), MSG_NOSIGNAL);
    std::string printed;
    for (char byte = 0; read(socket_, &byte, 1) == 1;) {
      printed += byte;
      if (printed.ends_with("finished\n")) return;
    }
    stop();
    throw std::runtime_error("virglrun failed: " + printed);
  }

 private:
  void start() {
    // The library recurses along chains of dependent instructions.
    const std::string shell = format("ulimit -s $(ulimit -Hs) && GALLIUM_DRIVER={} exec '{}'", driver_, TEPUI_VIRGLRUN);
    int ends[2] = {};
    TEPUI_ASSERT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    process_ = fork();
    TEPUI_ASSERT(process_ >= 0);
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);  // A shader that hangs must not outlive its test.
      for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(ends[1], stream);
      execl("/bin/sh", "sh", "-c", shell.c_str(), nullptr);
      _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    socket_ = ends[0];
  }

  /// The end of its input ends it.
  void stop() {
    if (process_ == 0) return;
    close(socket_);
    waitpid(process_, nullptr, 0);
    process_ = 0;
  }

  std::string driver_;
  pid_t process_ = 0;
  int socket_ = -1;
};

}  // namespace tepui::test

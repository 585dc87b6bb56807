#include "support/system/filter.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace tepui {
namespace {

/// A file without a name, which a child can read or write while nothing here waits on a pipe.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("tepui", MFD_CLOEXEC)) {
    if (descriptor_ < 0) fail("cannot make a temporary file: {}", std::strerror(errno));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  void fill(std::string_view contents) const {
    if (pwrite(descriptor_, contents.data(), contents.size(), 0) != static_cast<ssize_t>(contents.size()))
      fail("cannot write a temporary file: {}", std::strerror(errno));
  }
  std::string contents(size_t max_bytes) const {
    std::string text(std::min(static_cast<size_t>(lseek(descriptor_, 0, SEEK_END)), max_bytes), '\0');
    text.resize(std::max<ssize_t>(pread(descriptor_, text.data(), text.size(), 0), 0));
    return text;
  }

 private:
  int descriptor_;
};

}  // namespace

Filtered run_filter(std::string program, std::string argument, std::string_view input, size_t max_bytes) {
  const MemoryFile input_file, output_file;
  input_file.fill(input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input_file.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output_file.descriptor(), STDOUT_FILENO);
  char* const arguments[] = {program.data(), argument.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {.start_error = std::strerror(error)};
  int status = 0;
  const bool succeeded = waitpid(child, &status, 0) == child && status == 0;
  return {.succeeded = succeeded, .output = output_file.contents(max_bytes)};
}

}  // namespace tepui

#include "support/system/perf_map.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "support/error.hpp"

namespace tepui {

void add_to_perf_map(std::span<const std::byte> code, std::string_view name) {
  std::string line = format("{:x} {:x} tepui: {}", reinterpret_cast<uintptr_t>(code.data()), code.size(), name);
  std::ranges::replace(line, '\n', ' ');
  line += '\n';

  // Other compilers in the process may append to the same file. One write keeps the line whole.
  const std::string path = format("/tmp/perf-{}.map", getpid());
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
  const bool is_written = file >= 0 && write(file, line.data(), line.size()) == std::ssize(line);
  const int error = errno;
  if (file >= 0) close(file);
  if (!is_written) fail("cannot write {}: {}", path, std::generic_category().message(error));
}

}  // namespace tepui

#include "support/system/program.hpp"

#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "support/system/posix/temporary_files.hpp"

namespace tepui {

void remove_unfinished_files_on_signals() { TemporaryFiles::remove_on_signals(); }

void keep_freed_memory() {
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
}

void share_one_heap() { mallopt(M_ARENA_MAX, 1); }

std::string path_of_program() { return "/proc/self/exe"; }

void set_environment_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

void write_to_standard_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

bool can_redraw_standard_error() {
  const char* const terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

}  // namespace tepui

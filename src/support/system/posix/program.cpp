#include "support/system/program.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "support/system/posix/temporary_files.hpp"

namespace tepui {
namespace {

constexpr size_t kHugePage = 2 << 20;
constexpr int kHeapGrowth = 4 << 20;

/// One huge page costs about as much as the faults of 30 small ones, and a typical compile touches 70.
void start_heap_on_huge_page() {
  // This is more than the heap has at the start, so it grows, and the block lies at the start of its free end.
  void* const block = std::malloc(kHugePage / 2);
  const auto free_from = reinterpret_cast<uintptr_t>(block);
  std::free(block);
  char* const heap_end = static_cast<char*>(sbrk(0));
  const size_t free_bytes = reinterpret_cast<uintptr_t>(heap_end) - free_from;
  const bool is_glibcs_heap = free_bytes >= kHeapGrowth && free_bytes <= kHeapGrowth + kHugePage;  // or a checker's
  if (!is_glibcs_heap) return;

  const size_t before_boundary = kHugePage - free_from % kHugePage;
  if (madvise(heap_end - free_bytes + before_boundary, kHugePage, MADV_HUGEPAGE) != 0) return;
  [[maybe_unused]] static void* volatile const never_touched = std::malloc(before_boundary);
}

}  // namespace

void remove_unfinished_files_on_signals() { TemporaryFiles::remove_on_signals(); }

void keep_freed_memory() {
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, kHeapGrowth);
  start_heap_on_huge_page();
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

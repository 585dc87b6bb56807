#include "support/system/program.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "support/system/posix/temporary_files.hpp"

namespace tepui {
namespace {

constexpr size_t kHugePage = 2 << 20;
constexpr int kHeapGrowth = 4 << 20;
/// How much of the heap is on huge pages. It is only address space until it is touched.
constexpr int kHugeHeap = 256 << 20;

bool is_limited(int resource) {
  rlimit limit = {};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/// One huge page costs about as much as the faults of 30 small ones, and a typical compile touches 70. The heap is
/// grown ahead of its use, since the advice does not pass to what is added later.
void put_heap_on_huge_pages() {
  const int growth = is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) ? kHeapGrowth : kHugeHeap;
  // This is more than the heap has at the start, so it grows, and its free end follows the block.
  constexpr size_t kBlock = 256 << 10;
  mallopt(M_TOP_PAD, growth);
  static void* volatile const block = std::malloc(kBlock);
  mallopt(M_TOP_PAD, kHeapGrowth);
  const uintptr_t free_from = reinterpret_cast<uintptr_t>(block) + kBlock;
  char* const heap_end = static_cast<char*>(sbrk(0));
  const size_t free_bytes = reinterpret_cast<uintptr_t>(heap_end) - free_from;
  const bool is_glibcs_heap = free_bytes >= kHeapGrowth && free_bytes <= growth + kHugePage;  // or a checker's
  if (!is_glibcs_heap) return;

  // malloc has written a header after the block, so it is too late for that page to be a huge one.
  constexpr size_t kHeader = 32;
  const size_t before_boundary = kHeader + kHugePage - (free_from + kHeader) % kHugePage;
  if (madvise(heap_end - free_bytes + before_boundary, free_bytes - before_boundary, MADV_HUGEPAGE) != 0) return;
  [[maybe_unused]] static void* volatile const never_touched = std::malloc(before_boundary);
}

}  // namespace

void remove_unfinished_files_on_signals() { TemporaryFiles::remove_on_signals(); }

void keep_freed_memory() {
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  put_heap_on_huge_pages();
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

#include "support/system/virtual_memory.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <new>
#include <system_error>
#include <utility>

#include "support/error.hpp"

namespace tepui {
namespace {

std::span<std::byte> map_with(size_t size, int protection) {
  void* mapped = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(mapped), size};
}

/// It has no destructor, so it can still be used by an exit handler that runs after the thread's destructors.
constinit thread_local std::span<std::byte> thread_pages;

void free_thread_pages() { unmap_pages(std::exchange(thread_pages, {})); }

}  // namespace

std::span<std::byte> map_pages(size_t size) { return map_with(size, PROT_READ | PROT_WRITE); }

std::span<std::byte> reserve_pages(size_t size) { return map_with(size, PROT_NONE); }

std::span<std::byte> keep_pages(std::span<std::byte> reserved, size_t start, size_t size) {
  const std::span<std::byte> kept = reserved.subspan(start, size);
  unmap_pages(reserved.first(start));
  unmap_pages(reserved.subspan(start + size));
  if (mprotect(kept.data(), size, PROT_READ | PROT_WRITE) == 0) return kept;
  unmap_pages(kept);
  throw std::bad_alloc();
}

void unmap_pages(std::span<std::byte> pages) {
  if (!pages.empty()) munmap(pages.data(), pages.size());
}

std::byte* pages_of_this_thread(size_t size) {
  struct FreeAtThreadExit {
    ~FreeAtThreadExit() { free_thread_pages(); }
  };
  if (thread_pages.size() < size) {
    thread_local const FreeAtThreadExit free_at_exit;
    free_thread_pages();
    thread_pages = map_pages(size);
    prefer_huge_pages(thread_pages);
  }
  return thread_pages.data();
}

void make_executable(std::span<std::byte> pages) {
  if (mprotect(pages.data(), pages.size(), PROT_READ | PROT_EXEC) != 0)
    fail("cannot make the code executable: {}", std::generic_category().message(errno));
}

void prefer_huge_pages(std::span<std::byte> pages) {
  constexpr size_t kHugePageBytes = size_t{2} << 20;
  if (pages.size() >= kHugePageBytes) madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
}

}  // namespace tepui

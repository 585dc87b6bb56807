#include "runtime/host/device_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace tepui::runtime::host {
namespace {

constexpr uint64_t kWindowBytes = uint64_t{1} << 32;
/// More than one load can span, from any of its lanes.
constexpr size_t kMarginBytes = 2 * DeviceMemory::kAlignment;
/// A shader may start from a pointer outside a buffer, and index back into it. That works while both are in one window,
/// so allocations keep this far from the edges of theirs, if their size allows.
constexpr uint64_t kWantedClearance = uint64_t{256} << 20;
constexpr size_t kHugePageBytes = size_t{2} << 20;

uint64_t whole_pages(uint64_t size) { return size / DeviceMemory::kAlignment * DeviceMemory::kAlignment; }

std::span<std::byte> map_pages(size_t size, int protection) {
  void* mapped = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(mapped), size};
}

void unmap_pages(std::span<std::byte> pages) {
  if (!pages.empty()) munmap(pages.data(), pages.size());
}

/// The bytes from `start` to the end of its window.
uint64_t rest_of_window(const std::byte* start) {
  return kWindowBytes - reinterpret_cast<uintptr_t>(start) % kWindowBytes;
}

std::span<std::byte> map_within_window(size_t size) {
  const uint64_t clearance = std::min(kWantedClearance, whole_pages((kWindowBytes - size) / 2));
  const std::span<std::byte> anywhere = map_pages(size, PROT_READ | PROT_WRITE);
  const uint64_t rest = rest_of_window(anywhere.data());
  if (rest >= size + clearance && kWindowBytes - rest >= clearance) return anywhere;
  unmap_pages(anywhere);

  // A range of twice the length has all of that length on one side of any edge.
  const size_t length = size + 2 * clearance;
  const std::span<std::byte> range = map_pages(2 * length, PROT_NONE);
  const uint64_t before_edge = rest_of_window(range.data());
  const size_t start = (before_edge >= length ? 0 : before_edge) + clearance;
  const std::span<std::byte> chosen = range.subspan(start, size);
  unmap_pages(range.first(start));
  unmap_pages(range.subspan(start + size));
  if (mprotect(chosen.data(), size, PROT_READ | PROT_WRITE) == 0) return chosen;
  unmap_pages(chosen);
  throw std::bad_alloc();
}

}  // namespace

DeviceMemory::DeviceMemory(uint64_t size) {
  if (size > kMaxBytes) throw std::bad_alloc();
  mapping_ = map_within_window(whole_pages(size + kAlignment - 1) + 2 * kMarginBytes);
  bytes_ = mapping_.subspan(kMarginBytes, size);
  if (size >= kHugePageBytes) madvise(mapping_.data(), mapping_.size(), MADV_HUGEPAGE);  // Only a hint.
}

DeviceMemory::~DeviceMemory() { unmap_pages(mapping_); }

}  // namespace tepui::runtime::host

#include "runtime/host/device_memory.hpp"

#include <algorithm>
#include <new>
#include "support/system/virtual_memory.hpp"

namespace tepui::runtime::host {
namespace {

constexpr uint64_t kWindowBytes = uint64_t{1} << 32;
/// More than one load can span, from any of its lanes.
constexpr size_t kMarginBytes = 2 * DeviceMemory::kAlignment;
/// A shader may start from a pointer outside a buffer, and index back into it. That works while both are in one window,
/// so allocations keep this far from the edges of theirs, if their size allows.
constexpr uint64_t kWantedClearance = uint64_t{256} << 20;

uint64_t whole_pages(uint64_t size) { return size / DeviceMemory::kAlignment * DeviceMemory::kAlignment; }

/// The bytes from `start` to the end of its window.
uint64_t rest_of_window(const std::byte* start) {
  return kWindowBytes - reinterpret_cast<uintptr_t>(start) % kWindowBytes;
}

std::span<std::byte> map_within_window(size_t size) {
  const uint64_t clearance = std::min(kWantedClearance, whole_pages((kWindowBytes - size) / 2));
  const std::span<std::byte> anywhere = map_pages(size);
  const uint64_t rest = rest_of_window(anywhere.data());
  if (rest >= size + clearance && kWindowBytes - rest >= clearance) return anywhere;
  unmap_pages(anywhere);

  // A range of twice the length has all of that length on one side of any edge.
  const size_t length = size + 2 * clearance;
  const std::span<std::byte> range = reserve_pages(2 * length);
  const uint64_t before_edge = rest_of_window(range.data());
  return keep_pages(range, (before_edge >= length ? 0 : before_edge) + clearance, size);
}

}  // namespace

DeviceMemory::DeviceMemory(uint64_t size) {
  if (size > kMaxBytes) throw std::bad_alloc();
  mapping_ = map_within_window(whole_pages(size + kAlignment - 1) + 2 * kMarginBytes);
  bytes_ = mapping_.subspan(kMarginBytes, size);
  prefer_huge_pages(mapping_);
}

DeviceMemory::~DeviceMemory() { unmap_pages(mapping_); }

}  // namespace tepui::runtime::host

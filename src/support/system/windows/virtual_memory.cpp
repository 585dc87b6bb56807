#include "support/system/virtual_memory.hpp"

#include <new>

#include "support/error.hpp"
#include "support/system/windows/win32.hpp"

namespace tepui {
namespace {

std::span<std::byte> allocate_pages(size_t size, DWORD kind, DWORD protection) {
  void* start = VirtualAlloc(nullptr, size, kind, protection);
  if (start == nullptr) throw std::bad_alloc();
  return {static_cast<std::byte*>(start), size};
}

}  // namespace

std::span<std::byte> map_pages(size_t size) { return allocate_pages(size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }

std::span<std::byte> reserve_pages(size_t size) { return allocate_pages(size, MEM_RESERVE, PAGE_NOACCESS); }

/// A reservation can only be released whole, so the rest stays until the part is unmapped.
std::span<std::byte> keep_pages(std::span<std::byte> reserved, size_t start, size_t size) {
  if (VirtualAlloc(&reserved[start], size, MEM_COMMIT, PAGE_READWRITE) != nullptr) return reserved.subspan(start, size);
  unmap_pages(reserved);
  throw std::bad_alloc();
}

void unmap_pages(std::span<std::byte> pages) {
  MEMORY_BASIC_INFORMATION region = {};
  if (!pages.empty() && VirtualQuery(pages.data(), &region, sizeof region) != 0)
    VirtualFree(region.AllocationBase, 0, MEM_RELEASE);
}

void make_executable(std::span<std::byte> pages) {
  if (DWORD before = 0; !VirtualProtect(pages.data(), pages.size(), PAGE_EXECUTE_READ, &before))
    fail("cannot make the code executable: {}", win32::error_text(GetLastError()));
  FlushInstructionCache(GetCurrentProcess(), pages.data(), pages.size());
}

void prefer_huge_pages(std::span<std::byte> /*pages*/) {}  // They take a privilege that users lack.

}  // namespace tepui

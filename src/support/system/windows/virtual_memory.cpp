#include "support/system/virtual_memory.hpp"

#include <memory>
#include <new>
#include <utility>

#include "support/error.hpp"
#include "support/system/windows/win32.hpp"

namespace tepui {
namespace {

std::span<std::byte> allocate_pages(size_t size, DWORD kind, DWORD protection) {
  void* start = VirtualAlloc(nullptr, size, kind, protection);
  if (start == nullptr) throw std::bad_alloc();
  return {static_cast<std::byte*>(start), size};
}

/// What a thread keeps in its slot. A thread_local will not do: MinGW frees those before their destructors run.
struct ThreadPages {
  std::span<std::byte> bytes;
};

DWORD make_slot_for_thread_pages() {
  const auto free_pages = [](void* value) {
    const std::unique_ptr<ThreadPages> pages(static_cast<ThreadPages*>(value));
    if (pages) unmap_pages(pages->bytes);
  };
  // Threads call that as they end, so a DLL that holds it must stay loaded.
  static const wchar_t kInPinnedModule = 0;
  HMODULE own = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &kInPinnedModule, &own);
  const DWORD slot = FlsAlloc(free_pages);
  if (slot == FLS_OUT_OF_INDEXES) throw std::bad_alloc();
  return slot;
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

std::byte* pages_of_this_thread(size_t size) {
  static const DWORD slot = make_slot_for_thread_pages();
  auto* pages = static_cast<ThreadPages*>(FlsGetValue(slot));
  if (pages == nullptr) {
    auto made = std::make_unique<ThreadPages>();
    if (!FlsSetValue(slot, made.get())) throw std::bad_alloc();
    pages = made.release();
  }
  if (pages->bytes.size() < size) {
    unmap_pages(std::exchange(pages->bytes, {}));
    pages->bytes = map_pages(size);
  }
  return pages->bytes.data();
}

void make_executable(std::span<std::byte> pages) {
  if (DWORD before = 0; !VirtualProtect(pages.data(), pages.size(), PAGE_EXECUTE_READ, &before))
    fail("cannot make the code executable: {}", win32::error_text(GetLastError()));
  FlushInstructionCache(GetCurrentProcess(), pages.data(), pages.size());
}

void prefer_huge_pages(std::span<std::byte> /*pages*/) {}  // They take a privilege that users lack.

}  // namespace tepui

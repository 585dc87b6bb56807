// Pages straight from the operating system. Its refusal is a std::bad_alloc.
#pragma once

#include <cstddef>
#include <span>

namespace tepui {

/// Zero-filled, to read and write. `size` must not be 0.
std::span<std::byte> map_pages(size_t size);

/// Addresses alone, with no memory behind them.
std::span<std::byte> reserve_pages(size_t size);
/// Makes a part of a reservation as if map_pages() had returned it. The rest is no longer the caller's, and if this
/// fails, none is.
std::span<std::byte> keep_pages(std::span<std::byte> reserved, size_t start, size_t size);

void unmap_pages(std::span<std::byte> pages);

/// At least `size` bytes that only this thread uses, until its next call or its end. Each thread keeps the most that it
/// has needed, so they hold anything. An exit handler may call it too.
std::byte* pages_of_this_thread(size_t size);

/// They can then be read and run, but not written. Fails if the system forbids it.
void make_executable(std::span<std::byte> pages);

/// Only a hint.
void prefer_huge_pages(std::span<std::byte> pages);

}  // namespace tepui

#include "small_blocks.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <new>

#ifdef TEPUI_SANITIZE

void tepui::cli::start_pool_of_small_blocks() {}

#else

namespace tepui::cli {
namespace {

/// A block of class n takes 16 << n bytes. The last of those is not its own, and holds the class of the next block.
class BlockPool {
 public:
  static constexpr size_t kLargestBlock = 4095;

  void start() {
    char* const memory = static_cast<char*>(std::malloc(kPoolBytes));
    if (memory == nullptr) return;
    unused_ = memory + kAlignment;
    end_ = memory + kPoolBytes;
  }

  /// Any thread may ask this.
  bool holds(const void* block) const {
    const auto end = reinterpret_cast<uintptr_t>(end_), address = reinterpret_cast<uintptr_t>(block);
    return address < end && address >= end - kPoolBytes;
  }

  /// Gives null when the pool is used up.
  void* take(size_t bytes) {
    const auto size_class = static_cast<size_t>(std::bit_width(bytes / kAlignment));
    if (FreeBlock* const block = free_[size_class]) {
      free_[size_class] = block->next;
      return block;
    }
    const size_t stride = kAlignment << size_class;
    if (static_cast<size_t>(end_ - unused_) < stride) return nullptr;
    char* const block = unused_;
    unused_ += stride;
    block[-1] = static_cast<char>(size_class);
    return block;
  }

  void give_back(void* block) {
    FreeBlock*& first = free_[static_cast<unsigned char*>(block)[-1]];
    first = new (block) FreeBlock{first};
  }

 private:
  struct FreeBlock {
    FreeBlock* next;
  };

  static constexpr size_t kPoolBytes = 512 << 10;
  static constexpr size_t kAlignment = 16;

  std::array<FreeBlock*, std::bit_width(kLargestBlock / kAlignment) + 1> free_ = {};
  char* unused_ = nullptr;
  char* end_ = nullptr;
};

constinit BlockPool block_pool;
constinit thread_local bool owns_pool = false;

}  // namespace

void start_pool_of_small_blocks() {
  block_pool.start();
  owns_pool = true;
}

}  // namespace tepui::cli

// The standard library's forms for arrays and without exceptions call these.

void* operator new(size_t bytes) {
  using namespace tepui::cli;
  void* block = bytes <= BlockPool::kLargestBlock && owns_pool ? block_pool.take(bytes) : nullptr;
  if (block == nullptr) block = std::malloc(bytes != 0 ? bytes : 1);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept {
  using namespace tepui::cli;
  if (!block_pool.holds(block))
    std::free(block);
  else if (owns_pool)
    block_pool.give_back(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept { operator delete(block); }

#endif

#include "runtime/host/pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <system_error>
#include <utility>

#include "support/error.hpp"

namespace tepui::runtime::host {
namespace {

size_t mapped_size(size_t size) { return std::max<size_t>(size, 1); }

}  // namespace

Pages::Pages(size_t size) : size_(size) {
  void* mapped = mmap(nullptr, mapped_size(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<std::byte*>(mapped);
  constexpr size_t kHugePage = size_t{2} << 20;
  if (size_ >= kHugePage) madvise(data_, size_, MADV_HUGEPAGE);  // Only a hint, so failure is harmless.
}

Pages::Pages(Pages&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}

Pages::~Pages() {
  if (data_) munmap(data_, mapped_size(size_));
}

Pages Pages::executable(std::span<const uint8_t> code) {
  Pages pages(code.size());
  std::memcpy(pages.data_, code.data(), code.size());
  if (mprotect(pages.data_, pages.size_, PROT_READ | PROT_EXEC) != 0)
    fail("cannot make the code executable: {}", std::generic_category().message(errno));
  return pages;
}

}  // namespace tepui::runtime::host

#include "runtime/host/pages.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/system/virtual_memory.hpp"

namespace tepui::runtime::host {
namespace {

size_t mapped_size(size_t size) { return std::max<size_t>(size, 1); }

}  // namespace

Pages::Pages(size_t size) : data_(map_pages(mapped_size(size)).data()), size_(size) { prefer_huge_pages(bytes()); }

Pages::Pages(Pages&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}

Pages::~Pages() {
  if (data_) unmap_pages({data_, mapped_size(size_)});
}

Pages Pages::executable(std::span<const uint8_t> code) {
  Pages pages(code.size());
  std::memcpy(pages.data_, code.data(), code.size());
  make_executable(pages.bytes());
  return pages;
}

}  // namespace tepui::runtime::host

#include "driver/base/allocator.hpp"

namespace tepui::driver {

Allocator Allocator::with(const VkAllocationCallbacks* callbacks, VkSystemAllocationScope scope) const {
  Allocator allocator = *this;
  if (callbacks != nullptr) allocator.callbacks_ = *callbacks;
  allocator.scope_ = scope;
  return allocator;
}

void* Allocator::do_allocate(size_t size, size_t alignment) {
  if (!callbacks_) return std::pmr::new_delete_resource()->allocate(size, alignment);
  void* memory = callbacks_->pfnAllocation(callbacks_->pUserData, std::max<size_t>(size, 1), alignment, scope_);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void Allocator::do_deallocate(void* memory, size_t size, size_t alignment) {
  if (callbacks_) {
    callbacks_->pfnFree(callbacks_->pUserData, memory);
  } else {
    std::pmr::new_delete_resource()->deallocate(memory, size, alignment);
  }
}

}  // namespace tepui::driver

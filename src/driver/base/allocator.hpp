// Host memory by way of the application's allocation callbacks. Vulkan allows those to be called only within a call of
// the API and on its thread, so what a queue's thread makes or frees does not come from here.
#pragma once

#include <memory_resource>
#include <new>
#include <optional>
#include <utility>

#include "driver/base/vulkan.hpp"

namespace tepui::driver {

class Allocator final : public std::pmr::memory_resource {
 public:
  /// It uses the C++ heap.
  Allocator() = default;

  /// The allocator for an object that is made with these callbacks, which take this one's place unless they are null.
  Allocator with(const VkAllocationCallbacks* callbacks,
                 VkSystemAllocationScope scope = VK_SYSTEM_ALLOCATION_SCOPE_OBJECT) const;

  template <class T, class... Arguments>
  T* create(Arguments&&... arguments) {
    return std::pmr::polymorphic_allocator<>(this).new_object<T>(std::forward<Arguments>(arguments)...);
  }

  /// Does nothing if the object is null.
  template <class T>
  void destroy(T* object) {
    if (object != nullptr) std::pmr::polymorphic_allocator<>(this).delete_object(object);
  }

 private:
  void* do_allocate(size_t size, size_t alignment) override;
  void do_deallocate(void* memory, size_t size, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::optional<VkAllocationCallbacks> callbacks_;
  VkSystemAllocationScope scope_ = VK_SYSTEM_ALLOCATION_SCOPE_OBJECT;
};

}  // namespace tepui::driver

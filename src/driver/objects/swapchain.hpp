// A ring of images. Presenting one is a submission to the queue, which shows it and then sets it free.
#pragma once

#include <deque>

#include "driver/base/allocator.hpp"
#include "driver/execution/queue_thread.hpp"
#include "driver/objects/image.hpp"
#include "driver/objects/memory.hpp"
#include "driver/windows/x_window.hpp"

namespace tepui::driver {

class Swapchain : public VkSwapchainKHR_T {
 public:
  Swapchain(Progress& progress, const VkSwapchainCreateInfoKHR& info, Allocator allocator);
  /// Waits for the images that a queue has yet to show.
  ~Swapchain();

  VkResult list_images(uint32_t* count, VkImage* results);
  DeviceMemory& memory_of(uint32_t index) { return slots_.at(index).memory; }

  /// With VK_SUCCESS or VK_SUBOPTIMAL_KHR, the image may be written at once.
  VkResult acquire(uint64_t timeout, uint32_t& index);
  /// Adds the showing of an image to the submission.
  VkResult present(uint32_t index, Submission& submission);

 private:
  struct Slot {
    Slot(const VkImageCreateInfo& info, const std::optional<XWindow>& window, Allocator& allocator);

    Image image;
    DeviceMemory memory;
    std::optional<XPicture> picture;
    CommandList showing;
    bool is_acquired = false;
    Counter is_queued;
  };

  Progress& progress_;
  Allocator allocator_;
  std::pmr::deque<Slot> slots_{&allocator_};
  size_t next_ = 0;               ///< The search for a free image starts here.
  VkResult status_ = VK_SUCCESS;  ///< VK_SUBOPTIMAL_KHR once the window has had another size.
};

}  // namespace tepui::driver

#include "driver/objects/swapchain.hpp"

#include "driver/objects/device.hpp"
#include "driver/objects/surface.hpp"
#include "driver/objects/synchronization.hpp"

namespace tepui::driver {
namespace {

struct ShowPicture {
  XPicture* picture;
  void run(Context&) const { picture->show(); }
};

}  // namespace

Swapchain::Slot::Slot(const VkImageCreateInfo& info, const std::optional<XWindow>& window, Allocator& allocator)
    : image(info), memory(image.size()), showing(allocator) {
  image.bind(memory.at(0));
  if (!window) return;
  picture.emplace(*window, std::span(memory.at(0), image.size()), VkExtent2D{info.extent.width, info.extent.height});
  showing.add(ShowPicture{&*picture});
}

Swapchain::Swapchain(Progress& progress, const VkSwapchainCreateInfoKHR& info, Allocator allocator)
    : progress_(progress), allocator_(std::move(allocator)) {
  const VkImageCreateInfo image = {.imageType = VK_IMAGE_TYPE_2D,
                                   .format = info.imageFormat,
                                   .extent = {info.imageExtent.width, info.imageExtent.height, 1},
                                   .mipLevels = 1,
                                   .arrayLayers = 1,
                                   .samples = VK_SAMPLE_COUNT_1_BIT};
  for (uint32_t i = 0; i < info.minImageCount; ++i)
    slots_.emplace_back(image, object_of(info.surface).window, allocator_);
}

Swapchain::~Swapchain() {
  try {
    progress_.wait(
        [&] { return std::ranges::none_of(slots_, [](const Slot& slot) { return slot.is_queued.value != 0; }); });
  } catch (const Refusal&) {
    // The queues of a lost device show nothing more.
  }
}

VkResult Swapchain::list_images(uint32_t* count, VkImage* results) {
  return enumerate(slots_, count, results,
                   [](const Slot& slot, VkImage& result) { result = const_cast<Image*>(&slot.image); });
}

VkResult Swapchain::acquire(uint64_t timeout, uint32_t& index) {
  const auto find_free = [&]() -> std::optional<uint32_t> {
    for (size_t step = 0; step < slots_.size(); ++step) {
      const size_t candidate = (next_ + step) % slots_.size();
      if (!slots_[candidate].is_acquired && slots_[candidate].is_queued.value == 0)
        return static_cast<uint32_t>(candidate);
    }
    return std::nullopt;
  };
  if (!progress_.wait([&] { return find_free().has_value(); }, timeout))
    return timeout == 0 ? VK_NOT_READY : VK_TIMEOUT;
  index = *progress_.read(find_free);
  Slot& slot = slots_[index];
  if (slot.picture && !slot.picture->finish_showing()) status_ = VK_SUBOPTIMAL_KHR;
  slot.is_acquired = true;
  next_ = index + 1;
  return status_;
}

VkResult Swapchain::present(uint32_t index, Submission& submission) {
  Slot& slot = slots_.at(index);
  submission.lists.push_back(&slot.showing);
  submission.signals.push_back({.counter = &slot.is_queued, .value = 0});
  progress_.set(slot.is_queued, 1);
  slot.is_acquired = false;
  return status_;
}

VkResult vkCreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR* info,
                              const VkAllocationCallbacks* callbacks, VkSwapchainKHR* swapchain) {
  return create(device, callbacks, swapchain, object_of(device).progress(), *info, allocator_for(device, callbacks));
}

void vkDestroySwapchainKHR(VkDevice device, VkSwapchainKHR swapchain, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, swapchain);
}

VkResult vkGetSwapchainImagesKHR(VkDevice, VkSwapchainKHR swapchain, uint32_t* count, VkImage* results) {
  return object_of(swapchain).list_images(count, results);
}

VkResult vkAcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore semaphore,
                               VkFence fence, uint32_t* index) {
  const VkResult result = object_of(swapchain).acquire(timeout, *index);
  if (result == VK_NOT_READY || result == VK_TIMEOUT) return result;
  object_of(device).progress().change([&] {
    if (semaphore != VK_NULL_HANDLE) object_of(semaphore).counter.value = object_of(semaphore).numbers.next_signal();
    if (fence != VK_NULL_HANDLE) object_of(fence).counter.value = 1;
  });
  return result;
}

VkResult vkAcquireNextImage2KHR(VkDevice device, const VkAcquireNextImageInfoKHR* info, uint32_t* index) {
  return vkAcquireNextImageKHR(device, info->swapchain, info->timeout, info->semaphore, info->fence, index);
}

VkResult vkQueuePresentKHR(VkQueue queue, const VkPresentInfoKHR* info) {
  std::list<Submission> submissions(1);
  Submission& submission = submissions.front();
  for (VkSemaphore semaphore : std::span(info->pWaitSemaphores, info->waitSemaphoreCount)) {
    submission.waits.push_back(object_of(semaphore).operation());
  }
  // Once an image counts as queued, nothing may fail before the queue has it.
  submission.lists.reserve(info->swapchainCount);
  submission.signals.reserve(info->swapchainCount);
  VkResult worst = VK_SUCCESS;
  for (uint32_t i = 0; i < info->swapchainCount; ++i) {
    const VkResult result = object_of(info->pSwapchains[i]).present(info->pImageIndices[i], submission);
    if (info->pResults != nullptr) info->pResults[i] = result;
    if (result != VK_SUCCESS) worst = result;
  }
  object_of(queue).thread().submit(std::move(submissions));
  return worst;
}

}  // namespace tepui::driver

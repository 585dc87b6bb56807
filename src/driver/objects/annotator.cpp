#include "driver/objects/annotator.hpp"

#include "driver/objects/device.hpp"

namespace tepui::driver {
namespace {

Annotations& annotations_of(Object& object) {
  if (!object.annotations) object.annotations = std::make_unique<Annotations>();
  return *object.annotations;
}

}  // namespace

void Annotator::set_name(Object& object, const char* name) {
  const std::lock_guard lock(mutex_);
  annotations_of(object).name = name;
}

std::string Annotator::name_of(const Object& object) const {
  const std::lock_guard lock(mutex_);
  return object.annotations ? object.annotations->name : "";
}

uint64_t Annotator::number_a_slot() {
  const std::lock_guard lock(mutex_);
  return slots_++;
}

void Annotator::set_private_data(Object& object, uint64_t slot, uint64_t data) {
  const std::lock_guard lock(mutex_);
  annotations_of(object).private_data[slot] = data;
}

uint64_t Annotator::private_data_of(const Object& object, uint64_t slot) const {
  const std::lock_guard lock(mutex_);
  if (!object.annotations) return 0;
  const auto found = object.annotations->private_data.find(slot);
  return found != object.annotations->private_data.end() ? found->second : 0;
}

class PrivateDataSlot : public VkPrivateDataSlot_T {
 public:
  explicit PrivateDataSlot(uint64_t number) : number_(number) {}
  uint64_t number() const { return number_; }

 private:
  uint64_t number_;
};

VkResult vkCreatePrivateDataSlot(VkDevice device, const VkPrivateDataSlotCreateInfo*,
                                 const VkAllocationCallbacks* callbacks, VkPrivateDataSlot* slot) {
  return create(device, callbacks, slot, object_of(device).annotator().number_a_slot());
}

void vkDestroyPrivateDataSlot(VkDevice device, VkPrivateDataSlot slot, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, slot);
}

VkResult vkSetPrivateData(VkDevice device, VkObjectType, uint64_t handle, VkPrivateDataSlot slot, uint64_t data) {
  object_of(device).annotator().set_private_data(object_at(handle), object_of(slot).number(), data);
  return VK_SUCCESS;
}

void vkGetPrivateData(VkDevice device, VkObjectType, uint64_t handle, VkPrivateDataSlot slot, uint64_t* data) {
  *data = object_of(device).annotator().private_data_of(object_at(handle), object_of(slot).number());
}

}  // namespace tepui::driver

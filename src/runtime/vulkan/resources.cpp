#include "runtime/vulkan/resources.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace tepui::runtime::vulkan {
namespace {

using analyses::Resource;
using analyses::ResourceKind;

constexpr uint32_t kMaxBinding = 1 << 16;
constexpr uint32_t kMaxDescriptors = 1 << 16;

struct DescriptorUse {
  VkDescriptorType type;
  VkFlags image_usage;
};

// In the order of ResourceKind.
constexpr DescriptorUse kUses[] = {
    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 0},
    {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0},
    {VK_DESCRIPTOR_TYPE_SAMPLER, 0},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_IMAGE_USAGE_SAMPLED_BIT},
    {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_IMAGE_USAGE_SAMPLED_BIT},
    {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_IMAGE_USAGE_STORAGE_BIT},
    {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT},
    {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT},
};

const DescriptorUse& use_of(const Resource& resource) { return kUses[static_cast<size_t>(resource.kind)]; }

/// The index of what the job has at `bind point`. An array's missing elements repeat its first.
template <class T>
size_t find(const std::vector<T>& things, BindPoint bind_point) {
  for (const uint32_t element : {bind_point.element, 0U}) {
    bind_point.element = element;
    const auto found = std::ranges::find_if(things, [&](const T& thing) { return thing.bind_point == bind_point; });
    if (found != things.end()) return static_cast<size_t>(found - things.begin());
  }
  fail("nothing is bound to set {}, binding {}", bind_point.set, bind_point.binding);
}

std::vector<const Resource*> used_bindings(const analyses::Reflection& reflection) {
  std::vector<const Resource*> bindings;
  for (const Resource& resource : reflection.resources) {
    if (!resource.used) continue;
    if (static_cast<size_t>(resource.kind) >= std::size(kUses) || resource.image.multisampled)
      fail("a resource of type {} cannot be bound", resource.type_name);
    if (resource.binding >= kMaxBinding || resource.count > kMaxDescriptors)
      fail("binding {} is past the limit of {} bindings and {} descriptors in each", resource.binding, kMaxBinding,
           kMaxDescriptors);
    const Resource* last = bindings.empty() ? nullptr : bindings.back();
    if (last == nullptr || last->set != resource.set || last->binding != resource.binding)
      bindings.push_back(&resource);
    else if (last->kind != resource.kind)
      fail("set {}, binding {} is declared both as {} and as {}", resource.set, resource.binding, last->type_name,
           resource.type_name);
  }
  return bindings;
}

}  // namespace

Resources::Resources(Session& session, const analyses::Reflection& reflection, Job& job)
    : session_(session), device_(session.device), job_(job), bindings_(used_bindings(reflection)) {
  for (const Buffer& buffer : job.buffers)
    buffers_.push_back(session.make_buffer(buffer.bytes.size(), VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                                                    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                                                    VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT));

  if (reflection.push_constants && reflection.push_constants->used) {
    const uint64_t size = (reflection.layouts[reflection.push_constants->layout].size + 3) & ~uint64_t{3};
    device_.check_limit("bytes of push constants", size, device_.limits().maxPushConstantsSize);
    push_constants_ = job.push_constants;
    for (const Address& address : job.addresses) {
      const VkDeviceAddress value = address_of(address.pointee);
      if (!address.holder) std::memcpy(&push_constants_[address.offset], &value, sizeof value);
    }
    push_constants_.resize(size);
  }

  check_descriptor_counts();
  for (const Resource& resource : reflection.resources)
    if (resource.used && resource.kind == ResourceKind::UniformBuffer) check_uniform_range(reflection, resource);
  make_layout();
  for (const Resource* resource : bindings_)
    for (uint32_t element = 0, count = descriptor_count(*resource); element < count; ++element)
      write_descriptor(*resource, element);
  upload_images_ = session.record([&](VkCommandBuffer commands) {
    for (const auto& [index, image] : images_) image.upload(commands);
  });
  // Even a dispatch of no groups needs the images in their layout.
  if (!images_.empty()) session.submit_and_wait(upload_images_);
}

uint32_t Resources::descriptor_count(const Resource& resource) const {
  if (resource.count != 0) return resource.count;
  uint32_t count = 1;
  const auto cover = [&](const std::optional<BindPoint>& bind_point) {
    if (bind_point && bind_point->set == resource.set && bind_point->binding == resource.binding)
      count = std::max(count, bind_point->element + 1);
  };
  for (const Buffer& buffer : job_.buffers) cover(buffer.bind_point);
  for (const Image& image : job_.images) cover(image.bind_point);
  for (const Sampler& sampler : job_.samplers) cover(sampler.bind_point);
  return std::min(count, kMaxDescriptors);
}

void Resources::check_descriptor_counts() const {
  using enum ResourceKind;
  const VkPhysicalDeviceLimits& limits = device_.limits();
  const auto check_count = [&](std::string_view things, std::initializer_list<ResourceKind> kinds, uint32_t allowed) {
    uint64_t count = 0;
    for (const Resource* resource : bindings_)
      if (std::ranges::find(kinds, resource->kind) != kinds.end()) count += descriptor_count(*resource);
    device_.check_limit(things, count, allowed);
  };
  check_count("uniform buffers", {UniformBuffer},
              std::min(limits.maxPerStageDescriptorUniformBuffers, limits.maxDescriptorSetUniformBuffers));
  check_count("storage buffers", {StorageBuffer},
              std::min(limits.maxPerStageDescriptorStorageBuffers, limits.maxDescriptorSetStorageBuffers));
  check_count("samplers", {ResourceKind::Sampler, CombinedImageSampler},
              std::min(limits.maxPerStageDescriptorSamplers, limits.maxDescriptorSetSamplers));
  check_count("sampled images", {SampledImage, CombinedImageSampler, UniformTexelBuffer},
              std::min(limits.maxPerStageDescriptorSampledImages, limits.maxDescriptorSetSampledImages));
  check_count("storage images", {StorageImage, StorageTexelBuffer},
              std::min(limits.maxPerStageDescriptorStorageImages, limits.maxDescriptorSetStorageImages));
  check_count("buffers and images",
              {UniformBuffer, StorageBuffer, SampledImage, CombinedImageSampler, StorageImage, UniformTexelBuffer,
               StorageTexelBuffer},
              limits.maxPerStageResources);
  if (!bindings_.empty())
    device_.check_limit("descriptor sets", bindings_.back()->set + uint64_t{1}, limits.maxBoundDescriptorSets);
}

/// What is bound may go on past the declared block. That part is left out of the range.
void Resources::check_uniform_range(const analyses::Reflection& reflection, const Resource& resource) const {
  if (!resource.layout) return;
  const analyses::Layout& block = reflection.layouts[resource.layout];
  const bool is_open_ended = !block.members.empty() && reflection.layouts[block.members.back().layout].size == 0;
  const uint64_t needed =
      is_open_ended ? job_.buffers[find(job_.buffers, {resource.set, resource.binding})].bytes.size() : block.size;
  device_.check_limit(format("bytes in the uniform buffer {}", resource.type_name), needed,
                      device_.limits().maxUniformBufferRange);
}

void Resources::make_layout() {
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets(bindings_.empty() ? 0 : bindings_.back()->set + 1);
  std::vector<VkDescriptorPoolSize> sizes;
  for (const Resource* resource : bindings_) {
    sizes.push_back({use_of(*resource).type, descriptor_count(*resource)});
    sets[resource->set].push_back(
        {resource->binding, sizes.back().type, sizes.back().descriptorCount, VK_SHADER_STAGE_ALL, nullptr});
  }
  std::vector<VkDescriptorSetLayout> layouts;
  for (const auto& set : sets)
    layouts.push_back(session_.create(device_.vkCreateDescriptorSetLayout, device_.vkDestroyDescriptorSetLayout,
                                      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                       .bindingCount = static_cast<uint32_t>(set.size()),
                                       .pBindings = set.data()},
                                      "lay out a descriptor set"));
  const auto set_count = static_cast<uint32_t>(sets.size());
  const VkPushConstantRange push = {VK_SHADER_STAGE_ALL, 0, static_cast<uint32_t>(push_constants_.size())};
  layout_ = session_.create(device_.vkCreatePipelineLayout, device_.vkDestroyPipelineLayout,
                            {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                             .setLayoutCount = set_count,
                             .pSetLayouts = layouts.data(),
                             .pushConstantRangeCount = push.size != 0 ? 1U : 0U,
                             .pPushConstantRanges = &push},
                            "lay out the pipeline");
  if (sets.empty()) return;

  const VkDescriptorSetAllocateInfo allocation = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = session_.create(device_.vkCreateDescriptorPool, device_.vkDestroyDescriptorPool,
                                        {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                         .maxSets = set_count,
                                         .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                                         .pPoolSizes = sizes.data()},
                                        "create a descriptor pool"),
      .descriptorSetCount = set_count,
      .pSetLayouts = layouts.data()};
  sets_.resize(set_count);
  check(device_.vkAllocateDescriptorSets(device_.handle, &allocation, sets_.data()), "allocate descriptor sets");
}

void Resources::write_descriptor(const Resource& resource, uint32_t element) {
  const BindPoint bind_point = {resource.set, resource.binding, element};
  VkDescriptorBufferInfo buffer = {};
  VkDescriptorImageInfo image = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
  VkBufferView texel_buffer = VK_NULL_HANDLE;
  if (resource.is_buffer()) {
    const size_t index = find(job_.buffers, bind_point);
    const VkPhysicalDeviceLimits& limits = device_.limits();
    const size_t size = job_.buffers[index].bytes.size();
    const bool uniform = resource.kind == ResourceKind::UniformBuffer;
    if (!uniform)
      device_.check_limit(format("bytes in the buffer {}", resource.type_name), size, limits.maxStorageBufferRange);
    buffer = {buffers_[index].handle, 0,
              std::clamp<size_t>(size, 1, uniform ? limits.maxUniformBufferRange : SIZE_MAX)};
  }
  if (resource.has_image()) {
    const size_t index = find(job_.images, bind_point);
    const DeviceImage& made =
        images_.try_emplace(index, session_, job_.images[index], resource, use_of(resource).image_usage).first->second;
    image.imageView = made.view;
    texel_buffer = made.buffer_view;
  }
  if (resource.has_sampler()) {
    const size_t index = find(job_.samplers, bind_point);
    if (resource.has_image()) check_sampling(device_, job_.images[find(job_.images, bind_point)], job_.samplers[index]);
    VkSampler& sampler = samplers_[index];
    device_.check_limit("different samplers", samplers_.size(), device_.limits().maxSamplerAllocationCount);
    if (sampler == VK_NULL_HANDLE)
      sampler = make_sampler(session_, job_.samplers[index], resource.image.sampled != analyses::ScalarKind::Float);
    image.sampler = sampler;
  }
  const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = sets_[bind_point.set],
                                      .dstBinding = bind_point.binding,
                                      .dstArrayElement = element,
                                      .descriptorCount = 1,
                                      .descriptorType = use_of(resource).type,
                                      .pImageInfo = &image,
                                      .pBufferInfo = &buffer,
                                      .pTexelBufferView = &texel_buffer};
  device_.vkUpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
}

VkDeviceAddress Resources::address_of(size_t buffer) const {
  const VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                          .buffer = buffers_[buffer].handle};
  return device_.vkGetBufferDeviceAddress(device_.handle, &info);
}

void Resources::bind(VkCommandBuffer commands, VkPipelineBindPoint bind_point) const {
  if (!sets_.empty())
    device_.vkCmdBindDescriptorSets(commands, bind_point, layout_, 0, static_cast<uint32_t>(sets_.size()), sets_.data(),
                                    0, nullptr);
  if (!push_constants_.empty())
    device_.vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_ALL, 0, static_cast<uint32_t>(push_constants_.size()),
                               push_constants_.data());
}

void Resources::upload() const {
  for (size_t index = 0; index < buffers_.size(); ++index)
    std::ranges::copy(job_.buffers[index].bytes, buffers_[index].bytes);
  for (const Address& address : job_.addresses) {
    const VkDeviceAddress value = address_of(address.pointee);
    if (address.holder) std::memcpy(buffers_[*address.holder].bytes + address.offset, &value, sizeof value);
  }
  if (images_.empty()) return;
  for (const auto& [index, image] : images_) {
    TEPUI_ASSERT(job_.images[index].texels.size() == job_.images[index].size_in_bytes());
    std::ranges::copy(job_.images[index].texels, image.staging());
  }
  session_.submit_and_wait(upload_images_);
}

void Resources::download() const {
  for (size_t index = 0; index < buffers_.size(); ++index) {
    Bytes& bytes = job_.buffers[index].bytes;
    std::copy_n(buffers_[index].bytes, bytes.size(), bytes.begin());
  }
  if (images_.empty()) return;
  session_.submit_and_wait(session_.record([&](VkCommandBuffer commands) {
    for (const auto& [index, image] : images_) image.download(commands);
  }));
  for (const auto& [index, image] : images_) {
    Bytes& texels = job_.images[index].texels;
    std::copy_n(image.staging(), texels.size(), texels.begin());
  }
}

}  // namespace tepui::runtime::vulkan

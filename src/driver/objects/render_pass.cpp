#include "driver/objects/render_pass.hpp"

#include "driver/description/formats.hpp"
#include "driver/objects/device.hpp"

namespace tepui::driver {
namespace {

using cpu::stages::kDepthAttachment, cpu::stages::kStencilAttachment;

uint32_t view_mask_of(const VkRenderPassCreateInfo& info, uint32_t subpass) {
  const auto* views = find_in_chain<VkRenderPassMultiviewCreateInfo>(info.pNext);
  return views != nullptr && subpass < views->subpassCount ? views->pViewMasks[subpass] : 0;
}

uint32_t view_mask_of(const VkRenderPassCreateInfo2& info, uint32_t subpass) {
  return info.pSubpasses[subpass].viewMask;
}

void add_depth_stencil_resolve(const VkSubpassDescription&, Subpass&) {}

void add_depth_stencil_resolve(const VkSubpassDescription2& description, Subpass& subpass) {
  const auto* resolve = find_in_chain<VkSubpassDescriptionDepthStencilResolve>(description.pNext);
  if (resolve == nullptr || resolve->pDepthStencilResolveAttachment == nullptr) return;
  Subpass::Slot &depth = subpass.slots[kDepthAttachment], &stencil = subpass.slots[kStencilAttachment];
  depth.resolved_to = stencil.resolved_to = resolve->pDepthStencilResolveAttachment->attachment;
  depth.resolve_mode = resolve->depthResolveMode;
  stencil.resolve_mode = resolve->stencilResolveMode;
}

template <class Info>
Subpass subpass_of(const Info& info, uint32_t index) {
  const auto& description = info.pSubpasses[index];
  Subpass subpass = {.view_mask = view_mask_of(info, index)};
  for (uint32_t color = 0; color < description.colorAttachmentCount; ++color) {
    Subpass::Slot& slot = subpass.slots.at(color);
    slot.attachment = description.pColorAttachments[color].attachment;
    if (description.pResolveAttachments == nullptr || slot.attachment == VK_ATTACHMENT_UNUSED) continue;
    slot.resolved_to = description.pResolveAttachments[color].attachment;
    const bool is_integer =
        graphics::layout_of(texel_format_of(info.pAttachments[slot.attachment].format)).is_integer();
    slot.resolve_mode = is_integer ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT;
  }
  if (description.pDepthStencilAttachment != nullptr) {
    subpass.slots[kDepthAttachment].attachment = description.pDepthStencilAttachment->attachment;
    subpass.slots[kStencilAttachment].attachment = description.pDepthStencilAttachment->attachment;
    add_depth_stencil_resolve(description, subpass);
  }
  return subpass;
}

template <class Description>
bool reads_as_input(const Description& description, uint32_t attachment) {
  return std::ranges::any_of(std::span(description.pInputAttachments, description.inputAttachmentCount),
                             [&](const auto& input) { return input.attachment == attachment; });
}

/// Clears each view of one aspect of an attachment in the first subpass that uses it.
template <class Info>
void plan_clears(const Info& info, uint32_t attachment, bool is_stencil, std::span<Subpass> subpasses,
                 std::pmr::vector<EarlyClear>& early_clears) {
  uint32_t cleared_views = 0;
  for (uint32_t index = 0; index < subpasses.size(); ++index) {
    Subpass& subpass = subpasses[index];
    const std::span<Subpass::Slot> slots = is_stencil ? std::span(subpass.slots).subspan(kStencilAttachment)
                                                      : std::span(subpass.slots).first(kStencilAttachment);
    const auto drawn = std::ranges::find(slots, attachment, &Subpass::Slot::attachment);
    const auto resolved = std::ranges::find(slots, attachment, &Subpass::Slot::resolved_to);
    const bool is_read = reads_as_input(info.pSubpasses[index], attachment);
    if (drawn == slots.end() && resolved == slots.end() && !is_read) continue;

    const uint32_t views = std::max(subpass.view_mask, 1U), new_views = views & ~cleared_views;
    cleared_views |= views;
    const bool is_overwritten = resolved != slots.end() && resolved->resolve_mode != VK_RESOLVE_MODE_NONE &&
                                resolved->attachment != VK_ATTACHMENT_UNUSED && !is_read;
    if (new_views == 0 || is_overwritten) continue;
    if (drawn != slots.end() && new_views == views && !is_read) {
      drawn->is_cleared = true;
    } else {
      // A depth is cleared as a colour with one channel is.
      early_clears.push_back({.subpass = index,
                              .attachment = attachment,
                              .slot = is_stencil ? kStencilAttachment : 0,
                              .view_mask = new_views & subpass.view_mask});
    }
  }
}

}  // namespace

template <class Info>
RenderPass::RenderPass(const Info& info, Allocator allocator) : allocator_(std::move(allocator)) {
  for (uint32_t index = 0; index < info.subpassCount; ++index) subpasses_.push_back(subpass_of(info, index));
  for (uint32_t index = 0; index < info.attachmentCount; ++index) {
    const auto& attachment = info.pAttachments[index];
    const bool clears_main = attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR && planes_of(attachment.format).main;
    const bool clears_stencil =
        attachment.stencilLoadOp == VK_ATTACHMENT_LOAD_OP_CLEAR && planes_of(attachment.format).stencil;
    if (clears_main) plan_clears(info, index, false, subpasses_, early_clears_);
    if (clears_stencil) plan_clears(info, index, true, subpasses_, early_clears_);
    clears_ |= clears_main || clears_stencil;
  }
}

VkResult vkCreateRenderPass(VkDevice device, const VkRenderPassCreateInfo* info, const VkAllocationCallbacks* callbacks,
                            VkRenderPass* pass) {
  return create(device, callbacks, pass, *info, allocator_for(device, callbacks));
}

VkResult vkCreateRenderPass2(VkDevice device, const VkRenderPassCreateInfo2* info,
                             const VkAllocationCallbacks* callbacks, VkRenderPass* pass) {
  return create(device, callbacks, pass, *info, allocator_for(device, callbacks));
}

void vkDestroyRenderPass(VkDevice device, VkRenderPass pass, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, pass);
}

void vkGetRenderAreaGranularity(VkDevice, VkRenderPass, VkExtent2D* granularity) { *granularity = {1, 1}; }

void vkGetRenderingAreaGranularity(VkDevice, const VkRenderingAreaInfo*, VkExtent2D* granularity) {
  *granularity = {1, 1};
}

Framebuffer::Framebuffer(const VkFramebufferCreateInfo& info, Allocator allocator)
    : allocator_(std::move(allocator)), layers_(info.layers) {
  if ((info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) == 0)
    views_.assign(info.pAttachments, info.pAttachments + info.attachmentCount);
}

VkResult vkCreateFramebuffer(VkDevice device, const VkFramebufferCreateInfo* info,
                             const VkAllocationCallbacks* callbacks, VkFramebuffer* framebuffer) {
  return create(device, callbacks, framebuffer, *info, allocator_for(device, callbacks));
}

void vkDestroyFramebuffer(VkDevice device, VkFramebuffer framebuffer, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, framebuffer);
}

}  // namespace tepui::driver

// The recording of render passes and of dynamic rendering, with their clears and resolves.
#include "driver/execution/resolve.hpp"
#include "driver/objects/image.hpp"
#include "driver/objects/render_pass.hpp"
#include "driver/recording/command_buffer.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

using cpu::stages::kAttachments, cpu::stages::kDepthAttachment, cpu::stages::kStencilAttachment;

const Attachment* attachment_in(VkImageView view) {
  return view != VK_NULL_HANDLE ? &object_of(view).attachment : nullptr;
}

graphics::Texel clear_texel(uint32_t slot, const VkClearValue& value) {
  if (slot == kStencilAttachment) return {value.depthStencil.stencil & UINT8_MAX};
  // A depth lies where the first channel of a colour does.
  return std::bit_cast<graphics::Texel>(value);
}

/// It is cut down to what every attachment has.
render::Target target_of(const Rendering& rendering) {
  constexpr graphics::Rectangle kLargest = {.right = render::kMaxTargetSize, .bottom = render::kMaxTargetSize};
  render::Target target = {.area = intersection(rendering.area, kLargest),
                           .layers = std::min(rendering.layers, render::kMaxLayers),
                           .view_mask = rendering.view_mask};
  for (uint32_t slot = 0; slot < kAttachments; ++slot) {
    const Attachment* attachment = rendering.slots[slot].attachment;
    if (attachment == nullptr) continue;
    if (static_cast<uint32_t>(std::bit_width(rendering.view_mask)) > attachment->layers)
      fail("an attachment has {} layers, which is too few for the view mask", attachment->layers);
    target.attachments[slot] = attachment->surface_for(slot);
    target.area = intersection(target.area, attachment->area);
    target.layers = std::min(target.layers, attachment->layers);
    target.samples = attachment->samples;
  }
  return target;
}

void record_beginning(VkCommandBuffer buffer, const Rendering& rendering) {
  record(buffer, SetTarget{target_of(rendering)});
  for (uint32_t slot = 0; slot < kAttachments; ++slot) {
    const VkClearValue* value = rendering.slots[slot].clear;
    if (value == nullptr) continue;
    record(
        buffer,
        ClearAttachment{
            .attachment = slot, .value = clear_texel(slot, *value), .area = rendering.area, .is_load_operation = true});
  }
}

void record_end(VkCommandBuffer buffer, const Rendering& rendering) {
  record(buffer, SetTarget());
  const render::Target target = target_of(rendering);
  for (uint32_t index = 0; index < kAttachments; ++index) {
    const Rendering::Slot& slot = rendering.slots[index];
    if (slot.resolved_to == nullptr || slot.resolve_mode == VK_RESOLVE_MODE_NONE) continue;
    Resolve resolve = {.source = target.attachments[index],
                       .destination = slot.resolved_to->surface_for(index),
                       .area = intersection(target.area, slot.resolved_to->area),
                       .mode = slot.resolve_mode};
    if (resolve.source.texels == nullptr || resolve.destination.texels == nullptr || resolve.area.is_empty()) continue;
    for (uint32_t views = target.view_mask; views != 0; views &= views - 1) {
      resolve.first_layer = std::countr_zero(views);
      record(buffer, resolve);
    }
    if (target.view_mask != 0) continue;
    resolve.layers = std::min(target.layers, slot.resolved_to->layers);
    record(buffer, resolve);
  }
}

void begin_subpass(VkCommandBuffer buffer, ActivePass& active) {
  const auto attachment_at = [&](uint32_t index) {
    return index < active.views.size() ? attachment_in(active.views[index]) : nullptr;
  };
  const auto clear_value_at = [&](uint32_t index) {
    return index < active.clear_values.size() ? &active.clear_values[index] : nullptr;
  };
  Rendering& rendering = active.rendering;
  for (const EarlyClear& clear : active.pass->early_clears()) {
    if (clear.subpass != active.subpass) continue;
    Rendering alone = {.area = rendering.area, .layers = rendering.layers, .view_mask = clear.view_mask};
    alone.slots[clear.slot] = {.attachment = attachment_at(clear.attachment),
                               .clear = clear_value_at(clear.attachment)};
    record_beginning(buffer, alone);
  }
  const Subpass& subpass = active.pass->subpass(active.subpass);
  rendering.view_mask = subpass.view_mask;
  for (uint32_t index = 0; index < kAttachments; ++index) {
    const Subpass::Slot& slot = subpass.slots[index];
    rendering.slots[index] = {.attachment = attachment_at(slot.attachment),
                              .clear = slot.is_cleared ? clear_value_at(slot.attachment) : nullptr,
                              .resolved_to = attachment_at(slot.resolved_to),
                              .resolve_mode = slot.resolve_mode};
  }
  record_beginning(buffer, rendering);
}

Rendering::Slot slot_of(const VkRenderingAttachmentInfo* info, VkRenderingFlags flags) {
  if (info == nullptr || info->imageView == VK_NULL_HANDLE) return {};
  Rendering::Slot slot = {.attachment = attachment_in(info->imageView)};
  if (info->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR && (flags & VK_RENDERING_RESUMING_BIT) == 0)
    slot.clear = &info->clearValue;
  if (info->resolveMode != VK_RESOLVE_MODE_NONE && (flags & VK_RENDERING_SUSPENDING_BIT) == 0) {
    slot.resolved_to = attachment_in(info->resolveImageView);
    slot.resolve_mode = info->resolveMode;
  }
  return slot;
}

}  // namespace

void vkCmdBeginRenderPass(VkCommandBuffer buffer, const VkRenderPassBeginInfo* info, VkSubpassContents) {
  CommandList& list = object_of(buffer).list();
  const Framebuffer& framebuffer = object_of(info->framebuffer);
  std::span<const VkImageView> views = framebuffer.views();
  const auto* imageless = find_in_chain<VkRenderPassAttachmentBeginInfo>(info->pNext);
  if (imageless != nullptr && views.empty())
    views = list.keep_array(std::span(imageless->pAttachments, imageless->attachmentCount));
  const RenderPass& pass = object_of(info->renderPass);
  ActivePass& active = object_of(buffer).pass();
  active = {.rendering = {.area = rectangle_of(info->renderArea), .layers = framebuffer.layers()},
            .pass = &pass,
            .views = views};
  // If nothing is cleared, the array may point anywhere.
  if (pass.clears()) active.clear_values = list.keep_array(std::span(info->pClearValues, info->clearValueCount));
  begin_subpass(buffer, active);
}

void vkCmdBeginRenderPass2(VkCommandBuffer buffer, const VkRenderPassBeginInfo* info, const VkSubpassBeginInfo* begin) {
  vkCmdBeginRenderPass(buffer, info, begin->contents);
}

void vkCmdNextSubpass(VkCommandBuffer buffer, VkSubpassContents) {
  ActivePass& active = object_of(buffer).pass();
  if (active.pass == nullptr) fail("vkCmdNextSubpass is recorded outside a render pass");
  record_end(buffer, active.rendering);
  ++active.subpass;
  begin_subpass(buffer, active);
}

void vkCmdNextSubpass2(VkCommandBuffer buffer, const VkSubpassBeginInfo* begin, const VkSubpassEndInfo*) {
  vkCmdNextSubpass(buffer, begin->contents);
}

void vkCmdEndRenderPass(VkCommandBuffer buffer) { vkCmdEndRendering(buffer); }

void vkCmdEndRenderPass2(VkCommandBuffer buffer, const VkSubpassEndInfo*) { vkCmdEndRendering(buffer); }

void vkCmdBeginRendering(VkCommandBuffer buffer, const VkRenderingInfo* info) {
  Rendering& rendering = object_of(buffer).pass().rendering;
  rendering = {.area = rectangle_of(info->renderArea),
               .layers = info->viewMask != 0 ? 1 : info->layerCount,
               .view_mask = info->viewMask};
  for (uint32_t color = 0; color < info->colorAttachmentCount; ++color)
    rendering.slots.at(color) = slot_of(&info->pColorAttachments[color], info->flags);
  rendering.slots[kDepthAttachment] = slot_of(info->pDepthAttachment, info->flags);
  rendering.slots[kStencilAttachment] = slot_of(info->pStencilAttachment, info->flags);
  record_beginning(buffer, rendering);
}

void vkCmdEndRendering(VkCommandBuffer buffer) {
  record_end(buffer, std::exchange(object_of(buffer).pass(), {}).rendering);
}

void vkCmdClearAttachments(VkCommandBuffer buffer, uint32_t count, const VkClearAttachment* attachments,
                           uint32_t rectangle_count, const VkClearRect* rectangles) {
  for (const VkClearAttachment& attachment : std::span(attachments, count)) {
    const std::pair<VkImageAspectFlags, uint32_t> slots[] = {{VK_IMAGE_ASPECT_COLOR_BIT, attachment.colorAttachment},
                                                             {VK_IMAGE_ASPECT_DEPTH_BIT, kDepthAttachment},
                                                             {VK_IMAGE_ASPECT_STENCIL_BIT, kStencilAttachment}};
    for (const auto& [aspect, slot] : slots) {
      if ((attachment.aspectMask & aspect) == 0 || slot == VK_ATTACHMENT_UNUSED) continue;
      for (const VkClearRect& rectangle : std::span(rectangles, rectangle_count)) {
        record(buffer, ClearAttachment{.attachment = slot,
                                       .value = clear_texel(slot, attachment.clearValue),
                                       .area = rectangle_of(rectangle.rect),
                                       .first_layer = rectangle.baseArrayLayer,
                                       .layers = rectangle.layerCount});
      }
    }
  }
}

}  // namespace tepui::driver

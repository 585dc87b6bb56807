// Render passes and framebuffers. Attachments are drawn into where they lie, so of the load and store operations only
// clearing does anything. Each subpass is finished before the next begins, which meets every dependency.
#pragma once

#include <vector>

#include "cpu/stages/records.hpp"
#include "driver/base/allocator.hpp"
#include "driver/base/handles.hpp"

namespace tepui::driver {

struct Subpass {
  /// One of the renderer's attachments. The numbers are those of the pass's attachments.
  struct Slot {
    uint32_t attachment = VK_ATTACHMENT_UNUSED, resolved_to = VK_ATTACHMENT_UNUSED;
    VkResolveModeFlagBits resolve_mode = VK_RESOLVE_MODE_NONE;
    bool is_cleared = false;  ///< In all the views, as the first thing that the subpass draws.
  };

  std::array<Slot, cpu::stages::kAttachments> slots;
  uint32_t view_mask = 0;
};

/// A clear that must be finished before a subpass begins: it is of only some views, or of what is read or resolved to.
struct EarlyClear {
  uint32_t subpass, attachment, slot, view_mask;
};

class RenderPass : public VkRenderPass_T {
 public:
  /// `Info` is VkRenderPassCreateInfo or its second form.
  template <class Info>
  RenderPass(const Info& info, Allocator allocator);

  const Subpass& subpass(uint32_t index) const { return subpasses_.at(index); }
  std::span<const EarlyClear> early_clears() const { return early_clears_; }
  /// Whether any load operation is a clear.
  bool clears() const { return clears_; }

 private:
  Allocator allocator_;
  std::pmr::vector<Subpass> subpasses_{&allocator_};
  std::pmr::vector<EarlyClear> early_clears_{&allocator_};
  bool clears_ = false;
};

class Framebuffer : public VkFramebuffer_T {
 public:
  Framebuffer(const VkFramebufferCreateInfo& info, Allocator allocator);

  /// Empty if it is imageless.
  std::span<const VkImageView> views() const { return views_; }
  uint32_t layers() const { return layers_; }

 private:
  Allocator allocator_;
  std::pmr::vector<VkImageView> views_{&allocator_};
  uint32_t layers_;
};

}  // namespace tepui::driver

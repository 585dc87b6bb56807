#include "cpu/workspace.hpp"

namespace tepui::cpu {
namespace {

constexpr uint32_t kCacheLineBytes = 64;

uint32_t round_up(uint32_t size, uint32_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace

WorkspaceLayout lay_out_workspace(const wave::Interface& interface, const WorkspaceNeeds& needs) {
  WorkspaceLayout layout;
  layout.shared_memory = needs.header_bytes;
  layout.first_frame = round_up(layout.shared_memory + interface.shared_size, kCacheLineBytes);

  layout.scalar_slots = sizeof(FrameHeader);
  layout.vector_slots = round_up(layout.scalar_slots + kWordBytes * needs.scalar_slots, needs.vector_bytes);
  layout.private_memory = layout.vector_slots + needs.vector_bytes * needs.vector_slots;
  layout.frame_size = round_up(layout.private_memory + interface.private_size, kCacheLineBytes);
  // An odd number of cache lines spreads the subgroups' slots over all the cache's sets.
  if (layout.frame_size / kCacheLineBytes % 2 == 0) layout.frame_size += kCacheLineBytes;

  const size_t frames = interface.has_barriers ? interface.subgroups() : 1;
  layout.size = layout.first_frame + frames * layout.frame_size;
  return layout;
}

}  // namespace tepui::cpu

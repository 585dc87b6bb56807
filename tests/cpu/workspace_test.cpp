#include "cpu/workspace.hpp"

#include <gtest/gtest.h>

namespace tepui::cpu {
namespace {

TEST(Workspace, PartsAreAlignedAndApartForEveryRegisterWidth) {
  constexpr uint32_t kCacheLine = 64;
  for (const uint32_t lanes : {4, 8, 16}) {
    for (uint32_t slots = 0; slots < 20; ++slots) {
      wave::Interface interface;
      interface.workgroup_size = {50, 1, 1};
      interface.lanes = lanes;
      interface.shared_size = 100;
      interface.private_size = 3 * kWordBytes * lanes;
      interface.has_barriers = true;
      const uint32_t vector_bytes = kWordBytes * lanes;
      const WorkspaceLayout layout =
          lay_out_workspace(interface, {.vector_bytes = vector_bytes, .scalar_slots = slots, .vector_slots = slots});

      EXPECT_GE(layout.shared_memory, sizeof(Progress));
      EXPECT_GE(layout.first_frame, layout.shared_memory + interface.shared_size);
      EXPECT_GE(layout.scalar_slots, sizeof(FrameHeader));
      EXPECT_GE(layout.vector_slots, layout.scalar_slots + slots * kWordBytes);
      EXPECT_GE(layout.private_memory, layout.vector_slots + slots * vector_bytes);
      EXPECT_GE(layout.frame_size, layout.private_memory + interface.private_size);
      EXPECT_EQ((layout.first_frame + layout.vector_slots) % vector_bytes, 0U);
      EXPECT_EQ(layout.frame_size % (2 * kCacheLine), kCacheLine);
      EXPECT_EQ(layout.size, layout.first_frame + interface.subgroups() * layout.frame_size);

      interface.has_barriers = false;
      const WorkspaceLayout alone = lay_out_workspace(interface, {.vector_bytes = vector_bytes});
      EXPECT_EQ(alone.size, alone.first_frame + alone.frame_size);
    }
  }
}

}  // namespace
}  // namespace tepui::cpu

// The layout of a workspace: the memory that one thread needs in order to run workgroups, one after another.
//
//   | Progress, and the target's own fields | shared memory | frame | frame | ...
//
// A frame holds what belongs to one subgroup:
//
//   | FrameHeader | scalar spill slots | vector spill slots | private memory |
//
// Without barriers each subgroup runs to its end before the next starts, so one frame serves all. With barriers,
// subgroups are coroutines whose frames form a ring. At a barrier a subgroup records where it will resume, and jumps to
// where the next one in the ring stopped. By the time that it runs again, all the others have arrived. A subgroup that
// has ended stays in the ring and passes its turn on, and the workgroup is done when the last has ended. Where the
// barriers are outside all constructs, plain loops over the frames do instead: see stretches.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/address_table.hpp"
#include "wave/interface.hpp"

namespace tepui::cpu {

inline constexpr uint32_t kWordBytes = 4;

/// How far a thread has come. It starts the workspace.
struct Progress {
  uint64_t groups_left;
  uint32_t group[3];        ///< The ID of the running workgroup.
  uint32_t subgroups_left;  ///< Counts those in the ring that have not ended.
  uint32_t is_first_group;  ///< 1 in the first workgroup of a call, which finds anything in shared memory, and then 0.
};

/// The system value that reads Progress::is_first_group.
inline constexpr auto kIsFirstGroup = wave::SystemValue(static_cast<uint8_t>(kAddressCount) + 1);

struct FrameHeader {
  uint64_t resume;  ///< The address of the code where the subgroup goes on.
  uint64_t next;    ///< The address of the next frame in the ring.
  uint32_t subgroup;
  uint32_t padding;
};

/// What a target and its register allocation want to keep in the workspace.
struct WorkspaceNeeds {
  uint32_t header_bytes = sizeof(Progress);  ///< Progress, with the target's own fields after it.
  uint32_t vector_bytes = 0;                 ///< The size of a vector register, and so of its slot.
  uint32_t scalar_slots = 0;                 ///< Each holds a word.
  uint32_t vector_slots = 0;
};

struct WorkspaceLayout {
  // Offsets in the workspace.
  uint32_t shared_memory = 0;
  uint32_t first_frame = 0;
  // Offsets in a frame.
  uint32_t scalar_slots = 0;
  uint32_t vector_slots = 0;
  uint32_t private_memory = 0;

  uint32_t frame_size = 0;
  size_t size = 0;
};

WorkspaceLayout lay_out_workspace(const wave::Interface& interface, const WorkspaceNeeds& needs);

}  // namespace tepui::cpu

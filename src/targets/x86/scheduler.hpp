// Emits the code around a shader's blocks: the kernel's entry and exit, the loops over workgroups and subgroups, and
// at barriers either the loops of cpu/stretches.hpp or the ring that cpu/workspace.hpp describes.
#pragma once

#include "targets/x86/conventions.hpp"

namespace tepui::x86 {

class Scheduler {
 public:
  /// `shader` labels the shader's first block. `stretches` are those of SelectedCode.
  Scheduler(const wave::Interface& interface, std::span<const uint32_t> stretches, const cpu::WorkspaceLayout& layout,
            Assembler& code, Label shader);

  /// Comes before the blocks, and falls into the first.
  void enter();
  /// Comes after the blocks. Falling into it ends the subgroup.
  void leave();

  // These go within the blocks.
  void barrier();
  void end_subgroup() { code_.jump(subgroup_done_); }
  /// Jumps to `loop`, or returns from the kernel if it has been told to stop.
  void repeat(Label loop);

 private:
  bool has_ring() const { return interface_.has_barriers && stretches_.empty(); }
  void split_group_number();
  void link_frames();
  void restart_frames();
  void record_resume_point(Label resume);
  void pass_turn();
  void repeat_stretch();
  void next_subgroup(Label group_done);
  void next_group();

  const wave::Interface& interface_;
  const std::span<const uint32_t> stretches_;
  const cpu::WorkspaceLayout& layout_;
  Assembler& code_;
  const Label shader_, group_, subgroup_done_, exit_;
  size_t stretch_ = 0;  ///< The one that is being emitted.
  Label stretch_start_;
};

}  // namespace tepui::x86

// Emits the code around a shader's blocks: the kernel's entry and exit, the loops over workgroups and subgroups, and
// the barrier ring that cpu/workspace.hpp describes.
#pragma once

#include "targets/x86/conventions.hpp"

namespace tepui::x86 {

class Scheduler {
 public:
  /// `shader` labels the shader's first block.
  Scheduler(const wave::Interface& interface, const cpu::WorkspaceLayout& layout, Assembler& code, Label shader);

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
  void split_group_number();
  void link_frames();
  void restart_frames();
  void record_resume_point(Label resume);
  void pass_turn();
  void next_subgroup(Label group_done);
  void next_group();

  const wave::Interface& interface_;
  const cpu::WorkspaceLayout& layout_;
  Assembler& code_;
  const Label shader_, group_, subgroup_done_, exit_;
};

}  // namespace tepui::x86

#include "targets/x86/scheduler.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;

constexpr Argument kCalleeSaved[] = {rbx, rbp, r12, r13, r14, r15};

constexpr Argument kStop = in_arguments(offsetof(cpu::Arguments, stop));
constexpr Argument kBase = in_arguments(offsetof(cpu::Arguments, base));
constexpr Argument kGroupsLeft = in_workspace(offsetof(WorkspaceHeader, progress.groups_left), sizeof(uint64_t));
constexpr Argument kSubgroupsLeft = in_workspace(offsetof(WorkspaceHeader, progress.subgroups_left));
constexpr Argument kCallersFloatModes = in_workspace(offsetof(WorkspaceHeader, callers_float_modes));
constexpr Argument kFloatModes = in_workspace(offsetof(WorkspaceHeader, float_modes));
constexpr Argument kResume = in_frame(offsetof(cpu::FrameHeader, resume), kPointerBytes);
constexpr Argument kNextFrame = in_frame(offsetof(cpu::FrameHeader, next), kPointerBytes);

/// In MXCSR, this rounds to nearest, keeps denormals, and traps on nothing.
constexpr int32_t kIeeeFloatModes = 0x1f80;
constexpr size_t kAxes = 3;

}  // namespace

Scheduler::Scheduler(const wave::Interface& interface, std::span<const uint32_t> stretches,
                     const cpu::WorkspaceLayout& layout, Assembler& code, Label shader)
    : interface_(interface),
      stretches_(stretches),
      layout_(layout),
      code_(code),
      shader_(shader),
      group_(code.add_label()),
      subgroup_done_(code.add_label()),
      exit_(code.add_label()),
      stretch_start_(shader) {}

void Scheduler::enter() {
  // The System V ABI passes the parameters of a cpu::EntryPoint in these.
  constexpr Argument kArguments = rdi, kWorkspace = rsi, kFirst = rdx, kCount = rcx;
  for (const Argument saved : kCalleeSaved) code_.emit(push, saved);
  code_.emit(mov, rbx, kArguments);
  code_.emit(mov, r15, kWorkspace);
  code_.emit(vstmxcsr, kCallersFloatModes);
  code_.emit(mov, kFloatModes, immediate(kIeeeFloatModes));
  code_.emit(vldmxcsr, kFloatModes);
  code_.emit(mov, kGroupsLeft, kCount);
  code_.emit(test, kCount, kCount);
  code_.jump_if(Condition::Equal, exit_);
  code_.emit(mov, rax, kFirst);
  split_group_number();
  code_.emit(mov, kFirstGroupFlag, immediate(1));
  if (interface_.has_barriers) link_frames();

  code_.comment("for each workgroup");
  code_.bind(group_);
  code_.emit(lea, rbp, in_workspace(layout_.first_frame));
  if (has_ring()) {
    restart_frames();
  } else if (!interface_.has_barriers) {
    code_.emit(mov, kSubgroup, immediate(0));
  }
}

/// Turns the workgroup's number in rax into its ID. From the base, that is the remainders by the counts along x and y,
/// and what is left.
void Scheduler::split_group_number() {
  for (size_t axis = 0; axis < kAxes - 1; ++axis) {
    code_.emit(mov, ecx, word_at(kGroupCounts, axis));
    code_.emit(xor_, edx, edx);
    code_.emit(div, rcx);
    code_.emit(add, edx, word_at(kBase, axis));
    code_.emit(mov, word_at(kGroupId, axis), edx);
  }
  code_.emit(add, eax, word_at(kBase, kAxes - 1));
  code_.emit(mov, word_at(kGroupId, kAxes - 1), eax);
}

/// Numbers the frames and makes the ring, which serves all the workgroups of a call.
void Scheduler::link_frames() {
  constexpr Argument kIndex = ecx, kPrevious = rax;
  constexpr Argument kNextOfPrevious = at(kPrevious, offsetof(cpu::FrameHeader, next), kPointerBytes);
  const Label next_frame = code_.add_label();
  code_.emit(lea, rbp, in_workspace(layout_.first_frame));
  code_.emit(xor_, kIndex, kIndex);

  code_.bind(next_frame);
  code_.emit(mov, kSubgroup, kIndex);
  code_.emit(mov, kPrevious, rbp);
  code_.emit(add, rbp, immediate(layout_.frame_size));
  code_.emit(mov, kNextOfPrevious, rbp);
  code_.emit(add, kIndex, immediate(1));
  code_.emit(cmp, kIndex, immediate(interface_.subgroups()));
  code_.jump_if(Condition::Below, next_frame);

  code_.emit(lea, rbp, in_workspace(layout_.first_frame));
  code_.emit(mov, kNextOfPrevious, rbp);
}

/// Has each subgroup start the shader at its next turn. The first, whose frame rbp is, starts now.
void Scheduler::restart_frames() {
  constexpr uint32_t kMostInARow = 32;
  const uint32_t subgroups = interface_.subgroups();
  code_.emit(mov, kSubgroupsLeft, immediate(subgroups));
  code_.emit(lea, rax, address_of(shader_));
  if (subgroups <= kMostInARow && uint64_t{layout_.frame_size} * subgroups <= INT32_MAX) {
    for (uint32_t subgroup = 1; subgroup < subgroups; ++subgroup)
      code_.emit(mov, kResume + int64_t{subgroup} * layout_.frame_size, rax);
    return;
  }
  const Label next_frame = code_.add_label();
  code_.bind(next_frame);
  code_.emit(mov, kResume, rax);
  code_.emit(mov, rbp, kNextFrame);
  code_.emit(cmp, kSubgroup, immediate(0));
  code_.jump_if(Condition::NotEqual, next_frame);
}

void Scheduler::record_resume_point(Label resume) {
  code_.emit(lea, rax, address_of(resume));
  code_.emit(mov, kResume, rax);
}

void Scheduler::pass_turn() {
  code_.emit(mov, rbp, kNextFrame);
  code_.emit(jmp, kResume.sized(0));  // The operand of a jump has no size.
}

/// Goes back with the next frame, until as many subgroups have run the stretch as must.
void Scheduler::repeat_stretch() {
  if (stretches_[stretch_] == 1) return;
  code_.emit(cmp, kSubgroup, immediate(stretches_[stretch_] - 1));
  code_.emit(lea, rbp, in_frame(layout_.frame_size));
  code_.jump_if(Condition::Below, stretch_start_);
}

/// Register allocation has already put every live value in the frame.
void Scheduler::barrier() {
  const Label resume = code_.add_label();
  code_.comment("barrier");
  if (has_ring()) {
    record_resume_point(resume);
    pass_turn();
  } else {
    repeat_stretch();
    code_.emit(lea, rbp, in_workspace(layout_.first_frame));
    ++stretch_;
    stretch_start_ = resume;
  }
  code_.bind(resume);
}

void Scheduler::repeat(Label loop) {
  code_.emit(cmp, kStop, immediate(0));
  code_.jump_if(Condition::Equal, loop);
  code_.jump(exit_);
}

void Scheduler::leave() {
  const Label group_done = code_.add_label();
  code_.comment("next subgroup");
  code_.bind(subgroup_done_);
  next_subgroup(group_done);

  code_.comment("next workgroup");
  code_.bind(group_done);
  next_group();

  code_.bind(exit_);
  code_.emit(vldmxcsr, kCallersFloatModes);
  for (size_t i = std::size(kCalleeSaved); i-- > 0;) code_.emit(pop, kCalleeSaved[i]);
  code_.emit(vzeroupper);
  code_.emit(ret);
}

/// After the last subgroup, this reaches `group_done`, which must follow it.
void Scheduler::next_subgroup(Label group_done) {
  if (has_ring()) {
    // From now on this subgroup only passes its turn on.
    const Label ended = code_.add_label();
    code_.emit(sub, kSubgroupsLeft, immediate(1));
    code_.jump_if(Condition::Equal, group_done);
    record_resume_point(ended);
    code_.bind(ended);
    pass_turn();
  } else if (interface_.has_barriers) {
    repeat_stretch();
  } else if (interface_.subgroups() > 1) {
    code_.emit(mov, eax, kSubgroup);
    code_.emit(add, eax, immediate(1));
    code_.emit(mov, kSubgroup, eax);
    code_.emit(cmp, eax, immediate(interface_.subgroups()));
    code_.jump_if(Condition::Below, shader_);
  }
}

/// Counts the workgroup's ID up like an odometer, x fastest.
void Scheduler::next_group() {
  code_.emit(sub, kGroupsLeft, immediate(1));
  code_.jump_if(Condition::Equal, exit_);
  code_.emit(cmp, kStop, immediate(0));
  code_.jump_if(Condition::NotEqual, exit_);
  code_.emit(mov, kFirstGroupFlag, immediate(0));
  for (size_t axis = 0; axis < kAxes; ++axis) {
    const Argument id = word_at(kGroupId, axis);
    code_.emit(mov, eax, id);
    code_.emit(add, eax, immediate(1));
    code_.emit(mov, id, eax);
    code_.emit(mov, ecx, word_at(kBase, axis));
    code_.emit(sub, eax, ecx);
    code_.emit(cmp, eax, word_at(kGroupCounts, axis));
    code_.jump_if(Condition::Below, group_);
    code_.emit(mov, id, ecx);
  }
}

}  // namespace tepui::x86

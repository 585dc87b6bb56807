// Emission: allocated machine IR to bytes. emit.cpp has the kernel's frame, control flow and arithmetic,
// emit_memory.cpp the accesses with their range checks, and emit_routines.cpp what those call for their slow cases.
//
// rbx points to the cpu::Arguments, r15 to the thread's Workspace and rbp to the running subgroup's Frame.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <vector>

#include "cpu/kernel.hpp"
#include "targets/x86/assembler.hpp"
#include "targets/x86/program.hpp"

namespace tepui::x86 {

/// Followed by shared memory, then by the frames.
struct alignas(cpu::kWorkspaceAlignment) Workspace {
  uint64_t groups_left;
  uint32_t group[3];
  uint32_t subgroups_left;
  uint32_t callers_float_modes, float_modes;  ///< Values of MXCSR, which can only be loaded from memory.
  uint32_t element_bytes, stride;             ///< cpu::Arguments of the routines that copy to `bounce`.
  alignas(32) uint32_t offsets[kLanes];
  std::byte elements[kLanes * 16];
  std::byte comparators[kLanes * 8];
  std::byte bounce[kMaxSpan + 4];  ///< Stands in for elements that are partly out of range, with zeros for that part.
};

/// Followed by scalar spill slots, vector ones, and private memory. Only with barriers is there more than one.
struct Frame {
  uint64_t resume;  ///< Where the subgroup goes on.
  uint64_t next;    ///< The frames form a ring.
  uint32_t subgroup;
  uint32_t padding;
};

class Emitter {
 public:
  /// `slots` has the number of spill slots of each bank.
  Emitter(const Program& program, std::array<uint32_t, 2> slots, bool with_text, cpu::Kernel& kernel);

  /// Fills in the kernel, whose interface must be there already.
  void run();

 private:
  using Instruction = machine::Instruction;
  using Operands = std::span<const machine::Operand>;

  /// Where a region starts and how long it is: in the buffer table for a buffer, else an address and an immediate.
  struct Extent {
    Argument start, size;
    bool is_fixed() const { return size.kind == Argument::Immediate; }
  };
  /// Rarely run code, which goes after the rest: it sets up the arguments of `routine`, calls it and resumes.
  struct SlowPath {
    Label entry, resume, routine;
    Extent extent;
    uint32_t bytes = 0, stride = 0;
    const Instruction* store = nullptr;
  };
  /// Code that several places call.
  struct Routine {
    enum Kind : uint8_t { BounceStrided, BounceGathered, Scatter, Atomic, Counter };
    Kind kind;
    uint8_t bytes = 0;
    wave::AtomicOperation operation = {};
    bool locked = false, returns_old = false;
    friend auto operator<=>(const Routine&, const Routine&) = default;
  };

  void emit(Mnemonic mnemonic, Argument a = {}, Argument b = {}, Argument c = {}, Argument d = {}) {
    code_.emit(mnemonic, a, b, c, d);
  }
  Operands uses(const Instruction& of) const { return function_.uses(of); }
  Operands definitions(const Instruction& of) const { return function_.definitions(of); }

  // emit.cpp
  void enter();
  void leave();
  void emit_blocks();
  void emit_instruction(const Instruction& instruction);
  void plain(const Instruction& instruction);
  void multiply_add(const Instruction& instruction);
  void scalar_binary(const Instruction& instruction);
  void compare(Argument left, Argument right);
  void swap(Argument a, Argument b);
  void barrier();
  void jump(machine::Block target);
  void branch(Condition condition, const Instruction& instruction);
  machine::Block skip_empty(machine::Block block) const;
  void move(Argument to, const machine::Operand& from);
  void move(Argument to, Argument from);
  /// As it is: a register, a slot, a pool entry, an immediate, or one word in memory that stands for a whole vector.
  Argument place(const machine::Operand& operand);
  /// As place(), but that one word is first broadcast into the scratch register.
  Argument source(const machine::Operand& operand);
  Argument in_register(Argument argument, Argument scratch);
  Argument constant(machine::Value value);

  // emit_memory.cpp
  void load_uniform(const Instruction& load);
  void load_strided(const Instruction& load);
  void gather(const Instruction& load);
  void store_uniform(const Instruction& store);
  void store_adjacent(const Instruction& store);
  void scatter(const Instruction& store);
  void scatter_all(const Instruction& store);
  void atomic(const Instruction& instruction);
  Extent extent_of(const Instruction& access);
  Argument locate(const Instruction& access, const Extent& extent, int32_t first, uint32_t span, Label outside);
  Argument locate_load(const Instruction& load, int32_t stride);
  void load_rows(Operands rows, uint32_t bytes, const std::function<Argument(uint32_t lane)>& address);
  void store_rows(Argument address, Operands rows, uint32_t bytes);
  void load_extent(const Extent& extent);
  void load_mask(const Instruction& store);
  void emit_slow_paths();
  Label routine(Routine which);

  // emit_routines.cpp
  void emit_routines();
  void bounce_routine(bool gathers);
  void counter_routine();
  void lanes_routine(const Routine& routine);
  void atomic_step(const Routine& routine, Argument target, Argument element);

  const Program& program_;
  const machine::Function& function_;
  cpu::Kernel& kernel_;
  const wave::Interface& interface_;
  Assembler code_;

  uint32_t vector_slots_ = 0, private_memory_ = 0, frame_size_ = 0;  ///< Offsets in a frame, and its size.
  uint32_t first_frame_ = 0;                                         ///< In the workspace.
  uint32_t tables_ = 0;                                              ///< In the pool.
  Table<machine::Value, uint32_t> pooled_;                           ///< One more than the offset, once there.
  Table<machine::Block, Label> labels_;
  machine::Block next_block_;
  Label group_, subgroup_done_, exit_;
  std::vector<SlowPath> slow_paths_;
  std::map<Routine, Label> routines_;
};

inline constexpr Argument kScratch = ymm(kVectorRegisterCount);
inline constexpr Argument kOffsets = at(r15, offsetof(Workspace, offsets));
inline constexpr Argument kElements = at(r15, offsetof(Workspace, elements));
inline constexpr Argument kComparators = at(r15, offsetof(Workspace, comparators));
inline constexpr Argument kBounceBytes = at(r15, offsetof(Workspace, element_bytes));
inline constexpr Argument kBounceStride = at(r15, offsetof(Workspace, stride));

}  // namespace tepui::x86

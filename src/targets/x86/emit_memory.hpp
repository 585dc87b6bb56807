// Emits memory accesses. Each is one range check for all lanes, then plain moves that ignore the mask where they can.
//
// When the check of a load fails, a routine copies what is in range to the workspace's bounce buffer, with zeros for
// the rest, and the same moves read from there. When that of a store fails, a routine stores the lanes one by one.
//
// Lanes whose offsets are not known to be related often turn out to be neighbours, as after a clamp or a division. So a
// gather first tests whether one load and a permutation will do, and a scatter whether one store will.
// AVX2's gathers and masked stores are not used: on many processors they are slower than these moves.
#pragma once

#include <vector>

#include "targets/x86/routines.hpp"
#include "targets/x86/rows.hpp"

namespace tepui::x86 {

class MemoryEmitter {
 public:
  using Instruction = machine::Instruction;

  /// Adds the shader's tables to the pool.
  MemoryEmitter(const wave::Interface& interface, const cpu::WorkspaceLayout& layout, Places& places,
                Routines& routines);

  // Each of these is for the Operation of its name.
  void buffer_size(const Instruction& query);
  void load_uniform(const Instruction& load);
  void load_strided(const Instruction& load);
  void load_spaced(const Instruction& load);
  void gather(const Instruction& load);
  void prefetch(const Instruction& hint);
  void store_uniform(const Instruction& store);
  void store_adjacent(const Instruction& store);
  void store_spaced(const Instruction& store);
  void scatter(const Instruction& store);
  void scatter_all(const Instruction& store);
  void atomic(const Instruction& access);

  /// Call it once, after all the accesses, where no code falls into it.
  void emit_slow_paths();

 private:
  /// Where a region starts and how long it is. For a buffer, these are the two fields of its entry in the buffer table.
  /// For any other region, they are its own first byte and an immediate.
  struct Extent {
    Argument start, size;
    bool is_external = false;  ///< Other threads may see it.

    bool is_buffer() const { return size.kind != Argument::Immediate; }
  };

  /// The bytes that the lanes of an access cover, from `first` after its scalar offset.
  struct Span {
    int32_t first = 0;
    uint32_t bytes = 0;
  };
  /// Code that is rarely run. It sets up the arguments of `routine`, calls it, and goes back to `resume`.
  struct SlowPath {
    const Instruction* access = nullptr;
    Label entry, resume, routine;
    Extent extent;
    uint32_t bounce_stride = 0;  ///< For a load, how far apart its elements go in the bounce buffer.
  };

  ElementRows loaded_rows(const Instruction& load) const;
  ElementRows stored_rows(const Instruction& store) const;

  Argument entry_of(const Instruction& access);
  Extent extent_of(const Instruction& access);
  Argument locate(const Instruction& access, const Extent& extent, Span span, Label outside);
  Argument locate_load(const Instruction& load, int32_t stride);
  Argument locate_first_lane(const Instruction& access, const Extent& extent, uint32_t bytes, Label outside);
  Argument locate_in_buffer(const Extent& extent, uint32_t bytes, Label outside);
  void subtract_first_offset(const Instruction& access);
  void gather_if_compact(const Instruction& load, const Extent& extent, Label done);
  void scatter_if_adjacent(const Instruction& store, const Extent& extent, Label done);
  void require_all_lanes(const Instruction& store, Label otherwise);
  void add_scatter_path(const Instruction& store, const Extent& extent, Label entry, Label resume);
  /// Of the lanes from the lowest, in a StoreAdjacent or a spaced access.
  Row distances_of(const Instruction& access) const;
  /// Lane n has `first + n * stride`.
  Argument ramp(uint32_t first, uint32_t stride);
  void check_gather(const Instruction& load, const Extent& extent);
  SlowPath add_bounce_path(const Instruction& load, const Extent& extent, Routine::Kind kind, uint32_t stride);

  // These set up the arguments of routines.
  void pass_extent(const Extent& extent);
  void pass_mask(const Instruction& store);
  void pass_offsets(const Instruction& access);
  void pass_spaced_offsets(const Instruction& store);

  const wave::Interface& interface_;
  const cpu::WorkspaceLayout& layout_;
  Places& places_;
  Assembler& code_;
  Routines& routines_;
  const uint32_t tables_;  ///< Their offset in the pool.
  std::vector<SlowPath> slow_paths_;
};

}  // namespace tepui::x86

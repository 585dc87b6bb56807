// The order of memory accesses between waves, after LLVM's memory model for GFX10.
//
// A store is carried out as it issues, so code that relies on that would pass unnoticed. This watches the accesses,
// barriers and invalidations of one workgroup at a time, and refuses the sequences that are not safe on the hardware.
// It also makes the caches as stale as they can be: a load that they serve sees nothing that another workgroup has
// stored, until they are invalidated.
#pragma once

#include "runtime/emulator/instruction.hpp"

namespace tepui::emulator {

class MemoryModel {
 public:
  /// What an instruction is to the model.
  enum class Event : uint8_t { None, Load, Store, Atomic, ScratchStore, Barrier, InvalidateL0, InvalidateL1, End };
  static Event event_of(const Operation& operation);

  /// In WGP mode, the waves are spread over two compute units, which have an L0 cache each.
  MemoryModel(Memory& memory, bool is_wgp_mode) : memory_(memory), is_wgp_mode_(is_wgp_mode) {}

  /// The waves must stay in place until the next call.
  void begin_workgroup(std::span<const Wave> waves);
  /// Checks the instruction, and executes it.
  void execute(Event event, Wave& wave, const Instruction& instruction);
  /// Checks that the wave has finished all its accesses but the scalar ones, as it must have after a fence.
  static void check_fence(const Wave& wave);
  /// All the waves that have not ended are at a barrier.
  void pass_barrier();

 private:
  /// Accesses are known by their serial numbers in the wave's queues, and 0 is none.
  struct History {
    uint64_t last_store = 0, last_returning_atomic = 0;
    bool has_written = false;          ///< Since the last barrier.
    bool has_invalidated_l1 = false;   ///< And not yet L0.
    bool l0_predates_barrier = false;  ///< At that barrier, writes of the other compute unit were published.
    bool l0_is_fresh = false;          ///< It was invalidated after L1.
  };

  void load(const History& history, Wave& wave, const Instruction& instruction);
  void invalidate_l0(History& history);
  static void write(History& history, Wave& wave, const Instruction& instruction, bool is_atomic);
  static void check_writes_finished(const History& history, const Wave& wave);

  Memory& memory_;
  bool is_wgp_mode_;
  std::span<const Wave> waves_;
  std::vector<History> histories_;  ///< Of each wave.
  bool l1_is_fresh_ = false;        ///< It was invalidated since the workgroup began.
};

}  // namespace tepui::emulator

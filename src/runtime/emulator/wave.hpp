// One wave's registers, and the checks on their use.
//
// A load writes its destination as it issues, and the register is then in flight until an s_waitcnt proves that the
// load has returned. Touching it sooner is an error, so the order in which loads really return cannot matter.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/emulator/bits.hpp"
#include "runtime/emulator/memory.hpp"

namespace tepui::emulator {

/// The codes of operands that are not plain SGPRs.
enum Operand : uint16_t {
  kVcc = 106,
  kM0 = 124,
  kNull = 125,
  kExec = 126,
  kZero = 128,
  kLiteral = 255,
  kFirstVgpr = 256,
};

/// The upper words of the flat addresses that mean LDS and scratch.
constexpr uint32_t kLdsAperture = 0x10000, kScratchAperture = 0x20000;

/// What a wave can wait for. Within one queue, all but scalar loads finish in order. No register waits for a store.
enum class Queue : uint8_t { Load, Sample, Lds, Scalar, Export, Store };

using Lanes = std::array<uint32_t, 64>;

/// The MODE register.
struct Mode {
  uint32_t bits = 0;

  /// A narrow float has 32 bits; 16 and 64 share the other setting.
  uint32_t rounding(bool narrow) const { return bits >> (narrow ? 0 : 2) & 3; }
  bool keeps_denormal_inputs(bool narrow) const { return bit(bits, narrow ? 4 : 6); }
  bool keeps_denormal_results(bool narrow) const { return bit(bits, narrow ? 5 : 7); }
  bool clamps_nan_to_zero() const { return bit(bits, 8); }
  bool ieee() const { return bit(bits, 9); }
};

/// A stream of arbitrary words, the same on every run, for whatever has not been written.
class Garbage {
 public:
  void fill(std::span<std::byte> bytes);

 private:
  uint64_t state_ = 0;
};

struct PixelWave;

class Wave {
 public:
  enum class State : uint8_t { Running, AtBarrier, Ended };

  Wave(Memory& device_memory, unsigned lanes, unsigned sgprs, unsigned vgprs);

  /// Fills the registers with garbage, and has nothing in flight.
  void reset(Garbage& garbage);
  /// For what the hardware sets up, whether or not the kernel has counted those registers.
  uint32_t& initial_scalar(unsigned code) { return sgprs_[code]; }
  Lanes& initial_vector(unsigned index) { return vgprs_[index]; }

  /// A register, an integer constant or a special source.
  uint32_t scalar(unsigned code) const;
  uint64_t scalar_pair(unsigned code) const;
  /// `count` registers, which must be aligned.
  std::span<const uint32_t> scalars(unsigned first, unsigned count) const;
  void set_scalar(unsigned code, uint32_t value);
  void set_scalar_pair(unsigned code, uint64_t value);

  /// A lane mask takes one register in wave32 and two in wave64.
  uint64_t mask(unsigned code) const { return size == 64 ? scalar_pair(code) : scalar(code); }
  void set_mask(unsigned code, uint64_t value);
  uint64_t exec() const { return join(sgprs_[kExec], size == 64 ? sgprs_[kExec + 1] : 0); }
  SetBits active_lanes() const { return SetBits(exec()); }

  const Lanes& vector(unsigned index) const {
    if (index >= vgpr_count_ || (in_flight_[kFirstVgpr + index] & kLoads) != 0) refuse(kFirstVgpr + index, "read");
    return vgprs_[index];
  }
  Lanes& vector_to_write(unsigned index) {
    if (index >= vgpr_count_ || in_flight_[kFirstVgpr + index] != 0) refuse(kFirstVgpr + index, "written");
    return vgprs_[index];
  }

  /// Counts one more operation in a queue. The functions after it name that operation's registers.
  void issue(Queue queue);
  Lanes& vector_to_load(unsigned index, Queue queue);
  void load_scalars(unsigned first, std::span<const uint32_t> values);
  void hold(unsigned code, Queue queue);

  /// Each waits until at most `count` operations are outstanding.
  void wait_for_vmcnt(unsigned count);
  void wait_for_lgkmcnt(unsigned count);
  void wait_for_expcnt(unsigned count);
  void wait_for_vscnt(unsigned count);
  /// The operations of a queue have serial numbers, from 1.
  uint64_t last_issued(Queue queue) const;
  bool has_finished(Queue queue, uint64_t serial) const;
  bool is_idle(Queue queue) const { return has_finished(queue, last_issued(queue)); }

  Memory& memory;
  const unsigned size;
  State state = State::Running;
  uint64_t pc = 0;  ///< While an instruction executes, the address of the next.
  bool scc = false;
  Mode mode;
  uint64_t flat_scratch = 0;
  bool scalar_cache_is_fresh = false;
  bool offsets_wrap = true;  ///< Whether an immediate can make good a negative offset into a buffer or scratch.
  bool lds_loads_land_in_order = true;  ///< Whether one may overwrite the result of another with no wait.
  std::span<std::byte> lds;
  PixelWave* pixels = nullptr;  ///< In a fragment shader.

 private:
  static constexpr unsigned kCodes = 512;
  static constexpr unsigned kQueues = 6;
  static constexpr uint8_t kLoads = 0xf;  ///< The queues that write their registers.

  bool is_declared(unsigned code) const;
  void check_alignment(unsigned first, unsigned count) const;
  [[noreturn]] void refuse(unsigned code, const char* use) const;
  void retire(Queue queue, unsigned outstanding);

  unsigned sgpr_count_, vgpr_count_;
  std::array<uint32_t, 128> sgprs_ = {};
  std::vector<Lanes> vgprs_;

  std::array<uint8_t, kCodes> in_flight_ = {};  ///< A bit for each queue.
  struct Held {
    unsigned code;
    uint64_t serial;
  };
  std::array<std::vector<Held>, kQueues> held_;
  std::array<uint64_t, kQueues> issued_ = {}, finished_ = {};
};

}  // namespace tepui::emulator

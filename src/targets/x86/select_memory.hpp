// Selects memory accesses by their pattern (cpu/accesses.hpp): one broadcast if the offset is uniform, plain moves if
// it is strided, and a move for each lane otherwise. Neighbouring accesses are made together, and transposed in
// registers.
#pragma once

#include "cpu/accesses.hpp"
#include "cpu/streams.hpp"
#include "targets/x86/forms.hpp"

namespace tepui::x86 {

class MemorySelector {
 public:
  explicit MemorySelector(Forms& forms);

  /// Starts a run of instructions that ends at `end`, and whose active lanes are those of `mask`.
  /// `first_lanes` is given if those are known to be just so many from lane 0.
  void start(Vector mask, std::optional<uint32_t> first_lanes, ir::Value end);

  void load(ir::Value at);
  /// May hold the store back, to merge it with those that follow.
  void store(ir::Value at);
  void atomic(ir::Value at);
  void buffer_size(ir::Value at);
  /// Makes the stores that were held back. Call it before any other access or barrier, and at the end of the run.
  void flush_stores();

 private:
  static constexpr size_t kMaxElementWords = cpu::kMaxElementBytes / kWordBytes;
  static constexpr size_t kMaxHeldStores = 2 * kMaxElementWords;
  using Site = cpu::AccessSite;
  using Rows = FixedVector<Vector, kMaxElementWords>;
  enum class Direction : uint8_t { Read, Write };

  /// How an instruction names a buffer.
  struct BufferOperand {
    machine::Value value;
    uint16_t modifiers = 0;
  };

  /// What a store or an atomic takes and gives, besides its place.
  struct Masked {
    Operation operation;
    uint32_t bytes;
    Vector offset;
    List<Vector> rows;
    List<Vector> results = {};
    uint32_t detail = 0;
  };

  void load_uniform(const Site& site, const cpu::Neighbours& group);
  void load_by_lane(const Site& site, const cpu::Neighbours& group);
  Vector look_up(const Site& site, cpu::Stretch words);
  Rows load_rows(const Site& site, uint32_t bytes, uint16_t modifiers = 0);
  void add_packed_halves(const Site& site, const cpu::Neighbours& group, uint32_t bytes, const Rows& words);
  bool can_load_packed(const Site& site) const;

  void prefetch(const Site& site, uint32_t bytes);

  bool may_have_neighbours(const Site& site);
  bool may_join_held_stores(const Site& site) const;
  void store_uniform(const Site& site, ir::Value value);
  machine::Value first_active_lane_of(ir::Value value);
  void store_rows(const Site& site, const Rows& rows, uint32_t bytes);
  void scatter_all(const Site& site, Mnemonic combine, Vector values);

  bool all_lanes_are_active() const { return mask_ == builder_.ones(); }
  /// How many of a register's lanes are active, if they are known to be its first.
  std::optional<uint32_t> active_lanes_in(size_t half) const;
  Vector lane_offsets(const Site& site, uint32_t bytes, Direction direction);
  Vector spare_word(const Site& site);
  BufferOperand buffer_operand(ir::Value buffer);
  machine::Instruction& append_access(Operation operation, const Site& site, uint32_t bytes, machine::Value offset,
                                      List<machine::Operand> results, List<machine::Operand> more_uses);
  void set_spacing(machine::Instruction& access, const Site& site, size_t half);
  void append_masked(const Site& site, const Masked& access);

  cpu::WaveFacts& facts_;
  Builder& builder_;
  Forms& forms_;
  cpu::AccessClassifier classifier_;
  cpu::Streams streams_;
  Vector mask_;
  std::optional<uint32_t> first_lanes_;
  ir::Value end_;
  uint32_t spaced_stores_ = 0;
  FixedVector<ir::Value, kMaxHeldStores> held_stores_;  ///< They store words, and differ only in displacement.
};

}  // namespace tepui::x86

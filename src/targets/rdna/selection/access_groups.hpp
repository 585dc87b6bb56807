// Finds the loads and the stores of straight-line code that can share an instruction.
//
// Accesses from one base, with nothing in between that may touch their memory, form a *run*. A run is sorted by address
// and cut into *groups* that the hardware has an instruction for. A group of loads is made where its first member is,
// and a group of stores where its last is. Linear, since the length of runs and their number are bounded.
#pragma once

#include "targets/rdna/selection/arguments.hpp"

namespace tepui::rdna::selection {

/// ds_read2 and ds_write2 have two offsets, in words, each at most this.
inline constexpr uint32_t kLargestPairOffset = 255;

/// The accesses that become one instruction. It may be a single one.
struct AccessGroup {
  std::span<const Value> members;  ///< In the order of their addresses.
  uint32_t displacement = 0;
  uint32_t bytes = 0;
  bool is_pair = false;  ///< They are two words of shared memory, which need not be neighbours.
};

class AccessGroups {
 public:
  /// Unless it `merges`, each access is a group of its own.
  AccessGroups(const Survey& survey, const Arguments& arguments, bool merges)
      : survey_(survey), arguments_(arguments), merges_(merges) {}

  /// Groups the accesses of straight-line code, and forgets those of the code before.
  void find(ir::Range instructions);
  /// Gives the group that is made at this access, or null if the access is made elsewhere.
  const AccessGroup* made_at(Value access) const;

 private:
  static constexpr size_t kLongestRun = 32;
  using Run = FixedVector<Value, kLongestRun>;

  template <class Predicate>
  void close_runs(Predicate must_close);
  void add_to_run(Value access);
  bool is_alike(const Run& run, const Inst& access) const;
  bool has_room(const Run& run, Value access) const;
  bool must_stay_in_order(const Inst& a, const Inst& b) const;

  void cut_into_groups(Run& run);
  AccessGroup longest_group(std::span<const Value> sorted) const;
  AccessGroup group_of_one(std::span<const Value> accesses) const;
  uint32_t alignment(const Inst& access) const;
  bool may_straddle_start(const ir::Access& first, const ir::Access& next) const;
  void add_group(AccessGroup group);

  const Survey& survey_;
  const Arguments& arguments_;
  const bool merges_;
  std::vector<Run> open_runs_;  ///< The oldest is first.
  std::vector<AccessGroup> groups_;
  std::vector<Value> members_;  ///< The groups point into this, so find() reserves all that it may need.
  ir::Value first_;
  std::vector<uint32_t> group_at_;  ///< For each position from `first_` on, an index into groups_, or machine::kNone.
};

}  // namespace tepui::rdna::selection

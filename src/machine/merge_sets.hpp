// Conventional SSA, after Boissinot, Darte, Rastello, de Dinechin and Guillon, "Revisiting Out-of-SSA Translation for
// Correctness, Code Quality, and Efficiency": groups the names that phis and copies join into sets that can share
// registers, or slots. Two members may be live at once only if they hold the same value.
//
// The parallel copies of phis stay virtual: since no edge is critical, one that is not coalesced is just made on its
// edge, by assignment. To handle tuples, a set is a row of columns, one for each register; the paper's linear walk is
// run on each column, over members in dominator preorder. Sets are linked lists that merge in place.
#pragma once

#include <string>
#include <vector>

#include "machine/bank_view.hpp"
#include "machine/liveness.hpp"

namespace tepui::machine {

/// A move is saved, `weight` times, if the first register of `a` is that of `b` plus `offset`.
struct Affinity {
  Name a, b;
  int32_t offset = 0;
  float weight = 0;
};

class MergeSets {
 public:
  MergeSets(const BankView& view, const Liveness& liveness);

  /// The set's widest member, which spans all of it and is aligned as strictly as any.
  Name leader(Name name) const { return members_[name].leader; }
  /// From the leader's first register.
  uint32_t offset(Name name) const { return members_[name].offset; }
  bool is_merged(Name name) const { return members_[leader(name)].unit_count > view_.names[leader(name)].size; }

  /// Those of the phis and copies, coalesced or not, hottest first.
  std::span<const Affinity> affinities() const { return affinities_; }

  /// Makes each member a set of its own again.
  void dissolve(Name leader);

  /// The sets of several members, and the copies that remain.
  std::string to_string() const;

 private:
  struct Member {
    Name leader;
    uint32_t offset = 0;
    uint32_t first_unit = 0;
    uint32_t head = 0, unit_count = 0;  ///< For a leader: its list of units.
  };

  /// One register's worth of a name.
  struct Unit {
    Name name;
    uint32_t column = 0;
    uint32_t content = 0;  ///< The unit that this is a copy of, or itself.
    uint32_t next = kNone;
    /// The nearest dominating unit that is live here, and so equal: in this set, and in the one being tried.
    uint32_t equal_ancestor = kNone, other_equal_ancestor = kNone;
  };

  void make_singleton(Name name);
  void find_affinities();
  Name reused_by(Name name, Name set) const;
  void merge_accumulators();
  bool is_full(Name name) const;
  bool try_merge(const Affinity& affinity);
  bool interferes(Name wide, Name narrow, uint32_t shift);
  uint64_t preorder(Name name) const;
  bool intersects(Name earlier, Name later) const;

  const BankView& view_;
  const Liveness& liveness_;
  Table<Name, Member> members_;
  std::vector<Unit> units_;
  std::vector<Affinity> affinities_;
  std::vector<uint32_t> merged_, ancestors_;  ///< Scratch for one walk.
};

}  // namespace tepui::machine

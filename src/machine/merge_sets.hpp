// Conventional SSA, after Boissinot, Darte, Rastello, de Dinechin and Guillon, "Revisiting Out-of-SSA Translation for
// Correctness, Code Quality, and Efficiency": groups the names that phis and copies join into merge sets, whose members
// can share registers, or slots. Two members may be live at once only if they hold the same value:
//
//   a = ...
//   b = copy a          a and b are both live below, but they are equal, so they merge.
//   loop:
//     i = phi b, j      i changes while a is live, so it cannot join them: a copy from b remains.
//     j = i + a         i is dead once j is defined, so these two merge.
//
// Every name starts in a set of its own. Each copy and each operand of a phi is an affinity, and these are taken
// hottest first: the sets at the two ends are merged unless they interfere. The test for that needs no interference
// graph. It is one walk over both sets, which merge_sets.cpp explains.
//
// Departures from the paper:
//  - No parallel copies are inserted for phis. No edge is critical, so assignment makes on its edge each that remains.
//  - Names may be tuples. A set is a row of *columns*, one for each register of its widest member, and each register of
//    a member is a *unit* in one column. Only units of one column can interfere. After `t = collect x, y`:
//
//        column 0: x, t[0]        column 1: y, t[1]
//
//  - Chains of two-address instructions round a loop are merged too.
#pragma once

#include <string>
#include <vector>

#include "machine/bank_view.hpp"
#include "machine/liveness.hpp"

namespace tepui::machine {

/// A move is saved, `weight` times, if the first register of `to` is that of `from` plus `offset`.
struct Affinity {
  Name to, from;
  int32_t offset = 0;
  float weight = 0;
};

class MergeSets {
 public:
  MergeSets(const BankView& view, const Liveness& liveness);

  /// The set's widest member, which spans all of it and is aligned as strictly as any. So wherever the leader can be
  /// put, each member has a legal place at its offset.
  Name leader(Name name) const { return members_[name].leader; }
  /// The column of the name's first register.
  uint32_t offset(Name name) const { return members_[name].offset; }
  /// Whether the name's set has other members.
  bool is_merged(Name name) const { return members_[leader(name)].units_in_set > view_.names[leader(name)].size; }

  /// Those of the phis and copies, coalesced or not, hottest first.
  std::span<const Affinity> affinities() const { return affinities_; }

  /// Makes each member a set of its own again.
  void dissolve(Name leader);

  /// The sets of several members, and the copies that remain.
  std::string to_string() const;

 private:
  using UnitId = Handle<struct UnitTag>;

  struct Member {
    Name leader;
    uint32_t offset = 0;
    UnitId first_unit;          ///< A name's units are numbered consecutively.
    uint32_t units_in_set = 0;  ///< Only in a leader.
  };

  /// The units of a column are a linked list, sorted by the dominator preorder of their definitions.
  struct Unit {
    Name name;
    UnitId value;  ///< The unit that this one is a copy of, through any number of copies, or else itself.
    UnitId next;
    UnitId first_in_column;  ///< Only in the units of a leader.
    /// The nearest unit of its set and column that dominates it and is live at its definition. The two are equal, since
    /// they share a set. The paper calls this equal_anc_in.
    UnitId equal_ancestor;
    /// Likewise in the other set of a merge that is being tried: equal_anc_out.
    UnitId equal_ancestor_in_other;
  };

  /// A merge to try: column 0 of the narrow set would become column `shift` of the wide one.
  struct Merge {
    Name wide, narrow;
    uint32_t shift = 0;
  };

  UnitId unit_of(Name name, uint32_t part) const { return UnitId(members_[name].first_unit.index() + part); }
  UnitId first_in_column(Name set, uint32_t column) const { return units_[unit_of(set, column)].first_in_column; }
  /// Column by column.
  std::vector<UnitId> units_of(Name set) const;
  Point definition(UnitId unit) const { return liveness_.definition(units_[unit].name); }
  std::pair<uint32_t, uint32_t> dominance_order(UnitId unit) const;
  bool is_full(Name name) const;
  void make_singleton(Name name);

  void find_affinities();
  void add_copy_affinity(const Piece& piece, float weight);

  bool try_merge(const Affinity& affinity);
  bool interferes(const Merge& merge);
  bool columns_interfere(UnitId next_wide, UnitId next_narrow);
  UnitId nearest_live_in_other_set(UnitId unit, UnitId parent) const;
  bool intersect(UnitId dominating, UnitId dominated) const;
  void commit(const Merge& merge);

  void merge_accumulators();
  Name reused_by(Name name, Name set) const;
  Name make_set_of_chain(std::span<const Name> chain);

  const BankView& view_;
  const Liveness& liveness_;
  Table<Name, Member> members_;
  Table<UnitId, Unit> units_;
  std::vector<Affinity> affinities_;
  std::vector<UnitId> walked_;     ///< The units that the last walk met, in order, with a none after each column.
  std::vector<UnitId> ancestors_;  ///< The stack of that walk.
};

}  // namespace tepui::machine

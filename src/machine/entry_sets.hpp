// Decides which values the spiller has in registers when a block with several predecessors starts: the set W_entry of
// Braun and Hack. Whatever it decides is correct, since the edges get the stores and reloads that make it so. It aims
// to make those few and cold.
//
// At a join, a value is worth a register if enough of the paths that arrive, by frequency, already have it in one.
// At a loop's header only the way in is known. The loop's phis come first, and the registers that the loop's own values
// leave free go to the invariants that would cost most to read from memory.
#pragma once

#include <span>
#include <vector>

#include "machine/residents.hpp"

namespace tepui::machine {

/// A value that may be in a register when a block starts. A live value that is no candidate is resident on no forward
/// edge, so it is in its slot already, and stays there.
struct Candidate {
  Name value;
  /// How many predecessors have it in a register, and what they call it. The name is none if they disagree.
  uint32_t holder_count = 0;
  Name common_name;
  /// Its slot holds it on every forward edge, and so on a back edge too, since a slot stays good. This is false of the
  /// block's own phis.
  bool is_stored = true;
  bool is_chosen = false;

  float benefit = 0;            ///< The summed frequency of the memory traffic that a register would save.
  bool needs_register = false;  ///< Some use in the loop cannot read it from memory.
  Distance distance;            ///< To its next use. Known only where the candidates do not all fit.
};

class EntrySetChooser {
 public:
  /// `exits` must be filled in for the nodes before the one that choose() is asked about.
  EntrySetChooser(const BankView& view, const Liveness& liveness, const ExitSets& exits, uint32_t limit);

  /// The chosen candidates take at most `limit` registers. The result lasts until the next call.
  std::span<const Candidate> choose(uint32_t node);

 private:
  struct LoopFacts {
    uint32_t own_demand = 0;         ///< The most registers wanted at once by values that are defined in the loop.
    uint32_t first_clobber = kNone;  ///< The first step that loses all registers.
  };

  uint32_t size_of(const Candidate& candidate) const { return view_.names[candidate.value].size; }
  Candidate& candidate_for(Name value);
  float add_residents_of_predecessors();
  void add_phis();
  void sort_shortlist_by_distance();
  uint32_t choose_from_shortlist(uint32_t room);

  void choose_for_join();
  bool is_idle_for_long(Name value) const;
  void credit_phis_not_fed_from_slots(uint32_t predecessor, float entry_frequency);

  void choose_for_loop();
  LoopFacts scan_loop();
  void credit_invariant_use(const StepOperand& use, float frequency);

  const BankView& view_;
  const Liveness& liveness_;
  const Cfg& cfg_;
  const ExitSets& exits_;
  uint32_t limit_;

  uint32_t node_ = 0;
  std::vector<Candidate> candidates_;
  Table<Name, uint32_t> candidate_index_;
  std::vector<uint32_t> shortlist_;  ///< Indices of the candidates that are worth a register.
  NameSet held_by_predecessor_;
};

}  // namespace tepui::machine

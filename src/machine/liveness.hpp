// Liveness and register demand of a bank's view in SSA form, after Brandner, Boissinot, Darte, de Dinechin and
// Rastello, "Computing Liveness Sets for SSA-Form Programs": one backward sweep that ignores back edges, then one
// forward sweep that adds what is live at a loop's header to the whole loop.
//
// Only names that leave their block are in the sets, which keep just their non-zero words. Constants are never live.
#pragma once

#include <array>
#include <bit>
#include <string>
#include <vector>

#include "machine/bank_view.hpp"

namespace tepui::machine {

class Liveness {
 public:
  struct Definition {
    uint32_t node = kNone, step = kNone;
  };

  /// Also sets StepOperand::last. Throws InternalError if the view is not in SSA form.
  explicit Liveness(BankView& view);

  Definition definition(Name name) const { return definitions_[name]; }
  /// The steps that read the name, ascending. A phi reads at the End step of the predecessor.
  std::span<const uint32_t> uses(Name name) const { return uses_[name.index()]; }

  /// A node's own phis are not live into it.
  bool is_live_in(Name name, uint32_t node) const;
  /// Whether a name whose definition dominates `step`, which is in `node`, is needed after it.
  bool is_live_after(Name name, uint32_t node, uint32_t step) const;

  template <class Visit>
  void for_each_live_in(uint32_t node, Visit visit) const {
    for (const std::span<const Word> part : live_in(node))
      for (const Word& word : part)
        for (uint64_t bits = word.bits; bits != 0; bits &= bits - 1)
          if (const Name name = name_at_bit_[word.index * 64 + static_cast<uint32_t>(std::countr_zero(bits))])
            visit(name);
  }

  /// In registers: those live into the node, the most wanted at once in it, and the most anywhere.
  uint32_t live_in_size(uint32_t node) const;
  uint32_t demand(uint32_t node) const { return nodes_[node].demand; }
  uint32_t demand() const { return demand_; }

  std::string to_string() const;

 private:
  struct Word {
    uint32_t index;
    uint64_t bits;
    bool operator==(const Word&) const = default;
  };
  struct Run {
    uint32_t first = 0, count = 0;
  };
  /// A set is a run of words that it shares with the sets stored before it, and then a short one of its own.
  struct NodeInfo {
    Run shared, own;
    uint32_t demand = 0;
  };
  using Set = std::array<std::span<const Word>, 2>;
  class WorkingSet;

  std::span<const Word> words(Run run) const { return {words_.data() + run.first, run.count}; }
  Set live_in(uint32_t node) const { return {words(nodes_[node].shared), words(nodes_[node].own)}; }
  void index_definitions_and_uses();
  void sweep_backward(WorkingSet& live);
  void extend_through_loops(WorkingSet& live);
  void mark_last_uses(BankView& view, WorkingSet& live);
  void store(uint32_t node, WorkingSet& live);

  const BankView& view_;
  const Cfg& cfg_;
  Table<Name, Definition> definitions_;
  Adjacency uses_;
  /// A name has a bit for each of its registers, so that counting bits gives demand.
  Table<Name, uint32_t> first_bit_;
  std::vector<Name> name_at_bit_;
  std::vector<Word> words_;
  Run base_;  // the last set that was stored whole
  std::vector<NodeInfo> nodes_;
  uint32_t demand_ = 0;
};

}  // namespace tepui::machine

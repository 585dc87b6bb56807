// Liveness and register demand of a bank in SSA form, after Brandner, Boissinot, Darte, de Dinechin and Rastello,
// "Computing Liveness Sets for SSA-Form Programs". It needs no iteration:
//  1. One backward sweep finds the live-in sets as if there were no back edges.
//  2. That misses only what is live because a loop may come round again. Such a name is live into the loop's header, so
//     in SSA form it is defined before the loop and live all through it. One forward sweep adds these.
//  3. A backward walk of each block marks the last uses, and counts the registers wanted at each step.
//
// Only global names, those that are live on some edge, are in the sets. Constants are never live.
#pragma once

#include <string>
#include <vector>

#include "machine/bank_view.hpp"
#include "machine/sparse_bit_sets.hpp"

namespace tepui::machine {

class Liveness {
 public:
  /// Also sets StepOperand::last. Throws InternalError if the view is not in SSA form.
  explicit Liveness(BankView& view);

  /// A constant has none: its node and step are kNone.
  Point definition(Name name) const { return definitions_[name]; }
  /// The steps that read the name, ascending. A phi reads at the End step of the predecessor.
  std::span<const uint32_t> uses(Name name) const { return uses_[name.index()]; }

  /// A node's own phis are not live into it.
  bool is_live_in(Name name, uint32_t node) const {
    return is_global(name) && live_in_.contains(node, first_bit_[name]);
  }
  /// Whether the name is live into the node, or is a constant, which any node may read.
  bool may_be_read_from(Name name, uint32_t node) const {
    return view_.names[name].is_constant || is_live_in(name, node);
  }
  /// Whether a name whose definition dominates `point` is needed after it.
  bool is_live_after(Name name, Point point) const;

  template <class Visit>
  void for_each_live_in(uint32_t node, Visit visit) const {
    live_in_.for_each_bit(node, [&](uint32_t bit) {
      if (const Name name = name_at_bit_[bit]) visit(name);
    });
  }

  /// In registers: those live into the node, the most wanted at once in it, and the most anywhere.
  uint32_t live_in_size(uint32_t node) const { return live_in_.count(node); }
  uint32_t demand(uint32_t node) const { return node_demand_[node]; }
  uint32_t demand() const { return demand_; }

  std::string to_string() const;

 private:
  struct Use {
    Name name;
    uint32_t step;
  };

  bool is_global(Name name) const { return first_bit_[name] != kNone; }
  /// Returns the uses in the order of their steps.
  std::vector<Use> find_definitions_and_uses();
  void number_global_names();
  void sweep_backward(std::span<const Use> all_uses, WorkingBitSet& live);
  void extend_through_loops(WorkingBitSet& live);
  uint32_t mark_last_uses(BankView& view, uint32_t node, WorkingBitSet& live_out, Table<Name, uint32_t>& read_later_in);

  const BankView& view_;
  const Cfg& cfg_;
  Table<Name, Point> definitions_;
  Adjacency uses_;
  /// A global name has a bit for each of its registers, so that counting bits gives demand.
  Table<Name, uint32_t> first_bit_;
  std::vector<Name> name_at_bit_;  ///< None for all but the first bit of a name.
  SparseBitSets live_in_;
  std::vector<uint32_t> node_demand_;
  uint32_t demand_ = 0;
};

}  // namespace tepui::machine

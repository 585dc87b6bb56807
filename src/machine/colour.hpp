// Plans a register for every name by graph colouring, with a node for each merge set.
//
// Needs a view whose demand fits, which also bounds the edges: each definition has one to every name then live.
// Merging can make the graph uncolourable, so where a node fails the cheapest merge around it is undone, for a bounded
// number of rounds. What fails after that is left to assignment.
#pragma once

#include <string>

#include "machine/bank_view.hpp"
#include "machine/liveness.hpp"
#include "machine/merge_sets.hpp"

namespace tepui::machine {

/// The first register of each name, or kNone.
using Plan = Table<Name, uint32_t>;

/// If `graphviz` is set, appends the last round's graph to it.
Plan colour(const BankView& view, const Liveness& liveness, MergeSets& sets, uint32_t register_count,
            std::string* graphviz);

}  // namespace tepui::machine

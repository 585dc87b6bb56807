// Plans a register for every name by graph colouring, with a node for each merge set. The colourer itself knows no IR,
// and is in src/regalloc; this builds its graph.
//
// The view's demand must fit. In SSA form the interference graph of single registers is chordal, so it could then be
// coloured, but merging, tuples and fixed registers can each spoil that. Where a node gets no register, the cheapest
// merge around it is undone and the graph is built again, for a bounded number of rounds. Nothing is spilled here: what
// fails after that is left to assignment.
//
// A node is as wide as its set's leader. So what interferes with one member is kept out of all the set's columns.
//
// Each definition has an edge to every name that is then live, so a round takes O(names × registers).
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

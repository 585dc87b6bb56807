// Register allocation: the one entry point of this folder's passes. Each bank is allocated alone:
//  1. bank_view.hpp takes the bank's share of the function, and liveness.hpp finds how many registers it wants.
//  2. spill.hpp brings that down to what there is. Nothing after it spills.
//  3. merge_sets.hpp groups the values that should share registers, and colour.hpp plans a register for each group.
//  4. assign.hpp follows the plan where it can, gives the operands their locations, and makes the moves.
// Then the moves of all banks are put into the function.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "machine/function.hpp"

namespace tepui::machine {

struct BankStatistics;
struct Trace;

struct AllocationOptions {
  bool check = false;  ///< Verify the input, and run the checker on the result.
  /// Cuts every bank to this size, or to what its widest instruction needs if that is more. 0 means no cut.
  uint32_t max_registers = 0;
  /// Where set, gives a further such cut for the last of `banks`, whose demand is known. Those before it are done.
  std::function<uint32_t(std::span<const BankStatistics> banks)> limit;
  /// Where set, these get text appended for each bank.
  std::string* liveness = nullptr;            ///< Live-in values and register demand of each block.
  std::string* merge_sets = nullptr;          ///< The merge sets, and the copies that remain.
  std::string* interference_graph = nullptr;  ///< Graphviz.
  Trace* trace = nullptr;                     ///< Where set, is filled in.
};

struct BankStatistics {
  uint32_t demand = 0;     ///< The most registers wanted at once, before spilling and apart from constants.
  uint32_t registers = 0;  ///< One more than the highest register used.
  uint32_t slots = 0;      ///< Likewise for spill slots.
  uint32_t spills = 0, reloads = 0, copies = 0;
};

/// What a report needs of an allocation.
struct Trace {
  std::span<const Bank> banks;
  Function before;
  Function after;  ///< The origin of each instruction, or of the one that a move precedes, is its index in `before`.
  std::vector<BankStatistics> statistics;
};

/// Gives every operand a location, and replaces the generic instructions with moves and swaps. Blocks keep their
/// handles; those that the entry does not reach lose their instructions. Returns statistics for each bank.
std::vector<BankStatistics> allocate_registers(Function& function, const Machine& machine,
                                               const AllocationOptions& options = {});

}  // namespace tepui::machine

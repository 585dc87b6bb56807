// One bank's view of a machine function: only the instructions and operands that touch the bank, on the bank's CFG.
// The allocator's passes work on this, so none of them deals with a second bank or a second CFG.
//
// The view has its own words, to keep its indices apart from the function's: a block is a *node*, an instruction is a
// *step*, and a value is a *name*. A *gap* is a place between two of the function's instructions, where moves can go.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "machine/cfg.hpp"
#include "machine/function.hpp"
#include "machine/name_set.hpp"

namespace tepui::machine {

struct NameInfo {
  Value value;
  uint8_t size = 1, alignment = 1;
  bool is_constant = false;
  bool is_fixed = false;              ///< Made by a fixed definition, and copied away at once.
  bool is_reloaded = false;           ///< Made by the spiller, for a later stay in a register.
  bool stored_at_definition = false;  ///< Written to its slot right after it is made.
};

/// A definition or a use.
struct StepOperand {
  Name name;                          ///< None for an undefined operand of a phi.
  uint32_t function_operand = kNone;  ///< Its index in Function::operands, if it belongs to a target instruction.
  Constraint constraint = Constraint::Register;
  uint8_t fixed_register = 0;
  bool in_memory = false;  ///< Means the name's slot, or the constant itself, and not its register.
  bool last = false;       ///< Set by liveness: the name is dead after this step. Of equal uses, only one says so.

  /// For a use: whether allocation copies it into place, so that it can come from anywhere.
  bool is_copied() const { return constraint == Constraint::Fixed || constraint == Constraint::Tied; }
  /// For a use: whether it may be the one memory operand of its instruction.
  bool may_be_in_memory() const {
    return constraint == Constraint::RegisterOrMemory || constraint == Constraint::ReusedOrMemory;
  }
  /// For a use: whether the first definition must or should take over its register.
  bool is_reused() const {
    return constraint == Constraint::Tied || constraint == Constraint::Reused ||
           constraint == Constraint::ReusedOrMemory;
  }
  /// For a definition: whether its register is taken before the uses are read. A tied one is marked EarlyClobber.
  bool is_early() const { return constraint != Constraint::Register; }
};

struct Step {
  enum class Kind : uint8_t {
    Phi,
    Copy,  ///< Its uses, end to end, into its definitions, end to end: a copy, collect, split, spill or reload.
    Undefined,
    Target,
    End,  ///< Closes every block. The successor's phis read their operands here.
    Removed,
  };

  Kind kind = Kind::Removed;
  bool clobbers : 1 = false;     ///< All registers of the bank are lost here.
  bool constrained : 1 = false;  ///< Has a fixed, tied or early-clobber operand.
  uint16_t definition_count = 0;
  uint32_t use_count = 0;
  uint32_t first_operand = 0;  ///< In BankView::operands: the definitions, then the uses.
  /// Where moves for it go. Gaps are counted through the layout, and a block of n instructions has n + 1.
  uint32_t gap = 0;

  /// Leaves a step with no operands in its place, so that the others keep their indices.
  void remove() { *this = {}; }
};

/// The index of a step, with the node that it is in.
struct Point {
  uint32_t node = kNone, step = kNone;
};

/// Consecutive registers that a Copy moves from one of its uses to one of its definitions.
struct Piece {
  const StepOperand& definition;
  uint32_t definition_offset;
  const StepOperand& use;
  uint32_t use_index;  ///< Among the uses of the Copy.
  uint32_t use_offset;
  uint32_t size;
};

struct BankView {
  const Cfg* cfg = nullptr;
  Table<Name, NameInfo> names;
  std::vector<Step> steps;
  std::vector<StepOperand> operands;
  std::vector<uint32_t> block_starts;  ///< The first step of each node, and then the number of steps.

  std::span<const Step> steps_of(uint32_t node) const {
    return {steps.data() + block_starts[node], steps.data() + block_starts[node + 1]};
  }
  uint32_t end_step(uint32_t node) const { return block_starts[node + 1] - 1; }
  /// Whether the node does nothing in this bank, as most that split an edge do.
  bool is_empty(uint32_t node) const {
    return std::ranges::all_of(steps_of(node), [](const Step& step) { return step.kind >= Step::Kind::End; });
  }
  /// A binary search.
  uint32_t node_of(uint32_t step) const {
    return static_cast<uint32_t>(std::ranges::upper_bound(block_starts, step) - block_starts.begin() - 1);
  }

  uint32_t size_of(const StepOperand& operand) const { return names[operand.name].size; }
  /// Whether the operand is a register that liveness follows.
  bool is_tracked(const StepOperand& operand) const {
    return operand.name && !operand.in_memory && !names[operand.name].is_constant;
  }

  std::span<const StepOperand> operands_of(const Step& of) const {
    return {operands.data() + of.first_operand, of.definition_count + of.use_count};
  }
  std::span<StepOperand> definitions(const Step& of) {
    return {operands.data() + of.first_operand, of.definition_count};
  }
  std::span<const StepOperand> definitions(const Step& of) const {
    return {operands.data() + of.first_operand, of.definition_count};
  }
  std::span<StepOperand> uses(const Step& of) {
    return {operands.data() + of.first_operand + of.definition_count, of.use_count};
  }
  std::span<const StepOperand> uses(const Step& of) const {
    return {operands.data() + of.first_operand + of.definition_count, of.use_count};
  }

  /// The caller then appends the step's operands.
  void add_step(Step::Kind kind, uint32_t gap, size_t definition_count, size_t use_count) {
    steps.push_back({.kind = kind,
                     .definition_count = static_cast<uint16_t>(definition_count),
                     .use_count = static_cast<uint32_t>(use_count),
                     .first_operand = static_cast<uint32_t>(operands.size()),
                     .gap = gap});
  }

  template <class Visit>
  void for_each_phi(uint32_t node, Visit visit) const {
    for (const Step& step : steps_of(node)) {
      if (step.kind == Step::Kind::Phi)
        visit(step);
      else if (step.kind != Step::Kind::Removed)
        break;
    }
  }

  /// Calls `visit(definition, use)` for the phis that read an operand at the end of `node`.
  template <class Visit>
  void for_each_outgoing(uint32_t node, Visit visit) const {
    // No edge is critical, so a node with several successors leads to no phi.
    if (cfg->successors(node).size() != 1) return;
    for_each_phi(cfg->successors(node)[0], [&](const Step& phi) {
      const StepOperand& use = uses(phi)[(*cfg)[node].index_in_successor];
      if (use.name) visit(definitions(phi)[0], use);
    });
  }

  /// Calls `visit(piece)` for the pieces of a Copy, in order. A piece ends where a definition or a use does.
  template <class Visit>
  void for_each_piece(const Step& copy, Visit visit) const {
    uint32_t use_index = 0, use_offset = 0;
    for (const StepOperand& definition : definitions(copy)) {
      for (uint32_t offset = 0; offset < size_of(definition);) {
        const StepOperand& use = uses(copy)[use_index];
        const uint32_t size = std::min(size_of(definition) - offset, size_of(use) - use_offset);
        visit(Piece{.definition = definition,
                    .definition_offset = offset,
                    .use = use,
                    .use_index = use_index,
                    .use_offset = use_offset,
                    .size = size});
        offset += size;
        use_offset += size;
        if (use_offset == size_of(use)) {
          ++use_index;
          use_offset = 0;
        }
      }
    }
  }

  /// Whether `use` dies by being copied into place, which frees its register before the step runs.
  bool vacates(const Step& step, const StepOperand& use) const;
  /// How many registers a constrained step takes before it runs, besides those of the values that it reads.
  uint32_t registers_taken_early(const Step& step) const;
  /// Such as `%4`, or `%4.91` for a later stay in a register.
  std::string to_string(Name name) const;
};

/// Throws InternalError if the bank's share of `function` breaks a rule of function.hpp.
BankView extract_bank(const Function& function, uint32_t bank, const Cfg& cfg);

/// Propagates copies and trivial phis, and removes the phis and copies that nothing needs (simplify.cpp).
void simplify(BankView& view);

}  // namespace tepui::machine

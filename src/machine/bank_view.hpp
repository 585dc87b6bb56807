// One bank's share of a machine function: only the instructions and operands that touch the bank, on the bank's CFG.
// The allocator's passes work on this, so none of them deals with a second bank or a second CFG.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "machine/cfg.hpp"
#include "machine/function.hpp"

namespace tepui::machine {

/// A value of the bank, or after spilling one stay of a value in a register.
using Name = Handle<struct NameTag>;

struct NameInfo {
  Value value;
  uint8_t size = 1, alignment = 1;
  bool is_constant = false;
  bool is_fixed = false;              ///< Made by a fixed definition, and copied away at once.
  bool is_reloaded = false;           ///< Made by the spiller, for a later stay in a register.
  bool stored_at_definition = false;  ///< Written to its slot right after it is made.
};

struct StepOperand {
  Name name;                          ///< None for an undefined operand.
  uint32_t function_operand = kNone;  ///< In Function::operands, for a target instruction.
  Constraint constraint = Constraint::Register;
  uint8_t fixed_register = 0;
  bool in_memory = false;  ///< Means the name's slot, or the constant itself, and not its register.
  bool last = false;       ///< Set by liveness: the name is dead after this step. Of equal uses, only one says so.

  /// Whether allocation copies the operand into place, so that it can come from anywhere.
  bool is_copied() const { return constraint == Constraint::Fixed || constraint == Constraint::Tied; }
  bool may_be_in_memory() const {
    return constraint == Constraint::RegisterOrMemory || constraint == Constraint::ReusedOrMemory;
  }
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
  bool clobbers : 1 = false;
  bool constrained : 1 = false;  ///< Has a fixed, tied or early-clobber operand.
  uint16_t definition_count = 0;
  uint32_t use_count = 0;
  uint32_t first_operand = 0;
  /// Where moves for it go. Gaps are counted through the layout, and a block of n instructions has n + 1.
  uint32_t gap = 0;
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
  uint32_t size_of(const StepOperand& operand) const { return names[operand.name].size; }
  /// Whether the operand is to a register that liveness follows.
  bool is_tracked(const StepOperand& operand) const {
    return operand.name && !operand.in_memory && !names[operand.name].is_constant;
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

  /// The caller appends its operands.
  Step& add_step(Step::Kind kind, uint32_t gap, size_t definition_count, size_t use_count) {
    return steps.emplace_back(Step{.kind = kind,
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
    if (cfg->successors(node).size() != 1) return;
    for_each_phi(cfg->successors(node)[0], [&](const Step& phi) {
      if (const StepOperand& use = uses(phi)[(*cfg)[node].index_in_successor]; use.name)
        visit(definitions(phi)[0], use);
    });
  }

  /// Calls `visit(definition, definition_offset, use, use_offset, size)` for each stretch that a Copy moves.
  template <class Visit>
  void for_each_piece(const Step& copy, Visit visit) const {
    const StepOperand *definition = definitions(copy).data(), *use = uses(copy).data();
    for (uint32_t to = 0, from = 0; definition != definitions(copy).data() + copy.definition_count;) {
      const uint32_t size = std::min(size_of(*definition) - to, size_of(*use) - from);
      visit(*definition, to, *use, from, size);
      if ((to += size) == size_of(*definition)) to = 0, ++definition;
      if ((from += size) == size_of(*use)) from = 0, ++use;
    }
  }

  /// Whether `use` dies by being copied into place, which frees its register before the step runs.
  bool vacates(const Step& step, const StepOperand& use) const;
  /// How many registers a constrained step takes before it runs, besides those of the values that it reads.
  uint32_t registers_taken_early(const Step& step) const;
  /// Such as `%4`, or `%4.91` for a later stay in a register.
  std::string to_string(Name name) const;
};

/// A set of names with constant-time insertion and removal, in no order.
class NameSet {
 public:
  explicit NameSet(size_t name_count) : index_(name_count, kNone) {}

  bool contains(Name name) const { return index_[name] != kNone; }
  void insert(Name name) {
    index_[name] = static_cast<uint32_t>(members_.size());
    members_.push_back(name);
  }
  void erase(Name name) {
    members_[index_[name]] = members_.back();
    index_[members_.back()] = index_[name];
    index_[name] = kNone;
    members_.pop_back();
  }
  void clear() {
    for (Name name : members_) index_[name] = kNone;
    members_.clear();
  }
  size_t size() const { return members_.size(); }
  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }

 private:
  Table<Name, uint32_t> index_;
  std::vector<Name> members_;
};

/// Takes the bank's share out of `function`. Throws InternalError if that breaks a rule of function.hpp.
BankView extract_bank(const Function& function, uint32_t bank, const Cfg& cfg);

/// Propagates copies and trivial phis, and removes the phis and copies that nothing needs.
void simplify(BankView& view);

}  // namespace tepui::machine

// Cleans a bank's view, before spilling and after, and keeps it in SSA form:
//  1. A whole copy, or a phi that merges only one name, is removed, and its source replaces its definition. That may
//     make other phis trivial, so it is repeated until nothing changes.
//  2. Mark and sweep removes the phis, copies and undefined values that no target instruction and no store needs.
// Linear, times the depth of the loops that have trivial phis.
#include <algorithm>

#include "machine/bank_view.hpp"

namespace tepui::machine {
namespace {

class Simplifier {
 public:
  explicit Simplifier(BankView& view) : view_(view), facts_(view.names.size()) {}

  void run() {
    find_generic_steps();
    if (generic_steps_.empty()) return;
    for (bool changed = true; changed;) changed = propagate();
    remove_unneeded();
  }

 private:
  struct NameFacts {
    Name replacement;
    uint32_t generic_step = kNone;  ///< The one that defines the name, if any does.
  };

  void find_generic_steps() {
    generic_steps_.reserve(view_.steps.size());
    for (uint32_t i = 0; i < view_.steps.size(); ++i) {
      const Step& step = view_.steps[i];
      if (step.kind != Step::Kind::Phi && step.kind != Step::Kind::Copy && step.kind != Step::Kind::Undefined) continue;
      generic_steps_.push_back(i);
      for (const StepOperand& definition : view_.definitions(step))
        if (!definition.in_memory) facts_[definition.name].generic_step = i;
    }
  }

  // Propagation.

  /// Follows the replacements to their end, and shortens the way there as a union-find does.
  Name resolve(Name name) {
    Name root = name;
    while (facts_[root].replacement) root = facts_[root].replacement;
    while (name != root) {
      const Name next = facts_[name].replacement;
      facts_[name].replacement = root;
      name = next;
    }
    return root;
  }

  /// The one name that the step's definition always equals, if there is one.
  Name only_source(const Step& step) {
    const bool is_collect_or_split =
        step.definition_count != 1 || (step.kind == Step::Kind::Copy && step.use_count != 1);
    if (is_collect_or_split) return {};
    const Name defined = view_.definitions(step)[0].name;
    Name source;
    for (const StepOperand& use : view_.uses(step)) {
      // An undefined operand keeps the phi, because the other one need not dominate it.
      if (!use.name || use.in_memory) return {};
      const Name name = resolve(use.name);
      if (name == defined) continue;
      if (source && source != name) return {};
      source = name;
    }
    return source;
  }

  /// A fixed name must stay short-lived, and a store needs the definition that it follows.
  bool may_replace(const StepOperand& definition, Name source) const {
    const NameInfo &from = view_.names[source], &to = view_.names[definition.name];
    return !definition.in_memory && !to.stored_at_definition && !from.is_fixed && from.alignment == to.alignment;
  }

  /// Returns whether it removed a step.
  bool propagate() {
    bool changed = false;
    for (uint32_t index : generic_steps_) {
      Step& step = view_.steps[index];
      const Name source = only_source(step);
      if (!source || !may_replace(view_.definitions(step)[0], source)) continue;
      facts_[view_.definitions(step)[0].name].replacement = source;
      step.remove();
      changed = true;
    }
    return changed;
  }

  // Mark and sweep.

  void mark_needed(uint32_t step) {
    if (!is_needed_[step]) worklist_.push_back(step);
    is_needed_[step] = true;
  }

  /// Puts the replacement into a use by a step that stays, and marks the step that defines it.
  void rename_and_mark(StepOperand& use, Step::Kind user) {
    if (!use.name || use.in_memory) return;
    use.name = resolve(use.name);
    const uint32_t source = facts_[use.name].generic_step;
    if (source == kNone) return;
    // A phi can have an undefined operand, which needs neither a register nor a move.
    if (user == Step::Kind::Phi && view_.steps[source].kind == Step::Kind::Undefined)
      use.name = {};
    else
      mark_needed(source);
  }

  void remove_unneeded() {
    is_needed_.resize(view_.steps.size());
    // These include the definitions of the target's instructions, for which there is nothing to do.
    for (StepOperand& operand : view_.operands)
      if (operand.function_operand != kNone) rename_and_mark(operand, Step::Kind::Target);
    for (uint32_t index : generic_steps_)
      for (const StepOperand& definition : view_.definitions(view_.steps[index]))
        if (definition.in_memory || view_.names[definition.name].stored_at_definition) mark_needed(index);
    while (!worklist_.empty()) {
      const Step& step = view_.steps[worklist_.back()];
      worklist_.pop_back();
      for (StepOperand& use : view_.uses(step)) rename_and_mark(use, step.kind);
    }
    for (uint32_t index : generic_steps_)
      if (!is_needed_[index]) view_.steps[index].remove();
  }

  BankView& view_;
  Table<Name, NameFacts> facts_;
  std::vector<uint32_t> generic_steps_, worklist_;
  std::vector<uint8_t> is_needed_;
};

}  // namespace

void simplify(BankView& view) { Simplifier(view).run(); }

}  // namespace tepui::machine

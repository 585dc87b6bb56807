// Cleans a bank's view, before spilling and after: propagates whole copies and phis that merge only one name, and
// removes the phis and copies that nothing needs. Keeps SSA form. Linear, times the depth of loops with trivial phis.
#include <algorithm>
#include <utility>

#include "machine/bank_view.hpp"

namespace tepui::machine {
namespace {

class Simplifier {
 public:
  explicit Simplifier(BankView& view) : view_(view), facts_(view.names.size()) {}

  void run() {
    for (uint32_t i = 0; i < view_.steps.size(); ++i) {
      const Step& step = view_.steps[i];
      if (step.kind != Step::Kind::Phi && step.kind != Step::Kind::Copy && step.kind != Step::Kind::Undefined) continue;
      generic_steps_.push_back(i);
      for (const StepOperand& definition : view_.definitions(step))
        if (!definition.in_memory) facts_[definition.name].generic_step = i;
    }
    if (generic_steps_.empty()) return;
    while (propagate()) {
    }
    remove_unneeded();
  }

 private:
  struct Facts {
    Name replacement;
    uint32_t generic_step = kNone;  ///< That defines it, if one does.
  };

  Name resolve(Name name) {
    Name root = name;
    while (facts_[root].replacement) root = facts_[root].replacement;
    while (name != root) name = std::exchange(facts_[name].replacement, root);
    return root;
  }

  /// The one name that the step's definition always equals, if there is one.
  Name only_source(const Step& step) {
    if (step.definition_count != 1 || (step.kind == Step::Kind::Copy && step.use_count != 1)) return {};
    const StepOperand& definition = view_.definitions(step)[0];
    Name source;
    for (const StepOperand& use : view_.uses(step)) {
      // An undefined operand keeps the phi, because the other one need not dominate it.
      if (!use.name || use.in_memory) return {};
      const Name name = resolve(use.name);
      if (name == definition.name) continue;
      if (source && source != name) return {};
      source = name;
    }
    if (!source || definition.in_memory) return {};
    const NameInfo &from = view_.names[source], &to = view_.names[definition.name];
    return from.is_fixed || from.alignment != to.alignment || to.stored_at_definition ? Name() : source;
  }

  bool propagate() {
    bool changed = false;
    for (uint32_t index : generic_steps_) {
      Step& step = view_.steps[index];
      if (const Name source = only_source(step)) {
        facts_[view_.definitions(step)[0].name].replacement = source;
        step = {};
        changed = true;
      }
    }
    return changed;
  }

  void need_uses_of(const Step& step) {
    for (StepOperand& use : view_.uses(step)) {
      if (!use.name || use.in_memory) continue;
      use.name = resolve(use.name);
      const uint32_t source = facts_[use.name].generic_step;
      if (source == kNone) continue;
      if (step.kind == Step::Kind::Phi && view_.steps[source].kind == Step::Kind::Undefined)
        use.name = {};
      else
        need(source);
    }
  }

  void need(uint32_t step) {
    if (!needed_[step]) worklist_.push_back(step);
    needed_[step] = true;
  }

  void remove_unneeded() {
    needed_.resize(view_.steps.size());
    for (const Step& step : view_.steps)
      if (step.kind == Step::Kind::Target) need_uses_of(step);
    for (uint32_t index : generic_steps_)
      for (const StepOperand& definition : view_.definitions(view_.steps[index]))
        if (definition.in_memory || view_.names[definition.name].stored_at_definition) need(index);
    while (!worklist_.empty()) {
      const uint32_t index = worklist_.back();
      worklist_.pop_back();
      need_uses_of(view_.steps[index]);
    }
    for (uint32_t index : generic_steps_)
      if (!needed_[index]) view_.steps[index] = {};
  }

  BankView& view_;
  Table<Name, Facts> facts_;
  std::vector<uint32_t> generic_steps_, worklist_;
  std::vector<bool> needed_;
};

}  // namespace

void simplify(BankView& view) { Simplifier(view).run(); }

}  // namespace tepui::machine

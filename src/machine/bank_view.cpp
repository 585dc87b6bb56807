#include "machine/bank_view.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tepui::machine {
namespace {

class Extractor {
 public:
  Extractor(const Function& function, uint32_t bank, const Cfg& cfg)
      : function_(function), bank_(bank), cfg_(cfg), name_of_(function.values.size()) {
    view_.cfg = &cfg;
    view_.names.reserve(function.values.size());
    view_.steps.reserve(function.instructions.size() + cfg.size());
    view_.operands.reserve(function.operands.size());
  }

  BankView run() {
    for (node_ = 0; node_ < cfg_.size(); ++node_) add_block();
    view_.block_starts.push_back(static_cast<uint32_t>(view_.steps.size()));
    return std::move(view_);
  }

 private:
  void require(bool condition, const char* rule) const {
    if (!condition) throw InternalError(format("in b{}: {}", cfg_[node_].block.index(), rule));
  }

  bool in_bank(const Operand& operand) const {
    return operand.value && function_.values[operand.value].register_class.bank == bank_;
  }

  Name name_of(Value value) {
    if (!name_of_[value]) {
      const ValueInfo& info = function_.values[value];
      name_of_[value] = Name(view_.names.size());
      view_.names.push_back({.value = value,
                             .size = info.register_class.size,
                             .alignment = info.register_class.alignment,
                             .is_constant = info.is_constant});
    }
    return name_of_[value];
  }

  void add_block() {
    view_.block_starts.push_back(static_cast<uint32_t>(view_.steps.size()));
    uint32_t gap = cfg_[node_].first_gap;
    uint32_t gap_before_terminators = gap;
    for (const Instruction& instruction : function_.instructions_of(cfg_[node_].block)) {
      const bool follows_terminator = gap != gap_before_terminators;
      if (instruction.opcode >= Opcode::FirstTarget)
        add_target(instruction, gap, follows_terminator);
      else if (in_bank(function_.definitions(instruction)[0]))
        add_generic(instruction, gap);
      ++gap;
      if (!instruction.terminator) gap_before_terminators = gap;
    }
    view_.add_step(Step::Kind::End, gap_before_terminators, 0, 0);
  }

  // Generic instructions.

  void add_generic(const Instruction& instruction, uint32_t gap) {
    const std::span<const Operand> definitions = function_.definitions(instruction);
    const std::span<const Operand> uses = function_.uses(instruction);
    if (instruction.opcode != Opcode::Phi) {
      add_copy(definitions, uses, gap);
      return;
    }
    const std::span<const uint32_t> reachable_uses = cfg_.phi_uses(node_);
    require(!reachable_uses.empty() && reachable_uses.back() < uses.size(), "a phi lacks a use");
    if (reachable_uses.size() > 1)
      add_phi(definitions[0], uses, gap);
    else if (uses[reachable_uses[0]].value)
      add_copy(definitions, uses.subspan(reachable_uses[0], 1), gap);
    else
      add_copy(definitions, {}, gap);
  }

  /// Returns the size of the operand.
  uint32_t add_generic_operand(const Operand& operand, Constraint constraint) {
    require(in_bank(operand), "a generic instruction mixes banks");
    view_.operands.push_back({.name = name_of(operand.value), .constraint = constraint});
    return view_.size_of(view_.operands.back());
  }

  /// With no uses, the definitions are undefined.
  void add_copy(std::span<const Operand> definitions, std::span<const Operand> uses, uint32_t gap) {
    view_.add_step(uses.empty() ? Step::Kind::Undefined : Step::Kind::Copy, gap, definitions.size(), uses.size());
    uint32_t written = 0, read = 0;
    for (const Operand& definition : definitions) written += add_generic_operand(definition, Constraint::Register);
    for (const Operand& use : uses) read += add_generic_operand(use, Constraint::Anywhere);
    require(uses.empty() || written == read, "the two sides of a copy differ in size");
  }

  void add_phi(const Operand& definition, std::span<const Operand> uses, uint32_t gap) {
    const bool is_first_step = view_.steps.size() == view_.block_starts.back();
    require(is_first_step || view_.steps.back().kind == Step::Kind::Phi, "a phi is not at the start");
    view_.add_step(Step::Kind::Phi, gap, 1, cfg_.phi_uses(node_).size());
    const uint32_t size = add_generic_operand(definition, Constraint::Register);
    for (uint32_t index : cfg_.phi_uses(node_)) {
      if (!uses[index].value) {
        view_.operands.emplace_back();
        continue;
      }
      const uint32_t use_size = add_generic_operand(uses[index], Constraint::Anywhere);
      require(use_size == size, "a phi's operands differ in size");
    }
  }

  // Target instructions.

  void add_target(const Instruction& instruction, uint32_t gap, bool follows_terminator) {
    Step step{.kind = Step::Kind::Target,
              .clobbers = (instruction.clobbered_banks >> bank_ & 1) != 0,
              .first_operand = static_cast<uint32_t>(view_.operands.size()),
              .gap = gap};
    for (uint32_t i = 0; i < instruction.definition_count + instruction.use_count; ++i) {
      const Operand& operand = function_.operands[instruction.first_operand + i];
      if (!in_bank(operand)) continue;
      view_.operands.push_back({.name = name_of(operand.value),
                                .function_operand = instruction.first_operand + i,
                                .constraint = operand.constraint,
                                .fixed_register = static_cast<uint8_t>(operand.location.index)});
      const StepOperand& added = view_.operands.back();
      if (i < instruction.definition_count) {
        ++step.definition_count;
        step.constrained |= added.is_early();
      } else {
        ++step.use_count;
        step.constrained |= added.is_copied();
        if (added.constraint == Constraint::Tied) tie_first_definition(step, added);
      }
    }
    const bool touches_bank = step.clobbers || !view_.operands_of(step).empty();
    if (!touches_bank) return;

    if (instruction.terminator)
      require(!follows_terminator && step.definition_count == 0 && cfg_.successors(node_).size() != 1,
              "a terminator has operands that it may not have");
    view_.steps.push_back(step);
    if (step.constrained) copy_fixed_definitions_away(step);
  }

  /// A tied use is copied into the definition's register, which is thus taken before the other uses are read.
  void tie_first_definition(const Step& step, const StepOperand& use) {
    StepOperand& definition = view_.operands[step.first_operand];
    require(step.definition_count > 0 && definition.constraint != Constraint::Fixed &&
                view_.size_of(definition) == view_.size_of(use),
            "a tied use has no definition to match");
    definition.constraint = Constraint::EarlyClobber;
  }

  /// Turns `a = op` into `a.1 = op; a = copy a.1`, so that only a very short range is precoloured.
  void copy_fixed_definitions_away(const Step& step) {
    for (uint32_t i = step.first_operand; i < step.first_operand + step.definition_count; ++i) {
      if (view_.operands[i].constraint != Constraint::Fixed) continue;
      const Name name = view_.operands[i].name;
      const Name fixed = view_.names.add(view_.names[name]);
      view_.names[fixed].is_fixed = true;
      view_.operands[i].name = fixed;
      view_.add_step(Step::Kind::Copy, step.gap + 1, 1, 1);
      view_.operands.push_back({.name = name});
      view_.operands.push_back({.name = fixed, .constraint = Constraint::Anywhere});
    }
  }

  const Function& function_;
  uint32_t bank_;
  const Cfg& cfg_;
  uint32_t node_ = 0;
  Table<Value, Name> name_of_;
  BankView view_;
};

}  // namespace

BankView extract_bank(const Function& function, uint32_t bank, const Cfg& cfg) {
  return Extractor(function, bank, cfg).run();
}

bool BankView::vacates(const Step& step, const StepOperand& use) const {
  const auto reads_it_in_place = [&](const StepOperand& other) {
    return other.name == use.name && !other.in_memory && !other.is_copied();
  };
  return use.last && std::ranges::none_of(uses(step), reads_it_in_place);
}

uint32_t BankView::registers_taken_early(const Step& step) const {
  uint32_t count = 0;
  for (const StepOperand& use : uses(step))
    if (use.constraint == Constraint::Fixed) count += size_of(use);
  for (const StepOperand& definition : definitions(step)) {
    const auto has_same_registers = [&](const StepOperand& use) {
      return use.constraint == Constraint::Fixed && definition.constraint == Constraint::Fixed &&
             use.fixed_register == definition.fixed_register && size_of(use) == size_of(definition);
    };
    if (definition.is_early() && std::ranges::none_of(uses(step), has_same_registers)) count += size_of(definition);
  }
  return count;
}

std::string BankView::to_string(Name name) const {
  const NameInfo& info = names[name];
  if (info.is_fixed || info.is_reloaded) return format("%{}.{}", info.value.index(), name.index());
  return format("%{}", info.value.index());
}

}  // namespace tepui::machine

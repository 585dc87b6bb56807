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
    for (node_ = 0; node_ < cfg_.size(); ++node_) {
      view_.block_starts.push_back(static_cast<uint32_t>(view_.steps.size()));
      const Block block = cfg_[node_].block;
      uint32_t gap = cfg_[node_].first_gap, end_gap = gap;
      for (const Instruction& instruction : function_.instructions_of(block)) {
        if (instruction.opcode >= Opcode::FirstTarget)
          add_target(instruction, gap, gap == end_gap);
        else if (in_bank(function_.definitions(instruction)[0]))
          add_generic(instruction, gap);
        ++gap;
        if (!instruction.terminator) end_gap = gap;
      }
      view_.add_step(Step::Kind::End, end_gap, 0, 0);
    }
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
      NameInfo& name = view_.names.emplace_back();
      name.value = value;
      name.size = info.register_class.size;
      name.alignment = info.register_class.alignment;
      name.is_constant = info.is_constant;
    }
    return name_of_[value];
  }

  /// Returns the size of the operand.
  uint32_t add_generic_operand(const Operand& operand, Constraint constraint) {
    require(in_bank(operand), "a generic instruction mixes banks");
    return view_.size_of(view_.operands.emplace_back(StepOperand{name_of(operand.value), kNone, constraint}));
  }

  void add_generic(const Instruction& instruction, uint32_t gap) {
    std::span<const Operand> definitions = function_.definitions(instruction), uses = function_.uses(instruction);
    if (instruction.opcode == Opcode::Phi) {
      const std::span<const uint32_t> phi_uses = cfg_.phi_uses(node_);
      require(!phi_uses.empty() && phi_uses.back() < uses.size(), "a phi lacks a use");
      if (phi_uses.size() > 1) return add_phi(definitions[0], uses, gap);
      uses = uses.subspan(phi_uses[0], uses[phi_uses[0]].value ? 1 : 0);
    }
    view_.add_step(uses.empty() ? Step::Kind::Undefined : Step::Kind::Copy, gap, definitions.size(), uses.size());
    uint32_t written = 0, read = 0;
    for (const Operand& definition : definitions) written += add_generic_operand(definition, Constraint::Register);
    for (const Operand& use : uses) read += add_generic_operand(use, Constraint::Anywhere);
    require(uses.empty() || written == read, "the two sides of a copy differ in size");
  }

  void add_phi(const Operand& definition, std::span<const Operand> uses, uint32_t gap) {
    require(view_.steps.size() == view_.block_starts.back() || view_.steps.back().kind == Step::Kind::Phi,
            "a phi is not at the start");
    view_.add_step(Step::Kind::Phi, gap, 1, cfg_.phi_uses(node_).size());
    const uint32_t size = add_generic_operand(definition, Constraint::Register);
    for (uint32_t index : cfg_.phi_uses(node_)) {
      if (!uses[index].value)
        view_.operands.emplace_back();
      else
        require(add_generic_operand(uses[index], Constraint::Anywhere) == size, "a phi's operands differ in size");
    }
  }

  void add_target(const Instruction& instruction, uint32_t gap, bool moves_may_precede) {
    std::vector<StepOperand>& operands = view_.operands;
    Step step{.kind = Step::Kind::Target, .first_operand = static_cast<uint32_t>(operands.size()), .gap = gap};
    step.clobbers = (instruction.clobbered_banks >> bank_ & 1) != 0;
    bool defines_fixed = false;
    for (uint32_t i = 0; i < instruction.definition_count + instruction.use_count; ++i) {
      const Operand& operand = function_.operands[instruction.first_operand + i];
      if (!in_bank(operand)) continue;
      StepOperand& added = operands.emplace_back();
      added.name = name_of(operand.value);
      added.function_operand = instruction.first_operand + i;
      added.constraint = operand.constraint;
      added.fixed_register = static_cast<uint8_t>(operand.location.index);
      if (i < instruction.definition_count) {
        ++step.definition_count;
        step.constrained |= added.is_early();
        defines_fixed |= operand.constraint == Constraint::Fixed;
        continue;
      }
      ++step.use_count;
      step.constrained |= added.is_copied();
      if (operand.constraint != Constraint::Tied) continue;
      StepOperand& tied = operands[step.first_operand];
      require(step.definition_count > 0 && tied.constraint != Constraint::Fixed &&
                  view_.size_of(tied) == view_.size_of(added),
              "a tied use has no definition to match");
      tied.constraint = Constraint::EarlyClobber;
    }
    if (operands.size() == step.first_operand && !step.clobbers) return;
    require(!instruction.terminator ||
                (moves_may_precede && step.definition_count == 0 && cfg_.successors(node_).size() != 1),
            "a terminator has operands that it may not have");
    view_.steps.push_back(step);
    if (defines_fixed) copy_fixed_definitions_away(step);
  }

  /// So that only a very short range is precoloured.
  void copy_fixed_definitions_away(const Step& step) {
    for (uint32_t i = step.first_operand; i < step.first_operand + step.definition_count; ++i) {
      if (view_.operands[i].constraint != Constraint::Fixed) continue;
      const Name name = view_.operands[i].name;
      const Name fixed = view_.operands[i].name = view_.names.add(view_.names[name]);
      view_.names[fixed].is_fixed = true;
      view_.add_step(Step::Kind::Copy, step.gap + 1, 1, 1);
      view_.operands.insert(view_.operands.end(), {{name}, {fixed, kNone, Constraint::Anywhere}});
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
  return use.last && std::ranges::all_of(uses(step), [&](const StepOperand& other) {
           return other.name != use.name || other.in_memory || other.is_copied();
         });
}

uint32_t BankView::registers_taken_early(const Step& step) const {
  uint32_t count = 0;
  for (const StepOperand& use : uses(step))
    if (use.constraint == Constraint::Fixed) count += size_of(use);
  for (const StepOperand& definition : definitions(step)) {
    auto is_same_register = [&](const StepOperand& use) {
      return use.constraint == Constraint::Fixed && definition.constraint == Constraint::Fixed &&
             use.fixed_register == definition.fixed_register && size_of(use) == size_of(definition);
    };
    if (definition.is_early() && std::ranges::none_of(uses(step), is_same_register)) count += size_of(definition);
  }
  return count;
}

std::string BankView::to_string(Name name) const {
  const NameInfo& info = names[name];
  return info.is_fixed || info.is_reloaded ? format("%{}.{}", info.value.index(), name.index())
                                           : format("%{}", info.value.index());
}

}  // namespace tepui::machine

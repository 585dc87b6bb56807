#include "machine/program.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tepui::machine {
namespace {

class Extractor {
 public:
  Extractor(const Function& function, uint32_t bank, const Cfg& cfg)
      : function_(function), bank_(bank), cfg_(cfg), name_of_(function.values.size()) {
    program_.cfg = &cfg;
    program_.names.reserve(function.values.size());
    program_.steps.reserve(function.instructions.size() + cfg.size());
    program_.accesses.reserve(function.operands.size());
  }

  Program run() {
    for (node_ = 0; node_ < cfg_.size(); ++node_) {
      program_.block_starts.push_back(static_cast<uint32_t>(program_.steps.size()));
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
      program_.add_step(Step::Kind::End, end_gap, 0, 0);
    }
    program_.block_starts.push_back(static_cast<uint32_t>(program_.steps.size()));
    return std::move(program_);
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
      name_of_[value] = Name(program_.names.size());
      NameInfo& name = program_.names.emplace_back();
      name.value = value;
      name.size = info.register_class.size;
      name.alignment = info.register_class.alignment;
      name.is_constant = info.is_constant;
    }
    return name_of_[value];
  }

  /// Returns the size of the operand.
  uint32_t add_generic_access(const Operand& operand, Constraint constraint) {
    require(in_bank(operand), "a generic instruction mixes banks");
    return program_.size_of(program_.accesses.emplace_back(Access{name_of(operand.value), kNone, constraint}));
  }

  void add_generic(const Instruction& instruction, uint32_t gap) {
    std::span<const Operand> definitions = function_.definitions(instruction), uses = function_.uses(instruction);
    if (instruction.opcode == Opcode::Phi) {
      const std::span<const uint32_t> phi_uses = cfg_.phi_uses(node_);
      require(!phi_uses.empty() && phi_uses.back() < uses.size(), "a phi lacks a use");
      if (phi_uses.size() > 1) return add_phi(definitions[0], uses, gap);
      uses = uses.subspan(phi_uses[0], uses[phi_uses[0]].value ? 1 : 0);
    }
    program_.add_step(uses.empty() ? Step::Kind::Undefined : Step::Kind::Copy, gap, definitions.size(), uses.size());
    uint32_t written = 0, read = 0;
    for (const Operand& definition : definitions) written += add_generic_access(definition, Constraint::Register);
    for (const Operand& use : uses) read += add_generic_access(use, Constraint::Anywhere);
    require(uses.empty() || written == read, "the two sides of a copy differ in size");
  }

  void add_phi(const Operand& definition, std::span<const Operand> uses, uint32_t gap) {
    require(program_.steps.size() == program_.block_starts.back() || program_.steps.back().kind == Step::Kind::Phi,
            "a phi is not at the start");
    program_.add_step(Step::Kind::Phi, gap, 1, cfg_.phi_uses(node_).size());
    const uint32_t size = add_generic_access(definition, Constraint::Register);
    for (uint32_t index : cfg_.phi_uses(node_)) {
      if (!uses[index].value)
        program_.accesses.emplace_back();
      else
        require(add_generic_access(uses[index], Constraint::Anywhere) == size, "a phi's operands differ in size");
    }
  }

  void add_target(const Instruction& instruction, uint32_t gap, bool moves_may_precede) {
    std::vector<Access>& accesses = program_.accesses;
    Step step{.kind = Step::Kind::Target, .first_access = static_cast<uint32_t>(accesses.size()), .gap = gap};
    step.clobbers = (instruction.clobbered_banks >> bank_ & 1) != 0;
    bool defines_fixed = false;
    for (uint32_t i = 0; i < instruction.definition_count + instruction.use_count; ++i) {
      const Operand& operand = function_.operands[instruction.first_operand + i];
      if (!in_bank(operand)) continue;
      Access& access = accesses.emplace_back();
      access.name = name_of(operand.value);
      access.operand = instruction.first_operand + i;
      access.constraint = operand.constraint;
      access.fixed_register = static_cast<uint8_t>(operand.location.index);
      if (i < instruction.definition_count) {
        ++step.definition_count;
        step.constrained |= access.is_early();
        defines_fixed |= operand.constraint == Constraint::Fixed;
        continue;
      }
      ++step.use_count;
      step.constrained |= access.is_copied();
      if (operand.constraint != Constraint::Tied) continue;
      Access& tied = accesses[step.first_access];
      require(step.definition_count > 0 && tied.constraint != Constraint::Fixed &&
                  program_.size_of(tied) == program_.size_of(access),
              "a tied use has no definition to match");
      tied.constraint = Constraint::EarlyClobber;
    }
    if (accesses.size() == step.first_access && !step.clobbers) return;
    require(!instruction.terminator ||
                (moves_may_precede && step.definition_count == 0 && cfg_.successors(node_).size() != 1),
            "a terminator has operands that it may not have");
    program_.steps.push_back(step);
    if (defines_fixed) copy_fixed_definitions_away(step);
  }

  /// So that only a very short range is precoloured.
  void copy_fixed_definitions_away(const Step& step) {
    for (uint32_t i = step.first_access; i < step.first_access + step.definition_count; ++i) {
      if (program_.accesses[i].constraint != Constraint::Fixed) continue;
      const Name name = program_.accesses[i].name;
      const Name fixed = program_.accesses[i].name = program_.names.add(program_.names[name]);
      program_.names[fixed].is_fixed = true;
      program_.add_step(Step::Kind::Copy, step.gap + 1, 1, 1);
      program_.accesses.insert(program_.accesses.end(), {{name}, {fixed, kNone, Constraint::Anywhere}});
    }
  }

  const Function& function_;
  uint32_t bank_;
  const Cfg& cfg_;
  uint32_t node_ = 0;
  Table<Value, Name> name_of_;
  Program program_;
};

}  // namespace

Program extract_program(const Function& function, uint32_t bank, const Cfg& cfg) {
  return Extractor(function, bank, cfg).run();
}

bool Program::vacates(const Step& step, const Access& use) const {
  return use.last && std::ranges::all_of(uses(step), [&](const Access& other) {
           return other.name != use.name || other.in_memory || other.is_copied();
         });
}

uint32_t Program::registers_taken_early(const Step& step) const {
  uint32_t count = 0;
  for (const Access& use : uses(step))
    if (use.constraint == Constraint::Fixed) count += size_of(use);
  for (const Access& definition : definitions(step)) {
    auto is_same_register = [&](const Access& use) {
      return use.constraint == Constraint::Fixed && definition.constraint == Constraint::Fixed &&
             use.fixed_register == definition.fixed_register && size_of(use) == size_of(definition);
    };
    if (definition.is_early() && std::ranges::none_of(uses(step), is_same_register)) count += size_of(definition);
  }
  return count;
}

std::string Program::to_string(Name name) const {
  const NameInfo& info = names[name];
  return info.is_fixed || info.is_reloaded ? format("%{}.{}", info.value.index(), name.index())
                                           : format("%{}", info.value.index());
}

}  // namespace tepui::machine

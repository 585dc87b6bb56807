#include "machine/check.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "machine/cfg.hpp"
#include "machine/print.hpp"
#include "support/error.hpp"
#include "support/list.hpp"

namespace tepui::machine {
namespace {

/// One register's worth of a value that is not a copy.
using Content = uint32_t;
constexpr Content kUndefined = 0;

/// A register or a slot.
using Place = uint32_t;
constexpr Place kFirstSlot = 256;
/// Where a phi is after an edge that leaves it undefined: any place will do.
constexpr Place kEverywhere = UINT32_MAX - 1;

Place place_of(Location location, uint32_t part = 0) {
  return (location.is_register() ? 0 : kFirstSlot) + location.index + part;
}

/// What is known at one point. A place may hold several contents, which phis made equal.
class Facts {
 public:
  using Fact = std::pair<Place, Content>;

  Facts() = default;
  explicit Facts(std::vector<Fact> facts) : facts_(std::move(facts)) {
    std::ranges::sort(facts_);
    facts_.erase(std::unique(facts_.begin(), facts_.end()), facts_.end());
  }

  std::span<const Fact> all() const { return facts_; }
  bool holds(Place place, Content content) const {
    return content == kUndefined || std::ranges::binary_search(facts_, Fact(place, content)) ||
           std::ranges::binary_search(facts_, Fact(kEverywhere, content));
  }
  std::vector<Content> read(Place place) const {
    std::vector<Content> contents;
    for (const Fact& fact : with_key(facts_, place, &Fact::first)) contents.push_back(fact.second);
    return contents;
  }
  void write(Place place, const std::vector<Content>& contents) {
    auto at = facts_.erase(std::ranges::lower_bound(facts_, place, {}, &Fact::first),
                           std::ranges::upper_bound(facts_, place, {}, &Fact::first));
    for (Content content : contents) at = facts_.insert(at, {place, content}) + 1;
  }
  void clobber_registers() { facts_.erase(facts_.begin(), std::ranges::lower_bound(facts_, Fact(kFirstSlot, 0))); }

  Facts meet(const Facts& other) const {
    std::vector<Fact> common;
    for (const Fact& fact : facts_)
      if (other.holds(fact.first, fact.second)) common.push_back(fact);
    for (const Fact& fact : other.facts_)
      if (holds(fact.first, fact.second)) common.push_back(fact);
    return Facts(std::move(common));
  }

  friend bool operator==(const Facts&, const Facts&) = default;

 private:
  std::vector<Fact> facts_;
};

class Checker {
 public:
  Checker(const Function& original, const Function& allocated, const Machine& machine, uint32_t bank)
      : original_(original),
        allocated_(allocated),
        machine_(machine),
        bank_(bank),
        cfg_(original, cfg_kind(machine.banks[bank])),
        exits_(cfg_.size()) {}

  void run() {
    number_contents();
    for (bool changed = true; changed;) {
      changed = false;
      for (node_ = 0; node_ < cfg_.size(); ++node_) {
        Facts facts = run_block();
        changed |= exits_[node_] != facts;
        exits_[node_] = std::move(facts);
      }
    }
  }

 private:
  uint32_t size_of(const Operand& operand) const { return original_.values[operand.value].register_class.size; }
  bool in_bank(const Operand& operand) const {
    return operand.value && original_.values[operand.value].register_class.bank == bank_;
  }
  Content& content(Value value, uint32_t part) { return contents_[first_content_[value] + part]; }

  void require(bool condition, const Instruction& instruction, std::string_view complaint) const {
    if (condition) return;
    throw InternalError(format("wrong allocation of {} in b{}: {}: {}", machine_.banks[bank_].name,
                               cfg_[node_].block.index(), to_string(instruction, allocated_, machine_), complaint));
  }

  void number_contents() {
    for (const ValueInfo& info : original_.values) {
      first_content_.push_back(static_cast<uint32_t>(contents_.size()));
      for (uint32_t part = 0; part < info.register_class.size; ++part)
        contents_.push_back(static_cast<Content>(contents_.size() + 1));
    }
    is_constant_.resize(contents_.size() + 1);
    for (uint32_t i = 0; i < original_.values.size(); ++i)
      for (uint32_t part = 0; part < original_.values[Value(i)].register_class.size; ++part)
        is_constant_[content(Value(i), part)] = original_.values[Value(i)].is_constant;

    for (uint32_t node = 0; node < cfg_.size(); ++node) {
      for (const Instruction& instruction : original_.instructions_of(cfg_[node].block)) {
        if (instruction.opcode == Opcode::Phi || instruction.opcode >= Opcode::FirstTarget) continue;
        std::vector<Content> copied;
        for (const Operand& use : original_.uses(instruction))
          for (uint32_t part = 0; part < size_of(use); ++part) copied.push_back(content(use.value, part));
        size_t next = 0;
        for (const Operand& definition : original_.definitions(instruction))
          for (uint32_t part = 0; part < size_of(definition); ++part)
            content(definition.value, part) = next < copied.size() ? copied[next++] : kUndefined;
      }
    }
  }

  /// A constant is treated as a place of its own, so that a phi can turn out to be that constant.
  static Place place_of_constant(Content constant) { return kEverywhere - constant; }

  /// Whatever held a phi's operand now holds the phi, and nothing holds the phi's last value.
  Facts cross_edge(const Facts& exit, uint32_t use_index) {
    std::vector<std::pair<Content, Content>> phi_of_operand;
    std::vector<Content> phis;
    std::vector<Facts::Fact> facts;
    for (const Instruction& phi : original_.instructions_of(cfg_[node_].block)) {
      if (phi.opcode != Opcode::Phi || !in_bank(original_.definitions(phi)[0])) continue;
      const Operand &definition = original_.definitions(phi)[0], &use = original_.uses(phi)[use_index];
      for (uint32_t part = 0; part < size_of(definition); ++part) {
        const Content defined = phis.emplace_back(content(definition.value, part));
        const Content operand = use.value ? content(use.value, part) : kUndefined;
        if (operand == kUndefined) facts.emplace_back(kEverywhere, defined);
        if (is_constant_[operand]) facts.emplace_back(place_of_constant(operand), defined);
        phi_of_operand.emplace_back(operand, defined);
      }
    }
    if (phis.empty()) return exit;
    std::ranges::sort(phis);
    std::ranges::sort(phi_of_operand);
    for (const auto& [place, held] : exit.all()) {
      if (!std::ranges::binary_search(phis, held)) facts.emplace_back(place, held);
      for (const auto& pair : with_key(phi_of_operand, held, &std::pair<Content, Content>::first))
        facts.emplace_back(place, pair.second);
    }
    return Facts(std::move(facts));
  }

  Facts run_block() {
    std::optional<Facts> entry;
    for (size_t i = 0; i < cfg_.predecessors(node_).size(); ++i) {
      const std::optional<Facts>& exit = exits_[cfg_.predecessors(node_)[i]];
      if (!exit) continue;
      Facts arriving = cross_edge(*exit, cfg_.phi_uses(node_)[i]);
      entry = entry ? entry->meet(arriving) : std::move(arriving);
    }
    Facts facts = entry.value_or(Facts());

    const std::span<const Instruction> expected = original_.instructions_of(cfg_[node_].block);
    auto is_target = [](const Instruction& instruction) { return instruction.opcode >= Opcode::FirstTarget; };
    auto next = std::ranges::find_if(expected, is_target);
    bool after_terminator = false;
    for (const Instruction& instruction : allocated_.instructions_of(cfg_[node_].block)) {
      if (is_target(instruction)) {
        require(next != expected.end() && next->first_operand == instruction.first_operand, instruction,
                "out of order");
        next = std::find_if(next + 1, expected.end(), is_target);
        check_constraints(instruction);
        run_target(instruction, facts);
        after_terminator = instruction.terminator;
      } else if (in_bank(allocated_.definitions(instruction)[0])) {
        require(!after_terminator, instruction, "follows a terminator");
        run_move(instruction, facts);
      }
    }
    TEPUI_ASSERT(next == expected.end());
    return facts;
  }

  std::vector<Content> read(const Operand& operand, uint32_t part, const Facts& facts) {
    if (operand.location.kind != Location::Kind::Constant) return facts.read(place_of(operand.location, part));
    const Content constant = content(operand.value, operand.location.index + part);
    std::vector<Content> contents = facts.read(place_of_constant(constant));
    contents.insert(std::ranges::lower_bound(contents, constant), constant);
    return contents;
  }

  void run_move(const Instruction& move, Facts& facts) {
    const Operand &to = allocated_.operands[move.first_operand], &from = allocated_.operands[move.first_operand + 1];
    require(move.opcode == Opcode::Move ||
                (move.opcode == Opcode::Swap && to.location.is_register() && from.location.is_register()),
            move, "is not a move");
    require(to.location.kind == Location::Kind::Slot ||
                (to.location.is_register() && to.location.index < machine_.banks[bank_].size),
            move, "has no destination");
    require(from.location.kind != Location::Kind::Constant || original_.values[from.value].is_constant, move,
            "reads no constant");
    const std::vector<Content> moved = read(from, 0, facts);
    if (move.opcode == Opcode::Swap) facts.write(place_of(from.location), read(to, 0, facts));
    facts.write(place_of(to.location), moved);
  }

  void run_target(const Instruction& instruction, Facts& facts) {
    for (uint32_t i = 0; i < instruction.use_count; ++i) {
      const Operand& use = allocated_.uses(instruction)[i];
      for (uint32_t part = 0; in_bank(use) && part < size_of(use); ++part) {
        const Content wanted = content(original_.uses(instruction)[i].value, part);
        const bool is_constant = use.location.kind == Location::Kind::Constant;
        require(!is_constant || original_.values[use.value].is_constant, instruction, "reads no constant");
        const Content given = is_constant ? content(use.value, part) : kUndefined;
        if (given != wanted &&
            !facts.holds(is_constant ? place_of_constant(given) : place_of(use.location, part), wanted))
          require(false, instruction, format("use {} finds another value", i));
      }
    }
    if ((instruction.clobbered_banks >> bank_ & 1) != 0) facts.clobber_registers();
    for (const Operand& definition : allocated_.definitions(instruction))
      for (uint32_t part = 0; in_bank(definition) && part < size_of(definition); ++part)
        facts.write(place_of(definition.location, part), {content(definition.value, part)});
  }

  bool overlap(const Operand& a, const Operand& b) const {
    return in_bank(a) && in_bank(b) && a.location.is_register() && b.location.is_register() &&
           a.location.index < b.location.index + size_of(b) && b.location.index < a.location.index + size_of(a);
  }

  void check_constraints(const Instruction& instruction) const {
    const std::span<const Operand> definitions = allocated_.definitions(instruction),
                                   uses = allocated_.uses(instruction);
    uint32_t memory_operands = 0;
    for (uint32_t i = 0; i < definitions.size() + uses.size(); ++i) {
      const Operand &asked = original_.operands[instruction.first_operand + i],
                    &given = allocated_.operands[instruction.first_operand + i];
      if (!in_bank(asked)) continue;
      const Location location = given.location;
      require(location.kind != Location::Kind::None, instruction, "an operand has no location");
      require(asked.constraint != Constraint::Fixed || location == asked.location, instruction,
              "a fixed operand moved");
      if (asked.constraint == Constraint::Tied) continue;
      if (location.is_register()) {
        require(location.index % original_.values[asked.value].register_class.alignment == 0 &&
                    location.index + size_of(asked) <= machine_.banks[bank_].size,
                instruction, "a register is not of its class");
      } else if (asked.constraint != Constraint::Anywhere) {
        require((asked.constraint == Constraint::RegisterOrMemory || asked.constraint == Constraint::ReusedOrMemory) &&
                    ++memory_operands == 1,
                instruction, "an operand may not be in memory");
      }
    }

    bool first = true;
    for (const Operand& definition : definitions) {
      if (!in_bank(definition)) continue;
      const bool tied = std::exchange(first, false) && std::ranges::any_of(uses, [&](const Operand& use) {
                          return in_bank(use) && use.constraint == Constraint::Tied;
                        });
      for (const Operand& other : definitions)
        require(&other == &definition || !overlap(definition, other), instruction, "definitions overlap");
      for (const Operand& use : uses) {
        if (tied && in_bank(use) && use.constraint == Constraint::Tied)
          require(use.location == definition.location, instruction, "tied operands differ");
        else if ((tied || definition.constraint != Constraint::Register) &&
                 (definition.constraint != Constraint::Fixed || use.constraint != Constraint::Fixed))
          require(!overlap(definition, use), instruction, "an early definition overlaps a use");
      }
    }
  }

  const Function& original_;
  const Function& allocated_;
  const Machine& machine_;
  uint32_t bank_;
  Cfg cfg_;
  uint32_t node_ = 0;
  Table<Value, uint32_t> first_content_;
  std::vector<Content> contents_;
  std::vector<bool> is_constant_;
  std::vector<std::optional<Facts>> exits_;
};

}  // namespace

void check_allocation(const Function& original, const Function& allocated, const Machine& machine) {
  for (uint32_t bank = 0; bank < machine.banks.size(); ++bank) Checker(original, allocated, machine, bank).run();
}

}  // namespace tepui::machine

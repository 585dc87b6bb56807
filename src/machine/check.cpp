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

/// One register's worth of a value that is not a copy. None stands for undefined contents, which any place holds.
using Content = Handle<struct ContentTag>;

/// The contents of the original function's values. A copy has those of its source, so it may be dropped or repeated.
class Contents {
 public:
  Contents(const Function& function, const Cfg& cfg) : function_(function) {
    for (const ValueInfo& info : function.values) {
      first_part_.push_back(contents_.size());
      for (uint32_t part = 0; part < info.register_class.size; ++part) {
        contents_.emplace_back(contents_.size());
        is_constant_.push_back(info.is_constant);
      }
    }
    for (uint32_t node = 0; node < cfg.size(); ++node)
      for (const Instruction& instruction : function.instructions_of(cfg[node].block))
        if (instruction.opcode != Opcode::Phi && instruction.opcode < Opcode::FirstTarget) pass_through(instruction);
  }

  Content of(Value value, uint32_t part) const { return contents_[first_part_[value] + part]; }
  bool is_constant(Content content) const { return content && is_constant_[content.index()]; }

 private:
  /// An Undefined is taken as a copy of nothing.
  void pass_through(const Instruction& copy) {
    const auto size_of = [&](const Operand& operand) { return function_.values[operand.value].register_class.size; };
    std::vector<Content> copied;
    for (const Operand& use : function_.uses(copy))
      for (uint32_t part = 0; part < size_of(use); ++part) copied.push_back(of(use.value, part));
    size_t next = 0;
    for (const Operand& definition : function_.definitions(copy))
      for (uint32_t part = 0; part < size_of(definition); ++part)
        contents_[first_part_[definition.value] + part] = next < copied.size() ? copied[next++] : Content();
  }

  const Function& function_;
  Table<Value, size_t> first_part_;
  std::vector<Content> contents_;
  std::vector<bool> is_constant_;
};

struct Place {
  enum class Kind : uint8_t {
    Register,
    Slot,
    Constant,    ///< A constant is a place too, since a phi can turn out to be that constant. `index` is its Content.
    Everywhere,  ///< Where a phi is after an edge that leaves it undefined: any place will do.
  };
  Kind kind;
  uint32_t index = 0;

  static Place at(Location location, uint32_t part = 0) {
    return {location.is_register() ? Kind::Register : Kind::Slot, location.index + part};
  }
  static Place of_constant(Content constant) { return {Kind::Constant, constant.index()}; }
  static Place everywhere() { return {Kind::Everywhere}; }
  auto operator<=>(const Place&) const = default;
};

struct Fact {
  Place place;
  Content content;
  auto operator<=>(const Fact&) const = default;
};

/// What the places are known to hold at one point. A place may hold several contents, which phis have made equal.
class Facts {
 public:
  Facts() = default;
  explicit Facts(std::vector<Fact> facts) : sorted_(std::move(facts)) {
    std::ranges::sort(sorted_);
    sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
  }

  std::span<const Fact> all() const { return sorted_; }
  bool holds(Place place, Content content) const {
    return !content || std::ranges::binary_search(sorted_, Fact{place, content}) ||
           std::ranges::binary_search(sorted_, Fact{Place::everywhere(), content});
  }

  /// The contents are in ascending order, for both reading and writing.
  std::vector<Content> read(Place place) const {
    std::vector<Content> contents;
    for (const Fact& fact : with_key(sorted_, place, &Fact::place)) contents.push_back(fact.content);
    return contents;
  }
  void write(Place place, const std::vector<Content>& contents) {
    auto at = sorted_.erase(std::ranges::lower_bound(sorted_, place, {}, &Fact::place),
                            std::ranges::upper_bound(sorted_, place, {}, &Fact::place));
    for (Content content : contents) at = sorted_.insert(at, {place, content}) + 1;
  }
  void clobber_registers() {
    std::erase_if(sorted_, [](const Fact& fact) { return fact.place.kind == Place::Kind::Register; });
  }

  /// What holds on both paths. It looks from each side, because one may have a content everywhere.
  Facts meet(const Facts& other) const {
    std::vector<Fact> common;
    for (const Fact& fact : sorted_)
      if (other.holds(fact.place, fact.content)) common.push_back(fact);
    for (const Fact& fact : other.sorted_)
      if (holds(fact.place, fact.content)) common.push_back(fact);
    return Facts(std::move(common));
  }

  friend bool operator==(const Facts&, const Facts&) = default;

 private:
  std::vector<Fact> sorted_;
};

class Checker {
 public:
  Checker(const Function& original, const Function& allocated, const Machine& machine, uint32_t bank)
      : original_(original),
        allocated_(allocated),
        machine_(machine),
        bank_(bank),
        cfg_(original, cfg_kind(machine.banks[bank])),
        contents_(original, cfg_),
        exits_(cfg_.size()) {}

  /// An edge that has not been followed yet restricts nothing, so facts only ever shrink from one sweep to the next.
  /// Hence a use that fails in an early sweep would fail in the last one too, and is reported at once.
  void run() {
    for (bool changed = true; changed;) {
      changed = false;
      for (node_ = 0; node_ < cfg_.size(); ++node_) {
        Facts facts = facts_at_entry();
        run_block(facts);
        changed |= exits_[node_] != facts;
        exits_[node_] = std::move(facts);
      }
    }
  }

 private:
  uint32_t size_of(const Operand& operand) const { return original_.values[operand.value].register_class.size; }
  uint32_t bank_size() const { return machine_.banks[bank_].size; }
  bool in_bank(const Operand& operand) const {
    return operand.value && original_.values[operand.value].register_class.bank == bank_;
  }

  [[noreturn]] void reject(const Instruction& instruction, std::string_view complaint) const {
    throw InternalError(format("wrong allocation of {} in b{}: {}: {}", machine_.banks[bank_].name,
                               cfg_[node_].block.index(), to_string(instruction, allocated_, machine_), complaint));
  }

  // Edges.

  Facts facts_at_entry() const {
    std::optional<Facts> entry;
    for (size_t i = 0; i < cfg_.predecessors(node_).size(); ++i) {
      const std::optional<Facts>& exit = exits_[cfg_.predecessors(node_)[i]];
      if (!exit) continue;
      Facts arriving = cross_edge(*exit, cfg_.phi_uses(node_)[i]);
      entry = entry ? entry->meet(arriving) : std::move(arriving);
    }
    return entry.value_or(Facts());
  }

  /// Whatever held a phi's operand now holds the phi, and nothing holds what the phi was in the previous trip.
  Facts cross_edge(const Facts& exit, uint32_t use_index) const {
    struct Incoming {
      Content operand, phi;
    };
    std::vector<Incoming> incoming;
    std::vector<Content> redefined;
    std::vector<Fact> facts;
    for (const Instruction& instruction : original_.instructions_of(cfg_[node_].block)) {
      if (instruction.opcode != Opcode::Phi || !in_bank(original_.definitions(instruction)[0])) continue;
      const Operand& definition = original_.definitions(instruction)[0];
      const Operand& use = original_.uses(instruction)[use_index];
      for (uint32_t part = 0; part < size_of(definition); ++part) {
        const Content phi = contents_.of(definition.value, part);
        const Content operand = use.value ? contents_.of(use.value, part) : Content();
        if (!operand) facts.push_back({Place::everywhere(), phi});
        if (contents_.is_constant(operand)) facts.push_back({Place::of_constant(operand), phi});
        incoming.push_back({.operand = operand, .phi = phi});
        redefined.push_back(phi);
      }
    }
    if (redefined.empty()) return exit;

    std::ranges::sort(redefined);
    std::ranges::sort(incoming, {}, &Incoming::operand);
    for (const Fact& fact : exit.all()) {
      if (!std::ranges::binary_search(redefined, fact.content)) facts.push_back(fact);
      for (const Incoming& reader : with_key(incoming, fact.content, &Incoming::operand))
        facts.push_back({fact.place, reader.phi});
    }
    return Facts(std::move(facts));
  }

  // Instructions.

  /// The block must have the original's target instructions, in their order, with only moves between them.
  void run_block(Facts& facts) const {
    const auto is_target = [](const Instruction& instruction) { return instruction.opcode >= Opcode::FirstTarget; };
    const std::span<const Instruction> originals = original_.instructions_of(cfg_[node_].block);
    auto expected = std::ranges::find_if(originals, is_target);
    bool after_terminator = false;
    for (const Instruction& instruction : allocated_.instructions_of(cfg_[node_].block)) {
      if (is_target(instruction)) {
        if (expected == originals.end() || expected->first_operand != instruction.first_operand)
          reject(instruction, "out of order");
        expected = std::find_if(expected + 1, originals.end(), is_target);
        check_locations(instruction);
        check_overlaps(instruction);
        run_target(instruction, facts);
        after_terminator = instruction.terminator;
      } else if (in_bank(allocated_.definitions(instruction)[0])) {
        if (after_terminator) reject(instruction, "follows a terminator");
        run_move(instruction, facts);
      }
    }
    TEPUI_ASSERT(expected == originals.end());
  }

  /// Whether the operand is located in a constant, which it must then be.
  bool reads_constant(const Instruction& instruction, const Operand& operand) const {
    if (operand.location.kind != Location::Kind::Constant) return false;
    if (!original_.values[operand.value].is_constant) reject(instruction, "reads no constant");
    return true;
  }

  std::vector<Content> read_source(const Instruction& move, const Operand& source, const Facts& facts) const {
    if (!reads_constant(move, source)) return facts.read(Place::at(source.location));
    const Content constant = contents_.of(source.value, source.location.index);
    std::vector<Content> held = facts.read(Place::of_constant(constant));
    held.insert(std::ranges::lower_bound(held, constant), constant);
    return held;
  }

  void run_move(const Instruction& move, Facts& facts) const {
    const Operand& to = allocated_.operands[move.first_operand];
    const Operand& from = allocated_.operands[move.first_operand + 1];
    const bool is_swap = move.opcode == Opcode::Swap && to.location.is_register() && from.location.is_register();
    if (move.opcode != Opcode::Move && !is_swap) reject(move, "is not a move");
    const bool writes_register = to.location.is_register() && to.location.index < bank_size();
    if (!writes_register && to.location.kind != Location::Kind::Slot) reject(move, "has no destination");

    const std::vector<Content> moved = read_source(move, from, facts);
    if (is_swap) facts.write(Place::at(from.location), facts.read(Place::at(to.location)));
    facts.write(Place::at(to.location), moved);
  }

  void run_target(const Instruction& instruction, Facts& facts) const {
    for (uint32_t i = 0; i < instruction.use_count; ++i) {
      const Operand& use = allocated_.uses(instruction)[i];
      if (!in_bank(use)) continue;
      const bool is_constant = reads_constant(instruction, use);
      for (uint32_t part = 0; part < size_of(use); ++part) {
        const Content wanted = contents_.of(original_.uses(instruction)[i].value, part);
        const Content named = contents_.of(use.value, part);
        const bool is_found = is_constant ? named == wanted || facts.holds(Place::of_constant(named), wanted)
                                          : facts.holds(Place::at(use.location, part), wanted);
        if (!is_found) reject(instruction, format("use {} finds another value", i));
      }
    }
    if ((instruction.clobbered_banks >> bank_ & 1) != 0) facts.clobber_registers();
    for (const Operand& definition : allocated_.definitions(instruction)) {
      if (!in_bank(definition)) continue;
      for (uint32_t part = 0; part < size_of(definition); ++part)
        facts.write(Place::at(definition.location, part), {contents_.of(definition.value, part)});
    }
  }

  // Constraints.

  /// Each operand must be in a place of the kind that it asked for.
  void check_locations(const Instruction& instruction) const {
    bool has_memory_operand = false;
    for (uint32_t i = 0; i < instruction.definition_count + instruction.use_count; ++i) {
      const Operand& asked = original_.operands[instruction.first_operand + i];
      const Location given = allocated_.operands[instruction.first_operand + i].location;
      if (!in_bank(asked)) continue;
      if (given.kind == Location::Kind::None) reject(instruction, "an operand has no location");
      if (asked.constraint == Constraint::Fixed && given != asked.location)
        reject(instruction, "a fixed operand moved");
      // A tied use is where its definition is, which check_overlaps() sees to.
      if (asked.constraint == Constraint::Tied) continue;

      if (given.is_register()) {
        const bool is_aligned = given.index % original_.values[asked.value].register_class.alignment == 0;
        if (!is_aligned || given.index + size_of(asked) > bank_size())
          reject(instruction, "a register is not of its class");
      } else if (asked.constraint != Constraint::Anywhere) {
        const bool may_be_in_memory =
            asked.constraint == Constraint::RegisterOrMemory || asked.constraint == Constraint::ReusedOrMemory;
        if (!may_be_in_memory || has_memory_operand) reject(instruction, "an operand may not be in memory");
        has_memory_operand = true;
      }
    }
  }

  bool overlap(const Operand& a, const Operand& b) const {
    return in_bank(a) && in_bank(b) && a.location.is_register() && b.location.is_register() &&
           a.location.index < b.location.index + size_of(b) && b.location.index < a.location.index + size_of(a);
  }

  /// A definition must share its registers with a tied use, and may share them with other operands only by the rules.
  void check_overlaps(const Instruction& instruction) const {
    const std::span<const Operand> definitions = allocated_.definitions(instruction);
    const std::span<const Operand> uses = allocated_.uses(instruction);
    const auto is_tied_use = [&](const Operand& use) { return in_bank(use) && use.constraint == Constraint::Tied; };
    bool is_first = true;
    for (const Operand& definition : definitions) {
      if (!in_bank(definition)) continue;
      const bool is_tied = is_first && std::ranges::any_of(uses, is_tied_use);
      const bool is_early = is_tied || definition.constraint != Constraint::Register;
      is_first = false;

      for (const Operand& other : definitions)
        if (&other != &definition && overlap(definition, other)) reject(instruction, "definitions overlap");
      for (const Operand& use : uses) {
        const bool both_fixed = definition.constraint == Constraint::Fixed && use.constraint == Constraint::Fixed;
        if (is_tied && is_tied_use(use)) {
          if (use.location != definition.location) reject(instruction, "tied operands differ");
        } else if (is_early && !both_fixed && overlap(definition, use)) {
          reject(instruction, "an early definition overlaps a use");
        }
      }
    }
  }

  const Function& original_;
  const Function& allocated_;
  const Machine& machine_;
  uint32_t bank_;
  Cfg cfg_;
  Contents contents_;
  uint32_t node_ = 0;
  std::vector<std::optional<Facts>> exits_;  ///< At the end of each node that has been run.
};

}  // namespace

void check_allocation(const Function& original, const Function& allocated, const Machine& machine) {
  for (uint32_t bank = 0; bank < machine.banks.size(); ++bank) Checker(original, allocated, machine, bank).run();
}

}  // namespace tepui::machine

#include "machine/assign.hpp"

#include <algorithm>
#include <array>

#include "machine/packing.hpp"

namespace tepui::machine {
namespace {

Location operator+(Location location, uint32_t offset) { return {location.kind, location.index + offset}; }

class Assigner {
 public:
  Assigner(const BankView& view, const Slots& slots, const Liveness& liveness, const Plan& plan,
           uint32_t register_count, std::span<Operand> operands)
      : view_(view),
        slots_(slots),
        liveness_(liveness),
        cfg_(*view_.cfg),
        plan_(plan),
        register_count_(register_count),
        operands_(operands),
        register_of_(view_.names.size(), kNone),
        live_(view_.names.size()),
        blocks_(cfg_.size()) {}

  std::optional<std::vector<Transfer>> run() {
    for (uint32_t node = 0; node < cfg_.size(); ++node) {
      if (!enter_block(node)) return std::nullopt;
      for (const Step& step : view_.steps_of(node))
        if (step.kind != Step::Kind::Phi && !assign_step(step)) return std::nullopt;
      blocks_[node].exit = snapshot();
      while (live_.begin() != live_.end()) release(*live_.begin());
    }
    for (uint32_t node = 0; node < cfg_.size(); ++node)
      if (cfg_.successors(node).size() == 1) connect_to_successor(node);
    return std::move(moves_);
  }

 private:
  struct Placement {
    Name name;
    uint32_t first_register;
  };
  struct Snapshot {
    uint32_t begin = 0, end = 0;  ///< In placements_.
  };
  struct BlockState {
    Snapshot entry, exit;
  };

  uint32_t size_of(Name name) const { return view_.names[name].size; }

  // The register file. Names share a register only where a copy left them equal.

  void occupy(Name name, uint32_t first) {
    register_of_[name] = first;
    live_.insert(name);
    for (uint32_t i = first; i < first + size_of(name); ++i) ++holders_[i];
  }

  void release(Name name) {
    live_.erase(name);
    for (uint32_t i = register_of_[name]; i < register_of_[name] + size_of(name); ++i) --holders_[i];
  }

  bool is_free(uint32_t first, Name name) const {
    if (first == kNone || first + size_of(name) > register_count_ || (first & (view_.names[name].alignment - 1u)) != 0)
      return false;
    for (uint32_t i = first; i < first + size_of(name); ++i)
      if (holders_[i] != 0) return false;
    return true;
  }

  Snapshot snapshot() {
    const auto begin = static_cast<uint32_t>(placements_.size());
    for (Name name : live_) placements_.push_back({name, register_of_[name]});
    return {begin, static_cast<uint32_t>(placements_.size())};
  }

  std::span<const Placement> placements(Snapshot of) const {
    return {placements_.data() + of.begin, placements_.data() + of.end};
  }

  Location location_of(const StepOperand& operand) const {
    if (!operand.in_memory) return Location::in_register(register_of_[operand.name]);
    if (view_.names[operand.name].is_constant) return {Location::Kind::Constant, 0};
    return Location::in_slot(slots_.first[operand.name]);
  }

  // Moves.

  void transfer(Location to, Location from, Name source, uint32_t size) {
    if (to == from) return;
    for (uint32_t i = 0; i < size; ++i) copy_.add(to + i, from + i, view_.names[source].value);
  }

  void flush(uint32_t gap) { copy_.order(gap, Location::in_slot(slots_.count), moves_); }

  void finish_definitions(const Step& step, uint32_t gap) {
    for (const StepOperand& definition : view_.definitions(step)) {
      if (definition.in_memory) continue;
      const Name name = definition.name;
      if (view_.names[name].stored_at_definition) {
        transfer(Location::in_slot(slots_.first[name]), location_of(definition), name, size_of(name));
        flush(gap);
      }
      if (definition.last) release(name);
    }
  }

  // Choosing registers.

  /// Whether a Copy can put `defined` at `first` because each register there is free or already holds that part.
  bool is_already_there(const Step& step, Name defined, uint32_t first) const {
    bool fits = step.kind == Step::Kind::Copy && first != kNone;
    if (!fits) return false;
    view_.for_each_piece(
        step, [&](const StepOperand& definition, uint32_t to, const StepOperand& use, uint32_t from, uint32_t size) {
          for (uint32_t i = 0; i < size && definition.name == defined; ++i) {
            const bool holds_source =
                !use.in_memory && live_.contains(use.name) && register_of_[use.name] + from == first + to;
            fits &= holds_source || holders_[first + to + i] == 0;
          }
        });
    return fits;
  }

  /// Returns false if no register is free.
  bool place_without_moving(const Step& step, const StepOperand& definition) {
    const Name name = definition.name;
    uint32_t first = definition.constraint == Constraint::Fixed ? definition.fixed_register : plan_[name];
    if (!is_free(first, name) && !is_already_there(step, name, first)) {
      if (definition.constraint == Constraint::Fixed) return false;
      first = kNone;
      for (const StepOperand& use : view_.uses(step))
        if (first == kNone && view_.is_tracked(use) && is_free(register_of_[use.name], name))
          first = register_of_[use.name];
      // From the top, where it is least likely to be in the way of the plan.
      for (uint32_t i = register_count_; first == kNone && i-- > 0;)
        if (is_free(i, name)) first = i;
      if (first == kNone) return false;
    }
    occupy(name, first);
    return true;
  }

  /// The usual case. On failure it leaves the file as it was.
  bool try_simply(const Step& step) {
    const std::span<const StepOperand> definitions = view_.definitions(step), uses = view_.uses(step);
    if (step.constrained &&
        std::ranges::any_of(uses, [](const StepOperand& use) { return use.constraint == Constraint::Fixed; }))
      return false;
    bool placed = true;
    if (step.constrained) {
      for (const StepOperand& use : uses)
        if (view_.vacates(step, use)) release(use.name);
      for (const StepOperand& definition : definitions)
        if (definition.is_early()) placed = placed && place_without_moving(step, definition);
    }
    for (const StepOperand& use : uses)
      if (use.last && live_.contains(use.name)) release(use.name);
    for (const StepOperand& definition : definitions)
      if (!definition.in_memory && !definition.is_early()) placed = placed && place_without_moving(step, definition);
    if (placed) return true;

    for (const StepOperand& definition : definitions)
      if (live_.contains(definition.name)) release(definition.name);
    for (const StepOperand& use : uses)
      if (use.last) occupy(use.name, register_of_[use.name]);
    return false;
  }

  PackedItem& add_item(Name name, PackedItem::Phases phases, uint32_t wish, bool is_new) {
    item_names_.push_back(name);
    return items_.emplace_back(PackedItem{size_of(name), view_.names[name].alignment, phases, wish, is_new});
  }

  /// Packs the items, adds the moves of those that were live, and makes those that last live.
  bool pack_items() {
    if (!pack(items_, register_count_)) return false;
    while (live_.begin() != live_.end()) release(*live_.begin());
    for (size_t i = 0; i < items_.size(); ++i) {
      const PackedItem& item = items_[i];
      const Name name = item_names_[i];
      if (!name) continue;
      if (!item.is_new)
        transfer(Location::in_register(item.first_register), Location::in_register(item.wish), name, item.size);
      register_of_[name] = item.first_register;
      if (item.phases & PackedItem::After) occupy(name, item.first_register);
    }
    items_.clear();
    item_names_.clear();
    return true;
  }

  /// Whether a fixed use can read its name where that is, with no copy.
  bool is_in_place(const Step& step, const StepOperand& use) const {
    auto overwrites = [&](const StepOperand& definition) {
      return definition.constraint == Constraint::Fixed &&
             definition.fixed_register < use.fixed_register + size_of(use.name) &&
             use.fixed_register < definition.fixed_register + size_of(definition.name);
    };
    return use.constraint == Constraint::Fixed && !use.in_memory && register_of_[use.name] == use.fixed_register &&
           std::ranges::none_of(view_.definitions(step), overwrites);
  }

  bool place_by_packing(const Step& step) {
    const std::span<const StepOperand> uses = view_.uses(step);
    for (Name name : live_) {
      const auto last =
          std::ranges::find_if(uses, [&](const StepOperand& use) { return use.name == name && use.last; });
      const bool in_place =
          std::ranges::any_of(uses, [&](const StepOperand& use) { return use.name == name && is_in_place(step, use); });
      if (last != uses.end() && !in_place && (step.kind == Step::Kind::Copy || view_.vacates(step, *last))) continue;
      add_item(name, last == uses.end() ? PackedItem::Throughout : PackedItem::Before, register_of_[name], false)
          .is_fixed = in_place;
    }
    for (const StepOperand& use : uses) {
      if (use.constraint != Constraint::Fixed || is_in_place(step, use)) continue;
      add_item(use.name, PackedItem::Before, use.fixed_register, true).is_fixed = true;
      item_names_.back() = {};
    }
    for (const StepOperand& definition : view_.definitions(step)) {
      const bool fixed = definition.constraint == Constraint::Fixed;
      add_item(definition.name, definition.is_early() ? PackedItem::Throughout : PackedItem::After,
               fixed ? definition.fixed_register : plan_[definition.name], true)
          .is_fixed = fixed;
    }
    return pack_items();
  }

  bool assign_step(const Step& step) {
    const std::span<const StepOperand> definitions = view_.definitions(step), uses = view_.uses(step);
    const bool copies = step.constrained || step.kind == Step::Kind::Copy;
    // A parallel copy reads where things were before it.
    sources_.clear();
    if (copies)
      for (const StepOperand& use : uses) sources_.push_back(location_of(use));
    if (!try_simply(step) && !place_by_packing(step)) return false;

    if (step.kind == Step::Kind::Copy) {
      view_.for_each_piece(
          step, [&](const StepOperand& definition, uint32_t to, const StepOperand& use, uint32_t from, uint32_t size) {
            if (definition.in_memory || !definition.last || view_.names[definition.name].stored_at_definition)
              transfer(location_of(definition) + to, sources_[static_cast<size_t>(&use - uses.data())] + from, use.name,
                       size);
          });
    } else {
      for (const StepOperand& definition : definitions)
        if (definition.function_operand != kNone)
          operands_[definition.function_operand].location = location_of(definition);
      for (size_t i = 0; i < uses.size(); ++i) {
        const StepOperand& use = uses[i];
        // Propagation may have turned a copy into the constant that it copies.
        operands_[use.function_operand].value = view_.names[use.name].value;
        Location& location = operands_[use.function_operand].location;
        if (use.constraint != Constraint::Fixed)
          location = location_of(use.constraint == Constraint::Tied ? definitions[0] : use);
        if (use.is_copied()) transfer(location, sources_[i], use.name, size_of(use.name));
      }
    }
    flush(step.gap);
    finish_definitions(step, step.kind == Step::Kind::Target ? step.gap + 1 : step.gap);
    return true;
  }

  // Blocks and edges.

  /// A value that another path reloads stays in the register where the `model` predecessor has it. Following the plan
  /// could permute the whole file at each of many nested joins.
  void leave_reloaded_in_place(uint32_t model) {
    view_.for_each_outgoing(model, [&](const StepOperand& definition, const StepOperand& use) {
      if (definition.in_memory || !view_.names[definition.name].is_reloaded || !view_.is_tracked(use)) return;
      if (is_free(register_of_[use.name], definition.name)) occupy(definition.name, register_of_[use.name]);
    });
  }

  bool enter_block(uint32_t node) {
    uint32_t model = kNone;  // The hottest predecessor so far, whose edge then needs the fewest moves.
    for (uint32_t predecessor : cfg_.predecessors(node))
      if (predecessor < node && (model == kNone || cfg_[predecessor].frequency > cfg_[model].frequency))
        model = predecessor;
    if (model == kNone) return true;
    for (const Placement& placement : placements(blocks_[model].exit)) {
      register_of_[placement.name] = placement.first_register;
      if (liveness_.is_live_in(placement.name, node)) occupy(placement.name, placement.first_register);
    }
    if (cfg_.predecessors(node).size() == 1) return true;

    if (!cfg_.is_header(node)) leave_reloaded_in_place(model);
    // Phis whose planned registers are free go first, so that no other takes those.
    view_.for_each_phi(node, [&](const Step& phi) {
      const StepOperand& definition = view_.definitions(phi)[0];
      if (!definition.in_memory && !live_.contains(definition.name) && is_free(plan_[definition.name], definition.name))
        occupy(definition.name, plan_[definition.name]);
    });
    view_.for_each_phi(node, [&](const Step& phi) {
      const StepOperand& definition = view_.definitions(phi)[0];
      if (!definition.in_memory && !live_.contains(definition.name) && !place_without_moving(phi, definition))
        add_item(definition.name, PackedItem::Throughout, plan_[definition.name], true);
    });
    if (!items_.empty()) {
      // As new items, since it is the edges that make the moves.
      for (Name name : live_) add_item(name, PackedItem::Throughout, register_of_[name], true);
      if (!pack_items()) return false;
    }
    blocks_[node].entry = snapshot();
    view_.for_each_phi(node, [&](const Step& phi) { finish_definitions(phi, phi.gap); });
    return true;
  }

  void connect_to_successor(uint32_t node) {
    const uint32_t successor = cfg_.successors(node)[0];
    const std::span<const Placement> entry = placements(blocks_[successor].entry);
    for (const Placement& placement : placements(blocks_[node].exit))
      register_of_[placement.name] = placement.first_register;
    for (const Placement& placement : entry) {
      const Liveness::Definition definition = liveness_.definition(placement.name);
      const StepOperand source = definition.node == successor
                                     ? view_.uses(view_.steps[definition.step])[cfg_[node].index_in_successor]
                                     : StepOperand{placement.name};
      if (source.name)
        transfer(Location::in_register(placement.first_register), location_of(source), source.name,
                 size_of(source.name));
    }
    view_.for_each_outgoing(node, [&](const StepOperand& definition, const StepOperand& use) {
      if (definition.in_memory) transfer(location_of(definition), location_of(use), use.name, size_of(use.name));
    });
    flush(view_.steps[view_.end_step(node)].gap);
  }

  const BankView& view_;
  const Slots& slots_;
  const Liveness& liveness_;
  const Cfg& cfg_;
  const Plan& plan_;
  uint32_t register_count_;
  std::span<Operand> operands_;

  Table<Name, uint32_t> register_of_;
  NameSet live_;
  std::array<uint16_t, 256> holders_{};
  std::vector<Placement> placements_;
  std::vector<BlockState> blocks_;

  std::vector<PackedItem> items_;
  std::vector<Name> item_names_;  ///< None for the copy that a fixed use reads.
  std::vector<Location> sources_;
  ParallelCopy copy_;
  std::vector<Transfer> moves_;
};

}  // namespace

std::optional<std::vector<Transfer>> assign(const BankView& view, const Slots& slots, const Liveness& liveness,
                                            const Plan& plan, uint32_t register_count, std::span<Operand> operands) {
  return Assigner(view, slots, liveness, plan, register_count, operands).run();
}

}  // namespace tepui::machine

#include "machine/assign.hpp"

#include "machine/placer.hpp"
#include "machine/register_file.hpp"

namespace tepui::machine {
namespace {

/// Records of the register file, all in one array.
class Snapshots {
 public:
  struct Placement {
    Name name;
    uint32_t first_register;
  };
  /// A default one is empty.
  struct Snapshot {
    size_t first = 0, count = 0;
  };

  Snapshot take(const RegisterFile& file) {
    const Snapshot snapshot{.first = placements_.size(), .count = file.live().size()};
    placements_.resize(snapshot.first + snapshot.count);
    Placement* next = placements_.data() + snapshot.first;
    for (Name name : file.live()) *next++ = {name, file.register_of(name)};
    return snapshot;
  }
  std::span<const Placement> operator[](Snapshot of) const { return {placements_.data() + of.first, of.count}; }

 private:
  std::vector<Placement> placements_;
};

class Assigner {
 public:
  Assigner(const BankView& view, const Slots& slots, const Liveness& liveness, const Plan& plan,
           uint32_t register_count, std::span<Operand> operands)
      : view_(view),
        slots_(slots),
        liveness_(liveness),
        cfg_(*view.cfg),
        operands_(operands),
        file_(view, register_count),
        placer_(view, plan, file_),
        boundaries_(cfg_.size()) {}

  std::optional<std::vector<Transfer>> run() {
    for (uint32_t node = 0; node < cfg_.size(); ++node) {
      if (cfg_.predecessors(node).size() == 1 && view_.is_empty(node)) {
        boundaries_[node].exit = boundaries_[cfg_.predecessors(node)[0]].exit;
        continue;
      }
      if (!enter_block(node)) return std::nullopt;
      for (const Step& step : view_.steps_of(node))
        if (step.kind != Step::Kind::Phi && !assign_step(step)) return std::nullopt;
      boundaries_[node].exit = snapshots_.take(file_);
      file_.release_all();
    }
    // No edge is critical, so every edge into a join comes from a node with one successor.
    for (uint32_t node = 0; node < cfg_.size(); ++node)
      if (cfg_.successors(node).size() == 1) connect_to_successor(node);
    return std::move(moves_);
  }

 private:
  /// Only a join has its entry recorded. Any other block starts as its predecessor ends. An exit may list names
  /// that are no longer live.
  struct Boundaries {
    Snapshots::Snapshot entry, exit;
  };

  Location location_of(const StepOperand& operand) const {
    if (!operand.in_memory) return Location::in_register(file_.register_of(operand.name));
    if (view_.names[operand.name].is_constant) return {.kind = Location::Kind::Constant};
    return Location::in_slot(slots_.first[operand.name]);
  }

  void add_move(Location to, Location from, Name name) {
    copy_.add(to, from, view_.names[name].value, view_.names[name].size);
  }

  /// Puts the parallel copy that has been built up into a gap.
  void emit_moves(uint32_t gap) {
    if (copy_.empty()) return;
    const Location spare_slot = Location::in_slot(slots_.count);
    copy_.order(gap, spare_slot, moves_);
  }

  // One step.

  bool assign_step(const Step& step) {
    // A parallel copy reads where things were before it, and placing may move them.
    sources_.clear();
    if (step.constrained || step.kind == Step::Kind::Copy)
      for (const StepOperand& use : view_.uses(step)) sources_.push_back(location_of(use));
    if (!placer_.place_definitions(step, copy_)) return false;

    if (step.kind == Step::Kind::Copy)
      add_moves_of_copy(step);
    else if (step.kind == Step::Kind::Target)
      locate_operands(step);
    emit_moves(step.gap);

    // Of the steps, only a target's instruction stays in the function, and so has a gap of its own after it.
    finish_definitions(step, step.kind == Step::Kind::Target ? step.gap + 1 : step.gap);
    return true;
  }

  void add_moves_of_copy(const Step& step) {
    view_.for_each_piece(step, [&](const Piece& piece) {
      const StepOperand& definition = piece.definition;
      const bool is_dead =
          !definition.in_memory && definition.last && !view_.names[definition.name].stored_at_definition;
      if (is_dead) return;
      copy_.add(part_of(location_of(definition), piece.definition_offset),
                part_of(sources_[piece.use_index], piece.use_offset), view_.names[piece.use.name].value, piece.size);
    });
  }

  /// Writes the locations into the function, and copies the fixed and tied uses into place.
  void locate_operands(const Step& step) {
    const std::span<const StepOperand> definitions = view_.definitions(step), uses = view_.uses(step);
    for (const StepOperand& definition : definitions)
      operands_[definition.function_operand].location = location_of(definition);
    for (size_t i = 0; i < uses.size(); ++i) {
      const StepOperand& use = uses[i];
      Operand& operand = operands_[use.function_operand];
      // Propagation may have turned a copy into the constant that it copies.
      operand.value = view_.names[use.name].value;
      if (use.constraint == Constraint::Tied)
        operand.location = location_of(definitions[0]);
      else if (use.constraint != Constraint::Fixed)
        operand.location = location_of(use);
      if (use.is_copied()) add_move(operand.location, sources_[i], use.name);
    }
  }

  /// Makes the stores that the spiller moved to the definitions, and releases the definitions that nothing reads.
  void finish_definitions(const Step& step, uint32_t gap_after) {
    for (const StepOperand& definition : view_.definitions(step)) {
      if (definition.in_memory) continue;
      const Name name = definition.name;
      if (view_.names[name].stored_at_definition) {
        add_move(Location::in_slot(slots_.first[name]), location_of(definition), name);
        emit_moves(gap_after);
      }
      if (definition.last) file_.release(name);
    }
  }

  // Blocks and edges.

  /// Of those that have been assigned. The entry has none.
  uint32_t hottest_predecessor(uint32_t node) const {
    uint32_t hottest = kNone;
    for (uint32_t predecessor : cfg_.predecessors(node))
      if (predecessor < node && (hottest == kNone || cfg_[predecessor].frequency > cfg_[hottest].frequency))
        hottest = predecessor;
    return hottest;
  }

  bool enter_block(uint32_t node) {
    // The edge from the block that serves as the model needs the fewest moves.
    const uint32_t model = hottest_predecessor(node);
    if (model == kNone) return true;
    for (const auto& [name, first_register] : snapshots_[boundaries_[model].exit]) {
      if (liveness_.is_live_in(name, node))
        file_.occupy(name, first_register);
      else
        file_.note_register(name, first_register);
    }
    if (cfg_.predecessors(node).size() == 1) return true;

    if (!cfg_.is_header(node)) leave_reloaded_in_place(model);
    if (!placer_.place_phis(node)) return false;
    boundaries_[node].entry = snapshots_.take(file_);
    view_.for_each_phi(node, [&](const Step& phi) { finish_definitions(phi, phi.gap); });
    return true;
  }

  /// The spiller gives a value a phi where some path reloads it. Such a phi takes the register that the value has in
  /// `model`. Following the plan instead could permute the whole file at each of many nested joins.
  void leave_reloaded_in_place(uint32_t model) {
    view_.for_each_outgoing(model, [&](const StepOperand& phi, const StepOperand& use) {
      if (phi.in_memory || !view_.names[phi.name].is_reloaded || !view_.is_tracked(use)) return;
      const uint32_t present = file_.register_of(use.name);
      if (file_.has_room(phi.name, present)) file_.occupy(phi.name, present);
    });
  }

  void connect_to_successor(uint32_t node) {
    const uint32_t successor = cfg_.successors(node)[0];
    if (cfg_.predecessors(successor).size() == 1) return;
    for (const auto& [name, first_register] : snapshots_[boundaries_[node].exit])
      file_.note_register(name, first_register);

    for (const auto& [name, first_register] : snapshots_[boundaries_[successor].entry]) {
      const Point definition = liveness_.definition(name);
      const bool is_phi = definition.node == successor;
      const StepOperand source =
          is_phi ? view_.uses(view_.steps[definition.step])[cfg_[node].index_in_successor] : StepOperand{.name = name};
      if (source.name) add_move(Location::in_register(first_register), location_of(source), source.name);
    }
    view_.for_each_outgoing(node, [&](const StepOperand& phi, const StepOperand& use) {
      if (phi.in_memory) add_move(location_of(phi), location_of(use), use.name);
    });
    emit_moves(view_.steps[view_.end_step(node)].gap);
  }

  const BankView& view_;
  const Slots& slots_;
  const Liveness& liveness_;
  const Cfg& cfg_;
  std::span<Operand> operands_;

  RegisterFile file_;
  Placer placer_;
  Snapshots snapshots_;
  std::vector<Boundaries> boundaries_;  ///< Of each node.

  std::vector<Location> sources_;  ///< Where the uses of the present step were before it.
  ParallelCopy copy_;
  std::vector<Transfer> moves_;
};

}  // namespace

std::optional<std::vector<Transfer>> assign(const BankView& view, const Slots& slots, const Liveness& liveness,
                                            const Plan& plan, uint32_t register_count, std::span<Operand> operands) {
  return Assigner(view, slots, liveness, plan, register_count, operands).run();
}

}  // namespace tepui::machine

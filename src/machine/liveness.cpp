#include "machine/liveness.hpp"

#include <algorithm>
#include <bit>

#include "support/error.hpp"

namespace tepui::machine {

Liveness::Liveness(BankView& view) : view_(view), cfg_(*view.cfg), live_in_(cfg_.size()), node_demand_(cfg_.size()) {
  const std::vector<Use> all_uses = find_definitions_and_uses();
  uses_ = Adjacency(view.names.size(), [&](auto add) {
    for (const Use& use : all_uses) add(use.name.index(), use.step);
  });
  number_global_names();

  WorkingBitSet live(name_at_bit_.size());
  if (!name_at_bit_.empty()) sweep_backward(all_uses, live);
  // A name that is live into the entry can be reached by a path that passes no definition.
  for_each_live_in(0, [&](Name name) {
    throw InternalError(format("the definition of {} does not dominate its uses", view.to_string(name)));
  });
  extend_through_loops(live);

  Table<Name, uint32_t> read_later_in(view.names.size(), kNone);
  for (uint32_t node = 0; node < cfg_.size(); ++node) {
    node_demand_[node] = mark_last_uses(view, node, live, read_later_in);
    demand_ = std::max(demand_, node_demand_[node]);
  }
}

std::vector<Liveness::Use> Liveness::find_definitions_and_uses() {
  definitions_.resize(view_.names.size());
  std::vector<Use> all_uses;
  all_uses.reserve(view_.operands.size());
  for (uint32_t node = 0; node < cfg_.size(); ++node) {
    const uint32_t end = view_.end_step(node);
    for (uint32_t index = view_.block_starts[node]; index < end; ++index) {
      const Step& step = view_.steps[index];
      for (const StepOperand& definition : view_.definitions(step)) {
        if (definition.in_memory) continue;
        if (definitions_[definition.name].node != kNone || view_.names[definition.name].is_constant)
          throw InternalError(format("{} is defined twice", view_.to_string(definition.name)));
        definitions_[definition.name] = {.node = node, .step = index};
      }
      if (step.kind == Step::Kind::Phi) continue;
      for (const StepOperand& use : view_.uses(step))
        if (!use.in_memory) all_uses.push_back({use.name, index});
    }
    view_.for_each_outgoing(node, [&](const StepOperand&, const StepOperand& use) {
      if (!use.in_memory) all_uses.push_back({use.name, end});
    });
  }
  return all_uses;
}

void Liveness::number_global_names() {
  first_bit_.resize(view_.names.size(), kNone);
  name_at_bit_.reserve(view_.names.size());
  for (uint32_t i = 0; i < view_.names.size(); ++i) {
    const Name name(i);
    const std::span<const uint32_t> steps = uses(name);
    if (steps.empty() || view_.names[name].is_constant) continue;
    const Point defined = definitions_[name];
    const bool stays_in_its_block =
        defined.node != kNone && steps.front() > defined.step && steps.back() <= view_.end_step(defined.node);
    if (stays_in_its_block) continue;
    first_bit_[name] = static_cast<uint32_t>(name_at_bit_.size());
    name_at_bit_.push_back(name);
    for (uint32_t part = 1; part < view_.names[name].size; ++part) name_at_bit_.emplace_back();
  }
}

/// A node ends the global names that it defines, and revives those that it reads and has not defined by then.
void Liveness::sweep_backward(std::span<const Use> all_uses, WorkingBitSet& live) {
  const Adjacency defined_in(cfg_.size(), [&](auto add) {
    for (const Name name : name_at_bit_)
      if (name && definitions_[name].node != kNone) add(definitions_[name].node, name.index());
  });
  auto use = all_uses.rbegin();
  for (uint32_t node = cfg_.size(); node-- > 0;) {
    for (uint32_t successor : cfg_.successors(node))
      if (successor > node) live_in_.add_to(live, successor);
    for (const uint32_t name : defined_in[node]) live.erase(first_bit_[Name(name)], view_.names[Name(name)].size);
    for (; use != all_uses.rend() && use->step >= view_.block_starts[node]; ++use) {
      const Point defined = definitions_[use->name];
      const bool is_defined_by_then = defined.node == node && defined.step < use->step;
      if (!is_defined_by_then && is_global(use->name)) live.insert(first_bit_[use->name], view_.names[use->name].size);
    }
    live_in_.store(node, live);
  }
}

/// A header comes before its loop's nodes, so its set already has what is live through the loops around it.
void Liveness::extend_through_loops(WorkingBitSet& live) {
  for (uint32_t node = 0; node < cfg_.size(); ++node) {
    const uint32_t header = cfg_.is_header(node) ? cfg_[node].outer_loop : cfg_[node].loop;
    if (header == kNone) continue;
    live_in_.add_to(live, node);
    live_in_.add_to(live, header);
    live_in_.store(node, live);
  }
}

/// Returns the node's demand. `live_out` is empty before and after. `read_later_in[name]` is set to the node once the
/// backward walk has met a use of the name, so that the table needs no clearing between nodes.
uint32_t Liveness::mark_last_uses(BankView& view, uint32_t node, WorkingBitSet& live_out,
                                  Table<Name, uint32_t>& read_later_in) {
  for (uint32_t successor : cfg_.successors(node)) live_in_.add_to(live_out, successor);
  const auto is_live = [&](Name name) {
    return read_later_in[name] == node || (is_global(name) && live_out.contains(first_bit_[name]));
  };

  // Registers are counted from the number that are live out, which is added at the end. So a count may be negative.
  int64_t live = 0;
  const auto comes_to_life = [&](const StepOperand& use) {
    if (!view.is_tracked(use) || is_live(use.name)) return false;
    read_later_in[use.name] = node;
    live += view.size_of(use);
    return true;
  };
  view.for_each_outgoing(node, [&](const StepOperand&, const StepOperand& use) { comes_to_life(use); });

  int64_t most = live;
  for (uint32_t index = view.end_step(node); index-- > view.block_starts[node];) {
    const Step& step = view.steps[index];
    // A definition that nothing reads still takes a register for a moment.
    int64_t after_writing = live;
    for (StepOperand& definition : view.definitions(step)) {
      if (definition.in_memory) continue;
      definition.last = !is_live(definition.name);
      if (definition.last)
        after_writing += view.size_of(definition);
      else
        live -= view.size_of(definition);
    }
    most = std::max(most, after_writing);
    if (step.kind == Step::Kind::Phi) continue;

    for (StepOperand& use : view.uses(step)) use.last = comes_to_life(use);
    int64_t while_reading = live;
    if (step.constrained) {
      while_reading += view.registers_taken_early(step);
      for (const StepOperand& use : view.uses(step))
        if (view.vacates(step, use)) while_reading -= view.size_of(use);
    }
    most = std::max({most, live, while_reading});
  }
  live_out.drain([&](BitWord word) { most += std::popcount(word.bits); });
  return static_cast<uint32_t>(most);
}

bool Liveness::is_live_after(Name name, Point point) const {
  const std::span<const uint32_t> steps = uses(name);
  const auto next_use = std::ranges::upper_bound(steps, point.step);
  if (next_use != steps.end() && *next_use <= view_.end_step(point.node)) return true;
  return std::ranges::any_of(cfg_.successors(point.node), [&](uint32_t next) { return is_live_in(name, next); });
}

std::string Liveness::to_string() const {
  std::string text;
  for (uint32_t node = 0; node < cfg_.size(); ++node) {
    text += format("  b{}: demand {}, live in:", cfg_[node].block.index(), demand(node));
    for_each_live_in(node, [&](Name name) { text += ' ' + view_.to_string(name); });
    text += '\n';
  }
  return text;
}

}  // namespace tepui::machine

#include "machine/colour.hpp"

#include <algorithm>

#include "tepui/regalloc.hpp"

namespace tepui::machine {
namespace {

/// In this file a node is one of the interference graph, and one of the CFG is called a block.
using regalloc::Node;

constexpr int kMostRounds = 3;

/// The colourer leaves the cheapest nodes without a register first. A node costs 1, and this much more for each move
/// that its merges save, so that even a merge in a rare block outweighs a name on its own.
constexpr float kCostOfSavedMove = 1024;

/// Builds and colours the graph of the merge sets as they are now.
class ColouringRound {
 public:
  ColouringRound(const BankView& view, const Liveness& liveness, const MergeSets& sets, uint32_t register_count)
      : view_(view),
        liveness_(liveness),
        sets_(sets),
        registers_(register_count),
        graph_(registers_),
        node_of_(view.names.size(), kNoNode),
        moves_saved_(view.names.size()) {
    for (const Affinity& affinity : sets.affinities())
      if (sets.leader(affinity.to) == sets.leader(affinity.from))
        moves_saved_[sets.leader(affinity.to)] += affinity.weight;
    add_nodes();
    // A node tries its preferences in order: these, hottest first, and then those that the steps add.
    for (const Affinity& affinity : sets.affinities()) prefer(affinity.to, affinity.from, affinity.offset);
    presences_.resize(leaders_.size());
    live_nodes_.reserve(liveness.demand());
    graph_.reserve_edges(0, leaders_.size() * liveness.demand());
    for (uint32_t block = 0; block < view.cfg->size(); ++block)
      if (!view.is_empty(block)) add_edges_of_block(block);
    colouring_ = graph_.colour();
  }

  /// For each node that got no register, the merge set that saves the fewest moves among it and its neighbours.
  std::vector<Name> sets_to_dissolve() const {
    if (colouring_.uncoloured.empty()) return {};
    std::vector<Name> cheapest(leaders_.size());
    const auto consider = [&](Node node, Node culprit) {
      const Name leader = leaders_[index(culprit)];
      if (has_register(node) || !leader || !sets_.is_merged(leader)) return;
      Name& best = cheapest[index(node)];
      if (!best || moves_saved_[leader] < moves_saved_[best]) best = leader;
    };
    for (Node failed : colouring_.uncoloured) consider(failed, failed);
    graph_.for_each_edge([&](Node a, Node b) {
      consider(a, b);
      consider(b, a);
    });
    std::erase(cheapest, Name());
    return cheapest;
  }

  Plan plan() const {
    Plan plan(view_.names.size(), kNone);
    for (uint32_t i = 0; i < plan.size(); ++i) {
      const Name name(i);
      const Node node = node_of_[name];
      if (node != kNoNode && has_register(node)) plan[name] = colouring_[node] + sets_.offset(name);
    }
    return plan;
  }

  std::string to_graphviz() const {
    const auto label = [&](Node node) {
      const Name leader = leaders_[index(node)];
      return leader ? view_.to_string(leader) : "fixed";
    };
    return graph_.to_graphviz(label, &colouring_);
  }

 private:
  struct Shape {
    uint8_t size, alignment;
    bool operator==(const Shape&) const = default;
  };

  struct Presence {
    uint32_t live_members = 0;
    uint32_t place = 0;  ///< In live_nodes_, while it has any.
  };

  static constexpr auto kNoNode = static_cast<Node>(kNone);
  static size_t index(Node node) { return static_cast<size_t>(node); }
  bool has_register(Node node) const { return colouring_[node] != regalloc::kNoRegister; }
  int32_t offset(Name name) const { return static_cast<int32_t>(sets_.offset(name)); }

  // Nodes and preferences.

  regalloc::Class class_of(Name name) {
    const Shape shape{.size = view_.names[name].size, .alignment = view_.names[name].alignment};
    const auto known = std::ranges::find(class_shapes_, shape);
    if (known != class_shapes_.end()) return static_cast<regalloc::Class>(known - class_shapes_.begin());
    class_shapes_.push_back(shape);
    return registers_.add_tuple_class(shape.size, shape.alignment);
  }

  /// The colourer gives out registers in the order of the nodes, as far as it can, so this adds them in order of
  /// definition. With no merges and no tuples, the neighbours that come before a name are then all live at its
  /// definition. Since the demand fits, they cannot have taken every register.
  void add_nodes() {
    leaders_.reserve(view_.names.size());
    graph_.reserve_nodes(view_.names.size());
    for (const Step& step : view_.steps) {
      for (const StepOperand& definition : view_.definitions(step)) {
        if (definition.in_memory) continue;
        const Name leader = sets_.leader(definition.name);
        if (node_of_[leader] == kNoNode) {
          node_of_[leader] = graph_.add_node(class_of(leader), 1 + moves_saved_[leader] * kCostOfSavedMove);
          leaders_.push_back(leader);
        }
        node_of_[definition.name] = node_of_[leader];
        if (definition.constraint == Constraint::Fixed) graph_.precolour(node_of_[leader], definition.fixed_register);
      }
    }
  }

  /// Asks for the register of `a` to be that of `b` plus `difference`. The graph hears it in terms of their leaders.
  void prefer(Name a, Name b, int32_t difference) {
    if (node_of_[a] != node_of_[b]) graph_.prefer(node_of_[a], node_of_[b], difference + offset(b) - offset(a));
  }

  // Edges. A forward walk of each block keeps the nodes of the live names, and each definition interferes with all. Two
  // members of one set may be live at once. That gives their node an edge to itself, which the colourer ignores.

  void add_edges_of_block(uint32_t block) {
    liveness_.for_each_live_in(block, [&](Name name) { begin_life(name); });
    // The phis are written together, so even a dead one interferes with all the others.
    view_.for_each_phi(block, [&](const Step& phi) { define(view_.definitions(phi)[0]); });
    view_.for_each_phi(block, [&](const Step& phi) { end_dead_definitions(phi); });
    for (const Step& step : view_.steps_of(block))
      if (step.kind != Step::Kind::Phi) add_edges_of_step(step);
    for (Node node : live_nodes_) presences_[index(node)].live_members = 0;
    live_nodes_.clear();
  }

  void add_edges_of_step(const Step& step) {
    const std::span<const StepOperand> definitions = view_.definitions(step);
    if (step.constrained) add_early_edges(step);
    for (const StepOperand& use : view_.uses(step)) {
      if (!use.last) continue;
      // A use that vacates its register has been ended by add_early_edges().
      if (!step.constrained || !view_.vacates(step, use)) end_life(use.name);
      if (use.is_reused() && !definitions.empty()) prefer(definitions[0].name, use.name, 0);
    }
    for (const StepOperand& definition : definitions)
      if (!definition.is_early()) define(definition);
    end_dead_definitions(step);
  }

  /// Early definitions and fixed uses take their registers before the step runs. So they interfere even with the uses
  /// that die there, except those that are only copied into place.
  void add_early_edges(const Step& step) {
    for (const StepOperand& use : view_.uses(step))
      if (view_.vacates(step, use)) end_life(use.name);
    for (const StepOperand& definition : view_.definitions(step))
      if (definition.is_early()) define(definition);
    for (const StepOperand& use : view_.uses(step))
      if (use.constraint == Constraint::Fixed) add_fixed_use(step, use);
  }

  /// A precoloured node keeps the other live names out of the use's register, and draws its own name there.
  void add_fixed_use(const Step& step, const StepOperand& use) {
    const Node fixed = graph_.add_node(class_of(use.name));
    leaders_.emplace_back();
    graph_.precolour(fixed, use.fixed_register);
    const auto ends_its_life = [&](const StepOperand& any) { return any.name == use.name && view_.vacates(step, any); };
    const bool is_live = !use.in_memory && std::ranges::none_of(view_.uses(step), ends_its_life);
    for (Node other : live_nodes_) {
      const bool is_only_the_use = is_live && other == node_of_[use.name] && presences_[index(other)].live_members == 1;
      if (!is_only_the_use) graph_.add_edge(fixed, other);
    }
    if (!use.in_memory) graph_.prefer(node_of_[use.name], fixed, -offset(use.name));
  }

  void define(const StepOperand& definition) {
    if (definition.in_memory) return;
    graph_.add_edges(node_of_[definition.name], live_nodes_);
    begin_life(definition.name);
  }

  void begin_life(Name name) {
    Presence& presence = presences_[index(node_of_[name])];
    if (presence.live_members++ != 0) return;
    presence.place = static_cast<uint32_t>(live_nodes_.size());
    live_nodes_.push_back(node_of_[name]);
  }

  void end_life(Name name) {
    Presence& presence = presences_[index(node_of_[name])];
    if (--presence.live_members != 0) return;
    presences_[index(live_nodes_.back())].place = presence.place;
    live_nodes_[presence.place] = live_nodes_.back();
    live_nodes_.pop_back();
  }

  void end_dead_definitions(const Step& step) {
    for (const StepOperand& definition : view_.definitions(step))
      if (!definition.in_memory && definition.last) end_life(definition.name);
  }

  const BankView& view_;
  const Liveness& liveness_;
  const MergeSets& sets_;

  regalloc::RegisterSet registers_;
  std::vector<Shape> class_shapes_;
  regalloc::InterferenceGraph graph_;
  regalloc::Colouring colouring_;
  Table<Name, Node> node_of_;
  std::vector<Name> leaders_;       ///< Of each node. None for a fixed use.
  Table<Name, float> moves_saved_;  ///< By the merges within each leader's set, weighted by frequency.

  std::vector<Node> live_nodes_;     ///< Those with a live member, each once.
  std::vector<Presence> presences_;  ///< Of each node that is a merge set.
};

}  // namespace

Plan colour(const BankView& view, const Liveness& liveness, MergeSets& sets, uint32_t register_count,
            std::string* graphviz) {
  for (int rounds = 1;; ++rounds) {
    const ColouringRound round(view, liveness, sets, register_count);
    const std::vector<Name> to_dissolve = rounds < kMostRounds ? round.sets_to_dissolve() : std::vector<Name>();
    if (to_dissolve.empty()) {
      if (graphviz) *graphviz += round.to_graphviz();
      return round.plan();
    }
    for (Name leader : to_dissolve) sets.dissolve(leader);
  }
}

}  // namespace tepui::machine

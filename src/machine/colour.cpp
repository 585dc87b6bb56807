#include "machine/colour.hpp"

#include <algorithm>

#include "tepui/regalloc.hpp"

namespace tepui::machine {
namespace {

using regalloc::Node;

constexpr int kRounds = 3;

class Round {
 public:
  Round(const BankView& view, const Liveness& liveness, const MergeSets& sets, uint32_t register_count)
      : view_(view),
        liveness_(liveness),
        sets_(sets),
        registers_(register_count),
        graph_(registers_),
        node_of_(view.names.size(), kNoNode),
        live_(view.names.size()) {
    add_nodes();
    for (const Affinity& affinity : sets.affinities()) prefer(affinity.a, affinity.b, affinity.offset);
    graph_.reserve_edges(0, leaders_.size() * liveness.demand());
    for (uint32_t node = 0; node < view.cfg->size(); ++node) add_edges(node);
    colouring_ = graph_.colour();
  }

  /// For each node that failed, the cheapest merge set among it and its neighbours.
  std::vector<Name> sets_to_dissolve() const {
    if (colouring_.uncoloured.empty()) return {};
    std::vector<Name> cheapest(leaders_.size());
    auto offer = [&](Node failed, Node node) {
      const Name leader = leaders_[index(node)];
      if (colouring_[failed] != regalloc::kNoRegister || !leader || !sets_.is_merged(leader)) return;
      Name& best = cheapest[index(failed)];
      if (!best || saved_by_merging_[leader] < saved_by_merging_[best]) best = leader;
    };
    for (Node failed : colouring_.uncoloured) offer(failed, failed);
    graph_.for_each_edge([&](Node a, Node b) {
      offer(a, b);
      offer(b, a);
    });
    std::erase(cheapest, Name());
    return cheapest;
  }

  Plan plan() const {
    Plan plan(view_.names.size(), kNone);
    for (uint32_t i = 0; i < plan.size(); ++i)
      if (const Name name(i); node_of_[name] != kNoNode && colouring_[node_of_[name]] != regalloc::kNoRegister)
        plan[name] = colouring_[node_of_[name]] + sets_.offset(name);
    return plan;
  }

  std::string to_graphviz() const {
    auto label = [&](Node node) { return leaders_[index(node)] ? view_.to_string(leaders_[index(node)]) : "fixed"; };
    return graph_.to_graphviz(label, &colouring_);
  }

 private:
  static constexpr auto kNoNode = static_cast<Node>(kNone);
  static size_t index(Node node) { return static_cast<size_t>(node); }

  regalloc::Class class_of(Name name) {
    const std::pair shape(view_.names[name].size, view_.names[name].alignment);
    if (const auto known = std::ranges::find(shapes_, shape); known != shapes_.end())
      return static_cast<regalloc::Class>(known - shapes_.begin());
    shapes_.push_back(shape);
    return registers_.add_tuple_class(shape.first, shape.second);
  }

  /// In order of definition, which for unmerged names is a perfect elimination order reversed.
  void add_nodes() {
    saved_by_merging_.resize(view_.names.size());
    for (const Affinity& affinity : sets_.affinities())
      if (sets_.leader(affinity.a) == sets_.leader(affinity.b))
        saved_by_merging_[sets_.leader(affinity.a)] += affinity.weight;
    leaders_.reserve(view_.names.size());
    for (const Step& step : view_.steps) {
      for (const StepOperand& definition : view_.definitions(step)) {
        if (definition.in_memory) continue;
        const Name leader = sets_.leader(definition.name);
        if (node_of_[leader] == kNoNode) {
          node_of_[leader] = graph_.add_node(class_of(leader), 1 + saved_by_merging_[leader] * 1024);
          leaders_.push_back(leader);
        }
        node_of_[definition.name] = node_of_[leader];
        if (definition.constraint == Constraint::Fixed) graph_.precolour(node_of_[leader], definition.fixed_register);
      }
    }
  }

  int32_t offset(Name name) const { return static_cast<int32_t>(sets_.offset(name)); }

  void prefer(Name a, Name b, int32_t difference) {
    if (node_of_[a] != node_of_[b]) graph_.prefer(node_of_[a], node_of_[b], difference + offset(b) - offset(a));
  }

  void interfere_with_live(Node node) {
    others_.resize(live_.size());
    std::transform(live_.begin(), live_.end(), others_.begin(), [&](Name other) { return node_of_[other]; });
    graph_.add_edges(node, others_);
  }

  void define(const StepOperand& definition) {
    interfere_with_live(node_of_[definition.name]);
    live_.insert(definition.name);
  }

  /// The registers that are taken before the step runs meet everything that it reads in place.
  void add_early_edges(const Step& step) {
    for (const StepOperand& use : view_.uses(step))
      if (view_.vacates(step, use)) live_.erase(use.name);
    for (const StepOperand& definition : view_.definitions(step))
      if (definition.is_early()) define(definition);
    for (const StepOperand& use : view_.uses(step)) {
      if (use.constraint != Constraint::Fixed) continue;
      const Node fixed = graph_.add_node(class_of(use.name));
      leaders_.emplace_back();
      graph_.precolour(fixed, use.fixed_register);
      for (Name other : live_)
        if (other != use.name) graph_.add_edge(fixed, node_of_[other]);
      if (!use.in_memory) graph_.prefer(node_of_[use.name], fixed, -offset(use.name));
    }
  }

  void add_edges(uint32_t node) {
    liveness_.for_each_live_in(node, [&](Name name) { live_.insert(name); });
    auto end_dead_definitions = [&](const Step& step) {
      for (const StepOperand& definition : view_.definitions(step))
        if (!definition.in_memory && definition.last) live_.erase(definition.name);
    };
    view_.for_each_phi(node, [&](const Step& phi) {
      if (!view_.definitions(phi)[0].in_memory) define(view_.definitions(phi)[0]);
    });
    view_.for_each_phi(node, end_dead_definitions);

    for (const Step& step : view_.steps_of(node)) {
      if (step.kind == Step::Kind::Phi) continue;
      const std::span<const StepOperand> definitions = view_.definitions(step);
      if (step.constrained) add_early_edges(step);
      for (const StepOperand& use : view_.uses(step)) {
        if (!use.last) continue;
        if (live_.contains(use.name)) live_.erase(use.name);
        if (use.is_reused() && !definitions.empty()) prefer(definitions[0].name, use.name, 0);
      }
      for (const StepOperand& definition : definitions)
        if (!definition.in_memory && !definition.is_early()) define(definition);
      end_dead_definitions(step);
    }
    live_.clear();
  }

  const BankView& view_;
  const Liveness& liveness_;
  const MergeSets& sets_;
  regalloc::RegisterSet registers_;
  std::vector<std::pair<uint8_t, uint8_t>> shapes_;  ///< Size and alignment of each class.
  regalloc::InterferenceGraph graph_;
  regalloc::Colouring colouring_;
  Table<Name, Node> node_of_;
  std::vector<Name> leaders_;  ///< For each node; none for a fixed use.
  Table<Name, float> saved_by_merging_;
  NameSet live_;
  std::vector<Node> others_;
};

}  // namespace

Plan colour(const BankView& view, const Liveness& liveness, MergeSets& sets, uint32_t register_count,
            std::string* graphviz) {
  for (int count = 1;; ++count) {
    const Round round(view, liveness, sets, register_count);
    const std::vector<Name> leaders = count < kRounds ? round.sets_to_dissolve() : std::vector<Name>();
    if (leaders.empty()) {
      if (graphviz) *graphviz += round.to_graphviz();
      return round.plan();
    }
    for (Name leader : leaders) sets.dissolve(leader);
  }
}

}  // namespace tepui::machine

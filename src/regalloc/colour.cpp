// Simplify and select.
//
// A node of class B is trivially colourable when its pressure, the sum of q(B, C) over its neighbours' classes C, is
// below p(B). Simplify removes such nodes, updating only their neighbours. When none is left it removes one node, the
// cheapest to spill, and hopes (Briggs). Select then colours in the opposite order. O(edges + nodes log nodes).
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <queue>
#include <utility>

#include "support/graph.hpp"
#include "tepui/regalloc.hpp"

namespace tepui::regalloc {

class Colourer {
 public:
  explicit Colourer(const InterferenceGraph& graph)
      : graph_(graph), set_(*graph.registers_), count_(static_cast<uint32_t>(graph.nodes_.size())) {}

  Colouring run() {
    build_adjacency();
    simplify();
    select();
    if (!result_.uncoloured.empty()) choose_spill();
    return std::move(result_);
  }

 private:
  using ClassInfo = RegisterSet::ClassInfo;

  struct State {
    uint32_t class_index;
    uint32_t degree = 0;  ///< Distinct neighbours, which are the first in its list.
    uint32_t pressure = 0;
    bool removed = false;  ///< On the stack or the worklist, or precoloured.
  };

  static uint32_t index(Node node) { return static_cast<uint32_t>(node); }
  const ClassInfo& class_of(uint32_t node) const { return set_.classes_[states_[node].class_index]; }
  std::span<const uint32_t> neighbours(uint32_t node) const { return adjacency_[node].first(states_[node].degree); }

  void build_adjacency() {
    adjacency_ = Adjacency(count_, [&](auto add) {
      graph_.for_each_edge([&](Node a, Node b) {
        add(index(a), index(b));
        add(index(b), index(a));
      });
    });
    preferences_ = Adjacency(count_, [&](auto add) {
      for (uint32_t i = 0; i < graph_.preferences_.size(); ++i) {
        add(index(graph_.preferences_[i].a), i);
        add(index(graph_.preferences_[i].b), i);
      }
    });
    states_.reserve(count_);
    result_.registers.reserve(count_);
    for (const InterferenceGraph::NodeInfo& node : graph_.nodes_) {
      states_.push_back({static_cast<uint32_t>(node.register_class), 0, 0, node.precolour != kNoRegister});
      result_.registers.push_back(node.precolour);
    }

    std::vector<uint32_t> seen_from(count_, UINT32_MAX);
    for (uint32_t node = 0; node < count_; ++node) {
      const std::span<uint32_t> list = adjacency_[node];
      const uint32_t* q = class_of(node).q.data();
      uint32_t degree = 0, pressure = 0;
      seen_from[node] = node;
      for (uint32_t other : list) {
        if (std::exchange(seen_from[other], node) == node) continue;
        list[degree++] = other;
        pressure += q[states_[other].class_index];
      }
      states_[node].degree = degree;
      states_[node].pressure = pressure;
    }
  }

  /// Pushes the node, and then every node above `sweep` that this makes trivially colourable.
  void remove(uint32_t node, uint32_t sweep) {
    states_[node].removed = true;
    stack_.push_back(node);
    // The top of the stack is the worklist: nodes whose neighbours have not been told yet.
    for (size_t next = stack_.size() - 1; next < stack_.size(); ++next) {
      const uint32_t removed_class = states_[stack_[next]].class_index;
      for (uint32_t other : neighbours(stack_[next])) {
        State& state = states_[other];
        if (state.removed) continue;
        const ClassInfo& info = class_of(other);
        state.pressure -= info.q[removed_class];
        if (other < sweep || state.pressure >= info.p) continue;
        state.removed = true;
        stack_.push_back(other);
      }
    }
  }

  float cost_over_benefit(uint32_t node, uint32_t pressure) const {
    return graph_.nodes_[node].spill_cost * static_cast<float>(std::max(class_of(node).p, 1u)) /
           static_cast<float>(std::max(pressure, 1u));
  }

  void simplify() {
    // From last to first, so that select meets the nodes in their own order.
    stack_.reserve(count_);
    for (uint32_t node = count_; node-- > 0;)
      if (!states_[node].removed && states_[node].pressure < class_of(node).p) remove(node, node);

    // Pressure only falls, so a stale key is too low: it is put right when it reaches the top.
    using Candidate = std::pair<float, uint32_t>;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
    for (uint32_t node = 0; node < count_; ++node)
      if (!states_[node].removed) candidates.emplace(cost_over_benefit(node, states_[node].pressure), node);
    while (!candidates.empty()) {
      const auto [key, node] = candidates.top();
      candidates.pop();
      if (states_[node].removed) continue;
      if (const float current = cost_over_benefit(node, states_[node].pressure); current > key)
        candidates.emplace(current, node);
      else
        remove(node, 0);
    }
  }

  struct Partner {
    uint32_t node;
    int64_t offset;  ///< What to add to its register.
  };

  Partner partner_of(uint32_t node, uint32_t preference_index) const {
    const InterferenceGraph::Preference& preference = graph_.preferences_[preference_index];
    if (index(preference.a) == node) return {index(preference.b), preference.offset};
    return {index(preference.a), -int64_t{preference.offset}};
  }

  Register if_available(Partner partner) const {
    const Register colour = result_.registers[partner.node];
    const int64_t wanted = colour + partner.offset;
    const bool available = colour != kNoRegister && wanted >= 0 && wanted < set_.count() &&
                           (available_[static_cast<size_t>(wanted) / 64] >> wanted % 64 & 1) != 0;
    return available ? static_cast<Register>(wanted) : kNoRegister;
  }

  Register choose(uint32_t node) const {
    for (uint32_t preference : preferences_[node])
      if (const Register colour = if_available(partner_of(node, preference)); colour != kNoRegister) return colour;

    // A partner with no register yet will want that of its own partners.
    constexpr size_t kLookAhead = 4;
    for (uint32_t preference : preferences_[node]) {
      const Partner near = partner_of(node, preference);
      if (result_.registers[near.node] != kNoRegister) continue;
      const std::span<const uint32_t> further = preferences_[near.node];
      for (uint32_t next : further.first(std::min(further.size(), kLookAhead))) {
        const Partner far = partner_of(near.node, next);
        if (const Register colour = if_available({far.node, near.offset + far.offset}); colour != kNoRegister)
          return colour;
      }
    }

    for (size_t i = 0; i < available_.size(); ++i)
      if (available_[i] != 0)
        return static_cast<Register>(i * 64 + static_cast<size_t>(std::countr_zero(available_[i])));
    return kNoRegister;
  }

  void select() {
    for (size_t i = stack_.size(); i-- > 0;) {
      const uint32_t node = stack_[i];
      available_.assign(class_of(node).members.size(), 0);
      for (uint32_t other : neighbours(node))
        if (const Register colour = result_.registers[other]; colour != kNoRegister)
          set_.block(available_, colour, class_of(other).size);
      RegisterSet::keep_unblocked_members(available_, class_of(node));
      result_.registers[node] = choose(node);
      if (result_.registers[node] == kNoRegister) result_.uncoloured.push_back(static_cast<Node>(node));
    }
  }

  void choose_spill() {
    float best = std::numeric_limits<float>::infinity();
    std::vector<bool> considered(count_);
    auto consider = [&](uint32_t node) {
      if (considered[node] || graph_.nodes_[node].precolour != kNoRegister) return;
      considered[node] = true;
      uint32_t pressure = 0;
      for (uint32_t other : neighbours(node)) pressure += class_of(node).q[states_[other].class_index];
      if (const float ratio = cost_over_benefit(node, pressure); ratio < best) {
        best = ratio;
        result_.spill = static_cast<Node>(node);
      }
    };
    for (Node failed : result_.uncoloured) {
      consider(index(failed));
      for (uint32_t other : neighbours(index(failed))) consider(other);
    }
  }

  const InterferenceGraph& graph_;
  const RegisterSet& set_;
  uint32_t count_;
  Adjacency adjacency_, preferences_;
  std::vector<State> states_;
  std::vector<uint32_t> stack_;
  RegisterSet::Bits available_;
  Colouring result_;
};

Colouring InterferenceGraph::colour() const { return Colourer(*this).run(); }

}  // namespace tepui::regalloc

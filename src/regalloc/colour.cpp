// Colours an interference graph: Chaitin's simplify and select with Briggs's optimism, for register classes after
// Runeson and Nyström, "Retargetable Graph-Coloring Register Allocation for Irregular Architectures".
//
// With k alike registers, a node with fewer than k neighbours can be coloured whatever those get. With classes, each
// neighbour counts for the most that it could take away:
//
//   p(B)      the number of members of class B
//   q(B, C)   the most members of B that one member of C can block
//
// The *pressure* on a node of class B is the sum of q(B, C) over its neighbours' classes C, and the node is *trivially
// colourable* if that is below p(B). Take four registers, as singles or as aligned pairs. A single has p = 4, and a
// pair beside it counts for 2. A pair has p = 2, and any neighbour counts for 1.
//
//  1. Simplify moves a trivially colourable node from the graph to a stack, which lowers the pressure on its
//     neighbours, and repeats. When there is none, it moves the node that is cheapest to spill, and hopes.
//  2. Select takes the nodes off the stack and gives each a register. A node then sees just the neighbours that it had
//     when it was removed, so only one that was removed in hope can fail.
//  3. If any failed, the best node to spill is named.
//
// Most graphs have room to spare, and need none of that. So the nodes first choose in their own order, which takes each
// edge once, from the end that it was given for. Only if one of them fails are the edges indexed and the steps taken.
//
// O(edges + nodes log nodes).
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <queue>
#include <utility>

#include "support/graph.hpp"
#include "tepui/regalloc.hpp"

namespace tepui::regalloc {

class Colourer {
 public:
  explicit Colourer(const InterferenceGraph& graph)
      : graph_(graph), set_(*graph.registers_), node_count_(static_cast<uint32_t>(graph.nodes_.size())) {}

  Colouring run() {
    index_nodes();
    if (colour_in_order()) return std::move(result_);
    index_edges();
    remove_repeats_and_sum_pressures();
    simplify();
    select();
    if (!result_.uncoloured.empty()) choose_spill();
    return std::move(result_);
  }

 private:
  using ClassInfo = RegisterSet::ClassInfo;

  struct State {
    uint32_t class_index;
    uint32_t degree = 0;      ///< How many distinct neighbours it has. They are the first in its list.
    uint32_t pressure = 0;    ///< From the neighbours that are still in the graph.
    bool is_settled = false;  ///< Simplify has no more to do with it: it is on the stack, or precoloured.
  };

  static uint32_t index(Node node) { return static_cast<uint32_t>(node); }
  const ClassInfo& class_of(uint32_t node) const { return set_.classes_[states_[node].class_index]; }
  std::span<const uint32_t> neighbours(uint32_t node) const { return adjacency_[node].first(states_[node].degree); }
  Register register_of(uint32_t node) const { return result_.registers[node]; }

  // Setting up.

  void index_edges() {
    adjacency_ = Adjacency(node_count_, [&](auto add) {
      graph_.for_each_edge([&](Node a, Node b) {
        add(index(a), index(b));
        add(index(b), index(a));
      });
    });
  }

  void index_nodes() {
    preferences_ = Adjacency(node_count_, [&](auto add) {
      for (uint32_t i = 0; i < graph_.preferences_.size(); ++i) {
        add(index(graph_.preferences_[i].a), i);
        add(index(graph_.preferences_[i].b), i);
      }
    });
    states_.reserve(node_count_);
    result_.registers.reserve(node_count_);
    for (const InterferenceGraph::NodeInfo& node : graph_.nodes_) {
      // A precoloured node never leaves the graph, so it presses on its neighbours to the end.
      states_.push_back(
          {.class_index = static_cast<uint32_t>(node.register_class), .is_settled = node.precolour != kNoRegister});
      result_.registers.push_back(node.precolour);
    }
  }

  /// A repeated edge, or one from a node to itself, must not count towards the pressure.
  void remove_repeats_and_sum_pressures() {
    std::vector<uint32_t> last_seen_from(node_count_, UINT32_MAX);
    for (uint32_t node = 0; node < node_count_; ++node) {
      const std::span<uint32_t> list = adjacency_[node];
      const std::span<const uint32_t> q = class_of(node).q;
      uint32_t degree = 0, pressure = 0;
      last_seen_from[node] = node;
      for (uint32_t other : list) {
        if (last_seen_from[other] == node) continue;
        last_seen_from[other] = node;
        list[degree++] = other;
        pressure += q[states_[other].class_index];
      }
      states_[node].degree = degree;
      states_[node].pressure = pressure;
    }
  }

  // Colouring in order.

  /// A file of more registers than this goes straight to simplify and select.
  using RegisterMask = std::array<uint64_t, 4>;

  /// What is known of a node while the nodes choose in order.
  struct Masks {
    RegisterMask taken = {};    ///< The registers that it keeps its neighbours out of. None until it has chosen.
    RegisterMask blocked = {};  ///< By the nodes that have chosen, and whose edges lead to it.
  };

  static void add_mask(RegisterMask& to, const RegisterMask& more) {
    for (size_t word = 0; word < to.size(); ++word) to[word] |= more[word];
  }

  /// Lists, for each node, the edges that were given from it: a single edge by its index, and a fan by its index after
  /// all those.
  Adjacency index_given_edges() const {
    const auto single_count = static_cast<uint32_t>(graph_.edges_.size());
    return Adjacency(node_count_, [&](auto add) {
      for (uint32_t i = 0; i < single_count; ++i) add(index(graph_.edges_[i].a), i);
      for (uint32_t i = 0; i < graph_.fans_.size(); ++i) add(index(graph_.fans_[i].node), single_count + i);
    });
  }

  std::span<const Node> far_ends(uint32_t given) const {
    if (given < graph_.edges_.size()) return {&graph_.edges_[given].b, 1};
    const size_t fan = given - graph_.edges_.size();
    const size_t first = fan == 0 ? 0 : graph_.fans_[fan - 1].end;
    return std::span(graph_.fan_others_).subspan(first, graph_.fans_[fan].end - first);
  }

  /// If it fails, only the precoloured nodes have registers afterwards.
  bool colour_in_order() {
    const size_t word_count = (size_t{set_.count()} + 63) / 64;
    if (word_count > RegisterMask().size()) return false;
    const Adjacency given = index_given_edges();
    std::vector<Masks> masks(node_count_);
    const auto take = [&](uint32_t node, bool has_later_neighbours) {
      set_.block(masks[node].taken, register_of(node), class_of(node).size);
      if (!has_later_neighbours) return;
      const RegisterMask taken = masks[node].taken;
      for (uint32_t edges : given[node])
        for (Node other : far_ends(edges)) add_mask(masks[index(other)].blocked, taken);
    };
    for (uint32_t node = 0; node < node_count_; ++node)
      if (states_[node].is_settled) take(node, true);

    for (uint32_t node = 0; node < node_count_; ++node) {
      if (states_[node].is_settled) continue;
      RegisterMask blocked = masks[node].blocked;
      uint32_t latest = node;
      for (uint32_t edges : given[node]) {
        for (Node other : far_ends(edges)) {
          add_mask(blocked, masks[index(other)].taken);
          latest = std::max(latest, index(other));
        }
      }
      available_.assign(blocked.begin(), blocked.begin() + static_cast<ptrdiff_t>(word_count));
      RegisterSet::keep_unblocked_members(available_, class_of(node));
      result_.registers[node] = choose_register(node);
      if (register_of(node) == kNoRegister) {
        for (uint32_t earlier = 0; earlier < node; ++earlier)
          result_.registers[earlier] = graph_.nodes_[earlier].precolour;
        return false;
      }
      take(node, latest > node);
    }
    return true;
  }

  // Simplify.

  bool is_trivially_colourable(uint32_t node) const { return states_[node].pressure < class_of(node).p; }

  /// Chaitin's cost over degree, with pressure / p for the degree, so that nodes of different classes can be compared.
  /// The node with the lowest metric is best spilled.
  float spill_metric(uint32_t node, uint32_t pressure) const {
    return graph_.nodes_[node].spill_cost * static_cast<float>(std::max(class_of(node).p, 1U)) /
           static_cast<float>(std::max(pressure, 1U));
  }

  void simplify() {
    // The sweep goes from last to first, so that select meets the nodes in their own order as far as it can. To keep
    // that order, a removal takes with it only nodes that the sweep has passed, and the others wait for their turn.
    // Afterwards no node that remains is trivially colourable.
    stack_.reserve(node_count_);
    for (uint32_t node = node_count_; node-- > 0;)
      if (!states_[node].is_settled && is_trivially_colourable(node)) remove(node, /*lowest_to_follow=*/node);
    remove_rest_optimistically();
  }

  void push(uint32_t node) {
    states_[node].is_settled = true;
    stack_.push_back(node);
  }

  /// Removes the node, and then those from `lowest_to_follow` up that this makes trivially colourable, and so on.
  void remove(uint32_t node, uint32_t lowest_to_follow) {
    // The stack from `next` up is the worklist: nodes whose neighbours have not been relieved yet.
    size_t next = stack_.size();
    push(node);
    for (; next < stack_.size(); ++next) {
      const uint32_t removed_class = states_[stack_[next]].class_index;
      for (uint32_t other : neighbours(stack_[next])) {
        if (states_[other].is_settled) continue;
        states_[other].pressure -= class_of(other).q[removed_class];
        if (other >= lowest_to_follow && is_trivially_colourable(other)) push(other);
      }
    }
  }

  void remove_rest_optimistically() {
    struct Candidate {
      float metric;
      uint32_t node;
      bool operator>(Candidate other) const { return std::pair(metric, node) > std::pair(other.metric, other.node); }
    };
    const auto up_to_date = [&](uint32_t node) {
      return Candidate{.metric = spill_metric(node, states_[node].pressure), .node = node};
    };
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> cheapest_first;
    for (uint32_t node = 0; node < node_count_; ++node)
      if (!states_[node].is_settled) cheapest_first.push(up_to_date(node));

    // The queue is not told when pressure falls. That only raises a metric, so an entry that is up to date when it
    // reaches the top is truly the cheapest, and any other goes back in.
    while (!cheapest_first.empty()) {
      const Candidate queued = cheapest_first.top();
      cheapest_first.pop();
      if (states_[queued.node].is_settled) continue;
      const Candidate current = up_to_date(queued.node);
      if (current.metric > queued.metric)
        cheapest_first.push(current);
      else
        remove(queued.node, /*lowest_to_follow=*/0);
    }
  }

  // Select.

  void select() {
    for (size_t i = stack_.size(); i-- > 0;) {
      const uint32_t node = stack_[i];
      find_available(node);
      const Register chosen = choose_register(node);
      result_.registers[node] = chosen;
      if (chosen == kNoRegister) result_.uncoloured.push_back(static_cast<Node>(node));
    }
  }

  /// Sets `available_` to the members of the node's class that no neighbour blocks.
  void find_available(uint32_t node) {
    // The same bits first collect the blocked registers, and are then turned into the answer in place.
    RegisterSet::Bits& blocked = available_;
    blocked.assign(class_of(node).members.size(), 0);
    for (uint32_t other : neighbours(node))
      if (register_of(other) != kNoRegister) set_.block(blocked, register_of(other), class_of(other).size);
    RegisterSet::keep_unblocked_members(blocked, class_of(node));
  }

  /// The node at the other end of a preference, and what to add to its register to meet that preference.
  struct Partner {
    uint32_t node;
    int64_t offset;
  };

  Partner partner_of(uint32_t node, uint32_t preference_index) const {
    const InterferenceGraph::Preference& preference = graph_.preferences_[preference_index];
    if (index(preference.a) == node) return {.node = index(preference.b), .offset = preference.offset};
    return {.node = index(preference.a), .offset = -int64_t{preference.offset}};
  }

  /// The register that would suit the partner, if the partner has one and that is available. Otherwise kNoRegister.
  Register register_to_suit(Partner partner) const {
    if (register_of(partner.node) == kNoRegister) return kNoRegister;
    const int64_t sum = register_of(partner.node) + partner.offset;
    if (sum < 0 || sum >= set_.count()) return kNoRegister;
    const auto wanted = static_cast<Register>(sum);
    const bool is_available = (available_[wanted / 64] >> wanted % 64 & 1) != 0;
    return is_available ? wanted : kNoRegister;
  }

  Register choose_register(uint32_t node) const {
    for (uint32_t preference : preferences_[node])
      if (const Register wanted = register_to_suit(partner_of(node, preference)); wanted != kNoRegister) return wanted;

    // A partner with no register yet will want to suit its own partners, so suiting those may meet both preferences.
    // Only its first few are tried, since it may have very many.
    constexpr size_t kMostSecondPreferences = 4;
    for (uint32_t preference : preferences_[node]) {
      const Partner near = partner_of(node, preference);
      if (register_of(near.node) != kNoRegister) continue;
      const std::span<const uint32_t> further = preferences_[near.node];
      for (uint32_t second : further.first(std::min(further.size(), kMostSecondPreferences))) {
        const Partner far = partner_of(near.node, second);
        const Register wanted = register_to_suit({.node = far.node, .offset = near.offset + far.offset});
        if (wanted != kNoRegister) return wanted;
      }
    }
    return lowest_available();
  }

  Register lowest_available() const {
    for (uint32_t word = 0; word < available_.size(); ++word)
      if (available_[word] != 0) return word * 64 + static_cast<Register>(std::countr_zero(available_[word]));
    return kNoRegister;
  }

  // Failure.

  /// Only spilling a node that failed, or a neighbour of one, can help. They are rated on the whole graph.
  void choose_spill() {
    float best = std::numeric_limits<float>::infinity();
    std::vector<bool> is_rated(node_count_);
    const auto rate = [&](uint32_t node) {
      if (is_rated[node] || graph_.nodes_[node].precolour != kNoRegister) return;
      is_rated[node] = true;
      uint32_t pressure = 0;
      for (uint32_t other : neighbours(node)) pressure += class_of(node).q[states_[other].class_index];
      if (const float metric = spill_metric(node, pressure); metric < best) {
        best = metric;
        result_.spill = static_cast<Node>(node);
      }
    };
    for (Node failed : result_.uncoloured) {
      rate(index(failed));
      for (uint32_t other : neighbours(index(failed))) rate(other);
    }
  }

  const InterferenceGraph& graph_;
  const RegisterSet& set_;
  uint32_t node_count_;
  Adjacency adjacency_;
  Adjacency preferences_;  ///< For each node, the indices of those that name it.
  std::vector<State> states_;
  std::vector<uint32_t> stack_;
  RegisterSet::Bits available_;
  Colouring result_;
};

Colouring InterferenceGraph::colour() const { return Colourer(*this).run(); }

}  // namespace tepui::regalloc

// Register allocation by graph colouring, for any machine and any IR. See examples/regalloc_pairs.cpp.
//
// The method is Chaitin's with Briggs's optimism, and classes after Runeson and Nyström, "Retargetable Graph-Coloring
// Register Allocation for Irregular Architectures". Time and memory grow with the edges. A register, class or node
// that does not exist is refused with std::out_of_range.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tepui::regalloc {

using Register = uint32_t;
inline constexpr Register kNoRegister = UINT32_MAX;

/// Both count from 0, in the order of their making.
enum class Class : uint32_t {};
enum class Node : uint32_t {};

/// A machine's registers. Make it once; any number of graphs and threads can then share it.
class RegisterSet {
 public:
  /// Registers 0 to `count` - 1. Each conflicts with itself, and those of a pair in `conflicts` with each other.
  explicit RegisterSet(uint32_t count, std::span<const std::pair<Register, Register>> conflicts = {});

  /// A class of the listed registers.
  Class add_class(std::span<const Register> members);
  /// A class of every run of `size` registers that starts at a multiple of `alignment`. A run is named by its first.
  Class add_tuple_class(uint32_t size, uint32_t alignment = 1);

  uint32_t count() const { return count_; }
  /// How many registers each member of the class covers.
  uint32_t size(Class of) const { return classes_.at(static_cast<size_t>(of)).size; }
  /// How many members the class has.
  uint32_t p(Class of) const { return classes_.at(static_cast<size_t>(of)).p; }
  /// The most members of `of` that one member of `by` can block.
  uint32_t q(Class of, Class by) const { return classes_.at(static_cast<size_t>(of)).q.at(static_cast<size_t>(by)); }

 private:
  friend class Colourer;
  using Bits = std::vector<uint64_t>;
  struct ClassInfo {
    uint32_t size, p;
    std::optional<uint32_t> alignment;  ///< Only a tuple class has one.
    Bits members;
    std::vector<uint32_t> q;  ///< For each class that may block this one.
  };

  Class add(uint32_t size, std::optional<uint32_t> alignment, Bits members);
  uint32_t most_blocked(const ClassInfo& of, const ClassInfo& by) const;
  /// Adds to `blocked` the registers from `first` on, and those that conflict with them.
  void block(std::span<uint64_t> blocked, Register first, uint32_t size) const {
    for (Register part = first; part < first + size; ++part) {
      blocked[part / 64] |= uint64_t{1} << part % 64;
      if (conflicts_.empty()) continue;
      for (Register other : conflicts_[part]) blocked[other / 64] |= uint64_t{1} << other % 64;
    }
  }
  /// Turns a set of blocked registers into the set of the members of the class that are still free.
  static void keep_unblocked_members(Bits& blocked, const ClassInfo& of);

  uint32_t count_;
  std::vector<std::vector<Register>> conflicts_;  ///< Empty if there are none.
  std::vector<ClassInfo> classes_;
};

struct Colouring {
  std::vector<Register> registers;  ///< For each node; kNoRegister for those in `uncoloured`.
  std::vector<Node> uncoloured;     ///< Empty on success. The other nodes' registers are valid either way.
  /// On failure, the node to spill: of the uncoloured ones and their neighbours, that with the least cost for the
  /// pressure it causes. None if all of them are precoloured or cost infinity.
  std::optional<Node> spill;

  Register operator[](Node node) const { return registers.at(static_cast<size_t>(node)); }
};

class InterferenceGraph {
 public:
  struct Edge {
    Node a, b;
  };

  /// `registers` must outlive the graph.
  explicit InterferenceGraph(const RegisterSet& registers) : registers_(&registers) {}

  /// Where there is room, nodes choose in the order they were added. For SSA values, dominance order is best.
  Node add_node(Class of, float spill_cost = 1);
  /// Fixes the node's register, which need not be in its class. Two such nodes are not checked against each other.
  void precolour(Node node, Register first);
  /// The nodes may not have conflicting registers. Repeats, and an edge from a node to itself, are harmless.
  void add_edge(Node a, Node b) { edges_.push_back({checked(a), checked(b)}); }
  /// An edge from `a` to each of `others`, in half the memory.
  void add_edges(Node a, std::span<const Node> others);
  /// Asks for `a`'s register to be `b`'s plus `offset`. A node tries its preferences in the order they were given.
  void prefer(Node a, Node b, int32_t offset = 0) { preferences_.push_back({checked(a), checked(b), offset}); }

  /// Makes room for so many nodes, and for a call of add_edges() and of prefer() for each.
  void reserve_nodes(size_t count) {
    nodes_.reserve(count);
    fans_.reserve(count);
    preferences_.reserve(count);
  }
  /// Makes room for so many edges from add_edge(), and from add_edges().
  void reserve_edges(size_t single, size_t together = 0) {
    edges_.reserve(single);
    fan_others_.reserve(together);
  }
  /// Those from add_edge().
  std::span<const Edge> edges() const { return edges_; }
  /// Calls `visit(a, b)` for those, and for those from add_edges().
  template <class Visit>
  void for_each_edge(Visit visit) const {
    for (const Edge edge : edges_) visit(edge.a, edge.b);
    size_t next = 0;
    for (const Fan& fan : fans_)
      for (; next < fan.end; ++next) visit(fan.node, fan_others_[next]);
  }

  Colouring colour() const;

  /// Edges are solid and preferences dashed. `label` may return any text: it is escaped.
  std::string to_graphviz(const std::function<std::string(Node)>& label, const Colouring* colouring = nullptr) const;

 private:
  friend class Colourer;
  struct NodeInfo {
    Class register_class;
    float spill_cost;
    Register precolour;
  };
  struct Preference {
    Node a, b;
    int32_t offset;
  };
  /// The edges of one call of add_edges().
  struct Fan {
    Node node;
    size_t end;  ///< Of its stretch of fan_others_, which begins where the previous fan's ends.
  };

  Node checked(Node node) const {
    (void)nodes_.at(static_cast<size_t>(node));
    return node;
  }

  const RegisterSet* registers_;
  std::vector<NodeInfo> nodes_;
  std::vector<Edge> edges_;
  std::vector<Fan> fans_;
  std::vector<Node> fan_others_;
  std::vector<Preference> preferences_;
};

}  // namespace tepui::regalloc

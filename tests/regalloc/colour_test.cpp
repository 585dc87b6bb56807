#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <random>

#include "tepui/regalloc.hpp"

namespace tepui::regalloc {
namespace {

/// A random machine and graph, with every member of every class spelled out.
struct Problem {
  struct ClassModel {
    uint32_t size;
    std::vector<Register> members;
  };

  explicit Problem(uint32_t seed) : random(seed), count(2 + below(seed % 8 == 0 ? 140 : 7)) {
    for (uint32_t i = below(3); i > 0; --i) conflicts.emplace_back(below(count), below(count));
    set = RegisterSet(count, conflicts);
    for (uint32_t i = 1 + below(3); i > 0; --i) add_class();
    for (uint32_t i = 1 + below(8); i > 0; --i) {
      class_of.push_back(below(classes.size()));
      graph.add_node(static_cast<Class>(class_of.back()));
    }
    for (uint32_t i = below(12); i > 0; --i) graph.add_edge(any_node(), any_node());
    for (uint32_t i = below(3); i > 0; --i) graph.add_edges(any_node(), std::vector{any_node(), any_node()});
    for (uint32_t i = below(4); i > 0; --i) graph.prefer(any_node(), any_node(), static_cast<int32_t>(below(5)) - 2);
  }

  uint32_t below(size_t limit) { return static_cast<uint32_t>(random() % limit); }
  Node any_node() { return static_cast<Node>(below(class_of.size())); }
  const ClassModel& model_of(Node node) const { return classes[class_of[static_cast<size_t>(node)]]; }

  void add_class() {
    ClassModel& model = classes.emplace_back(ClassModel{1 + below(std::min(count, 3u)), {}});
    if (model.size == 1) {
      for (Register member = 0; member < count; ++member)
        if (below(4) != 0) model.members.push_back(member);
      set.add_class(model.members);
    } else {
      const uint32_t alignment = 1 + below(3);
      for (Register first = 0; first + model.size <= count; first += alignment) model.members.push_back(first);
      set.add_tuple_class(model.size, alignment);
    }
  }

  bool collide(Register a, uint32_t a_size, Register b, uint32_t b_size) const {
    auto in_a = [&](Register part) { return part - a < a_size; };
    auto in_b = [&](Register part) { return part - b < b_size; };
    return in_a(b) || in_b(a) || std::ranges::any_of(conflicts, [&](std::pair<Register, Register> pair) {
             return (in_a(pair.first) && in_b(pair.second)) || (in_a(pair.second) && in_b(pair.first));
           });
  }

  std::vector<Node> neighbours(Node node) const {
    std::vector<Node> found;
    std::vector<InterferenceGraph::Edge> edges;
    graph.for_each_edge([&](Node a, Node b) { edges.push_back({a, b}); });
    for (InterferenceGraph::Edge edge : edges) {
      const Node other = edge.a == node ? edge.b : edge.b == node ? edge.a : node;
      if (other != node && std::ranges::count(found, other) == 0) found.push_back(other);
    }
    return found;
  }

  bool is_blocked(Node node, Register at, const Colouring& colouring) const {
    return std::ranges::any_of(neighbours(node), [&](Node other) {
      return colouring[other] != kNoRegister &&
             collide(at, model_of(node).size, colouring[other], model_of(other).size);
    });
  }

  /// Whether some order removes every node by the p/q test, in which case colouring must succeed.
  bool simplifies() const {
    std::vector<bool> removed(class_of.size());
    for (size_t round = 0; round < class_of.size(); ++round) {
      for (size_t node = 0; node < class_of.size(); ++node) {
        const auto own = static_cast<Class>(class_of[node]);
        uint32_t pressure = 0;
        for (Node other : neighbours(static_cast<Node>(node)))
          if (const auto index = static_cast<size_t>(other); !removed[index])
            pressure += set.q(own, static_cast<Class>(class_of[index]));
        if (pressure < set.p(own)) removed[node] = true;
      }
    }
    return std::ranges::count(removed, false) == 0;
  }

  std::mt19937 random;
  uint32_t count;
  std::vector<std::pair<Register, Register>> conflicts;
  std::vector<ClassModel> classes;
  std::vector<uint32_t> class_of;
  RegisterSet set{0};
  InterferenceGraph graph{set};
};

TEST(RegisterSet, PAndQMatchTheirDefinitions) {
  for (uint32_t seed = 0; seed < 500; ++seed) {
    const Problem problem(seed);
    for (uint32_t b = 0; b < problem.classes.size(); ++b) {
      const Problem::ClassModel& of = problem.classes[b];
      ASSERT_EQ(problem.set.p(static_cast<Class>(b)), of.members.size());
      for (uint32_t c = 0; c < problem.classes.size(); ++c) {
        ptrdiff_t most = 0;
        for (Register blocker : problem.classes[c].members)
          most = std::max(most, std::ranges::count_if(of.members, [&](Register member) {
                            return problem.collide(member, of.size, blocker, problem.classes[c].size);
                          }));
        ASSERT_EQ(problem.set.q(static_cast<Class>(b), static_cast<Class>(c)), most) << seed;
      }
    }
  }
}

TEST(Colouring, IsValidAndFailsOnlyWhereItMust) {
  for (uint32_t seed = 0; seed < 5000; ++seed) {
    const Problem problem(seed);
    const Colouring colouring = problem.graph.colour();
    ASSERT_TRUE(colouring.uncoloured.empty() || !problem.simplifies()) << seed;
    ASSERT_EQ(colouring.spill.has_value(), !colouring.uncoloured.empty()) << seed;
    for (size_t i = 0; i < problem.class_of.size(); ++i) {
      const auto node = static_cast<Node>(i);
      const std::vector<Register>& members = problem.model_of(node).members;
      if (std::ranges::count(colouring.uncoloured, node) == 1) {
        ASSERT_EQ(colouring[node], kNoRegister);
        for (Register member : members) ASSERT_TRUE(problem.is_blocked(node, member, colouring)) << seed;
      } else {
        ASSERT_EQ(std::ranges::count(members, colouring[node]), 1) << seed;
        ASSERT_FALSE(problem.is_blocked(node, colouring[node], colouring)) << seed;
      }
    }
  }
}

class TwoRegisters : public testing::Test {
 protected:
  Node add(float cost = 1) { return graph_.add_node(single_, cost); }

  RegisterSet set_{2};
  Class single_ = set_.add_tuple_class(1);
  InterferenceGraph graph_{set_};
};

TEST_F(TwoRegisters, OptimismColoursASquare) {
  const std::vector<Node> nodes = {add(), add(), add(), add()};
  for (size_t i = 0; i < 4; ++i) graph_.add_edge(nodes[i], nodes[(i + 1) % 4]);
  EXPECT_TRUE(graph_.colour().uncoloured.empty());
}

// Pushing all that remain at once would colour the ring in an arbitrary order, and fail.
TEST_F(TwoRegisters, SimplifyResumesAfterEachOptimisticNode) {
  constexpr size_t kRing = 100;
  for (size_t i = 0; i < kRing; ++i) add();
  for (size_t i = 0; i < kRing; ++i)
    graph_.add_edge(static_cast<Node>(i * 37 % kRing), static_cast<Node>((i + 1) * 37 % kRing));
  EXPECT_TRUE(graph_.colour().uncoloured.empty());
}

// A matrix for these nodes would take 125 GB, and the path comes apart one node at a time.
TEST_F(TwoRegisters, AMillionNodesNeedNoMatrixAndNoRescan) {
  for (Node last = add(); static_cast<uint32_t>(last) < 1'000'000;) {
    const Node next = add();
    graph_.add_edge(last, next);
    last = next;
  }
  EXPECT_TRUE(graph_.colour().uncoloured.empty());
}

TEST_F(TwoRegisters, ARepeatedEdgeCountsOnce) {
  const Node a = add(), b = add(), cheap = add(0.5F);
  for (int i = 0; i < 10; ++i) graph_.add_edge(a, b);
  graph_.add_edge(a, cheap);
  graph_.add_edge(b, cheap);
  EXPECT_EQ(graph_.colour().spill, cheap);
}

TEST_F(TwoRegisters, ARepeatedMemberCountsOnce) { EXPECT_EQ(set_.p(set_.add_class(std::vector<Register>{1, 1})), 1u); }

TEST_F(TwoRegisters, FailureNamesTheNode) {
  const Node a = add(), b = add(), stuck = add(std::numeric_limits<float>::infinity());
  graph_.precolour(a, 1);
  graph_.precolour(b, 0);
  graph_.add_edge(a, stuck);
  graph_.add_edge(b, stuck);
  const Colouring colouring = graph_.colour();
  EXPECT_EQ(colouring.uncoloured, std::vector{stuck});
  EXPECT_EQ(colouring[a], 1u);
  EXPECT_FALSE(colouring.spill);
}

TEST_F(TwoRegisters, APreferenceReachesThroughAnUncolouredNode) {
  const Node a = add(), b = add(), fixed = add();
  graph_.precolour(fixed, 1);
  graph_.prefer(a, b);
  graph_.prefer(b, fixed);
  EXPECT_EQ(graph_.colour().registers, (std::vector<Register>{1, 1, 1}));
}

TEST_F(TwoRegisters, WhatDoesNotExistIsRefused) {
  EXPECT_THROW(graph_.add_edge(add(), Node{7}), std::out_of_range);
  EXPECT_THROW(graph_.add_node(Class{1}), std::out_of_range);
  EXPECT_THROW(graph_.precolour(add(), 2), std::out_of_range);
  EXPECT_THROW(set_.add_tuple_class(3), std::out_of_range);
}

TEST_F(TwoRegisters, PrintsEachEdgeOnceAndLabelsAsText) {
  const Node a = add(), b = add();
  graph_.add_edge(a, b);
  graph_.add_edge(b, a);
  const Colouring colouring = graph_.colour();
  EXPECT_EQ(graph_.to_graphviz([](Node) { return "\"x"; }, &colouring),
            "graph interference {\n  n0 [label=\"\\\"x\\nr0\"];\n  n1 [label=\"\\\"x\\nr1\"];\n  n0 -- n1;\n}\n");
}

}  // namespace
}  // namespace tepui::regalloc

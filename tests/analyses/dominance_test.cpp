#include "analyses/dominance.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analyses/dominance_text.hpp"

namespace tepui::analyses {
namespace {

/// The definition itself: `a` dominates `b` if removing `a` cuts `b` off from the entry.
class Model {
 public:
  Model(const Graph& graph, uint32_t entry) {
    for (uint32_t removed = 0; removed <= graph.size(); ++removed) {
      std::vector<bool>& seen = reached_without_.emplace_back(graph.size());
      for (std::vector<uint32_t> stack{entry}; !stack.empty();) {
        const uint32_t node = stack.back();
        stack.pop_back();
        if (node == removed || seen[node]) continue;
        seen[node] = true;
        for (uint32_t successor : graph.successors(node)) stack.push_back(successor);
      }
    }
  }

  bool reachable(uint32_t node) const { return reached_without_.back()[node]; }
  bool dominates(uint32_t a, uint32_t b) const { return reachable(b) && !reached_without_[a][b]; }

 private:
  std::vector<std::vector<bool>> reached_without_;
};

void expect_agreement(const Graph& graph, uint32_t entry) {
  const Dominance dominance(graph, entry);
  const Model model(graph, entry);
  const Adjacency frontiers = dominance.frontiers(graph);
  for (uint32_t a = 0; a < graph.size(); ++a) {
    ASSERT_EQ(dominance.reachable(a), model.reachable(a));
    std::vector<uint32_t> frontier;
    for (uint32_t b = 0; b < graph.size(); ++b) {
      ASSERT_EQ(dominance.dominates(a, b), model.dominates(a, b));
      const bool strictly = a != b && model.dominates(a, b);
      if (!strictly && std::ranges::any_of(graph.predecessors(b), [&](uint32_t p) { return model.dominates(a, p); }))
        frontier.push_back(b);

      bool immediately = strictly;
      for (uint32_t c = 0; c < graph.size(); ++c) {
        if (c != a && c != b && model.dominates(a, c) && model.dominates(c, b)) immediately = false;
        if (!model.reachable(a) || !model.reachable(b)) continue;
        ASSERT_EQ(model.dominates(c, dominance.common_dominator(a, b)), model.dominates(c, a) && model.dominates(c, b));
      }
      ASSERT_EQ(dominance.immediate_dominator(b) == a, immediately);
      ASSERT_EQ(std::ranges::count(dominance.children(a), b), immediately ? 1 : 0);
    }
    ASSERT_TRUE(std::ranges::equal(frontiers[a], frontier));
  }
}

TEST(Dominance, AgreesWithTheDefinitionOnRandomGraphs) {
  for (uint32_t seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
    const uint32_t size = 1 + below(16);
    std::vector<Graph::Edge> edges(below(3 * size));
    for (Graph::Edge& edge : edges) edge = {below(size), below(size)};
    expect_agreement(Graph(size, edges), below(size));
  }
}

TEST(Dominance, IgnoresUnreachablePredecessors) {
  const Graph graph(4, std::vector<Graph::Edge>{{3, 2}, {0, 1}, {1, 2}});
  const Dominance dominance(graph);
  EXPECT_EQ(dominance.immediate_dominator(2), 1u);
  EXPECT_EQ(dominance.immediate_dominator(3), Dominance::kNone);
  EXPECT_EQ(dominance.common_dominator(3, 2), 2u);
}

TEST(Dominance, DoesNotAssumeThatLayoutIsReversePostorder) {
  expect_agreement(Graph(5, std::vector<Graph::Edge>{{0, 4}, {4, 3}, {4, 2}, {3, 1}, {2, 1}, {1, 4}}), 0);
}

TEST(Dominance, HandlesALongChainOfEarlyExits) {
  constexpr uint32_t kExit = 300'000;
  std::vector<Graph::Edge> edges;
  for (uint32_t node = 0; node < kExit; ++node) edges.insert(edges.end(), {{node, node + 1}, {node, kExit}});
  const Dominance dominance(Graph(kExit + 1, edges));
  EXPECT_EQ(dominance.immediate_dominator(kExit), 0u);
  EXPECT_TRUE(dominance.dominates(1, kExit - 1));
}

TEST(Dominance, PrintsLabelsAsText) {
  const Graph graph(3, std::vector<Graph::Edge>{{0, 1}, {0, 2}, {1, 2}});
  const Dominance dominance(graph);
  const NodeLabel label = [](uint32_t node) { return node == 1 ? "\"];\\N" : std::to_string(node); };
  EXPECT_NE(cfg_to_graphviz(graph, "f", label).find(R"(n1 [label="\"];\\N"];)"), std::string::npos);
  EXPECT_EQ(dominator_tree_to_graphviz(dominance, "f", label).find("n1 -> n2"), std::string::npos);
  EXPECT_EQ(frontiers_to_string(graph, dominance, [](uint32_t n) { return std::to_string(n); }),
            "0: {}\n1: {2}\n2: {}\n");
}

}  // namespace
}  // namespace tepui::analyses

// A directed graph over the nodes 0 to size - 1, in flat arrays.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tepui {

/// For each key, a list of numbers in the order they were given.
class Adjacency {
 public:
  Adjacency() = default;

  /// `for_each_pair(add)` is called twice, and must call `add(key, item)` for the same pairs each time.
  template <class ForEachPair>
  Adjacency(size_t key_count, ForEachPair for_each_pair) : starts_(key_count + 2) {
    for_each_pair([&](uint32_t key, uint32_t) { ++starts_[key + 2]; });
    for (size_t i = 2; i < starts_.size(); ++i) starts_[i] += starts_[i - 1];
    items_.resize(starts_.back());
    for_each_pair([&](uint32_t key, uint32_t item) { items_[starts_[key + 1]++] = item; });
  }

  std::span<const uint32_t> operator[](uint32_t key) const {
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }
  std::span<uint32_t> operator[](uint32_t key) {
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }

 private:
  std::vector<uint32_t> starts_, items_;
};

class Graph {
 public:
  struct Edge {
    uint32_t from, to;
  };

  Graph() = default;
  /// Successors and predecessors keep the order of `edges`. Parallel edges and self-loops are allowed.
  Graph(uint32_t size, std::span<const Edge> edges)
      : size_(size),
        successors_(size,
                    [&](auto add) {
                      for (Edge edge : edges) add(edge.from, edge.to);
                    }),
        predecessors_(size, [&](auto add) {
          for (Edge edge : edges) add(edge.to, edge.from);
        }) {}

  uint32_t size() const { return size_; }
  std::span<const uint32_t> successors(uint32_t node) const { return successors_[node]; }
  std::span<const uint32_t> predecessors(uint32_t node) const { return predecessors_[node]; }

 private:
  uint32_t size_ = 0;
  Adjacency successors_, predecessors_;
};

}  // namespace tepui

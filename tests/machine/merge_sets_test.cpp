// Liveness and merge sets against models that know every live name at every step.
#include "machine/merge_sets.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "generator.hpp"

namespace tepui::machine {
namespace {

class Model {
 public:
  explicit Model(const BankView& view)
      : view_(view), live_in_(view.cfg->size()), live_after_(view.steps.size()), contents_(view.names.size()) {
    while (iterate_liveness()) {
    }
    for (uint32_t i = 0; i < contents_.size(); ++i)
      for (uint32_t part = 0; part < view.names[Name(i)].size; ++part) contents_[Name(i)].emplace_back(Name(i), part);
    for (const Step& step : view.steps) {
      if (step.kind != Step::Kind::Copy) continue;
      view.for_each_piece(step, [&](const Piece& piece) {
        if (!view.is_tracked(piece.use)) return;
        std::copy_n(&contents_[piece.use.name][piece.use_offset], piece.size,
                    &contents_[piece.definition.name][piece.definition_offset]);
      });
    }
  }

  const std::set<Name>& live_in(uint32_t node) const { return live_in_[node]; }
  const std::set<Name>& live_after(uint32_t step) const { return live_after_[step]; }

  /// Whether the two could not both be live with `a` placed `offset` registers above `b`.
  bool clash(Name a, Name b, int64_t offset) const {
    for (int64_t part = 0; part < std::ssize(contents_[a]); ++part)
      if (const auto other = static_cast<size_t>(part + offset);
          other < contents_[b].size() && contents_[a][static_cast<size_t>(part)] != contents_[b][other])
        return true;
    return false;
  }

  /// Each definition with each name that is live or defined there.
  std::vector<std::pair<Name, Name>> intersections() const {
    std::vector<std::pair<Name, Name>> pairs;
    for (uint32_t step = 0; step < view_.steps.size(); ++step) {
      for (const StepOperand& definition : view_.definitions(view_.steps[step])) {
        for (uint32_t phi = step; view_.steps[step].kind == Step::Kind::Phi && view_.steps[phi].kind == Step::Kind::Phi;
             ++phi)
          pairs.emplace_back(definition.name, view_.definitions(view_.steps[phi])[0].name);
        for (Name other : live_after_[step]) pairs.emplace_back(definition.name, other);
        for (const StepOperand& other : view_.definitions(view_.steps[step]))
          pairs.emplace_back(definition.name, other.name);
      }
    }
    return pairs;
  }

 private:
  bool iterate_liveness() {
    bool changed = false;
    for (uint32_t node = 0; node < view_.cfg->size(); ++node) {
      std::set<Name> live;
      auto read = [&](const StepOperand& use) {
        if (view_.is_tracked(use)) live.insert(use.name);
      };
      for (uint32_t successor : view_.cfg->successors(node))
        live.insert(live_in_[successor].begin(), live_in_[successor].end());
      view_.for_each_outgoing(node, [&](const StepOperand&, const StepOperand& use) { read(use); });
      for (uint32_t index = view_.end_step(node); index-- > view_.block_starts[node];) {
        const Step& step = view_.steps[index];
        live_after_[index] = live;
        for (const StepOperand& definition : view_.definitions(step)) live.erase(definition.name);
        if (step.kind != Step::Kind::Phi) std::ranges::for_each(view_.uses(step), read);
      }
      changed |= live != live_in_[node];
      live_in_[node] = live;
    }
    return changed;
  }

  const BankView& view_;
  std::vector<std::set<Name>> live_in_, live_after_;
  Table<Name, std::vector<std::pair<Name, uint32_t>>> contents_;
};

/// In half of them copies are not propagated, so that many names are equal.
void for_each_view(void (*test)(const BankView&, const Liveness&, const Model&)) {
  for (uint32_t seed = 0; seed < 300 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Function function =
        generate_function(seed, {.statements = 50, .tuples = seed % 3 != 0, .constraints = false});
    const Cfg cfg(function, seed % 2 == 0 ? Edge::Linear : Edge::Logical);
    BankView view = extract_bank(function, seed % 2 == 0 ? kScalarBank : kVectorBank, cfg);
    if (seed % 4 < 2) simplify(view);
    const Liveness liveness(view);
    test(view, liveness, Model(view));
  }
}

TEST(Liveness, AgreesWithIterationToAFixedPoint) {
  for_each_view([](const BankView& view, const Liveness& liveness, const Model& model) {
    auto size_of = [&](const std::set<Name>& names) {
      uint32_t size = 0;
      for (Name name : names) size += view.names[name].size;
      return size;
    };
    for (uint32_t node = 0; node < view.cfg->size(); ++node) {
      std::set<Name> live_in;
      liveness.for_each_live_in(node, [&](Name name) { live_in.insert(name); });
      ASSERT_EQ(live_in, model.live_in(node));
      uint32_t demand = size_of(live_in);
      for (uint32_t step = view.block_starts[node]; step < view.end_step(node); ++step) {
        std::set<Name> held = model.live_after(step);
        for (const StepOperand& definition : view.definitions(view.steps[step])) {
          ASSERT_EQ(definition.last, !held.contains(definition.name));
          held.insert(definition.name);
        }
        demand = std::max(demand, size_of(held));
      }
      ASSERT_EQ(liveness.demand(node), demand);
    }
  });
}

TEST(MergeSets, NeverHoldDifferentValuesAtOnce) {
  for_each_view([](const BankView& view, const Liveness& liveness, const Model& model) {
    const MergeSets sets(view, liveness);
    for (const auto& [a, b] : model.intersections()) {
      ASSERT_EQ(sets.offset(a) % view.names[a].alignment, 0u);
      ASSERT_FALSE(sets.leader(a) == sets.leader(b) && model.clash(a, b, int64_t{sets.offset(a)} - sets.offset(b)));
    }
  });
}

TEST(MergeSets, LeaveOnlyCopiesBetweenSetsThatInterfere) {
  for_each_view([](const BankView& view, const Liveness& liveness, const Model& model) {
    const MergeSets sets(view, liveness);
    const std::vector<std::pair<Name, Name>> pairs = model.intersections();
    for (const Affinity& copy : sets.affinities()) {
      const Name a = sets.leader(copy.to), b = sets.leader(copy.from);
      if (a == b || view.names[a].size > 1 || view.names[b].size > 1) continue;
      ASSERT_TRUE(std::ranges::any_of(pairs, [&](std::pair<Name, Name> pair) {
        const Name first = sets.leader(pair.first), second = sets.leader(pair.second);
        return std::minmax(first, second) == std::minmax(a, b) && model.clash(pair.first, pair.second, 0);
      }));
    }
  });
}

}  // namespace
}  // namespace tepui::machine

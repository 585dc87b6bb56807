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
  explicit Model(const Program& program)
      : program_(program),
        live_in_(program.cfg->size()),
        live_after_(program.steps.size()),
        contents_(program.names.size()) {
    while (iterate_liveness()) {
    }
    for (uint32_t i = 0; i < contents_.size(); ++i)
      for (uint32_t part = 0; part < program.names[Name(i)].size; ++part)
        contents_[Name(i)].emplace_back(Name(i), part);
    for (const Step& step : program.steps) {
      if (step.kind != Step::Kind::Copy) continue;
      program.for_each_piece(
          step, [&](const Access& definition, uint32_t to, const Access& use, uint32_t from, uint32_t size) {
            if (program.is_tracked(use)) std::copy_n(&contents_[use.name][from], size, &contents_[definition.name][to]);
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
    for (uint32_t step = 0; step < program_.steps.size(); ++step) {
      for (const Access& definition : program_.definitions(program_.steps[step])) {
        for (uint32_t phi = step;
             program_.steps[step].kind == Step::Kind::Phi && program_.steps[phi].kind == Step::Kind::Phi; ++phi)
          pairs.emplace_back(definition.name, program_.definitions(program_.steps[phi])[0].name);
        for (Name other : live_after_[step]) pairs.emplace_back(definition.name, other);
        for (const Access& other : program_.definitions(program_.steps[step]))
          pairs.emplace_back(definition.name, other.name);
      }
    }
    return pairs;
  }

 private:
  bool iterate_liveness() {
    bool changed = false;
    for (uint32_t node = 0; node < program_.cfg->size(); ++node) {
      std::set<Name> live;
      auto read = [&](const Access& use) {
        if (program_.is_tracked(use)) live.insert(use.name);
      };
      for (uint32_t successor : program_.cfg->successors(node))
        live.insert(live_in_[successor].begin(), live_in_[successor].end());
      program_.for_each_outgoing(node, [&](const Access&, const Access& use) { read(use); });
      for (uint32_t index = program_.end_step(node); index-- > program_.block_starts[node];) {
        const Step& step = program_.steps[index];
        live_after_[index] = live;
        for (const Access& definition : program_.definitions(step)) live.erase(definition.name);
        if (step.kind != Step::Kind::Phi) std::ranges::for_each(program_.uses(step), read);
      }
      changed |= live != live_in_[node];
      live_in_[node] = live;
    }
    return changed;
  }

  const Program& program_;
  std::vector<std::set<Name>> live_in_, live_after_;
  Table<Name, std::vector<std::pair<Name, uint32_t>>> contents_;
};

/// In half of them copies are not propagated, so that many names are equal.
void for_each_program(void (*test)(const Program&, const Liveness&, const Model&)) {
  for (uint32_t seed = 0; seed < 300 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Function function =
        generate_function(seed, {.statements = 50, .tuples = seed % 3 != 0, .constraints = false});
    const Cfg cfg(function, seed % 2 == 0 ? Edge::Linear : Edge::Logical);
    Program program = extract_program(function, seed % 2 == 0 ? kScalarBank : kVectorBank, cfg);
    if (seed % 4 < 2) simplify(program);
    const Liveness liveness(program);
    test(program, liveness, Model(program));
  }
}

TEST(Liveness, AgreesWithIterationToAFixedPoint) {
  for_each_program([](const Program& program, const Liveness& liveness, const Model& model) {
    auto size_of = [&](const std::set<Name>& names) {
      uint32_t size = 0;
      for (Name name : names) size += program.names[name].size;
      return size;
    };
    for (uint32_t node = 0; node < program.cfg->size(); ++node) {
      std::set<Name> live_in;
      liveness.for_each_live_in(node, [&](Name name) { live_in.insert(name); });
      ASSERT_EQ(live_in, model.live_in(node));
      uint32_t demand = size_of(live_in);
      for (uint32_t step = program.block_starts[node]; step < program.end_step(node); ++step) {
        std::set<Name> held = model.live_after(step);
        for (const Access& definition : program.definitions(program.steps[step])) {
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
  for_each_program([](const Program& program, const Liveness& liveness, const Model& model) {
    const MergeSets sets(program, liveness);
    for (const auto& [a, b] : model.intersections()) {
      ASSERT_EQ(sets.offset(a) % program.names[a].alignment, 0u);
      ASSERT_FALSE(sets.leader(a) == sets.leader(b) && model.clash(a, b, int64_t{sets.offset(a)} - sets.offset(b)));
    }
  });
}

TEST(MergeSets, LeaveOnlyCopiesBetweenSetsThatInterfere) {
  for_each_program([](const Program& program, const Liveness& liveness, const Model& model) {
    const MergeSets sets(program, liveness);
    const std::vector<std::pair<Name, Name>> pairs = model.intersections();
    for (const Affinity& copy : sets.affinities()) {
      const Name a = sets.leader(copy.a), b = sets.leader(copy.b);
      if (a == b || program.names[a].size > 1 || program.names[b].size > 1) continue;
      ASSERT_TRUE(std::ranges::any_of(pairs, [&](std::pair<Name, Name> pair) {
        const Name first = sets.leader(pair.first), second = sets.leader(pair.second);
        return std::minmax(first, second) == std::minmax(a, b) && model.clash(pair.first, pair.second, 0);
      }));
    }
  });
}

}  // namespace
}  // namespace tepui::machine

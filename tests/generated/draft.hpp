// A program while it is being generated: its random choices, and its memory.
#pragma once

#include <initializer_list>
#include <random>

#include "generated/program.hpp"

namespace tepui::generated {

/// A seed must give the same program with every compiler and library. So this uses no distribution of the library's,
/// and no two arguments of one call may both draw from it.
class Random {
 public:
  explicit Random(uint32_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  uint32_t below(size_t bound) { return static_cast<uint32_t>(engine_() % bound); }
  uint32_t between(uint32_t least, uint32_t most) { return least + below(most - least + 1); }
  bool chance(uint32_t percent) { return below(100) < percent; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

/// The variables that every program has, whether it uses them or not.
struct Memory {
  // These are never written.
  VariableId push, parameters, inputs;
  // Each invocation owns a part of these.
  VariableId words;    ///< kOwnWords in a row.
  VariableId quads;    ///< The same words, as uvec4s.
  VariableId columns;  ///< kOwnColumns words, each in a row that has one for every invocation.
  VariableId records, results, planes;
  VariableId cells;  ///< In shared memory.
  /// Structs in a buffer and in shared memory, of which each member is the target of one commutative atomic.
  VariableId totals, tally;
};
inline constexpr uint32_t kOwnWords = 8;
inline constexpr uint32_t kOwnColumns = 4;

class Draft {
 public:
  /// Chooses the features, the grid, the types and the resources.
  explicit Draft(uint32_t seed);

  /// Returns one of `among` that the program may use, if there is one.
  std::optional<Scalar> any_scalar(Scalars among);
  Type any_basic_type();
  Type any_aggregate();
  Type any_type();
  Number any_number(Scalar scalar);
  VariableId add_variable(std::string_view prefix, Type type);

  Random random;
  Program program;
  Memory memory = {};
  /// The atomic for each member of `totals` and `tally`.
  std::vector<Expression::AtomicKind> total_atomics;

 private:
  void choose_features();
  void choose_grid();
  void choose_types();
  void add_resources();
  Type any_member_type(uint32_t most_scalars);
  Layout any_layout();
  void fill(const Type& type, std::vector<Number>& contents);
  VariableId add_resource(Variable variable);
  Type totals_type();

  std::vector<Scalar> scalars_;   ///< A program keeps to a few, so that its values meet. The likelier ones repeat.
  std::vector<Type> aggregates_;  ///< The same holds for these.
};

}  // namespace tepui::generated

// Runs a Program slowly, to see what the shader itself does with its inputs. Its results are never what a target is
// held to where Vulkan's will do: they only show how far two right answers may be apart.
#pragma once

#include <set>

#include "analyses/reflection.hpp"
#include "verify/arithmetic.hpp"

namespace tepui::verify {

/// Something that the shader did, after which any result is right.
struct Fault {
  enum class Kind : uint8_t { Race, OutOfRange, Endless, Nan };  // The last only if the program checks for those.

  Kind kind;
  std::string text;
  /// For an endless run that is proved to be: the step where it polls memory that nothing will change.
  std::optional<uint32_t> waits_at;
};

/// A scalar that the shader read at a fixed place in a buffer or the push constants.
struct Parameter {
  std::optional<size_t> buffer;
  uint32_t offset = 0;

  friend auto operator<=>(const Parameter&, const Parameter&) = default;
};

/// The ways in which a step has run. A miscompile often shows in only one of them.
enum class Behaviour : uint16_t {
  None = 0,
  Reached = 1 << 0,
  NoLaneEnters = 1 << 1,  ///< An If.
  AllLanesEnter = 1 << 2,
  SomeLanesEnter = 1 << 3,
  Rejoins = 1 << 4,       ///< An Exit, at whose target other lanes wait already.
  WithAllLanes = 1 << 5,  ///< An operation across lanes.
  WithSomeLanes = 1 << 6,
  WithoutFirstLane = 1 << 7,
  Wraps = 1 << 8,           ///< A sum or a product of integers.
  FusingShows = 1 << 9,     ///< A sum that must not be fused with a product, and would then come out differently.
  MeetsInfinity = 1 << 10,  ///< An operation that must keep such values.
  MeetsNan = 1 << 11,
  MeetsNegativeZero = 1 << 12,
};
TEPUI_FLAG_OPERATORS(Behaviour)

struct Trace {
  std::optional<Fault> fault;         ///< The run stops at the first.
  std::vector<Behaviour> behaviours;  ///< For each step.
  uint64_t work = 0;                  ///< Steps, times their active lanes and a little more.
  uint64_t undefined = 0;             ///< How many results were.
  bool has_atomics = false;
  std::set<Parameter> parameters;
};

struct Limit {
  uint64_t work = UINT64_MAX;
  std::optional<double> seconds;
};

/// Leaves the results in `job`, as a device does. A variation goes on past a race or an access out of range.
Trace interpret(const Program& program, const analyses::Reflection& reflection, runtime::Job& job, Limit limit,
                Variation variation = {});

}  // namespace tepui::verify

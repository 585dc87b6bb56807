// Runs a Program slowly, to see what the shader itself does with its inputs. Its results are never what a target is
// held to where Vulkan's will do: they only show how far two right answers may be apart.
#pragma once

#include <set>

#include "analyses/reflection.hpp"
#include "verify/arithmetic.hpp"

namespace tepui::verify {

/// Something that the shader did, after which any result is right.
struct Fault {
  enum class Kind : uint8_t { Race, OutOfRange, Endless };

  Kind kind;
  std::string text;
};

/// A scalar that the shader read at a fixed place in a buffer or the push constants.
struct Parameter {
  std::optional<size_t> buffer;
  uint32_t offset = 0;

  friend auto operator<=>(const Parameter&, const Parameter&) = default;
};

struct Trace {
  std::optional<Fault> fault;  ///< The run stops at the first.
  std::vector<bool> reached;   ///< For each step.
  uint64_t work = 0;           ///< Steps, times their active lanes and a little more.
  uint64_t undefined = 0;      ///< How many results were.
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

// Looks for inputs on which a shader does much, and nothing that Vulkan forbids. It tries each scheme of values in the
// interpreter, and then climbs from the best by changing the parameters that the shader read. Then it gives each
// parameter extreme values, and adds the inputs on which some step behaves as on no others. The effort is counted in
// steps, so a seed gives the same inputs on any machine.
#pragma once

#include "verify/interpreter.hpp"

namespace tepui::verify {

constexpr unsigned kUsualRuns = 3;

struct Trial {
  runtime::Job job;  ///< Before the run.
  Trace trace;
  size_t written = 0;  ///< How many words the run changed.
  size_t distinct = 0;
  double open = 0;  ///< The share of those that undefined values decide; 1 if they lead to a fault.
};

struct Search {
  std::vector<Trial> chosen;  ///< None has a fault, and the first changes something.
  /// The first inputs of each kind of fault that a scheme met, in the order in which they came.
  std::vector<Trial> faulty;
  size_t schemes = 0, faulty_schemes = 0;
  double coverage = 0;  ///< The share of the program that the chosen inputs reach.
};

/// Chooses up to `runs` sets of inputs. By default that is three, and up to nine more that show a new Behaviour.
/// Inputs that take long are passed over, unless no others will do: then one gets `seconds`.
Search search_inputs(const Program& program, const analyses::Reflection& reflection, std::vector<runtime::Job> schemes,
                     std::optional<unsigned> runs, uint64_t seed, double seconds);

}  // namespace tepui::verify

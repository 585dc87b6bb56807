// Puts a range of seeds through checks, past any failure or crash.
#pragma once

#include "generated/checks.hpp"

namespace tepui::generated {

struct Failure {
  uint32_t seed;
  const Check* check;
  std::string fault;
};

struct Sweep {
  std::vector<Failure> failures;
  /// Has a line for each check, with how many programs it took, and the seeds that failed it.
  std::string summary;
};

/// Prints each failure as it is found.
Sweep sweep(uint32_t first_seed, uint32_t last_seed, std::span<const Check> checks);

/// The fault and the GLSL of a small program that fails as this one does.
std::string reduced(const Failure& failure);

}  // namespace tepui::generated

// Seeded machine functions with nested branches, loops, breaks, tuples and every kind of constraint.
#pragma once

#include "machine/function.hpp"

namespace tepui::machine {

constexpr uint8_t kScalarBank = 0;  ///< On the linear CFG.
constexpr uint8_t kVectorBank = 1;  ///< On the logical CFG.
/// The fewest registers in a bank that any generated instruction fits.
constexpr uint32_t kFewestRegisters = 16;

struct GeneratorOptions {
  uint32_t statements = 60;
  bool tuples = true;
  bool constraints = true;
};

Function generate_function(uint32_t seed, const GeneratorOptions& options = {});

}  // namespace tepui::machine

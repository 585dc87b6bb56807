#include "machine/allocate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "generator.hpp"
#include "machine/check.hpp"
#include "machine/print.hpp"
#include "support/error.hpp"

namespace tepui::machine {
namespace {

void allocate_generated(uint32_t seeds, GeneratorOptions shape, bool tiny) {
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    const std::array banks = {Bank{"s", kFewestRegisters + seed % 3, false},
                              Bank{"v", kFewestRegisters + seed % 5, true}};
    const Machine machine{banks};
    shape.statements = 4 + seed % 150;
    const Function original = generate_function(seed, shape);
    Function function = original;
    try {
      allocate_registers(function, machine, {.check = true, .max_registers = tiny ? 1u : 0u});
    } catch (const InternalError& error) {
      FAIL() << "seed " << seed << ": " << error.what() << '\n'
             << to_string(original, machine) << to_string(function, machine);
    }
  }
}

TEST(GeneratedFunctions, Plain) { allocate_generated(300, {.tuples = false, .constraints = false}, false); }
TEST(GeneratedFunctions, PlainInATinyFile) { allocate_generated(300, {.tuples = false, .constraints = false}, true); }
TEST(GeneratedFunctions, Constrained) { allocate_generated(300, {.tuples = false}, false); }
TEST(GeneratedFunctions, ConstrainedInATinyFile) { allocate_generated(300, {.tuples = false}, true); }
TEST(GeneratedFunctions, Tuples) { allocate_generated(600, {}, false); }
TEST(GeneratedFunctions, TuplesInATinyFile) { allocate_generated(600, {}, true); }

}  // namespace
}  // namespace tepui::machine

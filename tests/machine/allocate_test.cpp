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

TEST(Checker, NoticesADamagedAllocation) {
  const std::array banks = {Bank{"s", kFewestRegisters, false}, Bank{"v", kFewestRegisters, true}};
  uint32_t damaged = 0;
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const Function original = generate_function(seed, {.tuples = false});
    Function allocated = original;
    allocate_registers(allocated, {banks}, {.max_registers = 1});
    for (const Instruction& instruction : allocated.instructions) {
      if (instruction.opcode < Opcode::FirstTarget || instruction.use_count == 0) continue;
      // Only the result of an operation is sure to be defined. The last register is never used.
      const Value value = original.uses(instruction)[0].value;
      if (std::ranges::none_of(original.instructions, [&](const Instruction& other) {
            return other.opcode >= Opcode::FirstTarget && other.definition_count > 0 &&
                   original.definitions(other)[0].value == value;
          }))
        continue;
      Function wrong = allocated;
      wrong.uses(instruction)[0].location = Location::in_register(kFewestRegisters - 1);
      EXPECT_THROW(check_allocation(original, wrong, {banks}), InternalError);
      ++damaged;
    }
  }
  EXPECT_GT(damaged, 100u);
}

/// Builds functions of one bank by hand.
class Allocation : public testing::Test {
 protected:
  Allocation() { function_.start_block(function_.add_block()); }

  Value operation(std::initializer_list<Operand> uses = {}, RegisterClass of = {}) {
    return define(function_.add_value(of), uses);
  }
  Value define(Value value, std::initializer_list<Operand> uses) {
    function_.append(Opcode::FirstTarget, {value}, uses);
    return value;
  }
  void use(std::initializer_list<Operand> uses) { function_.append(Opcode::FirstTarget, {}, uses); }
  Value phi(std::initializer_list<Operand> uses) {
    const Value value = function_.add_value({});
    function_.append(Opcode::Phi, {value}, uses);
    return value;
  }
  Block follow(Block predecessor) {
    const Block block = function_.add_block();
    function_.add_edge(predecessor, block);
    function_.start_block(block);
    return block;
  }
  Block begin_loop() { return follow(function_.layout.back()); }
  /// Returns the block on the back edge.
  Block end_loop(Block header) {
    const Block last = function_.layout.back(), latch = follow(last);
    function_.add_edge(latch, header);
    follow(last);
    return latch;
  }

  BankStatistics allocate(uint32_t registers, AllocationOptions options = {}) {
    const std::array banks = {Bank{"r", registers}};
    options.check = true;
    return allocate_registers(function_, {banks}, options)[0];
  }
  ptrdiff_t moves_in(Block block) const {
    return std::ranges::count_if(function_.instructions_of(block), [](const Instruction& instruction) {
      return instruction.opcode < Opcode::FirstTarget;
    });
  }

  Function function_;
};

TEST_F(Allocation, SpillsAroundALoopAndNotInIt) {
  const Value idle = operation(), other = operation(), start = operation(), next = function_.add_value({});
  const Value constant = function_.add_constant({}, 7);
  const Block header = begin_loop();
  const Value sum = phi({start, next});
  define(next, {{sum, Constraint::Reused}, operation({constant})});
  const Block latch = end_loop(header);
  use({idle, other, next});
  EXPECT_EQ(allocate(3).spills, 2u);
  EXPECT_EQ(moves_in(header) + moves_in(latch), 0);
}

TEST_F(Allocation, StoresALoopsResultAfterTheLoop) {
  const Value start = operation(), next = function_.add_value({});
  const Block header = begin_loop();
  define(next, {phi({start, next})});
  const Block latch = end_loop(header);
  function_.append(Opcode::FirstTarget, {}, {}).clobbered_banks = 1;
  use({next});
  EXPECT_EQ(allocate(4).spills, 1u);
  EXPECT_EQ(moves_in(header) + moves_in(latch), 0);
}

TEST_F(Allocation, RematerializesBeforeItSpills) {
  const Value constant = function_.add_constant({}, 7), kept = operation();
  use({constant});
  use({operation(), operation()});
  use({constant});
  use({kept});
  EXPECT_EQ(allocate(3).spills, 0u);
}

TEST_F(Allocation, StoresOnceForManyBarriersAndReusesSlots) {
  for (int i = 0; i < 3; ++i) {
    const Value value = operation();
    for (int barrier = 0; barrier < 4; ++barrier) {
      function_.append(Opcode::FirstTarget, {}, {}).clobbered_banks = 1;
      use({{value, Constraint::RegisterOrMemory}});
    }
  }
  const BankStatistics statistics = allocate(4);
  EXPECT_EQ(statistics.spills, 3u);
  EXPECT_EQ(statistics.reloads, 0u);
  EXPECT_EQ(statistics.slots, 1u);
}

TEST_F(Allocation, CoalescesATupleWithItsPieces) {
  const Value tuple = function_.add_value({0, 2, 2}), low = function_.add_value({}), high = function_.add_value({});
  function_.append(Opcode::Collect, {tuple}, {operation(), operation()});
  const Value result = operation({tuple}, {0, 2, 2});
  function_.append(Opcode::Split, {low, high}, {result});
  use({high, low, result});
  EXPECT_EQ(allocate(8).copies, 0u);
}

TEST_F(Allocation, SwapsWithNoFreeRegister) {
  const Value a = operation(), b = operation(), x = function_.add_value({}), y = function_.add_value({});
  const Block header = begin_loop();
  function_.append(Opcode::Phi, {x}, {a, y});
  function_.append(Opcode::Phi, {y}, {b, x});
  use({x, y});
  const Block latch = end_loop(header);
  std::string sets;
  EXPECT_EQ(allocate(2, {.merge_sets = &sets}).spills, 0u);
  ASSERT_EQ(moves_in(latch), 1);
  EXPECT_EQ(function_.instructions_of(latch)[0].opcode, Opcode::Swap);
  EXPECT_EQ(sets, "r:\n  set: %0 %2\n  set: %1 %3\n  copy: %3 <- %2\n  copy: %2 <- %3\n");
}

TEST_F(Allocation, RefusesACriticalEdge) {
  const Block header = begin_loop();
  function_.add_edge(header, header);
  follow(header);
  EXPECT_THROW(allocate(2), InternalError);
}

TEST_F(Allocation, RefusesAUseThatItsDefinitionDoesNotDominate) {
  const Block entry = function_.layout.back();
  follow(entry);
  const Value value = operation();
  follow(entry);
  use({value});
  EXPECT_THROW(allocate(2), InternalError);
}

}  // namespace
}  // namespace tepui::machine

// Register allocation: the graph colourer alone, and the whole allocator on machine functions of several shapes.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <array>
#include <random>

#include "machine/allocate.hpp"
#include "tepui/regalloc.hpp"

namespace {

using namespace tepui;

/// 100,000 nodes of average degree 40, a quarter of them pairs. With 24 registers most need optimism.
void colour_random_graph(benchmark::State& state) {
  constexpr uint32_t kNodes = 100'000, kDegree = 40;
  regalloc::RegisterSet registers(static_cast<uint32_t>(state.range(0)));
  const regalloc::Class single = registers.add_tuple_class(1), pair = registers.add_tuple_class(2, 2);
  while (state.KeepRunning()) {
    std::mt19937 random(1);
    regalloc::InterferenceGraph graph(registers);
    for (uint32_t i = 0; i < kNodes; ++i) graph.add_node(i % 4 == 0 ? pair : single);
    for (uint32_t i = 0; i < kNodes * kDegree / 2; ++i)
      graph.add_edge(static_cast<regalloc::Node>(random() % kNodes), static_cast<regalloc::Node>(random() % kNodes));
    state.counters["uncoloured"] = static_cast<double>(graph.colour().uncoloured.size());
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}
BENCHMARK(colour_random_graph)->Arg(24)->Arg(64)->Unit(benchmark::kMillisecond);

/// A row of loops of 20 instructions that update a few of `live` values, all of which are needed to the end.
machine::Function row_of_loops(size_t instructions, size_t live) {
  using namespace machine;
  constexpr Opcode kOperation = Opcode::FirstTarget;
  std::mt19937 random(1);
  Function function;
  auto follow = [&](Block predecessor) {
    const Block block = function.add_block();
    function.add_edge(predecessor, block);
    function.start_block(block);
    return block;
  };
  function.start_block(function.add_block());
  std::vector<Value> values(live);
  for (Value& value : values) function.append(kOperation, {value = function.add_value({})}, {});
  while (function.instructions.size() + live < instructions) {
    const Block header = follow(function.layout.back());
    Value& carried = values[random() % live];
    const Value phi = function.add_value({}), last = function.add_value({});
    function.append(Opcode::Phi, {phi}, {carried, last});
    carried = phi;
    for (int i = 0; i < 18; ++i) {
      const Value result = i == 17 ? last : function.add_value({});
      function.append(kOperation, {result},
                      {{carried, Constraint::Reused}, {values[random() % live], Constraint::RegisterOrMemory}});
      carried = result;
    }
    function.append(kOperation, {}, {last}).terminator = true;
    function.add_edge(follow(header), header);
    follow(header);
  }
  for (Value value : values) function.append(kOperation, {}, {value});
  return function;
}

void allocate_function(benchmark::State& state) {
  const std::array banks = {machine::Bank{"r", 15}};
  const machine::Function original =
      row_of_loops(static_cast<size_t>(state.range(0)), static_cast<size_t>(state.range(1)));
  while (state.KeepRunning()) {
    machine::Function function = original;
    const machine::BankStatistics statistics = machine::allocate_registers(function, {banks})[0];
    state.counters["copies"] = statistics.copies;
    state.counters["spills"] = statistics.spills;
  }
}
BENCHMARK(allocate_function)
    ->ArgNames({"instructions", "live"})
    ->Args({500, 10})
    ->Args({500, 30})
    ->Args({10'000, 30})
    ->Args({100'000, 30})
    ->Args({100'000, 5'000})
    ->Unit(benchmark::kMicrosecond);

}  // namespace

BENCHMARK_MAIN();

// Allocates registers for a machine with six 32-bit registers, where a 64-bit value takes an aligned pair.
// Run with any argument, it prints the interference graph for Graphviz instead.
#include <cstdio>
#include <string>
#include <vector>

#include "tepui/regalloc.hpp"

int main(int argc, char**) {
  using namespace tepui::regalloc;

  RegisterSet registers(6);
  const Class single = registers.add_tuple_class(1);
  const Class pair = registers.add_tuple_class(2, 2);

  InterferenceGraph graph(registers);
  const std::vector<std::string> names = {"count", "pointer", "sum", "element", "result"};
  const Node count = graph.add_node(single), pointer = graph.add_node(pair), sum = graph.add_node(pair);
  const Node element = graph.add_node(single), result = graph.add_node(single);

  graph.precolour(count, 0);  // An argument.
  for (Node a : {count, pointer, sum, element})
    for (Node b : {count, pointer, sum, element}) graph.add_edge(a, b);  // All are live in the loop.
  graph.prefer(result, sum, 1);                                          // The result is the high half of the sum.

  const Colouring colouring = graph.colour();
  auto name = [&](Node node) { return names[static_cast<size_t>(node)]; };
  if (argc > 1) {
    std::fputs(graph.to_graphviz(name, &colouring).c_str(), stdout);
  } else if (colouring.uncoloured.empty()) {
    for (Node node : {count, pointer, sum, element, result})
      std::printf("%s: r%u\n", name(node).c_str(), colouring[node]);
  } else {
    std::printf("no register for %s\n", name(colouring.uncoloured[0]).c_str());
  }
  return colouring.uncoloured.empty() ? 0 : 1;
}

// The C API for the register allocator. It uses the public C++ API alone.
#include <algorithm>
#include <memory>
#include <stdexcept>

#include "tepui/regalloc.h"
#include "tepui/regalloc.hpp"

struct TepuiRegisterSet : tepui::regalloc::RegisterSet {
  using RegisterSet::RegisterSet;
};

namespace tepui::c_api {

using regalloc::Node;
static_assert(TEPUI_NONE == regalloc::kNoRegister);

extern "C" {

const TepuiRegisterSet* tepui_registers_create(uint32_t count, const TepuiPair* conflicts, size_t conflict_count,
                                               const TepuiRegisterClass* classes, size_t class_count) {
  try {
    std::vector<std::pair<regalloc::Register, regalloc::Register>> pairs;
    for (const TepuiPair& pair : std::span(conflicts, conflict_count)) pairs.emplace_back(pair.a, pair.b);
    auto set = std::make_unique<TepuiRegisterSet>(count, pairs);
    for (const TepuiRegisterClass& each : std::span(classes, class_count)) {
      if (each.member_count != 0)
        set->add_class({each.members, each.member_count});
      else
        set->add_tuple_class(each.size, std::max(each.alignment, 1U));
    }
    return set.release();
  } catch (const std::exception&) {
    return nullptr;
  }
}

void tepui_registers_free(const TepuiRegisterSet* set) { delete set; }

TepuiStatus tepui_registers_colour(const TepuiRegisterSet* set, const TepuiGraph* graph, uint32_t* registers,
                                   uint32_t* spill) {
  if (set == nullptr) return TEPUI_BAD_INPUT;
  try {
    regalloc::InterferenceGraph built(*set);
    for (const TepuiNode& node : std::span(graph->nodes, graph->node_count)) {
      const Node added = built.add_node(regalloc::Class{node.register_class}, node.spill_cost);
      if (node.precoloured) built.precolour(added, node.precolour);
    }
    built.reserve_edges(graph->edge_count);
    for (const TepuiPair& edge : std::span(graph->edges, graph->edge_count)) built.add_edge(Node{edge.a}, Node{edge.b});
    for (const TepuiPreference& wish : std::span(graph->preferences, graph->preference_count))
      built.prefer(Node{wish.a}, Node{wish.b}, wish.offset);
    const regalloc::Colouring colouring = built.colour();
    std::ranges::copy(colouring.registers, registers);
    *spill = static_cast<uint32_t>(colouring.spill.value_or(Node{TEPUI_NONE}));
    return TEPUI_OK;
  } catch (const std::out_of_range&) {
    return TEPUI_BAD_INPUT;
  } catch (const std::bad_alloc&) {
    return TEPUI_BAD_INPUT;
  } catch (const std::exception&) {
    return TEPUI_INTERNAL_ERROR;
  }
}

}  // extern "C"
}  // namespace tepui::c_api

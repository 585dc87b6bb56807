/* Register allocation by graph colouring, for C99: regalloc.hpp with arrays in place of calls.
 *
 * Registers, classes and nodes count from 0. Nothing that is passed in is kept after the call.
 */
#pragma once

#include "tepui/tepui.h"

#ifdef __cplusplus
extern "C" {
#endif

/* No register, or no node. */
#define TEPUI_NONE UINT32_MAX

typedef struct TepuiPair {
  uint32_t a, b;
} TepuiPair;

/* The listed registers; or, if none is listed, every run of `size` that starts at a multiple of `alignment`. */
typedef struct TepuiRegisterClass {
  uint32_t size, alignment;
  const uint32_t* members;
  size_t member_count;
} TepuiRegisterClass;

typedef struct TepuiNode {
  uint32_t register_class;
  float spill_cost;
  bool precoloured;
  uint32_t precolour;
} TepuiNode;

/* Asks for `a`'s register to be `b`'s plus `offset`. */
typedef struct TepuiPreference {
  uint32_t a, b;
  int32_t offset;
} TepuiPreference;

typedef struct TepuiGraph {
  const TepuiNode* nodes;
  size_t node_count;
  const TepuiPair* edges; /* Nodes that may not have conflicting registers. */
  size_t edge_count;
  const TepuiPreference* preferences;
  size_t preference_count;
} TepuiGraph;

/* A machine's registers. Make it once; any number of threads can then share it. */
typedef struct TepuiRegisterSet TepuiRegisterSet;

/* Each register conflicts with itself, and those of a pair in `conflicts` with each other. Returns null if a pair or a
 * class does not fit the `count` registers. */
const TepuiRegisterSet* tepui_registers_create(uint32_t count, const TepuiPair* conflicts, size_t conflict_count,
                                               const TepuiRegisterClass* classes, size_t class_count);
void tepui_registers_free(const TepuiRegisterSet* set);

/* Fills `registers` with one for each node, or TEPUI_NONE where none was left. In that case `*spill` is the best node
 * to spill, if any can be; otherwise it is TEPUI_NONE. A register, class or node that does not exist is
 * TEPUI_BAD_INPUT. */
TepuiStatus tepui_registers_colour(const TepuiRegisterSet* set, const TepuiGraph* graph, uint32_t* registers,
                                   uint32_t* spill);

#ifdef __cplusplus
}
#endif

// Gives each resource the descriptor set and binding that DXC would.
//
// `vk::binding` and `vk::counter_binding` come first. A `register` then gives its space as the set, and its number plus
// the shift of its class as the binding. The rest take the lowest free binding in their order, and the heaps come last.
#pragma once

#include <string>
#include <vector>

#include "hlsl/tree/options.hpp"
#include "hlsl/tree/types.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl {

struct BindingRequest {
  enum class Role : uint8_t { Resource, Counter, Globals, ResourceHeap, SamplerHeap, CounterHeap };

  Role role = Role::Resource;
  /// Of a Counter, its buffer. Of $Globals, its first member. Null for a heap.
  const Declared* declared = nullptr;
  char register_class = 0;  ///< That which its type has, if any.
  uint32_t count = 1;       ///< How many bindings it takes.
  bool is_used = true;
};

/// One place for each request.
std::vector<DescriptorPlace> assign_bindings(List<BindingRequest> requests, const Options& options,
                                             source::Diagnostics& diagnostics);

}  // namespace tepui::hlsl

// What objects and variables need of the entry point at hand, and of the heaps. parts.hpp has what functions need.
#pragma once

#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {

/// The methods of a geometry shader's stream, which is known by the type of its vertices.
void append_vertex(Context& context, Value vertex);
void restart_strip(Context& context, const Type* vertex);

/// The place of a resource in the SamplerDescriptorHeap or the ResourceDescriptorHeap. `index` is a uint.
Place heap_element(Context& context, bool is_sampler_heap, const Type* resource, Value index);

/// That of a `groupshared` variable: Workgroup, unless DispatchMesh passes it on.
spv::StorageClass shared_storage(const Context& context, const Variable& variable);

}  // namespace tepui::hlsl::lowering

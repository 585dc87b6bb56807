// What the objects that are bound to a stage or to a heap ask of the interface.
#pragma once

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

/// The place of a resource in the SamplerDescriptorHeap or the ResourceDescriptorHeap. `index` is a uint.
Place heap_element(Context& context, bool is_sampler_heap, const Type* resource, Value index);

/// The two methods of a geometry shader's stream.
void append_vertex(Context& context, Value vertex);
void restart_strip(Context& context);

}  // namespace tepui::hlsl::lowering

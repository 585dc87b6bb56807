// The built-in inputs of a compute shader, computed from the system values and the lane's number.
#pragma once

#include "wave/context.hpp"

namespace tepui::wave {

/// `largest` is the most that the value can be.
Scalar system_value(Scalars& scalars, SystemValue which, uint32_t largest = UINT32_MAX);
/// The subgroup's index times its size, plus the lane. In the last subgroup it may pass the workgroup's size.
Scalar lane_in_workgroup(Context& context);
/// LocalInvocationIndex, for a target that fills its subgroups in that order.
Scalar local_invocation_index(Context& context);
/// For a module that has_square_quads(): the built-in that says which invocation runs in this lane of the workgroup.
/// Empty for any other built-in.
Parts invocation_in_square(Context& context, spv::BuiltIn which, Scalar lane);

/// The value of an Input variable. It fails if that is not a built-in of compute shaders.
Parts lower_built_in(Context& context, const ir::Inst& variable);
/// The pointer to an Input variable that has this value.
Pointer built_in_pointer(Context& context, const ir::Inst& variable, Parts value);

}  // namespace tepui::wave

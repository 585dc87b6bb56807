// Selects the inputs and the outputs of a fragment shader.
#pragma once

#include "targets/rdna/selection/values.hpp"

namespace tepui::rdna::selection {

// Each of these takes the Intrinsic of the same name.
Source select_interpolate(const Inst& inst, Writer& writer, Values& values);
Source select_flat_input(const Inst& inst, Writer& writer);
/// Gives MachineCode::export_places.
std::vector<uint32_t> select_export(const Inst& inst, Writer& writer, Values& values);

}  // namespace tepui::rdna::selection

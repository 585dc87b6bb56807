// The registers that the hardware fills before a wave starts. docs/gfx1030.md gives their order.
#pragma once

#include "targets/rdna/selection/writer.hpp"

namespace tepui::rdna::selection {

/// Those that the shader does not use are not filled, and are not set here.
struct HardwareInputs {
  Source argument_address;
  Source covered_lanes;  ///< The lanes that are not helpers.
  std::array<Source, 3> group_ids;
  Source group_info;
  std::array<Source, 3> local_ids;
  std::array<std::array<Source, 2>, size_t(PixelInput::Count)> pixel_inputs;
};

/// Records in `shader` which inputs the hardware must fill.
void enable_used_inputs(const ir::Code& code, Shader& shader);
/// Appends the Start macro, which defines the inputs that are enabled.
HardwareInputs define_inputs(const Shader& shader, Writer& writer);

/// Give the axis if the instruction reads the workgroup's id, or the number of workgroups.
std::optional<uint32_t> group_id_axis(const ir::Inst& inst);
std::optional<uint32_t> group_count_axis(const ir::Inst& inst);

}  // namespace tepui::rdna::selection

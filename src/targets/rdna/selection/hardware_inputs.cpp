#include "targets/rdna/selection/hardware_inputs.hpp"

#include <algorithm>

#include "targets/rdna/intrinsics.hpp"

namespace tepui::rdna::selection {
namespace {

constexpr uint32_t bit_of(PixelInput input) { return 1U << static_cast<uint32_t>(input); }

/// The pixel inputs that are pairs of barycentric coordinates, and those of them that are corrected for perspective.
constexpr uint32_t kBarycentrics = bit_of(PixelInput::Stipple) - 1;
constexpr uint32_t kPerspectiveBarycentrics = bit_of(PixelInput::LinearSample) - 1;

/// `along_x` is the first of three system values, one for each axis.
std::optional<uint32_t> axis_of(const ir::Inst& inst, wave::SystemValue along_x) {
  if (inst.op != ir::Op::WaveSystemValue) return std::nullopt;
  const uint32_t axis = inst.literal(1) - static_cast<uint32_t>(along_x);
  return axis < 3 ? std::optional(axis) : std::nullopt;
}

}  // namespace

std::optional<uint32_t> group_id_axis(const ir::Inst& inst) { return axis_of(inst, wave::SystemValue::WorkgroupX); }

std::optional<uint32_t> group_count_axis(const ir::Inst& inst) {
  return axis_of(inst, wave::SystemValue::WorkgroupCountX);
}

void enable_used_inputs(const ir::Code& code, Shader& shader) {
  for (const ir::Inst& inst : code) {
    if (is_intrinsic(inst, Intrinsic::LocalId)) shader.local_ids = std::max(shader.local_ids, parameter(inst, 0) + 1);
    if (is_intrinsic(inst, Intrinsic::PixelInput)) shader.pixel_inputs |= bit_of(PixelInput(parameter(inst, 0)));
    if (inst.op != ir::Op::WaveSystemValue) continue;
    if (const std::optional<uint32_t> axis = group_id_axis(inst))
      shader.uses_group_id[*axis] = true;
    else if (group_count_axis(inst))
      shader.uses_group_counts = true;
    else
      shader.uses_group_info = true;
  }
  // The hardware hangs without some pair of barycentrics, and the position's w needs a perspective one.
  const uint32_t sufficient = shader.pixel_inputs & bit_of(PixelInput::W) ? kPerspectiveBarycentrics : kBarycentrics;
  if (shader.is_fragment && (shader.pixel_inputs & sufficient) == 0)
    shader.pixel_inputs |= bit_of(PixelInput::PerspectiveCentre);
}

HardwareInputs define_inputs(const Shader& shader, Writer& writer) {
  std::vector<machine::Operand> definitions;
  std::array<uint32_t, 2> next_register = {};
  const auto define = [&](uint8_t bank, uint32_t size = 1) {
    const Source source = writer.fresh(bank, size);
    definitions.push_back(machine::Operand::fixed(source.value, next_register[bank]));
    next_register[bank] += size;
    return source;
  };

  HardwareInputs inputs;
  inputs.argument_address = define(kScalarBank, 2);
  // The helper lanes must be enabled by Start itself, since the allocator may copy or spill an input after it.
  if (shader.needs_whole_quads) inputs.covered_lanes = define(kScalarBank, writer.exec().size);
  for (uint32_t axis = 0; axis < 3; ++axis)
    if (shader.uses_group_id[axis]) inputs.group_ids[axis] = define(kScalarBank);
  if (shader.uses_group_info) inputs.group_info = define(kScalarBank);

  if (!shader.is_fragment)
    for (uint32_t axis = 0; axis < shader.local_ids; ++axis) inputs.local_ids[axis] = define(kVectorBank);
  for (uint32_t input = 0; input < inputs.pixel_inputs.size(); ++input) {
    const uint32_t bit = bit_of(PixelInput(input));
    if ((shader.pixel_inputs & bit) == 0) continue;
    inputs.pixel_inputs[input][0] = define(kVectorBank);
    if (kBarycentrics & bit) inputs.pixel_inputs[input][1] = define(kVectorBank);
  }
  // Start also sets up M0 and scratch, so it stays even if none of its registers is read.
  writer.function().append(opcode_of(Macro::Start), definitions, {}).immediates[kControlWord] = kHasEffect;
  return inputs;
}

}  // namespace tepui::rdna::selection

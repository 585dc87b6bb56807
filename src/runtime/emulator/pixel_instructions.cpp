// The instructions that only a fragment shader has: interpolation and exports.
#include "runtime/emulator/instruction.hpp"
#include "runtime/emulator/pixels.hpp"
#include "support/error.hpp"

namespace tepui::emulator::pixel_instructions {
namespace {

using In = const Instruction&;

PixelWave& pixels_of(const Wave& wave) {
  if (wave.pixels == nullptr) fail("only a fragment shader can do this");
  return *wave.pixels;
}

// VINTRP: an attribute is P0 + i * P10 + j * P20.

struct Operands {
  unsigned destination, source, attribute, channel;
};

Operands operands_of(In instruction) {
  if (instruction.operation->family == Family::Vintrp)
    return {instruction[{25, 18}], instruction[{7, 0}], instruction[{15, 10}], instruction[{9, 8}]};
  const VectorFields& fields = instruction.vector;
  if ((fields.negate | fields.absolute | fields.output_modifier) != 0) fail("modifiers are not supported");
  return {fields.destination, instruction[{48, 41}], instruction[{37, 32}], instruction[{39, 38}]};
}

/// In the order in which v_interp_mov_f32 numbers them.
struct Plane {
  float p10, p20, p0;
};

Plane plane_of(const Wave& wave, const Operands& operands) {
  const std::vector<Attribute>& attributes = pixels_of(wave).kernel.attributes;
  if (wave.scalar(kM0) != PixelWave::kPrimitiveMask) fail("m0 does not hold the primitive mask");
  if (operands.attribute >= attributes.size()) fail("the shader declares only {} attributes", attributes.size());
  const Attribute& attribute = attributes[operands.attribute];
  if (!attribute.location) return {};
  const graphics::InputPlane plane = graphics::input_plane(
      pixels_of(wave).target.inputs, 4 * *attribute.location + operands.channel, attribute.is_float);
  return {plane.across, plane.down, from_bits<float>(plane.top_left)};
}

template <bool kSecondStep>
void interpolate(Wave& wave, In instruction) {
  const Operands operands = operands_of(instruction);
  const Plane plane = plane_of(wave, operands);
  const Lanes& weights = wave.vector(operands.source);
  Lanes& values = wave.vector_to_write(operands.destination);
  for (const unsigned lane : wave.active_lanes()) {
    const auto weight = from_bits<float>(weights[lane]);
    values[lane] =
        to_bits(kSecondStep ? plane.p20 * weight + from_bits<float>(values[lane]) : plane.p10 * weight + plane.p0);
  }
}

void move_parameter(Wave& wave, In instruction) {
  const Operands operands = operands_of(instruction);
  const Plane plane = plane_of(wave, operands);
  Lanes& values = wave.vector_to_write(operands.destination);
  const unsigned which = operands.source;
  for (const unsigned lane : wave.active_lanes())
    values[lane] = to_bits(which == 0 ? plane.p10 : which == 1 ? plane.p20 : plane.p0);
}

void export_values(Wave& wave, In instruction) {
  constexpr unsigned kDepthTarget = 8, kNullTarget = 9, kSampleMaskChannel = 2;
  PixelWave& pixels = pixels_of(wave);
  const unsigned target = instruction[{9, 4}];
  const bool compressed = instruction.flag(10), done = instruction.flag(11), valid_mask = instruction.flag(12);
  if (target > kNullTarget) fail("a fragment shader cannot export to target {}", target);
  if (pixels.done) fail("an earlier export was marked as the last");
  if (done && !valid_mask) fail("the last export lacks vm");
  if (valid_mask && pixels.kernel.is_strict) pixels.refuse_helper_lanes(wave);

  wave.issue(Queue::Export);
  for (unsigned word = 0; word < wave.size / 32; ++word) wave.hold(kExec + word, Queue::Export);
  for (const unsigned channel : SetBits(instruction[{3, 0}])) {
    const unsigned low = 32 + 8 * (compressed ? channel / 2 : channel), index = instruction[{low + 7, low}];
    const Lanes& values = wave.vector(index);
    wave.hold(kFirstVgpr + index, Queue::Export);
    for (const unsigned lane : SetBits(target == kDepthTarget && channel == kSampleMaskChannel ? wave.exec() : 0))
      pixels.masked_out |= uint64_t{~values[lane] & 1} << lane;
    for (const unsigned lane : SetBits(target < pixels.colours.size() ? wave.exec() : 0))
      pixels.colours[target][lane][channel] =
          compressed ? half_to_float(values[lane] >> channel % 2 * 16) : from_bits<float>(values[lane]);
  }
  pixels.done = done;
  for (const unsigned lane : SetBits(done ? wave.exec() & ~pixels.masked_out : 0)) {
    const auto [x, y] = pixels.position(lane);
    for (size_t location = 0; pixels.covers(lane) && location < pixels.colours.size(); ++location)
      pixels.target.picture(location)[size_t{y} * pixels.target.width + x] = pixels.colours[location][lane];
  }
}

constexpr Operation kOperations[] = {
    {Family::Vintrp, 0, "v_interp_p1_f32", interpolate<false>},
    {Family::Vintrp, 1, "v_interp_p2_f32", interpolate<true>},
    {Family::Vintrp, 2, "v_interp_mov_f32", move_parameter},
    {Family::Vop, 0x200, "v_interp_p1_f32", interpolate<false>},
    {Family::Vop, 0x201, "v_interp_p2_f32", interpolate<true>},
    {Family::Vop, 0x202, "v_interp_mov_f32", move_parameter},
    {Family::Export, 0, "exp", export_values},
};

}  // namespace

void add_operations(OperationTable& table) { table.add(kOperations); }

}  // namespace tepui::emulator::pixel_instructions

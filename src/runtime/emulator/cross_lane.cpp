// Vector ALU operations that cross lanes, know their lane, or choose their registers at run time.
#include <algorithm>

#include "runtime/emulator/instruction.hpp"

namespace tepui::emulator::cross_lane {
namespace {

using In = const Instruction&;

uint32_t scalar_operand(const Wave& wave, In instruction, unsigned index) {
  return static_cast<uint32_t>(scalar_source(wave, instruction, instruction.vector.sources[index], Type::Int32));
}

Lanes operand(const Wave& wave, In instruction, unsigned index) {
  const unsigned code = instruction.vector.sources[index];
  if (code >= kFirstVgpr) return wave.vector(code - kFirstVgpr);
  Lanes lanes;
  lanes.fill(scalar_operand(wave, instruction, index));
  return lanes;
}

void write_active(Wave& wave, unsigned index, const Lanes& values) {
  Lanes& destination = wave.vector_to_write(index);
  for (const unsigned lane : wave.active_lanes()) destination[lane] = values[lane];
}

void read_first_lane(Wave& wave, In instruction) {
  const unsigned lane = wave.exec() == 0 ? 0 : std::countr_zero(wave.exec());
  wave.set_scalar(instruction.vector.destination, operand(wave, instruction, 0)[lane]);
}

void read_lane(Wave& wave, In instruction) {
  const unsigned lane = scalar_operand(wave, instruction, 1) % wave.size;
  wave.set_scalar(instruction.vector.destination, operand(wave, instruction, 0)[lane]);
}

void write_lane(Wave& wave, In instruction) {
  const unsigned lane = scalar_operand(wave, instruction, 1) % wave.size;
  wave.vector_to_write(instruction.vector.destination)[lane] = scalar_operand(wave, instruction, 0);
}

/// Counts the ones of a mask's word that belong to lower lanes.
template <unsigned kFirstLane>
void count_lower_lanes(Wave& wave, In instruction) {
  const Lanes masks = operand(wave, instruction, 0);
  Lanes sums = operand(wave, instruction, 1);
  for (const unsigned lane : wave.active_lanes())
    sums[lane] += std::popcount(uint64_t{masks[lane]} << kFirstLane & low_bits(lane));
  write_active(wave, instruction.vector.destination, sums);
}

/// Each lane picks from its own row of 16, or from the other row of its 32. op_sel holds fi and bound_ctrl.
template <unsigned kRowChange>
void permute_rows(Wave& wave, In instruction) {
  const Lanes values = operand(wave, instruction, 0);
  const uint64_t selectors = join(scalar_operand(wave, instruction, 1), scalar_operand(wave, instruction, 2));
  Lanes& destination = wave.vector_to_write(instruction.vector.destination);
  for (const unsigned lane : wave.active_lanes()) {
    const unsigned source = ((lane & ~15U) ^ kRowChange) + (selectors >> lane % 16 * 4 & 15);
    if (bit(wave.exec(), source) || bit(instruction.vector.select, 0))
      destination[lane] = values[source];
    else if (bit(instruction.vector.select, 1))
      destination[lane] = 0;
  }
}

void swap(Wave& wave, In instruction) {
  const Lanes first = operand(wave, instruction, 0), second = wave.vector(instruction.vector.destination);
  write_active(wave, instruction.vector.destination, first);
  write_active(wave, instruction.vector.sources[0] % kFirstVgpr, second);
}

template <bool kIndexesSource, bool kIndexesDestination>
void move_relative(Wave& wave, In instruction) {
  const unsigned index = std::min<unsigned>(wave.scalar(kM0), kFirstVgpr);
  const Lanes values =
      kIndexesSource ? wave.vector(instruction.vector.sources[0] % kFirstVgpr + index) : operand(wave, instruction, 0);
  write_active(wave, instruction.vector.destination + (kIndexesDestination ? index : 0), values);
}

constexpr Operation row(uint16_t opcode, std::string_view name, void (*execute)(Wave&, In), unsigned sources) {
  Operation operation = {Family::Vop, opcode, name, execute};
  std::fill_n(operation.rule.sources.begin(), sources, Type::Int32);
  return operation;
}

constexpr Operation kOperations[] = {
    row(
        kVop1 + 0x00, "v_nop", [](Wave&, In) {}, 0),
    row(kVop1 + 0x02, "v_readfirstlane_b32", read_first_lane, 1),
    row(kVop1 + 0x42, "v_movreld_b32", move_relative<false, true>, 1),
    row(kVop1 + 0x43, "v_movrels_b32", move_relative<true, false>, 1),
    row(kVop1 + 0x44, "v_movrelsd_b32", move_relative<true, true>, 1),
    row(kVop1 + 0x65, "v_swap_b32", swap, 1),
    row(0x360, "v_readlane_b32", read_lane, 2),
    row(0x361, "v_writelane_b32", write_lane, 2),
    row(0x365, "v_mbcnt_lo_u32_b32", count_lower_lanes<0>, 2),
    row(0x366, "v_mbcnt_hi_u32_b32", count_lower_lanes<32>, 2),
    row(0x377, "v_permlane16_b32", permute_rows<0>, 3),
    row(0x378, "v_permlanex16_b32", permute_rows<16>, 3),
};

}  // namespace

void add_operations(OperationTable& table) { table.add(kOperations); }

}  // namespace tepui::emulator::cross_lane

// Moves the lanes' elements between memory and rows, the registers that selected_code.hpp describes. These functions
// check nothing, and may overwrite the scratch vector.
#pragma once

#include "targets/x86/places.hpp"

namespace tepui::x86 {

/// The rows of one instruction, and the size of their elements.
struct ElementRows {
  std::span<const machine::Operand> registers;
  uint32_t bytes = 0;
};

/// Loads elements that are `stride` bytes apart.
void load_strided_rows(Places& places, ElementRows rows, Argument first, int32_t stride);
/// The same, with a move for each lane even where wider moves would do.
void load_rows_by_lane(Places& places, ElementRows rows, Argument first, int32_t stride);
/// Loads elements that are at these distances from `lowest`.
void load_spaced_rows(Places& places, ElementRows rows, Argument lowest, const Row& distances);
/// Loads 16-bit elements side by side into the low half of a register. They must be adjacent, or at two places at most.
void load_packed_halves(Assembler& code, Argument row, Argument lowest, const Row& distances);
/// Loads each lane's element from `start` plus its offset in the workspace. Overwrites rcx.
void gather_rows(Places& places, ElementRows rows, Argument start);

/// Stores the elements in the order of their lanes, with no gaps.
void store_rows(Places& places, ElementRows rows, Argument first);

/// Stores the first lanes, one for each of these distances from `lowest`.
void store_spaced_rows(Places& places, ElementRows rows, Argument lowest, std::span<const uint32_t> distances);

}  // namespace tepui::x86

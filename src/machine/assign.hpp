// Carries out the colourer's plan: walks the blocks in layout order, gives each operand its location, and makes the
// moves for copies, constraints and edges.
//
// The plan is only advice. The walk knows what each register holds, and where a name has no planned register, or that
// one is taken, it finds another, if need be by moving other names. Linear, plus O(registers) for each block and each
// such repair.
#pragma once

#include <optional>
#include <vector>

#include "machine/colour.hpp"
#include "machine/parallel_copy.hpp"
#include "machine/slots.hpp"

namespace tepui::machine {

/// Writes the locations into `operands`, and returns the moves, in order within each gap. Returns nothing if the
/// tuples at some instruction cannot be packed; see packing.hpp.
std::optional<std::vector<Transfer>> assign(const BankView& view, const Slots& slots, const Liveness& liveness,
                                            const Plan& plan, uint32_t register_count, std::span<Operand> operands);

}  // namespace tepui::machine

// Carries out the colourer's plan: gives each operand its location, and makes the moves.
//
// The plan is only advice, so the result is correct whatever it says. Assignment knows what each register holds
// (register_file.hpp). Where a name has no planned register, or that one is taken, it finds another, if need be by
// moving other names (placer.hpp). So one name may be in different registers at different points.
//
//  1. Walk the blocks in layout order. A block starts with the registers as its hottest predecessor left them. All the
//     moves that a step needs, for a copy, a constraint or to make way, are one parallel copy before it.
//  2. On each edge into a join, a parallel copy brings the phis' operands, and all else that is live, to where the join
//     has them.
//
// Linear, plus O(registers) for each block and for each step that departs from the plan.
#pragma once

#include <optional>
#include <vector>

#include "machine/colour.hpp"
#include "machine/parallel_copy.hpp"
#include "machine/slots.hpp"

namespace tepui::machine {

/// Writes the locations into `operands`, which are the function's, and returns the moves, in order within each gap.
/// Returns nothing if the tuples at some instruction cannot be packed; see packing.hpp.
std::optional<std::vector<Transfer>> assign(const BankView& view, const Slots& slots, const Liveness& liveness,
                                            const Plan& plan, uint32_t register_count, std::span<Operand> operands);

}  // namespace tepui::machine

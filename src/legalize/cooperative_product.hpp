// Spells out CooperativeMatrixMulAddKHR, in tiles of sums that fit a CPU's vector registers. Each step multiplies one
// slot of the left matrix by one element of the right one, which is the same in all lanes.
#pragma once

#include <functional>
#include <vector>

#include "ir/builder.hpp"
#include "legalize/cooperative_layout.hpp"

namespace tepui::legalize {

/// `left * right + addend`, whose sizes must fit together.
struct CooperativeProduct {
  CooperativeLayout result;
  uint32_t depth = 0;       ///< The columns of the left matrix, and the rows of the right one.
  ir::Values left, addend;  ///< Their slots.
  std::function<ir::Value(uint32_t row, uint32_t column)> right;
  uint32_t operand_mask = 0;  ///< SPIR-V's Cooperative Matrix Operands.
};

/// Returns the slots of the result. Halves are summed as floats, and rounded once.
std::vector<ir::Value> multiply_and_add(ir::Builder& builder, const CooperativeProduct& product);

}  // namespace tepui::legalize

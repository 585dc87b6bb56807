// Removes the cooperative matrices of SPV_KHR_cooperative_matrix from a module. Each becomes an array of its slots
// (cooperative_layout.hpp) in every invocation, and each operation on one becomes scalar and subgroup operations.
//
// The right operand of a product is read from memory as it is needed, if nothing can have written there since it was
// loaded. Otherwise its elements come from the lanes that hold them. Linear in the result.
#pragma once

#include "ir/module.hpp"

namespace tepui::legalize {

struct MatrixLanes {
  uint32_t in_subgroup = 0;
  /// How many of them share the elements of a matrix. It divides the size of every subgroup, a partial one too.
  uint32_t sharing = 0;
};

/// Makes the length of each matrix a constant. Sizes must have been specialized. Where a length is a specialization
/// constant, it is left as one without an ID, so that specializing again computes what depends on it.
void fix_cooperative_matrix_lengths(ir::Module& module, uint32_t sharing_lanes);

/// The lengths must have been fixed, and all calls inlined. It leaves dead code and unused globals behind.
void expand_cooperative_matrices(ir::Module& module, const MatrixLanes& lanes);

}  // namespace tepui::legalize

// The operations that RDNA2 has instructions for, or shorter formulas than the general ones.
#pragma once

#include "targets/rdna/lowering/emit.hpp"

namespace tepui::rdna::lowering {

/// This is wave::Scalars::native. It gives none to leave the operation to the general formula.
Scalar native_arithmetic(ir::Op op, Scalar a, Scalar b, Scalar c);

}  // namespace tepui::rdna::lowering

// The operations that RDNA2 has instructions for, or shorter formulas than the general ones.
#pragma once

#include "targets/rdna/lowering/emit.hpp"

namespace tepui::rdna::lowering {

/// This is wave::Scalars::native. It gives none to leave the operation to the general formula.
Scalar native_arithmetic(ir::Op op, Scalar a, Scalar b, Scalar c);

/// Lowers the remainder of words whose quotient is not needed, which is shorter. It gives none for any other
/// instruction.
std::optional<Parts> lower_lone_remainder(wave::Context& context, ir::Value at);

}  // namespace tepui::rdna::lowering

// The operations of OpSpecConstantOp, on constants.
#pragma once

#include "ir/module.hpp"

namespace tepui::passes {

/// Whether specializing can no longer change a global: it is a constant, perhaps with undefined parts.
bool is_settled(const ir::Module& module, ir::Value global);

/// The constant that `operation` gives, whatever the module's float modes. What SPIR-V leaves undefined, such as a
/// division by zero, gives zero. None if an operand is not settled, or for types such as cooperative matrices.
ir::Value evaluate_spec_operation(ir::Module& module, const ir::Expression& operation);

}  // namespace tepui::passes

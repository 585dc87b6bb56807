// What the elementwise opcodes compute, on the bits of scalars.
#pragma once

#include <optional>

#include "ir/module.hpp"

namespace tepui::ir {

/// `operands` and the result are zero-extended. `input` is the first operand's shape. There is no result for an opcode
/// that is not known here, where SPIR-V leaves it undefined, or where it would be a NaN.
std::optional<uint64_t> evaluate(Op op, Shape result, Shape input, List<uint64_t> operands);

}  // namespace tepui::ir

// The values of expressions that are known when compiling. Arithmetic is ir::evaluate()'s.
#pragma once

#include <optional>
#include <vector>

#include "hlsl/tree/tree.hpp"

namespace tepui::hlsl {

/// The opcode of `op` on operands of this kind. Shifts still need their count masked.
ir::Op opcode(Operator op, Basic operands);
/// None where SPIR-V leaves the result undefined.
std::optional<uint64_t> convert_bits(uint64_t bits, Basic from, Basic to);
/// The value of a constant integer's or Boolean's bits.
int64_t integer_value(uint64_t bits, Basic basic);

/// The bits of its leaves. None if it needs anything but constants, `const` variables that have such initializers
/// and are no specialization constants, operators, and built-in functions that are one elementwise opcode.
std::optional<std::vector<uint64_t>> evaluate(const Expression& expression);

}  // namespace tepui::hlsl

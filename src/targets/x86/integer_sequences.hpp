// Operations on vectors of unsigned words for which AVX2 has no instruction.
#pragma once

#include "targets/x86/forms.hpp"

namespace tepui::x86 {

Vector multiply_high(Forms& forms, ir::Value a, ir::Value b);
Vector count_bits(Builder& builder, Vector x);
/// These give 32 for zero.
Vector leading_zeros(Builder& builder, Vector x);
Vector trailing_zeros(Builder& builder, Vector x);

/// Division by zero gives some value, and no trap.
Vector divide(Forms& forms, ir::Value dividend, ir::Value divisor);

/// Four bytes in a word.
struct PackedBytes {
  ir::Value bytes;
  bool is_signed = false;
};
Vector dot4(Forms& forms, PackedBytes a, PackedBytes b);

}  // namespace tepui::x86

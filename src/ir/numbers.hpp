// Integers and floats of any of SPIR-V's widths, held in the low bits of a word.
#pragma once

#include <cstdint>

namespace tepui::ir {

constexpr uint64_t truncate(uint64_t value, uint32_t bits) { return value & (UINT64_MAX >> (64 - bits)); }
constexpr int64_t sign_extend(uint64_t value, uint32_t bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

double to_double(uint64_t value, uint32_t bits);
/// Rounds to nearest, ties to even.
uint64_t from_double(double value, uint32_t bits);

}  // namespace tepui::ir

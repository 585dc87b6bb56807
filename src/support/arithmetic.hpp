// Operations that C++20 lacks, or that a C library gets wrong.
#pragma once

#include <cmath>
#include <cstdint>

namespace tepui {

constexpr uint32_t byte_swapped(uint32_t word) {
  return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

/// To the nearest whole number, or the even one of two, in any rounding mode.
inline double round_to_even(double x) {
  const bool is_halfway = std::abs(x - std::trunc(x)) == 0.5;
  return is_halfway ? 2 * std::round(x / 2) : std::round(x);
}

// a * b + c, rounded once. MinGW's std::fma rounds more often.
#ifdef __MINGW32__
float fused_multiply_add(float a, float b, float c);
double fused_multiply_add(double a, double b, double c);
#else
inline float fused_multiply_add(float a, float b, float c) { return std::fma(a, b, c); }
inline double fused_multiply_add(double a, double b, double c) { return std::fma(a, b, c); }
#endif

}  // namespace tepui

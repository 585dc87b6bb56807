// This thread's rounding, denormal and trap modes, which the compiler's constant folding works in.
#pragma once

#include <xmmintrin.h>

#include <cstdint>
#include <optional>

namespace tepui::runtime::host {

/// In MXCSR, this rounds to nearest, keeps denormals, and traps on nothing.
inline constexpr uint32_t kDefaultFloatModes = 0x1f80;

/// Gives this thread other float modes, if there are any, while it lives.
class FloatModes {
 public:
  explicit FloatModes(std::optional<uint32_t> mxcsr) { _mm_setcsr(mxcsr.value_or(own_)); }
  FloatModes(const FloatModes&) = delete;
  FloatModes& operator=(const FloatModes&) = delete;
  ~FloatModes() { _mm_setcsr(own_); }

 private:
  const uint32_t own_ = _mm_getcsr();
};

}  // namespace tepui::runtime::host

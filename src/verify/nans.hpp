// Follows each NaN from the line that made it. The line's number among those that have made one travels in the NaN's
// payload, through registers and memory alike, so a NaN that is computed and then dropped is never heard of.
#pragma once

#include "verify/arithmetic.hpp"

namespace tepui::verify {

class NanOrigins {
 public:
  explicit NanOrigins(const Program& program) : program_(program) {}

  /// Whether the step computes a float from floats. Others leave payloads as they are.
  static bool computes(const Step& step);
  /// What such a step should give in place of `result`: a NaN gets the payload of an operand, or a new one.
  uint64_t follow(const Step& step, const Arithmetic::Operands& operands, uint64_t result);

  /// Such as "a NaN that was made at a.comp:7". None if the float of this width is a number.
  std::optional<std::string> describe(uint64_t value, uint32_t bits) const;

 private:
  uint32_t payload_for(const Step& step);

  const Program& program_;
  std::vector<std::string> lines_;  ///< Those that have made a NaN, by their payloads less one.
};

}  // namespace tepui::verify

// One lane's arithmetic, and the ways in which another device could rightly compute something else.
#pragma once

#include "support/flags.hpp"
#include "verify/program.hpp"
#include "verify/random.hpp"

namespace tepui::verify {

/// What Vulkan leaves to the device.
enum class Freedom : uint8_t {
  None = 0,
  Rounding = 1 << 0,       ///< Floats within their stated precision; fused products; denormals; the sign of zero.
  Uninitialized = 1 << 1,  ///< What variables and outputs hold before they are written.
  Undefined = 1 << 2,      ///< Such as x / 0, pow(-1, y), a shift by 32, or the value of an inactive lane.
  Order = 1 << 3,          ///< Of workgroups, of subgroups, and of the lanes of an atomic.
  Addresses = 1 << 4,      ///< Of buffers.
  Derivatives = 1 << 5,    ///< Fine or coarse.
  Grouping = 1 << 6,       ///< Which pixels share a subgroup.
  Precision = 1 << 7,      ///< Of `mediump` floats, and of filtering.
};
TEPUI_FLAG_OPERATORS(Freedom)

/// One way to use those freedoms. With none, floats round to nearest and what is undefined has some likely value.
struct Variation {
  Freedom freedoms = Freedom::None;
  uint32_t number = 0;

  /// Every fourth flushes denormals, if rounding is free.
  static Variation flushing(Freedom freedoms, uint32_t index) { return {freedoms, 4 * index + 3}; }
  bool flushes() const { return number % 4 == 3; }
};

class Arithmetic {
 public:
  using Operands = std::array<uint64_t, 4>;

  Arithmetic(const Program& program, Variation variation)
      : program_(program), variation_(variation), random_(variation.number) {}

  /// Of an instruction that touches neither memory nor other lanes.
  uint64_t evaluate(const Step& step, const Operands& x);
  /// A float as a half, and with 8 bits of fraction.
  uint64_t relaxed(const Step& step, uint64_t x) const;
  uint64_t fixed_point(const Step& step, uint64_t x) const;
  /// What an operation gives where Vulkan does not say.
  uint64_t undefined(ir::Shape shape, uint64_t usual = 0);
  /// Any bits, but often ones that make an ordinary number.
  uint64_t garbage(ir::Shape shape);

  uint64_t undefined_count() const { return undefined_count_; }

  bool keeps_specials = false;  ///< As the latest Effect::KeepSpecials has it.

 private:
  uint64_t on_floats(const Step& step, const Operands& x);
  uint64_t to_half(const Step& step, const Operands& x);
  /// From -1 to 1, and the same for the same instruction and operands.
  double lean(const Step& step, const Operands& x) const;
  bool rounds_freely() const { return has(variation_.freedoms, Freedom::Rounding); }
  bool flushes_denormals() const { return rounds_freely() && variation_.flushes(); }

  const Program& program_;
  Variation variation_;
  Random random_;
  uint64_t undefined_count_ = 0;
};

}  // namespace tepui::verify

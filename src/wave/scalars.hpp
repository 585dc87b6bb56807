// Writes wave code (ir/wave.hpp) as formulas: `fma(x, x, 1) / y`. Operators take their meaning from the left operand's
// type, integers being unsigned, and a number takes that type too. Everything goes through ir::Builder, so it is folded
// and value-numbered.
#pragma once

#include <optional>

#include "analyses/word_ranges.hpp"
#include "ir/builder.hpp"

namespace tepui::wave {

class Scalars;

/// A Boolean, a word or a double. A default one is "none".
class Scalar {
 public:
  Scalar() = default;
  Scalar(Scalars& scalars, ir::Value value) : scalars_(&scalars), value_(value) {}

  explicit operator bool() const { return bool(value_); }
  ir::Value value() const { return value_; }
  Scalars& scalars() const { return *scalars_; }
  const ir::Inst& definition() const;
  ir::Type type() const { return definition().type; }
  bool is_double() const;
  std::optional<uint64_t> constant() const;
  uint32_t upper_bound() const;
  /// A constant of the same type.
  Scalar like(double number) const;

 private:
  Scalars* scalars_ = nullptr;
  ir::Value value_;
};

/// An operand that may be written as a number.
class Term {
 public:
  Term(Scalar scalar) : scalar_(scalar) {}
  Term(double number) : number_(number) {}
  Scalar like(Scalar other) const { return scalar_ ? scalar_ : other.like(number_); }

 private:
  Scalar scalar_;
  double number_ = 0;
};

class Scalars {
 public:
  explicit Scalars(ir::Builder& builder);

  ir::Builder& builder() const { return builder_; }
  ir::Module& module() const { return builder_.module(); }
  uint32_t upper_bound(ir::Value value) { return bounds_.upper_bound(value); }

  Scalar emit(ir::Op op, ir::Type type, List<Scalar> operands, ir::Words literals = {});
  Scalar constant(ir::Type type, uint64_t bits) { return {*this, module().constant(type, bits)}; }
  Scalar word(uint32_t bits) { return constant(word_type, bits); }
  Scalar truth(bool holds) { return constant(bool_type, holds); }

  const ir::Type bool_type, word_type, float_type, double_type;
  /// Where set, real() and integer() of words ask this first. It gives none to leave the operation to them.
  Scalar (*native)(ir::Op op, Scalar a, Scalar b, Scalar c) = nullptr;
  bool precise = false;  ///< Float operations get NoContraction.
  bool relaxed = false;  ///< They get RelaxedPrecision.

  /// min() and max() of floats are written as selects, for code that joins a shader but needs none of its float
  /// controls.
  bool selects_extremes = false;

  bool has_float_controls() const;
  /// Whether the present instruction must get infinities, NaNs and the signs of zeros right, even at some cost.
  bool minds_special_values() const;

 private:
  ir::Builder& builder_;
  analyses::WordRanges bounds_;
};

inline const ir::Inst& Scalar::definition() const { return scalars_->builder()[value_]; }
inline bool Scalar::is_double() const { return type() == scalars_->double_type; }
inline std::optional<uint64_t> Scalar::constant() const { return scalars_->module().scalar_bits(value_); }
inline uint32_t Scalar::upper_bound() const { return scalars_->upper_bound(value_); }

/// Keeps float operations exactly as they are written, while it lives.
class PreciseScope {
 public:
  explicit PreciseScope(Scalars& scalars) : scalars_(scalars), before_(std::exchange(scalars.precise, true)) {}
  PreciseScope(const PreciseScope&) = delete;
  PreciseScope& operator=(const PreciseScope&) = delete;
  ~PreciseScope() { scalars_.precise = before_; }

 private:
  Scalars& scalars_;
  bool before_;
};

/// Operations whose result has the first operand's type, and tests.
Scalar apply(ir::Op op, Scalar a);
Scalar apply(ir::Op op, Scalar a, Term b);
Scalar test(ir::Op op, Scalar a, Term b);

Scalar operator+(Scalar a, Term b);
Scalar operator-(Scalar a, Term b);
Scalar operator*(Scalar a, Term b);
Scalar operator/(Scalar a, Term b);  ///< Floats only.
Scalar operator-(Scalar a);
Scalar operator&(Scalar a, Term b);
Scalar operator|(Scalar a, Term b);
Scalar operator^(Scalar a, Term b);
Scalar operator~(Scalar a);
Scalar operator<<(Scalar a, Term b);
Scalar operator>>(Scalar a, Term b);
Scalar operator<(Scalar a, Term b);
Scalar operator>(Scalar a, Term b);
Scalar equal(Scalar a, Term b);
Scalar min(Scalar a, Term b);
Scalar max(Scalar a, Term b);
Scalar fma(Scalar a, Term b, Term c);
Scalar select(Scalar condition, Scalar a, Term b);
inline Scalar clamp(Scalar x, Term low, Term high) { return min(max(x, low), high); }
inline Scalar abs(Scalar x) { return apply(ir::Op::FAbs, x); }
inline Scalar sqrt(Scalar x) { return apply(ir::Op::Sqrt, x); }
inline Scalar shift_signed(Scalar x, Term amount) { return apply(ir::Op::ShiftRightArithmetic, x, amount); }
/// 1 or 0.
inline Scalar count(Scalar condition) { return select(condition, condition.scalars().word(1), 0); }

/// The same bits in another type.
Scalar as_word(Scalar x);
Scalar as_float(Scalar x);
Scalar join(Scalar low, Scalar high);
Scalar low(Scalar x);
Scalar high(Scalar x);

Scalar to_half(Scalar x, spv::FPRoundingMode rounding = spv::FPRoundingMode::RTE);
Scalar from_half(Scalar bits);

}  // namespace tepui::wave

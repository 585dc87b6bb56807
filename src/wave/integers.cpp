// Integer operations. A few are written for words and again for pairs of words; the rest follow from those at any
// width.
#include <bit>

#include "ir/numbers.hpp"
#include "wave/arithmetic.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

Scalar wrap(Scalar x, uint32_t bits) {
  const auto mask = static_cast<uint32_t>(ir::truncate(UINT64_MAX, bits));
  return bits == 32 || x.upper_bound() <= mask ? x : x & mask;
}

Scalar sign_extend(Scalar x, uint32_t bits) {
  return bits == 32 || x.upper_bound() >> (bits - 1) == 0 ? x : shift_signed(x << (32 - bits), 32 - bits);
}

Scalar multiply_high(Scalar a, Term b) { return apply(Op::WaveMultiplyHigh, a, b); }

/// By a constant, as in Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994).
Scalar divide(Scalar n, Scalar divisor) {
  const uint64_t d = divisor.constant().value_or(0);
  if (const Scalar result = d == 0 ? natively(Op::UDiv, n, divisor, {}) : Scalar()) return result;
  if (d == 0 || std::has_single_bit(d) || n.constant()) return apply(Op::UDiv, n, divisor);
  if (n.upper_bound() < d) return n.like(0);
  const auto log = static_cast<uint32_t>(std::bit_width(d));
  const auto reciprocal = [&](uint32_t precision) { return uint32_t((uint64_t{1} << (precision + log)) / d + 1); };
  if (n.upper_bound() < 1U << 15) return n * reciprocal(15) >> (15 + log);
  // A reciprocal that is rounded up will do if its excess, times the dividend, stays below the last place.
  for (uint32_t shift = 0; shift < log; ++shift) {
    const uint64_t scale = uint64_t{1} << (32 + shift), factor = scale / d + 1;
    if ((factor * d - scale) * n.upper_bound() < scale) return multiply_high(n, static_cast<uint32_t>(factor)) >> shift;
  }
  if (const int zeros = std::countr_zero(d); zeros != 0) return divide(n >> zeros, divisor >> zeros);
  const Scalar part = multiply_high(n, static_cast<uint32_t>((((uint64_t{1} << log) - d) << 32) / d + 1));
  return (part + ((n - part) >> 1)) >> (log - 1);
}

Scalar reverse(Scalar x) {
  uint32_t distance = 1;
  for (const uint32_t mask : {0x55555555U, 0x33333333U, 0x0f0f0f0fU, 0x00ff00ffU}) {
    x = ((x >> distance) & mask) | ((x & mask) << distance);
    distance *= 2;
  }
  return (x >> 16) | (x << 16);
}

Scalar on_words(Op op, uint32_t bits, Scalar a, Scalar b) {
  switch (op) {
    case Op::IAdd:
    case Op::ISub:
    case Op::IMul:
    case Op::ShiftLeftLogical: return wrap(apply(op, a, b), bits);
    case Op::SNegate:
    case Op::Not: return wrap(apply(op, a), bits);
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::BitwiseXor:
    case Op::ShiftRightLogical:
    case Op::UMin:
    case Op::UMax: return apply(op, a, b);
    case Op::ShiftRightArithmetic: return wrap(shift_signed(sign_extend(a, bits), b), bits);
    case Op::SMin:
    case Op::SMax: return wrap(apply(op, sign_extend(a, bits), sign_extend(b, bits)), bits);
    case Op::SAbs: return a.upper_bound() >> (bits - 1) == 0 ? a : apply(op, sign_extend(a, bits));
    case Op::UDiv: return wrap(divide(a, b), bits);
    case Op::IEqual:
    case Op::INotEqual:
    case Op::ULessThan:
    case Op::ULessThanEqual:
    case Op::UGreaterThan:
    case Op::UGreaterThanEqual: return test(op, a, b);
    case Op::SLessThan:
    case Op::SLessThanEqual:
    case Op::SGreaterThan:
    case Op::SGreaterThanEqual: return test(op, sign_extend(a, bits), sign_extend(b, bits));
    case Op::BitCount: return apply(op, a);
    case Op::BitReverse: return reverse(a) >> (32 - bits);
    case Op::FindILsb: return select(equal(a, 0), a.like(-1), apply(Op::WaveTrailingZeros, a));
    case Op::FindUMsb: return a.like(31) - apply(Op::WaveLeadingZeros, a);
    default: return {};
  }
}

Scalar shift_pair(Op op, Scalar x, Scalar amount) {
  const Scalar n = amount & 31, is_far = ~equal(amount & 32, 0);
  const auto rest = [&](Op direction, Scalar word) { return apply(direction, apply(direction, word, 1), n ^ 31); };
  if (op == Op::ShiftLeftLogical) {
    const Scalar near = join(low(x) << n, (high(x) << n) | rest(Op::ShiftRightLogical, low(x)));
    return select(is_far, join(n.like(0), low(near)), near);
  }
  const Scalar near = join((low(x) >> n) | rest(Op::ShiftLeftLogical, high(x)), apply(op, high(x), n));
  return select(is_far, join(high(near), op == Op::ShiftRightLogical ? n.like(0) : shift_signed(high(x), 31)), near);
}

/// Two estimates in doubles, each made a little too small, leave the quotient at most one short.
Scalar divide_pair(Scalar a, Scalar b) {
  Scalars& scalars = a.scalars();
  const PreciseScope precise(scalars);
  const Scalar divisor = to_real(b, 64, false, scalars.double_type), reciprocal = divisor.like(1 - 0x1p-50) / divisor;
  Scalar quotient = integer_constant(scalars, 64, 0), remainder = a;
  for (int round = 0; round < 2; ++round) {
    const Scalar part = to_integer(to_real(remainder, 64, false, scalars.double_type) * reciprocal, 64, false);
    quotient = integer(Op::IAdd, 64, quotient, part);
    remainder = integer(Op::ISub, 64, remainder, integer(Op::IMul, 64, part, b));
  }
  return integer(Op::IAdd, 64, quotient, resize(count(~integer(Op::ULessThan, 64, remainder, b)), 32, 64, false));
}

Scalar on_pairs(Op op, Scalar a, Scalar b) {
  const auto each = [&](Op unary, Scalar (*word)(Scalar)) { return on_words(unary, 32, word(a), {}); };
  switch (op) {
    case Op::IAdd: return join(low(a) + low(b), high(a) + high(b) + count(low(a) + low(b) < low(a)));
    case Op::ISub: return join(low(a) - low(b), high(a) - high(b) - count(low(a) < low(b)));
    case Op::IMul: return join(low(a) * low(b), multiply_high(low(a), low(b)) + low(a) * high(b) + high(a) * low(b));
    case Op::SNegate: return on_pairs(Op::ISub, integer_constant(a.scalars(), 64, 0), a);
    case Op::Not: return join(~low(a), ~high(a));
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::BitwiseXor: return join(apply(op, low(a), low(b)), apply(op, high(a), high(b)));
    case Op::ShiftLeftLogical:
    case Op::ShiftRightLogical:
    case Op::ShiftRightArithmetic: return shift_pair(op, a, b);
    case Op::UDiv:
      if (const uint64_t divisor = b.constant().value_or(0); std::has_single_bit(divisor))
        return shift_pair(Op::ShiftRightLogical, a, a.scalars().word(std::countr_zero(divisor)));
      return divide_pair(a, b);
    case Op::IEqual: return equal(low(a), low(b)) & equal(high(a), high(b));
    case Op::ULessThan:
    case Op::SLessThan: return test(op, high(a), high(b)) | (equal(high(a), high(b)) & (low(a) < low(b)));
    case Op::BitCount: return each(op, low) + each(op, high);
    case Op::BitReverse: return join(each(op, high), each(op, low));
    case Op::FindILsb: return select(equal(low(a), 0), each(op, high) | 32, each(op, low));
    case Op::FindUMsb: return select(equal(high(a), 0), each(op, low), each(op, high) | 32);
    default: return {};
  }
}

Scalar derived(Op op, uint32_t bits, Scalar a, Scalar b, Scalar c, Scalar d) {
  const auto with = [&](Op other, Scalar x, Scalar y = {}) { return integer(other, bits, x, y); };
  const auto number = [&](int64_t value) { return integer_constant(a.scalars(), bits, static_cast<uint64_t>(value)); };
  const auto sign = [&](Scalar x) {
    if (bits < 64 && x.upper_bound() >> (bits - 1) == 0) return number(0);
    return with(Op::ShiftRightArithmetic, x, a.scalars().word(bits - 1));
  };
  const auto negated_if = [&](Scalar x, Scalar mask) { return with(Op::ISub, with(Op::BitwiseXor, x, mask), mask); };
  const auto low_bits = [&](Scalar n) {
    return select(n < bits, with(Op::Not, with(Op::ShiftLeftLogical, number(-1), n & (bits - 1))), number(-1));
  };
  switch (op) {
    case Op::INotEqual: return ~with(Op::IEqual, a, b);
    case Op::UGreaterThan: return with(Op::ULessThan, b, a);
    case Op::SGreaterThan: return with(Op::SLessThan, b, a);
    case Op::UGreaterThanEqual: return ~with(Op::ULessThan, a, b);
    case Op::SGreaterThanEqual: return ~with(Op::SLessThan, a, b);
    case Op::ULessThanEqual: return ~with(Op::ULessThan, b, a);
    case Op::SLessThanEqual: return ~with(Op::SLessThan, b, a);
    case Op::UMin: return select(with(Op::ULessThan, a, b), a, b);
    case Op::SMin: return select(with(Op::SLessThan, a, b), a, b);
    case Op::UMax: return select(with(Op::ULessThan, a, b), b, a);
    case Op::SMax: return select(with(Op::SLessThan, a, b), b, a);
    case Op::UClamp: return with(Op::UMin, with(Op::UMax, a, b), c);
    case Op::SClamp: return with(Op::SMin, with(Op::SMax, a, b), c);
    case Op::SAbs: return negated_if(a, sign(a));
    case Op::SSign: return with(Op::SMin, with(Op::SMax, a, number(-1)), number(1));
    case Op::UMod:
      if (const uint64_t divisor = b.constant().value_or(0); std::has_single_bit(divisor))
        return with(Op::BitwiseAnd, a, number(static_cast<int64_t>(divisor - 1)));
      return with(Op::ISub, a, with(Op::IMul, with(Op::UDiv, a, b), b));
    case Op::SDiv:
      return negated_if(with(Op::UDiv, with(Op::SAbs, a), with(Op::SAbs, b)), with(Op::BitwiseXor, sign(a), sign(b)));
    case Op::SRem: return negated_if(with(Op::UMod, with(Op::SAbs, a), with(Op::SAbs, b)), sign(a));
    case Op::SMod: {
      const Scalar remainder = with(Op::SRem, a, b), signs_differ = with(Op::BitwiseXor, sign(a), sign(b));
      const Scalar adjusted = with(Op::IAdd, remainder, with(Op::BitwiseAnd, b, signs_differ));
      return select(with(Op::IEqual, remainder, number(0)), remainder, adjusted);
    }
    case Op::FindSMsb: return with(Op::FindUMsb, with(Op::BitwiseXor, a, sign(a)));
    case Op::BitFieldUExtract: return with(Op::BitwiseAnd, with(Op::ShiftRightLogical, a, b), low_bits(c));
    case Op::BitFieldSExtract: {
      const Scalar above = c.like(bits) - c, at_top = with(Op::ShiftLeftLogical, a, above - b);
      return select(equal(c, 0), number(0), with(Op::ShiftRightArithmetic, at_top, above));
    }
    case Op::BitFieldInsert: {
      const Scalar field = with(Op::ShiftLeftLogical, low_bits(d), c), inserted = with(Op::ShiftLeftLogical, b, c);
      return with(Op::BitwiseXor, a, with(Op::BitwiseAnd, with(Op::BitwiseXor, a, inserted), field));
    }
    default: return {};
  }
}

}  // namespace

Scalar integer(Op op, uint32_t bits, Scalar a, Scalar b, Scalar c, Scalar d) {
  if (const Scalar result = bits == 32 ? natively(op, a, b, c) : Scalar()) return result;
  const Scalar result = bits == 64 ? on_pairs(op, a, b) : on_words(op, bits, a, b);
  return result ? result : derived(op, bits, a, b, c, d);
}

Scalar integer_constant(Scalars& scalars, uint32_t bits, uint64_t value) {
  return scalars.constant(bits == 64 ? scalars.double_type : scalars.word_type, ir::truncate(value, bits));
}

Scalar resize(Scalar x, uint32_t from_bits, uint32_t to_bits, bool is_signed) {
  if (from_bits == to_bits) return x;
  const Scalar word = from_bits == 64 ? low(x) : is_signed ? sign_extend(x, from_bits) : x;
  return to_bits < 64 ? wrap(word, to_bits) : join(word, is_signed ? shift_signed(word, 31) : word.like(0));
}

Scalar multiply_high(uint32_t bits, Scalar a, Scalar b, bool is_signed) {
  const auto with = [&](Op op, Scalar x, Scalar y) { return integer(op, bits, x, y); };
  if (is_signed) {
    const Scalar top = a.scalars().word(bits - 1);
    const auto excess = [&](Scalar x, Scalar y) {
      return with(Op::BitwiseAnd, with(Op::ShiftRightArithmetic, x, top), y);
    };
    return with(Op::ISub, multiply_high(bits, a, b, false), with(Op::IAdd, excess(a, b), excess(b, a)));
  }
  if (bits < 64) return bits == 32 ? multiply_high(a, b) : a * b >> bits;
  const auto wide = [](Scalar word) { return resize(word, 32, 64, false); };
  const auto product = [&](Scalar x, Scalar y, Scalar plus) {
    return with(Op::IAdd, join(x * y, multiply_high(x, y)), wide(plus));
  };
  const Scalar first = product(high(a), low(b), multiply_high(low(a), low(b)));
  const Scalar second = product(low(a), high(b), low(first));
  return with(Op::IAdd, product(high(a), high(b), high(first)), wide(high(second)));
}

}  // namespace tepui::wave

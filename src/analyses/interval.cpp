#include "analyses/interval.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace tepui::analyses {
namespace {

constexpr int64_t kWords = int64_t{1} << 32;
constexpr Interval kAnyWord, kAnyBoolean = {.low = 0, .high = 1};

/// The same words among the numbers from `least` on, or all of those if the interval would wrap.
Interval moved_above(Interval values, int64_t least) {
  const int64_t low = least + ((values.low - least) & (kWords - 1));
  const int64_t high = low + (values.high - values.low);
  if (high >= least + kWords) return {.low = least, .high = least + kWords - 1};
  return {.low = low, .high = high};
}

int64_t width_of(Interval values) { return values.high - values.low; }

Interval product(Interval a, Interval b) {
  // Read as signed, no product overflows, and a factor such as -4 is small.
  const auto shortest = [](Interval values) {
    return width_of(values.as_signed()) <= width_of(values.as_unsigned()) ? values.as_signed() : values.as_unsigned();
  };
  a = shortest(a);
  b = shortest(b);
  if (a.high > INT32_MAX && b.high > INT32_MAX) return kAnyWord;
  const auto [least, most] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return most / 2 - least / 2 >= kWords ? kAnyWord : Interval::between(least, most);
}

Interval shifted_right(Interval values, Interval amounts) {
  if (const std::optional<uint32_t> amount = amounts.single(); amount && *amount < 32)
    return {.low = values.low >> *amount, .high = values.high >> *amount};
  return {.low = std::min<int64_t>(values.low, 0), .high = std::max<int64_t>(values.high, 0)};
}

Interval masked(Interval values, Interval masks) {
  // A mask of the low bits keeps the order of words that agree in the others.
  if (const std::optional<uint32_t> mask = masks.single(); mask && (*mask & (*mask + 1)) == 0)
    if ((values.low | *mask) == (values.high | *mask)) return {.low = values.low & *mask, .high = values.high & *mask};
  // So does one of the high bits, of any words.
  if (const std::optional<uint32_t> mask = masks.single(); mask && (~*mask & (~*mask + 1)) == 0)
    return {.low = values.low & *mask, .high = values.high & *mask};
  return {.low = 0, .high = std::min(values.high, masks.high)};
}

Interval truth_of(bool always_holds, bool never_holds) {
  if (always_holds || never_holds) return Interval::only(always_holds ? 1 : 0);
  return kAnyBoolean;
}

Interval test_order(Ordering test, Interval a, Interval b) {
  const Interval first = (test.is_swapped ? b : a).read_as(test.is_signed);
  const Interval second = (test.is_swapped ? a : b).read_as(test.is_signed);
  const int64_t slack = test.allows_equal ? 1 : 0;
  return truth_of(first.high < second.low + slack, first.low >= second.high + slack);
}

}  // namespace

Interval Interval::between(int64_t low, int64_t high) {
  if (high - low >= kWords - 1) return kAnyWord;
  const int64_t start = low & (kWords - 1);
  return {.low = start, .high = start + (high - low)};
}

Interval Interval::as_unsigned() const { return moved_above(*this, 0); }
Interval Interval::as_signed() const { return moved_above(*this, INT32_MIN); }

std::optional<Ordering> ordering_of(ir::Op op) {
  using enum ir::Op;
  switch (op) {
    case ULessThan: return Ordering{};
    case ULessThanEqual: return Ordering{.allows_equal = true};
    case UGreaterThan: return Ordering{.is_swapped = true};
    case UGreaterThanEqual: return Ordering{.is_swapped = true, .allows_equal = true};
    case SLessThan: return Ordering{.is_signed = true};
    case SLessThanEqual: return Ordering{.is_signed = true, .allows_equal = true};
    case SGreaterThan: return Ordering{.is_signed = true, .is_swapped = true};
    case SGreaterThanEqual: return Ordering{.is_signed = true, .is_swapped = true, .allows_equal = true};
    default: return std::nullopt;
  }
}

Interval either(Interval a, Interval b) {
  const auto hull = [&](bool is_signed) {
    const Interval x = a.read_as(is_signed), y = b.read_as(is_signed);
    return Interval{.low = std::min(x.low, y.low), .high = std::max(x.high, y.high)};
  };
  return width_of(hull(true)) < width_of(hull(false)) ? hull(true) : hull(false);
}

Interval result_of(ir::Op op, Interval a, Interval b) {
  using enum ir::Op;
  const Interval x = a.as_unsigned(), y = b.as_unsigned();
  const auto is = [](Interval values, uint32_t word) { return values.single() == word; };
  switch (op) {
    case IAdd: return Interval::between(a.low + b.low, a.high + b.high);
    case ISub: return Interval::between(a.low - b.high, a.high - b.low);
    case SNegate: return Interval::between(-a.high, -a.low);
    case IMul: return product(a, b);
    case UDiv: return y.low == 0 ? kAnyWord : Interval{.low = x.low / y.high, .high = x.high / y.low};
    case WaveMultiplyHigh:
      return {.low = static_cast<int64_t>(static_cast<uint64_t>(x.low) * y.low >> 32),
              .high = static_cast<int64_t>(static_cast<uint64_t>(x.high) * y.high >> 32)};
    case ShiftLeftLogical:
      return y.high < 32 ? product(a, {.low = int64_t{1} << y.low, .high = int64_t{1} << y.high}) : kAnyWord;
    case ShiftRightLogical: return shifted_right(x, y);
    case ShiftRightArithmetic: return shifted_right(a.as_signed(), y);
    case BitwiseAnd: return masked(x, y);
    case BitwiseOr:
    case BitwiseXor:
      return {.low = op == BitwiseOr ? std::max(x.low, y.low) : 0,
              .high = (int64_t{1} << std::bit_width(static_cast<uint64_t>(x.high | y.high))) - 1};
    case UMin:
    case SMin: {
      const Interval p = a.read_as(op == SMin), q = b.read_as(op == SMin);
      return {.low = std::min(p.low, q.low), .high = std::min(p.high, q.high)};
    }
    case UMax:
    case SMax: {
      const Interval p = a.read_as(op == SMax), q = b.read_as(op == SMax);
      return {.low = std::max(p.low, q.low), .high = std::max(p.high, q.high)};
    }
    case BitCount:
    case WaveLeadingZeros:
    case WaveTrailingZeros: return {.low = 0, .high = 32};
    case IEqual:
    case INotEqual: {
      const bool are_equal = x.single() && x.single() == y.single(), differ = x.high < y.low || y.high < x.low;
      return op == IEqual ? truth_of(are_equal, differ) : truth_of(differ, are_equal);
    }
    case LogicalNot: return truth_of(is(a, 0), is(a, 1));
    case LogicalAnd: return truth_of(is(a, 1) && is(b, 1), is(a, 0) || is(b, 0));
    case LogicalOr: return truth_of(is(a, 1) || is(b, 1), is(a, 0) && is(b, 0));
    default: break;
  }
  const std::optional<Ordering> test = ordering_of(op);
  return test ? test_order(*test, a, b) : kAnyWord;
}

}  // namespace tepui::analyses

#include "wave/parts.hpp"

namespace tepui::wave {

Scalar rounded(Scalar x, Format format) { return x && format.is_half() ? from_half(to_half(x)) : x; }

Scalar to_bits(Scalar x, Format format) {
  if (format.kind == ir::Kind::Bool) return count(x);
  if (!format.is_float() || format.is_wide()) return x;
  return format.is_half() ? to_half(x) : as_word(x);
}

Scalar from_bits(Scalar bits, Format format) {
  if (format.kind == ir::Kind::Bool) return test(ir::Op::INotEqual, bits, 0);
  if (!format.is_float() || format.is_wide()) return bits;
  return format.is_half() ? from_half(bits) : as_float(bits);
}

Scalar pick(Parts choices, Scalar index) {
  Scalar result = choices[0];
  for (uint32_t i = 1; i < choices.size(); ++i) result = select(equal(index, i), choices[i], result);
  return result;
}

void append_words(Parts parts, std::vector<ir::Value>& words) {
  for (const Scalar part : parts) {
    if (part.is_double()) {
      words.push_back(low(part).value());
      words.push_back(high(part).value());
    } else {
      words.push_back(part.value());
    }
  }
}

}  // namespace tepui::wave

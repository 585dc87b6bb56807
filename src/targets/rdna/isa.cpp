#include "targets/rdna/isa.hpp"

#include <algorithm>
#include <bit>

namespace tepui::rdna {

constexpr MnemonicInfo kMnemonics[] = {
    {"none", Format::Label, Mnemonic::none, 0},
    {"label", Format::Label, Mnemonic::none, 0},
#define TEPUI_MNEMONIC(name, format, swapped, gfx1030) {#name, Format::format, Mnemonic::swapped, gfx1030},
#include "targets/rdna/mnemonics.inc"
#undef TEPUI_MNEMONIC
};

std::optional<Field> inline_constant(uint64_t bits, uint32_t size) {
  constexpr uint32_t kFirstNegative = 193, kFirstFloat = 240, kInverseOfTwoPi = 0x3e22f983;
  static constexpr float kFloats[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4};
  const int64_t integer = size == 1 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
  if (integer >= 0 && integer <= 64) return sgpr(Field::kZero + static_cast<uint32_t>(integer), size);
  if (integer >= -16 && integer < 0) return sgpr(kFirstNegative + static_cast<uint32_t>(-1 - integer), size);
  const bool has_empty_mantissa = (bits & 0x7fffff) == 0;
  for (uint32_t i = 0; has_empty_mantissa && i < std::size(kFloats); ++i) {
    if (bits == (size == 1 ? std::bit_cast<uint32_t>(kFloats[i]) : std::bit_cast<uint64_t>(double{kFloats[i]})))
      return sgpr(kFirstFloat + i, size);
  }
  if (size == 1 && bits == kInverseOfTwoPi) return sgpr(kFirstFloat + std::size(kFloats));
  return std::nullopt;
}

Mnemonic opposite_comparison(Mnemonic comparison) {
  // The low bits of the number are a predicate: three for integers and four for floats. Its opposite has them flipped.
  const uint32_t predicate_bits = comparison < Mnemonic::v_cmp_lt_f32 ? 0b111 : 0b1111;
  const uint32_t number = info(comparison).number ^ predicate_bits;
  Mnemonic opposite = Mnemonic::v_cmp_eq_u32;
  while (info(opposite).number != number) opposite = opposite + 1;
  return opposite;
}

bool Instruction::has_literal() const {
  return std::ranges::any_of(used(), [](Field source) { return source.code == Field::kLiteral; });
}

bool Instruction::reads(Field registers) const {
  return std::ranges::any_of(used(), [&](Field source) { return source.overlaps(registers); });
}

bool Instruction::writes(Field registers) const {
  return results[0].overlaps(registers) || results[1].overlaps(registers);
}

bool Instruction::is_promoted() const {
  const Format base = format();
  if (base < Format::Vop1 || base > Format::Vopc || (modifiers & (modifier::kDpp | modifier::kSdwa))) return false;
  if (mnemonic == Mnemonic::v_fmamk_f32 || mnemonic == Mnemonic::v_fmaak_f32) return false;
  if (modifiers != 0) return true;
  if (base == Format::Vop1) return false;
  const auto is_other_mask = [](Field mask) { return mask && mask.code != Field::kVcc; };
  return !sources[1].is_vgpr() || (!is_cmpx() && is_other_mask(results[base == Format::Vopc ? 0 : 1])) ||
         is_other_mask(sources[2]);
}

}  // namespace tepui::rdna

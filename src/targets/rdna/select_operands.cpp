// Makes operands legal: moves them between the banks, and keeps to the limits on literals and scalar sources.
#include <algorithm>

#include "targets/rdna/selector.hpp"

namespace tepui::rdna {
namespace {

using enum Mnemonic;

constexpr uint32_t kMaxScalarSources = 2;

bool needs_literal(const Source& source) { return source.is_constant() && !inline_constant(source.bits, source.size); }

bool is_same(const Source& a, const Source& b) {
  return a.value == b.value && a.special == b.special && a.bits == b.bits;
}

/// The last source is a lane mask.
bool takes_mask(Mnemonic mnemonic) {
  return mnemonic == v_cndmask_b32 || mnemonic == v_add_co_ci_u32 || mnemonic == v_sub_co_ci_u32;
}

}  // namespace

Source Selector::fresh(uint8_t bank, uint32_t size) {
  const auto alignment = static_cast<uint8_t>(bank == kScalarBank ? std::min(size, 4U) : 1);
  return {.value = function_.add_value({bank, static_cast<uint8_t>(size), alignment}),
          .size = static_cast<uint8_t>(size)};
}

bool Selector::is_vector(const Source& source) const {
  return source.value && function_.values[source.value].register_class.bank == kVectorBank;
}

/// A constant becomes one that allocation makes where it is needed.
machine::Value Selector::in_register(const Source& source, uint8_t bank) {
  if (!source.is_constant()) return (bank == kVectorBank ? to_vector(source) : to_scalar(source)).value;
  if (bank == kVectorBank && source.size > 1) return collect(split(source), bank).value;
  machine::Value& known = constants_[bank == kVectorBank ? 2 : source.size - 1][source.bits];
  if (!known) known = function_.add_constant({bank, source.size, source.size}, source.bits);
  return known;
}

Source Selector::to_vector(Source source) {
  if (is_vector(source)) return source;
  const uint16_t modifiers = std::exchange(source.modifiers, 0);
  Source result = {.size = source.size};
  if (source.is_constant()) {
    result.value = in_register(source, kVectorBank);
  } else {
    result = keep(Kept::VectorCopy, source.value.index(), 0,
                  [&] { return source.size == 1 ? vector(v_mov_b32, {source}) : collect(split(source), kVectorBank); });
  }
  result.modifiers = modifiers;
  return result;
}

/// The value must be the same in all active lanes.
Source Selector::to_scalar(Source source) {
  if (!is_vector(source)) return source;
  return keep(Kept::ScalarCopy, source.value.index(), 0, [&] {
    return source.size == 1 ? vector(v_readfirstlane_b32, {source}, fresh(kScalarBank))
                            : collect(split(source), kScalarBank);
  });
}

Source Selector::collect(List<Source> parts, uint8_t bank) {
  if (parts.size() == 1) return {.value = in_register(parts[0], bank), .size = parts[0].size};
  FixedVector<machine::Operand, 16> uses;
  uint32_t size = 0;
  for (const Source& part : parts) {
    uses.push_back(in_register(part, bank));
    size += part.size;
  }
  const Source tuple = fresh(bank, size);
  const machine::Operand result = tuple.value;
  function_.append(machine::Opcode::Collect, std::span(&result, 1), uses);
  return tuple;
}

FixedVector<Source, 16> Selector::split(Source tuple) {
  FixedVector<Source, 16> words;
  FixedVector<machine::Operand, 16> results;
  for (uint32_t i = 0; i < tuple.size; ++i) {
    words.push_back(tuple.size == 1 ? tuple
                    : tuple.value   ? fresh(is_vector(tuple) ? kVectorBank : kScalarBank)
                                    : Source::constant(tuple.bits >> 32 * i));
    results.push_back(words[i].value);
  }
  const machine::Operand use = tuple.value;
  if (tuple.size > 1 && tuple.value) function_.append(machine::Opcode::Split, results, std::span(&use, 1));
  return words;
}

/// The sources must be legal by now.
machine::Instruction& Selector::append(machine::Opcode opcode, List<Source> results, List<Source> sources,
                                       Extras extras) {
  uint32_t literal = 0;
  bool has_effect = false;
  operands_.clear();
  for (const Source& result : results) {
    operands_.push_back(result.value ? machine::Operand(result.value) : operand_of(result.special));
    has_effect |= result.special && &result == results.data();
    if (!result.value) continue;
    producers_.resize(function_.values.size());
    producers_[result.value] = static_cast<uint32_t>(function_.instructions.size());
  }
  for (const Source& source : sources) {
    if (source.modifiers) extras.modifiers |= static_cast<uint16_t>(source.modifiers << (&source - sources.data()));
    Field field = source.special;
    if (source.is_constant()) field = inline_constant(source.bits, source.size).value_or(sgpr(Field::kLiteral));
    if (field.code == Field::kLiteral) literal = static_cast<uint32_t>(source.bits);
    operands_.push_back(source.value ? machine::Operand(source.value) : operand_of(field));
  }
  const std::span<const machine::Operand> all = operands_;
  machine::Instruction& added = function_.append(opcode, all.first(results.size()), all.subspan(results.size()));
  added.modifiers = extras.modifiers;
  added.immediates[0] = literal;
  added.immediates[1] = extras.immediate;
  added.immediates[2] = extras.control | (has_effect ? kHasEffect : 0);
  return added;
}

/// None unless it is the result of a real instruction.
Mnemonic Selector::made_by(const Source& source) const {
  return source.value.index() < producers_.size() ? mnemonic_of(function_.instructions[producers_[source.value]])
                                                  : none;
}

void Selector::make_scalar_sources(Source& a, Source& b) {
  a = to_scalar(a);
  b = to_scalar(b);
  if (needs_literal(a) && (a.size > 1 || (needs_literal(b) && a.bits != b.bits))) a = collect({a}, kScalarBank);
  if (needs_literal(b) && b.size > 1) b = collect({b}, kScalarBank);
}

Source Selector::scalar(Mnemonic mnemonic, List<Source> sources, Source result) {
  std::array<Source, 2> legal = {sources[0], sources.size() > 1 ? sources[1] : Source()};
  make_scalar_sources(legal[0], legal[1]);
  if (result.size == 0) result = fresh(kScalarBank);
  append(mnemonic, {result}, {legal.data(), sources.size()});
  return result;
}

Source Selector::vector(Mnemonic mnemonic, List<Source> sources, Source result, uint16_t modifiers) {
  FixedVector<Source, 3> legal(sources);
  FixedVector<Source, kMaxScalarSources> scalars;
  bool has_literal = false;
  // A literal is too narrow for a double, and the assembler takes it for a half where it may be one.
  // From the back, since a mask cannot go to a VGPR.
  for (size_t i = legal.size(); i-- > 0;) {
    Source& source = legal[i];
    const bool is_mask = i == 2 && takes_mask(mnemonic);
    if (source.is_constant() &&
        (is_mask || is_packed(mnemonic) || ((source.size > 1 || is_mixed(mnemonic)) && needs_literal(source))))
      source.value = in_register(source, kScalarBank);
    if (is_vector(source) || (source.is_constant() && !needs_literal(source))) continue;
    if (std::ranges::any_of(scalars, [&](const Source& other) { return is_same(source, other); })) continue;
    if (scalars.size() == kMaxScalarSources || (source.is_constant() && has_literal)) {
      source = to_vector(source);
      continue;
    }
    has_literal |= source.is_constant();
    scalars.push_back(source);
  }
  if (const Mnemonic swapped = info(mnemonic).swapped; swapped != none && is_vector(legal[0]) && !is_vector(legal[1])) {
    std::swap(legal[0], legal[1]);
    mnemonic = swapped;
  }
  if (result.size == 0) result = fresh(kVectorBank);
  const std::array results = {result, vcc()};
  const bool carries = mnemonic == v_add_co_u32 || mnemonic == v_add_co_ci_u32 || mnemonic == v_sub_co_ci_u32;
  const machine::Instruction& added =
      append(opcode_of(mnemonic), {results.data(), carries ? 2U : 1U}, legal, {modifiers});
  // In its addend's register, it has a short form.
  if (mnemonic == v_fma_f32 && is_vector(legal[2])) function_.uses(added)[2].constraint = machine::Constraint::Reused;
  return result;
}

}  // namespace tepui::rdna

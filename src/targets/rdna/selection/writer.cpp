#include "targets/rdna/selection/writer.hpp"

#include <algorithm>

namespace tepui::rdna::selection {
namespace {

using enum Mnemonic;

/// A vector instruction reads at most this many different SGPRs and literals.
constexpr uint32_t kMaxScalarSources = 2;
/// A tuple of SGPRs is aligned to its size, up to this.
constexpr uint32_t kMaxScalarAlignment = 4;
/// An instruction that takes a lane mask has it as this source.
constexpr size_t kMaskSource = 2;

bool is_same(const Source& a, const Source& b) {
  return a.value == b.value && a.special == b.special && a.bits == b.bits;
}

bool takes_mask(Mnemonic mnemonic) {
  return mnemonic == v_cndmask_b32 || mnemonic == v_add_co_ci_u32 || mnemonic == v_sub_co_ci_u32;
}

bool makes_carry(Mnemonic mnemonic) {
  return mnemonic == v_add_co_u32 || mnemonic == v_add_co_ci_u32 || mnemonic == v_sub_co_ci_u32;
}

/// Whether a constant cannot be written into a vector instruction as the source with this index.
bool needs_sgpr(const Source& constant, Mnemonic mnemonic, size_t index) {
  if (is_packed(mnemonic) || (index == kMaskSource && takes_mask(mnemonic))) return true;
  // A literal is too narrow for a double, and the assembler takes it for a half where it may be one.
  return (constant.size > 1 || is_mixed(mnemonic)) && constant.needs_literal();
}

}  // namespace

Source Writer::fresh(uint8_t bank, uint32_t size) {
  const auto words = static_cast<uint8_t>(size);
  const auto alignment = static_cast<uint8_t>(bank == kScalarBank ? std::min(size, kMaxScalarAlignment) : 1);
  return {.value = function_.add_value({.bank = bank, .size = words, .alignment = alignment}), .size = words};
}

Source Writer::in_register(const Source& source, uint8_t bank) {
  if (source.is_constant()) return {.value = constant_register(source, bank), .size = source.size};
  const Source moved = bank == kVectorBank ? to_vector(source) : to_scalar(source);
  return {.value = moved.value, .size = source.size};
}

/// No instruction defines such a register: allocation makes the constant wherever it is needed.
machine::Value Writer::constant_register(const Source& constant, uint8_t bank) {
  if (bank == kVectorBank && constant.size > 1) return collect(split(constant), bank).value;
  auto& scalars = constant.size == 1 ? scalar_words_ : scalar_pairs_;
  machine::Value& known = (bank == kVectorBank ? vector_words_ : scalars)[constant.bits];
  if (!known)
    known = function_.add_constant({.bank = bank, .size = constant.size, .alignment = constant.size}, constant.bits);
  return known;
}

Source Writer::to_vector(Source source) {
  if (is_vector(source)) return source;
  // The modifiers are for the instruction that reads the copy.
  const uint16_t modifiers = std::exchange(source.modifiers, 0);
  const auto make_copy = [&] {
    return source.size == 1 ? vector(v_mov_b32, {source}) : collect(split(source), kVectorBank);
  };
  Source copy = source.is_constant()
                    ? in_register(source, kVectorBank)
                    : cached(ResultCache::key(ResultCache::Kind::VectorCopy, source.value.index()), make_copy);
  copy.modifiers = modifiers;
  return copy;
}

Source Writer::to_scalar(Source source) {
  if (!is_vector(source)) return source;
  return cached(ResultCache::key(ResultCache::Kind::ScalarCopy, source.value.index()), [&] {
    if (source.size > 1) return collect(split(source), kScalarBank);
    return vector(v_readfirstlane_b32, {source}, fresh(kScalarBank));
  });
}

Source Writer::collect(List<Source> parts, uint8_t bank) {
  if (parts.size() == 1) return in_register(parts[0], bank);
  FixedVector<machine::Operand, 16> uses;
  uint32_t size = 0;
  for (const Source& part : parts) {
    uses.push_back(in_register(part, bank).value);
    size += part.size;
  }
  const Source tuple = fresh(bank, size);
  const machine::Operand result = tuple.value;
  function_.append(machine::Opcode::Collect, std::span(&result, 1), uses);
  return tuple;
}

Tuple Writer::split(Source tuple) {
  Tuple words;
  if (tuple.size == 1) {
    words.push_back(tuple);
  } else if (!tuple.value) {
    for (uint32_t i = 0; i < tuple.size; ++i) words.push_back(Source::constant(tuple.bits >> 32 * i));
  } else {
    FixedVector<machine::Operand, 16> results;
    for (uint32_t i = 0; i < tuple.size; ++i) {
      words.push_back(fresh(is_vector(tuple) ? kVectorBank : kScalarBank));
      results.push_back(words[i].value);
    }
    const machine::Operand use = tuple.value;
    function_.append(machine::Opcode::Split, results, std::span(&use, 1));
  }
  return words;
}

/// An instruction has room for one literal, of 32 bits.
void Writer::make_scalar_sources(Source& a, Source& b) {
  a = to_scalar(a);
  b = to_scalar(b);
  const bool b_has_other_literal = b.needs_literal() && a.bits != b.bits;
  if (a.needs_literal() && (a.size > 1 || b_has_other_literal)) a = in_register(a, kScalarBank);
  if (b.needs_literal() && b.size > 1) b = in_register(b, kScalarBank);
}

Source Writer::scalar(Mnemonic mnemonic, List<Source> sources, Source result) {
  std::array<Source, 2> legal = {sources[0], sources.size() > 1 ? sources[1] : kZero};
  make_scalar_sources(legal[0], legal[1]);
  if (result.is_absent()) result = fresh(kScalarBank);
  append(mnemonic, {result}, {legal.data(), sources.size()});
  return result;
}

/// Moves to VGPRs the SGPRs and literals that are too many. It works from the back, since a mask cannot move.
void Writer::make_vector_sources(Mnemonic mnemonic, std::span<Source> sources) {
  FixedVector<Source, kMaxScalarSources> scalars;
  bool has_literal = false;
  for (size_t i = sources.size(); i-- > 0;) {
    Source& source = sources[i];
    if (source.is_constant() && needs_sgpr(source, mnemonic, i)) source.value = constant_register(source, kScalarBank);
    const bool is_inline = source.is_constant() && !source.needs_literal();
    if (is_vector(source) || is_inline) continue;
    if (std::ranges::any_of(scalars, [&](const Source& other) { return is_same(source, other); })) continue;
    if (scalars.size() == kMaxScalarSources || (source.is_constant() && has_literal)) {
      source = to_vector(source);
    } else {
      has_literal |= source.is_constant();
      scalars.push_back(source);
    }
  }
}

Source Writer::vector(Mnemonic mnemonic, List<Source> sources, Source result, uint16_t modifiers) {
  FixedVector<Source, 3> legal(sources);
  make_vector_sources(mnemonic, legal);
  // The short encodings need a VGPR as the second source.
  if (const Mnemonic swapped = info(mnemonic).swapped; swapped != none && is_vector(legal[0]) && !is_vector(legal[1])) {
    std::swap(legal[0], legal[1]);
    mnemonic = swapped;
  }
  if (result.is_absent()) result = fresh(kVectorBank);
  const std::array results = {result, vcc()};
  const size_t result_count = makes_carry(mnemonic) ? 2 : 1;
  const machine::Instruction& added = append(mnemonic, {results.data(), result_count}, legal, {.modifiers = modifiers});
  // A multiply-add has a short form if its result replaces its addend.
  if (mnemonic == v_fma_f32 && is_vector(legal[2])) function_.uses(added)[2].constraint = machine::Constraint::Reused;
  return result;
}

machine::Instruction& Writer::append(machine::Opcode opcode, List<Source> results, List<Source> sources,
                                     Extras extras) {
  operands_.clear();
  for (const Source& result : results) {
    operands_.push_back(result.value ? machine::Operand(result.value) : operand_of(result.special));
    if (!result.value) continue;
    if (result.value.index() >= producers_.size()) producers_.resize(2 * function_.values.size(), machine::kNone);
    producers_[result.value] = static_cast<uint32_t>(function_.instructions.size());
  }
  uint32_t literal = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    const Source& source = sources[i];
    if (source.modifiers) extras.modifiers |= static_cast<uint16_t>(source.modifiers << i);
    Field field = source.special;
    if (source.is_constant()) field = inline_constant(source.bits, source.size).value_or(sgpr(Field::kLiteral));
    if (field.code == Field::kLiteral) literal = static_cast<uint32_t>(source.bits);
    operands_.push_back(source.value ? machine::Operand(source.value) : operand_of(field));
  }
  // The sweep cannot see who reads a register of the hardware's.
  if (!results.empty() && results[0].special) extras.control |= kHasEffect;

  const std::span<const machine::Operand> all = operands_;
  machine::Instruction& added = function_.append(opcode, all.first(results.size()), all.subspan(results.size()));
  added.modifiers = extras.modifiers;
  added.immediates[kLiteralWord] = literal;
  added.immediates[kImmediateWord] = extras.immediate;
  added.immediates[kControlWord] = extras.control;
  return added;
}

Mnemonic Writer::made_by(const Source& source) const {
  if (source.value.index() >= producers_.size() || producers_[source.value] == machine::kNone) return none;
  const machine::Instruction& definition = function_.instructions[producers_[source.value]];
  return definition.modifiers & modifier::kSdwa ? none : mnemonic_of(definition);
}

}  // namespace tepui::rdna::selection

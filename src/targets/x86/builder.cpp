#include "targets/x86/builder.hpp"

#include <algorithm>
#include <bit>

namespace tepui::x86 {
namespace {

using enum Mnemonic;

// Minimum and maximum of floats are not here: for a NaN they give their second operand, and constants rely on it.
constexpr Mnemonic kCommutative[] = {vpand,   vpor,    vpxor,   vpaddd,   vpmulld, vpmuludq, vpmaddwd, vpminsd,
                                     vpmaxsd, vpminud, vpmaxud, vpcmpeqd, vaddps,  vmulps,   vaddpd,   vmulpd};

}  // namespace

Builder::Builder(SelectedCode& code, uint32_t lanes)
    : function_(code.function), constants_(code), is_wide_(lanes > kLanes), zeros_(splat(0)), ones_(splat(~0U)) {}

Vector Builder::splat_double(uint64_t bits) {
  Row words;
  for (uint32_t word = 0; word < kLanes; word += 2) {
    words[word] = static_cast<uint32_t>(bits);
    words[word + 1] = static_cast<uint32_t>(bits >> 32);
  }
  return row(words);
}

Vector Builder::ramp(uint32_t first, uint32_t stride) {
  const auto from_lane = [&](uint32_t first_lane) {
    Row words;
    for (uint32_t lane = 0; lane < kLanes; ++lane) words[lane] = first + (first_lane + lane) * stride;
    return constants_.row(words);
  };
  const machine::Value low = from_lane(0);
  return {low, is_wide_ ? from_lane(kLanes) : low};
}

machine::Value Builder::append(machine::Opcode opcode, machine::RegisterClass result, List<machine::Operand> uses,
                               uint16_t modifiers, uint32_t immediate) {
  const machine::Operand defined = function_.add_value(result);
  machine::Instruction& added = function_.append(opcode, std::span(&defined, 1), uses);
  added.modifiers = modifiers;
  added.immediates[0] = immediate;
  return defined.value;
}

machine::Value Builder::on_scalars(Operation operation, List<machine::Operand> uses, uint16_t modifiers) {
  return append(opcode(operation), kScalar, uses, modifiers);
}

machine::Value Builder::scalar_unary(Mnemonic mnemonic, machine::Value a) {
  return on_scalars(Operation::ScalarUnary, {{a, Constraint::ReusedOrMemory}}, uint16_t(mnemonic));
}

machine::Value Builder::scalar_binary(Mnemonic mnemonic, machine::Value a, machine::Value b) {
  return on_scalars(Operation::ScalarBinary, {{a, Constraint::ReusedOrMemory}, {b, Constraint::Anywhere}},
                    uint16_t(mnemonic));
}

machine::Value Builder::choose(Comparison comparison, machine::Value holds, machine::Value fails) {
  constexpr Constraint kAnywhere = Constraint::Anywhere;
  return on_scalars(
      Operation::ScalarSelect,
      {{comparison.left, kAnywhere}, {comparison.right, kAnywhere}, {holds, kAnywhere}, {fails, kAnywhere}},
      uint16_t(comparison.condition));
}

machine::Value Builder::first_lane(Vector vector) { return append(opcode(vmovd), kScalar, {vector[0]}, kXmmSource); }

machine::Value Builder::ballot(Vector mask) {
  return mask == ones_ ? scalar_constant(kAllLaneBits) : append(opcode(vmovmskps), kScalar, {mask[0]});
}

Vector Builder::on_vectors(machine::Opcode opcode, List<Use> uses, uint16_t modifiers, uint32_t immediate) {
  const auto append_half = [&](size_t half) {
    FixedVector<machine::Operand, 3> operands;
    for (const Use& use : uses) operands.push_back({use.value[half], use.constraint});
    return append(opcode, kVector, operands, modifiers, immediate);
  };
  const bool halves_differ = std::ranges::any_of(uses, [](const Use& use) { return use.value[0] != use.value[1]; });
  const machine::Value low = append_half(0);
  return {low, halves_differ ? append_half(1) : low};
}

Vector Builder::unary(Mnemonic mnemonic, Vector a, uint16_t modifiers) {
  return on_vectors(opcode(mnemonic), {{a, Constraint::RegisterOrMemory}}, modifiers);
}

Vector Builder::binary(Mnemonic mnemonic, Vector a, Vector b) {
  const Use right = {b, Constraint::RegisterOrMemory};
  if (std::ranges::find(kCommutative, mnemonic) == std::end(kCommutative))
    return on_vectors(opcode(mnemonic), {{a}, right});
  return on_vectors(opcode(mnemonic), {{a, Constraint::RegisterOrMemory}, right}, kCommutes);
}

Vector Builder::with_immediate(Mnemonic mnemonic, Vector a, uint32_t immediate, uint16_t modifiers) {
  return on_vectors(opcode(mnemonic), {{a}}, modifiers | kHasImmediate, immediate);
}

Vector Builder::with_immediate(Mnemonic mnemonic, Vector a, Vector b, uint32_t immediate) {
  return on_vectors(opcode(mnemonic), {{a}, {b, Constraint::RegisterOrMemory}}, kHasImmediate, immediate);
}

Vector Builder::blend(Vector old, Vector fresh, Vector mask) {
  if (mask == ones_) return fresh;
  if (old == zeros_) return binary(vpand, fresh, mask);
  if (fresh == zeros_) return binary(vpandn, mask, old);
  return on_vectors(opcode(vblendvps), {{old, Constraint::Reused}, {fresh, Constraint::ReusedOrMemory}, {mask}});
}

Vector Builder::spread(machine::Value scalar, uint32_t stride) {
  const machine::ValueInfo info = function_.values[scalar];
  machine::Value broadcast;
  if (info.is_constant) {
    const auto constant = std::bit_cast<Constant>(info.payload);
    if (constant.kind == Constant::Literal && stride != 0) return ramp(constant.value, stride);
    broadcast = constants_.word(kVector, constant);
  } else {
    broadcast = append(opcode(Operation::Broadcast), kVector, {{scalar, Constraint::Anywhere}});
  }
  return stride == 0 ? twice(broadcast) : binary(vpaddd, twice(broadcast), ramp(0, stride));
}

Vector Builder::spread(machine::Value scalar, std::span<const uint32_t> distances) {
  const machine::ValueInfo info = function_.values[scalar];
  const auto constant = std::bit_cast<Constant>(info.payload);
  const bool is_literal = info.is_constant && constant.kind == Constant::Literal;
  const auto from_lane = [&](uint32_t first_lane) {
    Row words;
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      words[lane] = distances[first_lane + lane] + (is_literal ? constant.value : 0);
    return constants_.row(words);
  };
  const machine::Value low = from_lane(0);
  const Vector rows = {low, is_wide_ ? from_lane(kLanes) : low};
  return is_literal ? rows : binary(vpaddd, spread(scalar, 0), rows);
}

uint32_t Builder::row_number(const Row& words) { return constants_.number_of(words); }

}  // namespace tepui::x86

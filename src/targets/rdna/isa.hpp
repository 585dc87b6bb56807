// RDNA2's instructions as plain data: what the passes after register allocation work on.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/list.hpp"

namespace tepui::rdna {

// clang-format off
enum class Format : uint8_t {
  Label, Sop1, Sop2, Sopc, Sopk, Sopp, Vop1, Vop2, Vopc, Vop3, Vop3p, Vintrp, Smem, Ds, Mubuf, Global, Scratch, Mimg, Exp,
};
// clang-format on

// NOLINTBEGIN(readability-identifier-naming)
enum class Mnemonic : uint16_t {
  none,
  label,  ///< Takes no space. Its immediate is the number that branches name in theirs.
#define TEPUI_MNEMONIC(name, ...) name,
#include "targets/rdna/mnemonics.inc"
#undef TEPUI_MNEMONIC
};
// NOLINTEND(readability-identifier-naming)

/// A later member of one of the table's runs.
constexpr Mnemonic operator+(Mnemonic first, uint32_t steps) { return Mnemonic(static_cast<uint32_t>(first) + steps); }

struct MnemonicInfo {
  const char* name;
  Format format;
  Mnemonic swapped;
  uint16_t number;
};
extern const MnemonicInfo kMnemonics[];
inline const MnemonicInfo& info(Mnemonic mnemonic) { return kMnemonics[static_cast<size_t>(mnemonic)]; }

inline bool is_scalar_alu(Format format) { return format >= Format::Sop1 && format <= Format::Sopk; }
inline bool is_vector_alu(Format format) { return format >= Format::Vop1 && format <= Format::Vintrp; }
inline bool is_memory(Format format) { return format >= Format::Smem && format <= Format::Mimg; }
inline bool is_branch(Mnemonic mnemonic) {
  return mnemonic >= Mnemonic::s_branch && mnemonic <= Mnemonic::s_cbranch_execnz;
}

inline Mnemonic opposite_branch(Mnemonic conditional) {
  const auto index = static_cast<uint32_t>(conditional) - static_cast<uint32_t>(Mnemonic::s_cbranch_scc0);
  return Mnemonic::s_cbranch_scc0 + (index ^ 1);
}
/// Gives the vector comparison that holds exactly where this one fails.
Mnemonic opposite_comparison(Mnemonic comparison);
inline bool is_saveexec(Mnemonic mnemonic) {
  return mnemonic >= Mnemonic::s_and_saveexec_b32 && mnemonic <= Mnemonic::s_or_saveexec_b64;
}
inline bool reads_scc(Mnemonic mnemonic) {
  return mnemonic == Mnemonic::s_cselect_b32 || mnemonic == Mnemonic::s_cselect_b64 ||
         mnemonic == Mnemonic::s_addc_u32 || mnemonic == Mnemonic::s_cbranch_scc0 ||
         mnemonic == Mnemonic::s_cbranch_scc1;
}
inline bool is_mixed(Mnemonic mnemonic) {
  return mnemonic == Mnemonic::v_fma_mix_f32 || mnemonic == Mnemonic::v_fma_mixlo_f16;
}
inline bool is_packed(Mnemonic mnemonic) {
  return mnemonic >= Mnemonic::v_pk_fma_f16 && mnemonic <= Mnemonic::v_pk_max_f16;
}
inline bool takes_sampler(Mnemonic mnemonic) {
  return mnemonic >= Mnemonic::image_get_lod && mnemonic <= Mnemonic::image_gather4;
}

/// Registers or a constant, numbered as a nine-bit source field numbers them.
struct Field {
  static constexpr uint16_t kVcc = 106, kM0 = 124, kNull = 125, kExec = 126, kZero = 128, kLiteral = 255,
                            kFirstVgpr = 256;

  uint16_t code = kNull;
  uint16_t size = 0;  ///< In registers. 0 for an operand that is left out.

  explicit operator bool() const { return size != 0; }
  bool is_vgpr() const { return code >= kFirstVgpr; }
  bool is_register() const { return code < kZero || is_vgpr(); }
  Field part(uint32_t index) const { return {static_cast<uint16_t>(code + index), 1}; }
  bool overlaps(Field other) const { return code < other.code + other.size && other.code < code + size; }
  friend bool operator==(Field, Field) = default;
};

constexpr Field sgpr(uint32_t first, uint32_t size = 1) {
  return {static_cast<uint16_t>(first), static_cast<uint16_t>(size)};
}
constexpr Field vgpr(uint32_t first, uint32_t size = 1) { return sgpr(Field::kFirstVgpr + first, size); }
/// Of a constant of 32 or 64 bits, if it needs no literal.
std::optional<Field> inline_constant(uint64_t bits, uint32_t size = 1);

/// Instruction::modifiers. Those of sources are for the first, and shifted left by one for each later one.
namespace modifier {
// Vector ALU. In the mixed-precision forms, kHalf marks a source as a half, and kHigh takes it from bits 31:16. In the
// packed ones, kHigh picks the half for the low result, and kHalf for the high one.
inline constexpr uint16_t kNegate = 1, kAbsolute = 1 << 3, kHigh = 1 << 6, kHalf = 1 << 9, kClamp = 1 << 12;
inline constexpr uint16_t kDpp = 1 << 13;   ///< `control` is the pattern; lanes with no source are not written.
inline constexpr uint16_t kSdwa = 1 << 14;  ///< `control` has a selector for each source. There is no other modifier.
// Memory.
inline constexpr uint16_t kGlc = 1, kDlc = 2, kIndexed = 4;
// Samples: a Sampling, and these. They add up to the distance of the opcode from the plain one.
inline constexpr uint16_t kSamplingShift = 8, kCompare = 8 << kSamplingShift, kOffset = 16 << kSamplingShift;
// Exports.
inline constexpr uint16_t kDone = 1;
}  // namespace modifier

enum class Sampling : uint8_t { Implicit, Clamped, Gradient, GradientClamped, Level, Bias, BiasClamped, LevelZero };
enum class Dimension : uint8_t { D1, D2, D3, Cube, D1Array, D2Array, D2Multisampled, D2MultisampledArray };

namespace dpp {
constexpr uint16_t quad(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  return static_cast<uint16_t>(a | b << 2 | c << 4 | d << 6);
}
inline constexpr uint16_t kOwnLane = quad(0, 1, 2, 3), kRowShiftRight = 0x110, kRowXor = 0x160;
}  // namespace dpp

/// A selector says which part of a register is read, and whether its sign is extended.
namespace sdwa {
inline constexpr uint32_t kFirstByte = 0, kFirstHalf = 4, kWhole = 6, kExtendsSign = 8, kSelectorBits = 8;
}  // namespace sdwa

inline constexpr uint32_t kMaxScatteredAddresses = 5;
inline constexpr uint32_t kDepthTarget = 8, kNullTarget = 9;

/// The index of the machine instruction that was expanded, if one was. It is no part of an instruction's identity.
struct Origin {
  uint32_t index = UINT32_MAX;
  friend bool operator==(Origin /*a*/, Origin /*b*/) { return true; }
};

/// The sources of each format, of which any may be left out where the hardware allows:
///
///   Smem             base, offset
///   Ds               address, data, more data          `control` is the second offset of a pair
///   Mubuf            descriptor, address, data
///   Global, Scratch  scalar address, address, data
///   Mimg             image, sampler, data, addresses   `immediate` is the Dimension, `control` the components
///   Vintrp           i or j                            `immediate` is four times the attribute, plus the component
///   Exp              four components                   `immediate` is the target
///
/// Otherwise `immediate` is an offset or the 16 bits of Sopk and Sopp. An atomic's result is in its data's registers,
/// but for Ds and Global. A second result is a carry. A comparison whose result is EXEC is a v_cmpx.
struct Instruction {
  Mnemonic mnemonic = Mnemonic::none;
  uint16_t modifiers = 0;
  uint16_t control = 0;
  uint8_t source_count = 0;
  uint32_t literal = 0;
  uint32_t immediate = 0;
  Origin origin;
  std::array<Field, 2> results;
  std::array<Field, 3 + kMaxScatteredAddresses> sources;

  Instruction() = default;
  Instruction(Mnemonic name, Field result = {}, List<Field> from = {}, uint32_t with_immediate = 0)
      : mnemonic(name), immediate(with_immediate), results{result} {
    for (const Field source : from) sources[source_count++] = source;
  }

  Format format() const { return info(mnemonic).format; }
  std::span<const Field> used() const { return {sources.data(), source_count}; }
  bool has_literal() const;
  bool reads(Field registers) const;
  bool writes(Field registers) const;
  /// Whether a Vop1, Vop2 or Vopc instruction needs the 64-bit encoding.
  bool is_promoted() const;
  bool is_cmpx() const { return format() == Format::Vopc && results[0].code == Field::kExec; }
  friend bool operator==(const Instruction&, const Instruction&) = default;
};

using Instructions = std::vector<Instruction>;

/// Appends the words. The immediate of a branch must be its distance by now.
void encode(const Instruction& instruction, std::vector<uint32_t>& words);
/// In LLVM's syntax. The immediate of a branch is still its label.
std::string to_string(const Instruction& instruction);

}  // namespace tepui::rdna

// The TGSI opcodes that are emitted, and what the passes know of them.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/flags.hpp"

namespace tepui::tgsi {

enum class Trait : uint8_t {
  None = 0,
  Lanewise = 1 << 0,    ///< Each result comes from the same lane of each source, and may go to any channel.
  Scalar = 1 << 1,      ///< One lane at a time: TGSI defines it on .x, or virglrenderer gets other masks wrong.
  Replicated = 1 << 2,  ///< Its one result may go to any channel. Without this or Lanewise, lane i is channel i.
  Float = 1 << 3,       ///< Takes floats, so its sources may be negated or absolute.
  Saturates = 1 << 4,   ///< Gives floats, which it can clamp.
  Effect = 1 << 5,      ///< Stays even if nothing reads its results.
};
TEPUI_FLAG_OPERATORS(Trait)

inline constexpr Trait kInteger = Trait::Lanewise;
inline constexpr Trait kScalarInteger = Trait::Lanewise | Trait::Scalar;
inline constexpr Trait kFromFloat = Trait::Lanewise | Trait::Float;
inline constexpr Trait kToFloat = Trait::Lanewise | Trait::Saturates;
inline constexpr Trait kFloat = kFromFloat | Trait::Saturates;
inline constexpr Trait kScalarFloat = kFloat | Trait::Scalar;
inline constexpr Trait kDot = Trait::Replicated | Trait::Float | Trait::Saturates;

// FORGET is Tepui's own, and is not printed: it makes its results undefined. The INTERPs keep their dead lanes,
// because virglrenderer fills their mask from x on.
// clang-format off
#define TEPUI_TGSI_OPCODES(X)                                                                                          \
  X(MOV, kFloat) X(ADD, kFloat) X(MUL, kFloat) X(MAD, kFloat) X(DIV, kFloat) X(MIN, kFloat) X(MAX, kFloat)             \
  X(LRP, kFloat) X(FLR, kFloat) X(CEIL, kFloat) X(TRUNC, kFloat) X(ROUND, kFloat) X(FRC, kFloat) X(SSG, kFloat)        \
  X(SGE, kFloat) X(DDX, kFloat) X(DDY, kFloat) X(DDX_FINE, kFloat) X(DDY_FINE, kFloat)                                 \
  X(RSQ, kScalarFloat) X(SQRT, kScalarFloat) X(EX2, kScalarFloat) X(LG2, kScalarFloat) X(SIN, kScalarFloat)            \
  X(COS, kScalarFloat) X(POW, kScalarFloat) X(DP2, kDot) X(DP3, kDot) X(DP4, kDot)                                     \
  X(FSEQ, kFromFloat) X(FSNE, kFromFloat) X(FSLT, kFromFloat) X(FSGE, kFromFloat)                                      \
  X(F2I, kFromFloat) X(F2U, kFromFloat) X(I2F, kToFloat) X(U2F, kToFloat)                                              \
  X(UADD, kInteger) X(UMUL, kInteger) X(UMAD, kInteger) X(UDIV, kInteger)    \
  X(IDIV, kInteger) X(UMOD, kInteger) X(UMIN, kInteger) X(UMAX, kInteger) X(IMIN, kInteger) X(IMAX, kInteger)          \
  X(IABS, kInteger) X(ISSG, kInteger) X(AND, kInteger) X(OR, kInteger) X(XOR, kInteger) X(SHL, kInteger)               \
  X(USHR, kInteger) X(ISHR, kInteger) X(UCMP, kInteger) X(USEQ, kInteger) X(USNE, kInteger) X(USLT, kInteger)          \
  X(USGE, kInteger) X(ISLT, kInteger) X(ISGE, kInteger)                                                                \
  X(POPC, kScalarInteger) X(BREV, kScalarInteger) X(LSB, kScalarInteger) X(UMSB, kScalarInteger)                       \
  X(IMSB, kScalarInteger) X(UBFE, kScalarInteger) X(IBFE, kScalarInteger) X(BFI, kScalarInteger)                       \
  X(TEX, Trait::Float) X(TEX2, Trait::Float) X(TXB, Trait::Float) X(TXB2, Trait::Float) X(TXL, Trait::Float)           \
  X(TXL2, Trait::Float) X(TXD, Trait::Float) X(TG4, Trait::Float) X(LODQ, Trait::Float) X(TXF, Trait::None)            \
  X(TXQ, Trait::None) X(TXQS, Trait::None) X(RESQ, Trait::None) X(LOAD, Trait::None) X(STORE, Trait::Effect)           \
  X(INTERP_CENTROID, Trait::Effect) X(INTERP_SAMPLE, Trait::Effect) X(INTERP_OFFSET, Trait::Effect)                    \
  X(ATOMUADD, Trait::Effect) X(ATOMXCHG, Trait::Effect) X(ATOMCAS, Trait::Effect) X(ATOMAND, Trait::Effect)            \
  X(ATOMOR, Trait::Effect) X(ATOMXOR, Trait::Effect) X(ATOMUMIN, Trait::Effect) X(ATOMUMAX, Trait::Effect)             \
  X(ATOMIMIN, Trait::Effect) X(ATOMIMAX, Trait::Effect) X(BARRIER, Trait::Effect) X(MEMBAR, Trait::Effect)             \
  X(UIF, Trait::Effect) X(ELSE, Trait::Effect) X(ENDIF, Trait::Effect) X(BGNLOOP, Trait::Effect)                       \
  X(BRK, Trait::Effect) X(ENDLOOP, Trait::Effect) X(RET, Trait::Effect) X(KILL, Trait::Effect)                         \
  X(FORGET, Trait::Effect)
// clang-format on

#define TEPUI_TGSI_ENUMERATOR(name, traits) name,
enum class Opcode : uint8_t { TEPUI_TGSI_OPCODES(TEPUI_TGSI_ENUMERATOR) };

using enum Opcode;

struct OpcodeInfo {
  std::string_view name;
  Trait traits;
};
#define TEPUI_TGSI_INFO(name, traits) {#name, traits},
inline constexpr OpcodeInfo kOpcodes[] = {TEPUI_TGSI_OPCODES(TEPUI_TGSI_INFO)};

inline std::string_view name_of(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)].name; }
/// Whether `opcode` has any of `traits`.
inline bool is(Opcode opcode, Trait traits) { return has(kOpcodes[static_cast<size_t>(opcode)].traits, traits); }

}  // namespace tepui::tgsi

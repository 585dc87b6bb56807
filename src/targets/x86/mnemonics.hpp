// Every x86-64 instruction that Tepui emits, apart from jumps and calls.
#pragma once

#include <cstdint>

// X(name, shape). The name is Xbyak's. The shape spells the operands: R a general register, V a vector register,
// M memory, A any register or memory, I an immediate. `Alu` is AA or AI; `Move` is VA or MV; `Cross` is VR or AV.
// clang-format off
#define TEPUI_X86_MNEMONICS(X)                                                                                        \
  X(ret, None) X(vzeroupper, None) X(lock, None)                                                                      \
  X(push, A) X(pop, A) X(neg, A) X(not_, A) X(div, A) X(jmp, A) X(vldmxcsr, M) X(vstmxcsr, M)                         \
  X(mov, Alu) X(add, Alu) X(sub, Alu) X(and_, Alu) X(or_, Alu) X(xor_, Alu) X(cmp, Alu)                               \
  X(test, AR) X(xchg, AR) X(xadd, AR) X(cmpxchg, AR) X(lea, RM)                                                       \
  X(movzx, RA) X(imul, RA) X(popcnt, RA) X(lzcnt, RA) X(tzcnt, RA) X(blsr, RA)                                        \
  X(shl, AI) X(shr, AI) X(sar, AI) X(shlx, RAR) X(shrx, RAR) X(sarx, RAR)                                             \
  /* In the order of Condition. */                                                                                    \
  X(cmove, RA) X(cmovne, RA) X(cmovb, RA) X(cmovae, RA) X(cmovbe, RA) X(cmova, RA)                                    \
  X(cmovl, RA) X(cmovge, RA) X(cmovle, RA) X(cmovg, RA)                                                               \
  X(vmovups, Move) X(vmovaps, Move) X(vmovd, Cross) X(vmovq, MV) X(vmovmskps, RV) X(vtestps, VA) X(vptest, VA)        \
  X(vpbroadcastb, VA) X(vpbroadcastw, VA) X(vbroadcastss, VA) X(vbroadcastsd, VA) X(vbroadcastf128, VM)               \
  X(vpmovzxbd, VA) X(vpmovzxwd, VA) X(vpackusdw, VVA) X(vpackuswb, VVA)                                               \
  X(vpextrb, AVI) X(vpextrw, AVI) X(vpextrd, AVI) X(vpextrq, AVI) X(vextractf128, AVI) X(prefetcht0, M)             \
  X(vinsertf128, VVAI) X(vperm2f128, VVAI) X(vpermq, VAI) X(vpermd, VVA) X(vpshufd, VAI)                              \
  X(vshufps, VVAI) X(vunpcklps, VVA) X(vunpckhps, VVA) X(vpshufb, VVA) X(vblendps, VVAI) X(vblendvps, VVAV)           \
  X(vpand, VVA) X(vpandn, VVA) X(vpor, VVA) X(vpxor, VVA)                                                             \
  X(vpaddd, VVA) X(vpsubd, VVA) X(vpmulld, VVA) X(vpmuludq, VVA) X(vpmaddwd, VVA) X(vpabsd, VA)                       \
  X(vpminsd, VVA) X(vpmaxsd, VVA) X(vpminud, VVA) X(vpmaxud, VVA) X(vpcmpeqd, VVA) X(vpcmpgtd, VVA)                   \
  X(vpslld, VAI) X(vpsrld, VAI) X(vpsrad, VAI) X(vpsllvd, VVA) X(vpsrlvd, VVA) X(vpsravd, VVA)                        \
  X(vpsllw, VAI) X(vpsrlw, VAI) X(vpsraw, VAI) X(vpmaddubsw, VVA) X(vpblendw, VVAI)                                   \
  X(vaddps, VVA) X(vsubps, VVA) X(vmulps, VVA) X(vdivps, VVA) X(vminps, VVA) X(vmaxps, VVA)                           \
  X(vaddpd, VVA) X(vsubpd, VVA) X(vmulpd, VVA) X(vdivpd, VVA) X(vminpd, VVA) X(vmaxpd, VVA)                           \
  X(vsqrtps, VA) X(vroundps, VAI) X(vcmpps, VVAI) X(vsqrtpd, VA) X(vroundpd, VAI) X(vcmppd, VVAI)                     \
  X(vcvtdq2ps, VA) X(vcvttps2dq, VA) X(vcvtph2ps, VA) X(vcvtps2ph, AVI)                                               \
  X(vcvtdq2pd, VA) X(vcvttpd2dq, VA) X(vcvtps2pd, VA) X(vcvtpd2ps, VA)                                                \
  /* Each fused multiply-add has its three forms together, in this order. */                                          \
  X(vfmadd132ps, VVA) X(vfmadd213ps, VVA) X(vfmadd231ps, VVA)                                                         \
  X(vfmsub132ps, VVA) X(vfmsub213ps, VVA) X(vfmsub231ps, VVA)                                                         \
  X(vfnmadd132ps, VVA) X(vfnmadd213ps, VVA) X(vfnmadd231ps, VVA)                                                      \
  X(vfmadd132pd, VVA) X(vfmadd213pd, VVA) X(vfmadd231pd, VVA)
// clang-format on

namespace tepui::x86 {

enum class Mnemonic : uint8_t {
#define TEPUI_X86_ENUMERATOR(name, shape) name,
  TEPUI_X86_MNEMONICS(TEPUI_X86_ENUMERATOR)
#undef TEPUI_X86_ENUMERATOR
};

/// Opposites are neighbours.
enum class Condition : uint8_t {
  Equal,
  NotEqual,
  Below,
  AboveOrEqual,
  BelowOrEqual,
  Above,
  Less,
  GreaterOrEqual,
  LessOrEqual,
  Greater,
};

constexpr Condition opposite(Condition condition) { return Condition(uint8_t(condition) ^ 1); }
constexpr Mnemonic conditional_move(Condition condition) {
  return Mnemonic(uint8_t(Mnemonic::cmove) + uint8_t(condition));
}

}  // namespace tepui::x86

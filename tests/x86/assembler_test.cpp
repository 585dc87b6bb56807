#include "targets/x86/assembler.hpp"

#include <gtest/gtest.h>

#include "support/format.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;

/// The first line of the text, then the first `size` bytes.
std::string listing(Assembler& code, size_t size) {
  const std::vector<uint8_t> bytes = code.take_bytes();
  const std::string text = code.take_text();
  std::string result = text.substr(1, text.find('\n') - 1) + " =";
  for (size_t i = 0; i < size; ++i) result += format(" {:02x}", bytes[i]);
  return result;
}

void expect(std::string_view expected, Mnemonic mnemonic, Argument a, Argument b, Argument c = {}, Argument d = {}) {
  Assembler code(true);
  code.emit(mnemonic, a, b, c, d);
  EXPECT_EQ(listing(code, (expected.size() - expected.find('=')) / 3), expected);
}

TEST(Assembler, EncodesEachShape) {
  expect("add ecx, -1 = 83 c1 ff", add, ecx, immediate(-1));
  expect("and r9d, dword ptr [rbp+24] = 44 23 4d 18", and_, r9.sized(4), at(rbp, 24));
  expect("mov byte ptr [rax+rcx], sil = 40 88 34 08", mov, at(rax, 0, 1).indexed(rcx), rsi.sized(1));
  expect("lea rax, [r15+rdi*4-8] = 49 8d 44 bf f8", lea, rax, at(r15, -8).indexed(rdi, 2));
  expect("shlx eax, edx, ecx = c4 e2 71 f7 c2", shlx, eax, edx, ecx);
  expect("vmovd edi, xmm3 = c5 f9 7e df", vmovd, edi, ymm(3).sized(16));
  expect("vcvtps2ph xmm1, ymm2, 0 = c4 e3 7d 1d d1 00", vcvtps2ph, ymm(1).sized(16), ymm(2), immediate(0));
  expect("vblendvps ymm0, ymm1, ymm2, ymm3 = c4 e3 75 4a c2 30", vblendvps, ymm(0), ymm(1), ymm(2), ymm(3));
}

TEST(Assembler, CountsThePoolFromTheEndOfTheInstruction) {
  expect("vpand ymm0, ymm1, ymmword ptr [rip+.Lpool+32] = c5 f5 db 05 38 00 00 00", vpand, ymm(0), ymm(1), in_pool(32));
  expect("vcmpps ymm0, ymm1, ymmword ptr [rip+.Lpool+0], 1 = c5 f4 c2 05 17 00 00 00 01", vcmpps, ymm(0), ymm(1),
         in_pool(0), immediate(1));
}

TEST(Assembler, JumpsForwardLongAndBackwardShort) {
  Assembler code(true);
  const Label label = code.add_label();
  code.jump_if(Condition::Less, label);
  code.emit(ret);
  code.bind(label);
  code.jump(label);
  EXPECT_EQ(listing(code, 9), "jl .L0 = 0f 8c 01 00 00 00 c3 eb fe");
}

}  // namespace
}  // namespace tepui::x86

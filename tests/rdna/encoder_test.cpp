// The words are llvm-mc's for the text.
#include <gtest/gtest.h>

#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {
namespace {

using enum Mnemonic;
using namespace modifier;

constexpr Field kLiteral = sgpr(Field::kLiteral), kVcc = sgpr(Field::kVcc), kExec = sgpr(Field::kExec);

Instruction with(uint32_t modifiers, Instruction instruction, uint16_t control = 0) {
  instruction.modifiers = static_cast<uint16_t>(modifiers);
  instruction.control = control;
  return instruction;
}

void check(Instruction instruction, std::string_view text, const std::vector<uint32_t>& expected) {
  instruction.literal = 0x12345;
  std::vector<uint32_t> words;
  encode(instruction, words);
  EXPECT_EQ(to_string(instruction), text);
  EXPECT_EQ(words, expected) << text;
}

// clang-format off
TEST(Encoder, AgreesWithLlvm) {
  check({s_add_u32, sgpr(1), {sgpr(2), kLiteral}}, "s_add_u32 s1, s2, 0x12345", {0x8001ff02, 0x00012345});
  check({s_and_saveexec_b64, sgpr(4, 2), {sgpr(6, 2)}}, "s_and_saveexec_b64 s[4:5], s[6:7]", {0xbe842406});
  check({s_cmp_lt_i32, {}, {sgpr(3), *inline_constant(0xfffffff0)}}, "s_cmp_lt_i32 s3, -16", {0xbf04d003});
  check({s_movk_i32, sgpr(3), {}, 0xffffff00}, "s_movk_i32 s3, 0xff00", {0xb003ff00});
  check({s_setreg_b32, {}, {sgpr(2)}, 31 << 11 | 20}, "s_setreg_b32 hwreg(20), s2", {0xb982f814});
  check({s_waitcnt, {}, {}, wait_for(17, 2)}, "s_waitcnt vmcnt(17) lgkmcnt(2)", {0xbf8c4271});
  check({s_buffer_load_dwordx8, sgpr(8, 8), {sgpr(4, 4), sgpr(2)}, 32}, "s_buffer_load_dwordx8 s[8:15], s[4:7], s2 offset:32", {0xf42c0202, 0x04000020});
  check({v_mul_f32, vgpr(1), {*inline_constant(0x3f000000), vgpr(2)}}, "v_mul_f32 v1, 0.5, v2", {0x100204f0});
  check(with(kNegate | kAbsolute << 1 | kClamp, {v_add_f32, vgpr(1), {vgpr(2), sgpr(3)}}), "v_add_f32_e64 v1, -v2, |s3| clamp", {0xd5038201, 0x20000702});
  check({v_fmamk_f32, vgpr(1), {vgpr(2), kLiteral, vgpr(3)}}, "v_fmamk_f32 v1, v2, 0x12345, v3", {0x58020702, 0x00012345});
  check({v_cmp_lt_u32, kVcc, {sgpr(1), vgpr(2)}}, "v_cmp_lt_u32 vcc_lo, s1, v2", {0x7d820401});
  check({v_cmp_lt_u32, sgpr(5), {sgpr(1), vgpr(2)}}, "v_cmp_lt_u32_e64 s5, s1, v2", {0xd4c10005, 0x00020401});
  check(with(kHalf | kHigh, {v_fma_mix_f32, vgpr(0), {vgpr(1), vgpr(2), vgpr(3)}}), "v_fma_mix_f32 v0, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[1,0,0]", {0xcc200800, 0x0c0e0501});
  check(with(kDpp, {v_mov_b32, vgpr(0), {vgpr(1)}}, dpp::kRowXor + 3), "v_mov_b32_dpp v0, v1 row_xmask:3 row_mask:0xf bank_mask:0xf", {0x7e0002fa, 0xff016301});
  check(with(0, {ds_read2_b32, vgpr(0, 2), {vgpr(4)}, 1}, 33), "ds_read2_b32 v[0:1], v4 offset0:1 offset1:33", {0xd8dc2101, 0x00000004});
  check(with(kGlc, {buffer_atomic_add, vgpr(1), {sgpr(4, 4), vgpr(0), vgpr(1)}, 8}), "buffer_atomic_add v1, v0, s[4:7], 0 offen offset:8 glc", {0xe0c85008, 0x80010100});
  check({global_store_dwordx2, {}, {sgpr(2, 2), vgpr(0), vgpr(4, 2)}, 16}, "global_store_dwordx2 v0, v[4:5], s[2:3] offset:16", {0xdc748010, 0x00020400});
  check({scratch_load_dword, vgpr(1), {{}, {}}, 4}, "scratch_load_dword v1, off, off offset:4", {0xdc304004, 0x017f0000});
  check(with(kCompare, {image_sample, vgpr(0), {sgpr(8, 8), sgpr(4, 4), {}, vgpr(5), vgpr(1), vgpr(3)}, 1}, 1), "image_sample_c v0, [v5, v1, v3], s[8:15], s[4:7] dmask:0x1 dim:SQ_RSRC_IMG_2D", {0xf0a0010a, 0x00220005, 0x00000301});
  check({v_cmp_lt_u32, kExec, {sgpr(1), vgpr(2)}}, "v_cmpx_lt_u32 s1, v2", {0x7da20401});
  check({v_cmp_nlt_f32, kExec, {vgpr(2), sgpr(1)}}, "v_cmpx_nlt_f32_e64 v2, s1", {0xd41e007e, 0x00000302});
  check(with(kSdwa, {v_add_nc_u32, vgpr(1), {sgpr(2), vgpr(3)}}, 0x0905), "v_add_nc_u32_sdwa v1, s2, sext(v3) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:BYTE_1", {0x4a0206f9, 0x09850602});
  check({s_clause, {}, {}, 2}, "s_clause 0x2", {0xbfa10002});
  check({v_interp_p2_f32, vgpr(2), {vgpr(1)}, 6}, "v_interp_p2_f32 v2, v1, attr1.z", {0xc8090601});
  check(with(kDone, {Mnemonic::exp, {}, {vgpr(1), vgpr(2), {}, {}}, 3}), "exp mrt3 v1, v2, off, off done vm", {0xf8001833, 0x00000201});
}
// clang-format on

std::string text_of(const Instructions& instructions) {
  std::string text;
  for (const Instruction& instruction : instructions)
    if (instruction.mnemonic == s_waitcnt || is_branch(instruction.mnemonic)) text += to_string(instruction) + "; ";
  return text;
}

Instruction load(uint32_t to) { return {buffer_load_dword, vgpr(to), {sgpr(0, 4), {}}}; }
Instruction use(uint32_t from) { return {v_mov_b32, vgpr(9), {vgpr(from)}}; }

std::string waits_in(Instructions instructions) {
  insert_waits(instructions, {});
  return text_of(instructions);
}

TEST(Waits, LeaveYoungerLoadsInFlight) {
  Instructions instructions = {load(0), load(1), load(2), use(1), use(0), use(2)};
  instructions.insert(instructions.end() - 1, 10, use(0));
  EXPECT_EQ(waits_in(instructions), "s_waitcnt vmcnt(1); s_waitcnt vmcnt(0); ");
}

TEST(Waits, ThatAreCloseBecomeOneUnlessALoadLiesBetween) {
  EXPECT_EQ(waits_in({load(0), load(1), load(2), use(0), use(1)}), "s_waitcnt vmcnt(1); ");
  EXPECT_EQ(waits_in({load(0), use(0), load(1), use(1)}), "s_waitcnt vmcnt(0); s_waitcnt vmcnt(0); ");
}

TEST(Waits, AStoreCannotOvertakeAScalarLoadOfTheSameKindOfMemory) {
  const Instruction scalar(s_buffer_load_dword, sgpr(4), {sgpr(0, 4), {}});
  const Instruction store(buffer_store_dword, {}, {sgpr(0, 4), {}, vgpr(0)});
  EXPECT_EQ(waits_in({scalar, store}), "");
  EXPECT_EQ(waits_in({with(0, scalar, kReadsVariables), store}), "s_waitcnt lgkmcnt(0); ");
}

TEST(Waits, CountOnlyWhatEveryPathIssues) {
  EXPECT_EQ(waits_in({load(0), {s_cbranch_scc0, {}, {}, 1}, load(1), {label, {}, {}, 1}, use(0)}),
            "s_cbranch_scc0 .L1; s_waitcnt vmcnt(0); ");
}

TEST(Waits, AScalarLoadLeavesOnlyZeroSafe) {
  const Instruction first(ds_read_b32, vgpr(0), {vgpr(5)}), second(ds_read_b32, vgpr(1), {vgpr(5)});
  EXPECT_EQ(waits_in({first, second, use(0)}), "s_waitcnt lgkmcnt(1); ");
  EXPECT_EQ(waits_in({first, second, {s_load_dword, sgpr(4), {sgpr(0, 2), {}}}, use(0)}), "s_waitcnt lgkmcnt(0); ");
}

TEST(Waits, ALoadDoesNotCrossABackEdge) {
  EXPECT_EQ(waits_in({{label, {}, {}, 1}, use(0), load(0), {s_branch, {}, {}, 1}}),
            "s_waitcnt vmcnt(0); s_branch .L1; ");
}

TEST(Clauses, HoldRunsOfLoadsFromOneBuffer) {
  const Instruction other(buffer_load_dword, vgpr(7), {sgpr(4, 4), {}});
  Instructions instructions = {load(0), load(1), other, load(2), load(3), load(4), use(0)};
  form_clauses(instructions);
  ASSERT_EQ(instructions.size(), 8U);
  EXPECT_EQ(to_string(instructions[3]), "s_clause 0x2");
}

std::string fused(Instructions instructions) {
  instructions.push_back({s_endpgm});
  fuse_tests(instructions, 32);
  std::string text;
  for (const Instruction& instruction : instructions) text += to_string(instruction) + "; ";
  return text;
}

TEST(Fusion, ComparisonsNarrowExecThemselves) {
  EXPECT_EQ(fused({{v_cmp_lt_f32, sgpr(0), {vgpr(0), vgpr(1)}},
                   {v_cmp_eq_u32, sgpr(1), {vgpr(2), vgpr(3)}},
                   {s_or_b32, sgpr(0), {sgpr(0), sgpr(1)}},
                   {s_andn1_saveexec_b32, sgpr(0), {sgpr(0)}},
                   use(0),
                   {s_mov_b32, kExec, {sgpr(0)}},
                   {v_cmp_lt_i32, sgpr(1), {vgpr(2), vgpr(3)}},
                   {s_and_saveexec_b32, sgpr(0), {sgpr(1)}},
                   use(1),
                   {s_mov_b32, kExec, {sgpr(0)}},
                   use(2)}),
            "s_mov_b32 s0, exec_lo; v_cmpx_nlt_f32 v0, v1; v_cmpx_ne_u32 v2, v3; v_mov_b32 v9, v0; "
            "s_mov_b32 exec_lo, s0; v_cmpx_lt_i32 v2, v3; v_mov_b32 v9, v1; "
            "s_mov_b32 exec_lo, s0; v_mov_b32 v9, v2; s_endpgm; ");
}

TEST(Fusion, KeepsAMaskThatTheNextTripReads) {
  const std::string text = fused({{label, {}, {}, 1},
                                  {v_cndmask_b32, vgpr(0), {vgpr(0), vgpr(1), sgpr(0)}},
                                  {v_cmp_lt_u32, sgpr(0), {vgpr(0), vgpr(2)}},
                                  {s_and_b32, kExec, {kExec, sgpr(0)}},
                                  {s_cbranch_execnz, {}, {}, 1}});
  EXPECT_NE(text.find("v_cmp_lt_u32_e64 s0"), std::string::npos) << text;
}

TEST(Branches, OneThatDoesNotReachJumpsThroughVcc) {
  constexpr uint32_t kBody = 40'000;
  Instructions instructions(kBody, use(0));
  instructions.insert(instructions.begin(), {s_cbranch_execz, {}, {}, 0});
  instructions.insert(instructions.end(), {{label}, {s_endpgm}});
  const std::vector<uint32_t> words = assemble(instructions);
  EXPECT_EQ(words[0], 0xbf890005) << "s_cbranch_execnz over the jump";
  EXPECT_EQ(to_string(instructions[1]), "s_getpc_b64 vcc");
  EXPECT_EQ(words[2 + words[3] / 4], 0xbf810000) << "s_endpgm";
}

}  // namespace
}  // namespace tepui::rdna

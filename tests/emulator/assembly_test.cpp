// What clang will not write: faulty code, modes, and fragment shaders.
#include <cstring>
#include <random>

#include "emulator/llvm.hpp"
#include "runtime/emulator/emulator.hpp"

namespace tepui::test {
namespace {

/// Binding 0 has 16 bytes, and its address is in s[2:3]. There are 8 VGPRs and 12 SGPRs. v0 is 0, and v1 is stored.
constexpr std::string_view kKernel = R"(
.text
.globl k
.p2align 8
.type k,@function
k:
  s_mov_b32 m0, s2
  s_load_dwordx2 s[2:3], s[0:1]
  s_waitcnt lgkmcnt(0)
  {0}
  v_mov_b32 v0, 0
  global_store_dword v0, v1, s[2:3]
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 8
  .amdhsa_group_segment_fixed_size 16
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 12
  .amdhsa_wavefront_size32 1
  .amdhsa_ieee_mode 0
  .amdhsa_workgroup_processor_mode 1
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {{.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .group_segment_fixed_size: 16,
      .private_segment_fixed_size: 0, .wavefront_size: 32, .sgpr_count: 12, .vgpr_count: 8, .max_flat_workgroup_size: 1,
      .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}}] {1}}}
.end_amdgpu_metadata
)";

constexpr std::string_view kStrict = ", .tepui_version: 2";

class Assembly : public WithLlvm {
 protected:
  /// Semicolons part the instructions.
  std::string assemble(std::string body, std::string_view metadata = "") {
    std::ranges::replace(body, ';', '\n');
    scratch.write("k.s", format(kKernel, body, metadata));
    EXPECT_TRUE(succeeds(format("{} -filetype=obj k.s -o k.o && ld.lld-19 -shared k.o -o k.hsaco", kAssembler)));
    return scratch.read("k.hsaco");
  }

  uint32_t run(std::string_view code_object) {
    job.buffers = {{runtime::BindPoint(), runtime::Bytes(16, std::byte{1})}};
    outcome = emulator::run(emulator::load_kernel(code_object), job);
    uint32_t word = 0;
    std::memcpy(&word, job.buffers[0].bytes.data(), sizeof word);
    return word;
  }

  uint32_t result_of(const std::string& body) { return run(assemble(body)); }
  testing::AssertionResult is_refused(const std::string& body, std::string_view why) {
    return refuses([&] { result_of(body); }, why);
  }
  testing::AssertionResult is_refused_if_strict(const std::string& body, std::string_view why) {
    return refuses([&] { run(assemble(body, kStrict)); }, why);
  }

  runtime::Job job = {.timeout_seconds = 10};
  runtime::Outcome outcome;
};

TEST_F(Assembly, VectorLoadsMustBeWaitedFor) {
  const std::string loads = "global_load_dword v1, v0, s[2:3]; global_load_dword v2, v0, s[2:3];";
  EXPECT_EQ(result_of(loads + "s_waitcnt vmcnt(1)"), 0x01010101);
  EXPECT_TRUE(is_refused(loads + "s_waitcnt vmcnt(1); v_not_b32 v1, v2", "v_not_b32 at"));
  EXPECT_TRUE(is_refused(loads + "s_waitcnt lgkmcnt(0)", "v1 is read while a vector memory load is in flight"));
  EXPECT_TRUE(is_refused(loads + "v_mov_b32 v2, 0", "v2 is written while"));
  EXPECT_TRUE(is_refused(loads + "ds_read_b32 v2, v0", "v2 is written while"));
  EXPECT_EQ(result_of(loads + "global_load_ubyte v1, v0, s[2:3]; s_waitcnt vmcnt(0)"), 1);
}

TEST_F(Assembly, ScalarLoadsReturnInAnyOrder) {
  const std::string loads = "s_load_dword s4, s[2:3]; s_load_dword s5, s[2:3];";
  EXPECT_TRUE(is_refused(loads + "s_waitcnt lgkmcnt(1); v_mov_b32 v1, s4", "s4 is read while a scalar load"));
  EXPECT_TRUE(is_refused(loads + "s_load_dword s4, s[2:3]", "s4 is written while"));
  EXPECT_TRUE(is_refused("ds_read_b32 v1, v0;" + loads + "s_waitcnt lgkmcnt(1)", "v1 is read while an LDS"));
}

TEST_F(Assembly, ScalarLoadsDoNotSeeStores) {
  const std::string store = "global_store_dword v0, v0, s[2:3]; s_waitcnt_vscnt null, 0;";
  const std::string load = "s_load_dword s4, s[2:3]; s_waitcnt lgkmcnt(0); v_mov_b32 v1, s4";
  EXPECT_EQ(result_of(store + load), 0x01010101);
  EXPECT_EQ(result_of(store + "s_dcache_inv;" + load), 0);
}

TEST_F(Assembly, BarriersNeedTheWritesBeforeThemFinished) {
  const std::string store = "global_store_dword v0, v0, s[2:3];", waited = store + "s_waitcnt_vscnt null, 0;";
  const std::string load = "global_load_dword v1, v0, s[2:3]; s_waitcnt vmcnt(0)";
  EXPECT_TRUE(is_refused_if_strict(store + "s_barrier", "s_waitcnt_vscnt must come first"));
  EXPECT_TRUE(is_refused_if_strict(store + "s_waitcnt_vscnt null, 1; s_barrier", "a store is in flight"));
  EXPECT_TRUE(is_refused_if_strict("global_atomic_add v2, v0, v0, s[2:3] glc; s_barrier", "an atomic is in flight"));
  EXPECT_TRUE(is_refused_if_strict("ds_write_b32 v0, v0; s_barrier", "lgkmcnt(0) must come first"));
  EXPECT_TRUE(is_refused_if_strict(waited + "s_barrier;" + load, "in WGP mode, buffer_gl0_inv must come"));
  EXPECT_EQ(run(assemble(waited + "s_barrier; buffer_gl0_inv;" + load, kStrict)), 0);
  EXPECT_EQ(result_of(store + "s_barrier;" + load), 0);
}

TEST_F(Assembly, CachesAreInvalidatedLastAndFromTheOutsideIn) {
  EXPECT_TRUE(is_refused_if_strict("buffer_gl0_inv; buffer_gl1_inv", "buffer_gl0_inv must follow buffer_gl1_inv"));
  EXPECT_TRUE(is_refused_if_strict("global_atomic_add v0, v0, s[2:3]; buffer_gl0_inv", "a store is in flight"));
  EXPECT_TRUE(is_refused_if_strict("global_load_dword v2, v0, s[2:3]; buffer_gl0_inv", "a load is in flight"));
  EXPECT_TRUE(is_refused_if_strict("global_store_dword v0, v0, s[2:3] dlc", "must not have dlc"));
}

TEST_F(Assembly, NothingIsInFlightAfterAFence) {
  // The kernel's first three instructions take 16 bytes, an access 8, and a wait 4.
  const auto release_after = [&](const std::string& access, const std::string& wait) {
    const std::string metadata = format("{}, .tepui_after_fences: [28]", kStrict);
    run(assemble(access + ";" + wait + "; global_atomic_add v0, v0, s[2:3]", metadata));
  };
  const std::pair<std::string, std::string> accesses_and_waits[] = {
      {"global_store_dword v0, v0, s[2:3]", "s_waitcnt_vscnt null, 0"},
      {"global_load_dword v2, v0, s[2:3]", "s_waitcnt vmcnt(0)"},
      {"ds_write_b32 v0, v0", "s_waitcnt lgkmcnt(0)"}};
  for (const auto& each : accesses_and_waits) {
    EXPECT_TRUE(refuses([&] { release_after(each.first, "s_nop 0"); }, "is in flight after a fence"));
    EXPECT_NO_THROW(release_after(each.first, each.second));
  }
}

TEST_F(Assembly, AnLdsLoadDoesNotOverwriteAPendingOne) {
  const std::string loads = "ds_read_b32 v2, v0; ds_read_b32 v2, v0 offset:4; v_mov_b32 v1, 5";
  EXPECT_TRUE(is_refused_if_strict(loads, "v2 is written while an LDS"));
  EXPECT_EQ(result_of(loads), 5);
}

TEST_F(Assembly, CachesHideTheStoresOfOtherWorkgroups) {
  job.groups = {2, 1, 1};
  const auto increments_seen = [&](std::string_view before, std::string_view bits) {
    const std::string increment =
        format("{}; global_load_dword v1, v0, s[2:3] {}; s_waitcnt vmcnt(0); v_add_nc_u32 v1, 1, v1", before, bits);
    return run(assemble(increment, kStrict)) - 0x01010101;
  };
  EXPECT_EQ(increments_seen("", ""), 1);
  EXPECT_EQ(increments_seen("", "glc"), 1);
  EXPECT_EQ(increments_seen("buffer_gl0_inv", ""), 1);
  EXPECT_EQ(increments_seen("", "glc dlc"), 2);
  EXPECT_EQ(increments_seen("buffer_gl1_inv; buffer_gl0_inv", ""), 2);
}

TEST_F(Assembly, RegistersAreCountedAndStartAsGarbage) {
  EXPECT_TRUE(is_refused("v_mov_b32 v8, 0", "v8 is written, and the kernel declares 8 VGPRs"));
  EXPECT_TRUE(is_refused("v_mov_b32 v1, s12", "s12 is read, and the kernel declares 12 SGPRs"));
  EXPECT_TRUE(is_refused("s_mov_b32 m0, -1; v_movrels_b32 v1, v2", "declares 8 VGPRs"));
  EXPECT_NE(result_of("v_mov_b32 v1, v7"), result_of("v_mov_b32 v1, v6"));
}

TEST_F(Assembly, BadInstructionsAreNamed) {
  EXPECT_TRUE(is_refused(".long 0xfc000000", "0xfc000000 is not an instruction"));
  EXPECT_TRUE(is_refused("s_sendmsg 1", "(SOPP opcode 0x10) is not supported"));
  EXPECT_TRUE(is_refused(".long 0xd54b0001, 0x00080200", "v_fma_f32 reads too many scalar values"));
  EXPECT_TRUE(is_refused(".long 0xbe850402", "are not aligned"));
}

TEST_F(Assembly, WildAddressesAreErrors) {
  EXPECT_TRUE(is_refused("global_store_dword v0, v0, s[2:3] offset:13", "offset 13 is outside binding 0:0"));
  EXPECT_TRUE(is_refused("global_load_dword v1, v0, s[2:3] offset:-4", "offset -4 is outside"));
  EXPECT_TRUE(is_refused("s_mov_b64 s[2:3], 0", "nothing is mapped at address 0x0"));
  EXPECT_TRUE(is_refused("s_mov_b64 s[2:3], s[0:1]", "read-only"));
  EXPECT_TRUE(is_refused("s_setpc_b64 s[2:3]", "execution has left the code"));
  EXPECT_TRUE(is_refused("scratch_store_dword off, v0, off", "nothing is mapped"));
  EXPECT_EQ(result_of("ds_write_b32 v0, v2 offset:16; ds_read_b32 v1, v0 offset:16; s_waitcnt lgkmcnt(0)"), 0);
}

TEST_F(Assembly, NoImmediateMakesGoodANegativeOffset) {
  const std::string descriptor = "s_mov_b64 s[4:5], s[2:3]; s_mov_b32 s6, 16; s_mov_b32 s7, 0x31016fac;";
  for (const char* load : {"v_mov_b32 v2, -4; buffer_load_dword v1, v2, s[4:7], 0 offen offset:8; s_waitcnt vmcnt(0)",
                           "s_mov_b32 s8, -4; s_buffer_load_dword s8, s[4:7], s8 offset:8; s_waitcnt lgkmcnt(0);"
                           "v_mov_b32 v1, s8"}) {
    EXPECT_EQ(run(assemble(descriptor + load, kStrict)), 0);
    EXPECT_EQ(result_of(descriptor + load), 0x01010101);
  }
  EXPECT_TRUE(is_refused_if_strict("v_mov_b32 v2, -4; scratch_load_dword v1, v2, off offset:8", "is negative"));
}

TEST_F(Assembly, ObeysTheModeBits) {
  EXPECT_EQ(result_of("v_mul_f32 v1, 5, 1.0"), 0);
  EXPECT_EQ(result_of("s_denorm_mode 15; v_mul_f32 v1, 5, 1.0"), 5);
  EXPECT_EQ(result_of("v_add_f32 v1, 0x30000000, 1.0"), 0x3f800000);
  EXPECT_EQ(result_of("s_round_mode 1; v_add_f32 v1, 0x30000000, 1.0"), 0x3f800001);
  EXPECT_EQ(result_of("v_add_f32 v1, 1.0, 1.0 mul:2"), 0x40800000);
  EXPECT_EQ(result_of("s_denorm_mode 15; v_add_f32 v1, 1.0, 1.0 mul:2"), 0x40000000);
  EXPECT_EQ(result_of("v_add_f32 v1, 0x7fc00000, 1.0 clamp"), 0);
  EXPECT_EQ(result_of("v_max_f32 v1, 0x7f800001, 1.0"), 0x3f800000);
  EXPECT_GE(result_of("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 1; v_max_f32 v1, 0x7f800001, 1.0"), 0x7fc00000);
}

TEST_F(Assembly, CountsInstructionsAndStopsInTime) {
  result_of("s_mov_b32 s4, 9; again: s_sub_u32 s4, s4, 1; s_cbranch_scc0 again");
  EXPECT_EQ(outcome.executed["s_sub_u32"], 10);
  job.timeout_seconds = 0.01;
  EXPECT_TRUE(is_refused("again: s_branch again", "timeout"));
}

TEST_F(Assembly, DrawsAPicture) {
  const std::string_view metadata =
      ", .tepui_stage: fragment, .tepui_ps_input_addr: 0x102, .tepui_inputs: [{.location: 0}]";
  const auto draw = [&](const std::string& body) { run(assemble(body + "; s_endpgm", metadata)); };
  job.target = {5, 3};
  // Red is gl_FragCoord.x, green is v, and the column at x = 1.5 is discarded.
  const std::string shade =
      "v_interp_p1_f32 v3, v0, attr0.y; v_interp_p2_f32_e64 v3, v1, attr0.y; v_cmpx_neq_f32 1.5, v2;";
  const std::string finish = "exp mrt0 v2, v3, off, off done vm";
  draw(shade + finish);
  using Pixel = std::array<float, 4>;
  EXPECT_EQ(job.target->pixels[9], (Pixel{4.5, 0.5, 0, 1}));
  EXPECT_EQ(job.target->pixels[6], (Pixel{0, 0, 0, 1}));
  EXPECT_TRUE(refuses([&] { draw(shade); }, "without an export"));
  EXPECT_TRUE(refuses([&] { draw(finish + "; v_mov_b32 v2, 0"); }, "v2 is written while an export"));
  EXPECT_TRUE(refuses([&] { draw("s_mov_b32 m0, 0;" + shade); }, "primitive mask"));
}

TEST_F(Assembly, ThePositionsWNeedsAPerspectiveInput) {
  job.target = {1, 1};
  const auto draw = [&](uint32_t inputs) {
    run(assemble("exp null off, off, off, off done vm; s_endpgm",
                 format("{}, .tepui_stage: fragment, .tepui_ps_input_addr: {}", kStrict, inputs)));
  };
  draw(0x822);
  EXPECT_TRUE(refuses([&] { draw(0x820); }, "must enable a perspective input"));
}

TEST_F(Assembly, HelperLanesNeitherStoreNorExport) {
  job.target = {1, 1};
  const auto draw = [&](std::string_view before, std::string_view after) {
    run(assemble(format("v_mov_b32 v0, 0; {}; global_store_dword v0, v0, s[2:3]; {};"
                        "exp null off, off, off, off done vm; s_endpgm",
                        before, after),
                 format("{}, .tepui_stage: fragment, .tepui_ps_input_addr: 2", kStrict)));
  };
  constexpr std::string_view kWholeQuads = "s_wqm_b32 exec_lo, exec_lo; v_mov_b32 v0, 0";
  draw("", "");
  EXPECT_TRUE(refuses([&] { draw(kWholeQuads, ""); }, "only helps its quad"));
  EXPECT_TRUE(refuses([&] { draw("", kWholeQuads); }, "only helps its quad"));
}

TEST_F(Assembly, LaterVersionsAreRefused) {
  EXPECT_TRUE(refuses([&] { run(assemble("", ", .tepui_version: 3")); }, "has version 3"));
}

TEST_F(Assembly, DamagedCodeObjectsAreRefusedOrRun) {
  const std::string intact = assemble("ds_read_b32 v2, v0; v_fma_f32 v1, v0, 2.0, 0x1234");
  job.timeout_seconds = 0.01;
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string damaged = intact.substr(0, i % 10 == 0 ? 1 + random() % intact.size() : intact.size());
    for (int j = 0; j < 4; ++j) damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      run(damaged);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace tepui::test

// What the target makes of whole shaders: its instructions, its limits, and its text against LLVM's assembler.
#include <gtest/gtest.h>

#include "emulator/llvm.hpp"
#include "input/input.hpp"
#include "targets/target.hpp"

namespace tepui::test {
namespace {

Compiled compile(const std::string& name, const std::string& source, targets::Options options = {.assembly = true}) {
  ir::Module module = input::read(input::load(source, name, {}));
  options.allocation.check = true;
  return targets::named("gfx1030").compile(module, options);
}

uint64_t statistic_of(const Compiled& compiled, std::string_view name) {
  return std::ranges::find(compiled.statistics, name, [](const auto& each) { return each.first; })->second;
}

std::string code_of(const std::string& statements, const std::vector<std::string>& disabled = {}) {
  targets::Options options = {.assembly = true};
  options.passes.disabled = disabled;
  return compile("test.comp",
                 R"(#version 460
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { vec4 v[64]; float f[64]; uint u[64]; };
    layout(binding = 1) uniform Constants { vec4 a, b; uint n; };
    shared vec4 tile[64];
    void main() { uint i = gl_LocalInvocationID.x; )" +
                     statements + "}",
                 options)
      .output;
}

TEST(Selection, UniformValuesStayScalar) {
  EXPECT_TRUE(contains(code_of("v[i] = a * b;"), "s_buffer_load_dwordx8"));
  EXPECT_TRUE(contains(code_of("u[i] = n * n;"), "s_mul_i32"));
  EXPECT_FALSE(contains(code_of("for (uint j = 0; j < n; ++j) f[i] *= f[j];"), "exec"));
}

TEST(Selection, ScalarLoadsReadAStorageBufferUntilItMayHaveChanged) {
  const auto loads_vectors = [](const std::string& statements) {
    return bool(contains(code_of(statements), "\tbuffer_load"));
  };
  EXPECT_FALSE(loads_vectors("u[i] = u[n] + u[3];"));
  EXPECT_TRUE(loads_vectors("f[i] = 1; u[i] = u[n];"));
  EXPECT_TRUE(loads_vectors("for (uint j = 0; j < n; ++j) u[i] = u[j] + 1;"));
  EXPECT_TRUE(loads_vectors("memoryBarrier(); u[i] = u[n];"));
}

TEST(Selection, ConditionsAsNumbersBecomeChoices) {
  const std::string code = code_of("f[i] = mix(v[i].x, v[i].y, step(0, v[i].z) * (1 - step(1, v[i].w)));");
  EXPECT_EQ(code.find("v_cndmask"), code.rfind("v_cndmask"));
  for (const char* arithmetic : {"v_mul_f32", "v_sub_f32", "v_fma"}) EXPECT_FALSE(contains(code, arithmetic));
}

TEST(Selection, PartsOfWordsAreReadInPlace) {
  EXPECT_TRUE(contains(code_of("u[i] = (u[i] >> 8 & 255) + (n >> 16);"), "v_add_nc_u32_sdwa"));
  EXPECT_TRUE(contains(code_of("f[i] = bitfieldExtract(int(u[i]), 16, 8);"), "v_cvt_f32_i32_sdwa"));
}

TEST(Selection, ADivisionByZeroNeedsNoCode) {
  const std::string code = code_of("uint zero = gl_WorkGroupSize.x / 128; f[i] = u[i] / zero + u[i] % zero;");
  EXPECT_FALSE(contains(code, "buffer_load")) << code;
}

TEST(Selection, AnEarlyReturnTakesAnInstructionForEachComparison) {
  const std::string code = code_of("if (i >= n || i == 7) return; u[i] = 0;");
  EXPECT_TRUE(contains(code, "v_cmpx"));
  for (const char* juggling : {"v_cmp_", "s_or", "s_and"}) EXPECT_FALSE(contains(code, juggling)) << code;
}

TEST(Selection, NeighbouringAccessesMerge) {
  const std::string code = code_of("tile[i] = v[i]; barrier(); v[i] = tile[63 - i];");
  for (const char* wide : {"buffer_load_dwordx4", "ds_write_b128", "ds_read_b128", "buffer_store_dwordx4"})
    EXPECT_TRUE(contains(code, wide));
}

TEST(Selection, TheMergingOfAccessesCanBeSwitchedOff) {
  const std::string statements = "tile[i] = v[i] * a; barrier(); v[i] = tile[63 - i];";
  const std::string code = code_of(statements, {"merge-accesses"});
  for (const char* single : {"buffer_load_dword v", "s_buffer_load_dword s", "ds_write_b32", "ds_read_b32"})
    EXPECT_TRUE(contains(code, single)) << single;
  for (const char* merged : {"buffer_load_dwordx", "buffer_store_dwordx", "_b64", "_b128", "ds_read2", "ds_write2"})
    EXPECT_FALSE(contains(code, merged)) << merged;
}

TEST(Selection, ModifiersAndProductsAreAbsorbed) {
  const std::string code = code_of("f[i] = clamp(v[i].x - abs(v[i].y) * v[i].z, 0, 1);");
  for (const char* part : {"v_fma_f32", "-|v", " clamp"}) EXPECT_TRUE(contains(code, part));
  EXPECT_FALSE(contains(code_of("precise float x = v[i].x + v[i].y * v[i].z; f[i] = x;"), "v_fma"));
}

TEST(Selection, DoublesThatDifferInSignAreComputedOnce) {
  const auto sums = [](std::string_view qualifier) {
    const std::string code = code_of(format(
        "double x = v[i].x, y = v[i].y; {} double p = x - y, q = y - x; v[i].xy = vec2(p, max(q, 1.0));", qualifier));
    return code.find("v_add_f64") == code.rfind("v_add_f64") ? 1 : 2;
  };
  EXPECT_EQ(sums(""), 1);
  EXPECT_EQ(sums("precise"), 2);
}

TEST(Selection, FlatInputsAloneStillSetM0) {
  const std::string source = R"(#version 460
    layout(location = 0) flat in vec4 given;
    layout(location = 0) out vec4 colour;
    void main() { colour = given; })";
  EXPECT_TRUE(contains(compile("test.frag", source).output, "s_mov_b32 m0"));
}

TEST(Selection, TakesTheSizeOfAnImageThatLanesChoose) {
  // The query gives four words, a type that the module does not declare.
  const std::string source = R"(#version 460
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 8) in;
    layout(binding = 0) uniform writeonly image2D planes[];
    layout(binding = 1) buffer Data { int widths[]; };
    void main() {
      uint i = gl_LocalInvocationIndex;
      widths[i] = imageSize(planes[nonuniformEXT(i)]).x;
    })";
  EXPECT_TRUE(contains(compile("test.comp", source).output, "image_get_resinfo"));
}

TEST(Selection, ThePositionsWEnablesAPerspectivePair) {
  const std::string source = R"(#version 460
    layout(location = 0) noperspective in float given;
    layout(location = 0) out float colour;
    void main() { colour = given * gl_FragCoord.w; })";
  EXPECT_TRUE(contains(compile("test.frag", source).output, format(".tepui_ps_input_addr: {},", 0x822)));
}

TEST(Selection, ReductionsUseDpp) { EXPECT_TRUE(contains(code_of("f[i] = subgroupAdd(f[i]);"), "v_add_f32_dpp")); }

TEST(Selection, ArraysUsedInTurnCostWhatOneCosts) {
  const auto cost = [](int count, int length, std::string_view statistic) {
    std::string body;
    for (int i = 0; i < count; ++i)
      body += format("{{ uint t[{}]; for (uint j = 0; j < x; ++j) t[u[j]] = j; x = t[u[x]]; }}", length);
    const Compiled compiled = compile("test.comp",
                                      "#version 460\nlayout(binding = 0) buffer Data { uint u[]; };"
                                      "void main() { uint x = u[gl_GlobalInvocationID.x];" +
                                          body + "u[0] = x; } layout(local_size_x = 64) in;");
    return statistic_of(compiled, statistic);
  };
  EXPECT_LE(cost(8, 32, "vgprs"), cost(1, 32, "vgprs") + 2);
  EXPECT_EQ(cost(8, 32, "scratch_bytes"), 0U);
  EXPECT_EQ(cost(8, 100, "scratch_bytes"), cost(1, 100, "scratch_bytes"));
}

TEST(Selection, DeepChainsGrowInProportion) {
  // From about 100 levels on, the saved masks no longer fit the SGPRs.
  const auto instructions = [](int depth) {
    std::string body;
    for (int i = 0; i < depth; ++i) body += format("if (x == {0}) r = u[x + {0}]; else {{", i);
    for (int i = 0; i < depth; ++i) body += "r ^= r >> 3; }";
    return statistic_of(compile("test.comp",
                                "#version 460\nlayout(binding = 0) buffer Data { uint u[]; };"
                                "void main() { uint x = u[gl_GlobalInvocationID.x], r = x;" +
                                    body + "u[0] = r; } layout(local_size_x = 64) in;"),
                        "instructions");
  };
  EXPECT_LT(instructions(160), 12 * instructions(16));
}

TEST(Selection, LongElseIfChainsHoldFewMasks) {
  std::string chain;
  for (int i = 0; i < 100; ++i) chain += format("if (u[i] == {0}) f[i] = v[{1}].x * {0}; else ", i, i % 64);
  const std::string code = code_of(chain + "f[i] = 0; u[i] = 0;");
  EXPECT_TRUE(contains(code, "s_and_saveexec"));
  EXPECT_FALSE(contains(code, "s40"));
}

TEST(Unrolling, ASmallLoopOfManyTripsIsRepeatedWithinItself) {
  const std::string code = code_of("float x = f[i]; for (uint j = 0; j < 1000; ++j) x = sqrt(x); f[i] = x;");
  EXPECT_TRUE(contains(code, "s_cbranch"));
  EXPECT_NE(code.find("v_sqrt_f32"), code.rfind("v_sqrt_f32"));
}

TEST(Scheduling, LoadsMoveUpWithoutCostingAWave) {
  const std::string path = TEPUI_SOURCE_DIR "/examples/blur.comp";
  const Compiled blur = compile(path, read_file(path, 1 << 20));
  EXPECT_GT(statistic_of(blur, "vgprs"), 48U);
  EXPECT_EQ(statistic_of(blur, "waves"), 16U);
}

TEST(Selection, OnlyLargeArraysGoToScratch) {
  const auto with_length = [](int length) {
    return code_of(format("float t[{}]; for (uint j = 0; j < n; ++j) t[u[j]] = f[j]; f[i] = t[i];", length));
  };
  EXPECT_FALSE(contains(with_length(8), "scratch_load"));
  EXPECT_TRUE(contains(with_length(200), "scratch_load"));
}

TEST(Limits, AreRefusedByName) {
  EXPECT_TRUE(refuses([] { compile("test.vert", "#version 460\nvoid main() {}"); }, "Vertex"));
  EXPECT_TRUE(refuses(
      [] { compile("test.comp", "#version 460\nlayout(local_size_x = 64, local_size_y = 32) in; void main() {}"); },
      "limit is 1024"));
}

class Text : public WithLlvm {
 protected:
  void expect_same_bytes(const std::filesystem::path& path, uint32_t wave_size) {
    SCOPED_TRACE(path.string());
    const std::string source = read_file(path, 1 << 20);
    scratch.write("ours.hsaco", compile(path, source, {.wave_size = wave_size}).output);
    scratch.write("text.s", compile(path, source, {.assembly = true, .wave_size = wave_size}).output);
    ASSERT_TRUE(succeeds(format("{} -mattr=+wavefrontsize{} -filetype=obj text.s -o text.o", kAssembler, wave_size)));
    ASSERT_TRUE(succeeds(
        "llvm-objcopy-19 -O binary -j .text text.o theirs && llvm-objcopy-19 -O binary -j .text ours.hsaco ours"));
    EXPECT_EQ(scratch.read("ours"), scratch.read("theirs"));
  }
};

TEST_F(Text, AssemblesToTheSameBytes) {
  uint32_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(TEPUI_SOURCE_DIR "/tests/cases/kernels")) {
    if (entry.path().extension() != ".comp") continue;
    for (const uint32_t wave_size : {32, 64}) expect_same_bytes(entry.path(), wave_size);
    ++count;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace tepui::test

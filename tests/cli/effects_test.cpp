// What the optimizer and every target must keep to, seen from the command line.
#include "cli/program.hpp"

namespace tepui::test {
namespace {

using Effects = Program;

TEST_F(Effects, DisableReachesThePassesOfEachTarget) {
  write("a.comp", R"(#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer B { float v[]; };
    layout(push_constant) uniform P { uint n; float a; };
    void main() {
      float sum = 0, q = v[gl_GlobalInvocationID.x];
      for (uint j = 0; j < n; ++j) sum += v[j] * sqrt(q * a + 1.0);
      v[gl_GlobalInvocationID.x] = sum;
    })");
  output_of("compile a.comp -o a.spv");
  for (const auto& [target, pass] :
       {std::pair{"x86-64", "hoist"}, {"gfx1030", "hoist"}, {"gfx1030", "tidy"}, {"tgsi", "combine"}}) {
    const std::string command = format("compile a.spv --verify-each -S -t {}", target);
    EXPECT_NE(output_of(command), output_of(command + " --disable " + pass)) << target << " " << pass;
  }
  EXPECT_TRUE(fails("compile a.spv -t x86-64 --disable select", "cannot be left out", 2));
}

TEST_F(Effects, SubgroupOperationAfterAnUntakenReturnSeesAllLanes) {
  write("a.comp", R"(#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer B { uint stop; uint sums[4]; };
    uint total(uint lane) {
      if (lane < 3u) { if (stop != 0u) return 0u; }
      return subgroupAdd(1u);
    }
    void main() { sums[gl_LocalInvocationIndex] = total(gl_LocalInvocationIndex); })");
  for (const char* device : {"cpu", "gfx1030"})
    EXPECT_EQ(output_of(format("run a.comp --verify-each --on {} --zeros 0 --print sums", device)),
              "sums = [4, 4, 4, 4]\n");
}

TEST_F(Effects, FastMathFlagsDecideWhetherAProductIsFused) {
  const auto result = [&](std::string_view device, std::string_view mode, std::string_view flags) {
    write("a.tir", format(R"(version 1.4
      Capability Shader
      Capability FloatControls2
      MemoryModel Logical GLSL450
      EntryPoint @main @data GLCompute "main"
      ExecutionMode @main LocalSize 1 1 1
      {0}
      @block = TypeStruct f32 f32 [ Decorate Block ] [ MemberDecorate 0 Offset 0 ] [ MemberDecorate 1 Offset 4 ]
      @data = Variable StorageBuffer*@block StorageBuffer [ Decorate DescriptorSet 0 ] [ Decorate Binding 0 ]
      @void = TypeFunction void
      @main = Function void @void None
      function @main
      %pa = AccessChain StorageBuffer*f32 @data u32(0)
      %pc = AccessChain StorageBuffer*f32 @data u32(1)
      %a = Load f32 %pa
      %c = Load f32 %pc
      %product = FMul f32 %a %a {1}
      %sum = FAdd f32 %product %c {1}
      Store %pc %sum
      Return)",
                          mode, flags));
    write_numbers<float>("in.bin", {4097, -16785408});  // The square is one more, which a float cannot hold.
    output_of(format("run a.tir --on {} --bind 0=in.bin --save 0=out.bin", device));
    return read_numbers<float>("out.bin").at(1);
  };
  for (const char* device : {"cpu", "gfx1030"}) {
    SCOPED_TRACE(device);
    EXPECT_EQ(result(device, "", ""), 1);
    EXPECT_EQ(result(device, "", "[ Decorate FPFastMathMode None ]"), 0);
    EXPECT_EQ(result(device, "ExecutionModeId @main f32 u32(0) FPFastMathDefault", ""), 0);
  }
}

TEST_F(Effects, TgsiKeepsTheMemoryModelsAccessesCoherent) {
  write("a.comp", R"(#version 460
    #extension GL_KHR_memory_scope_semantics : require
    #pragma use_vulkan_memory_model
    layout(binding = 0) volatile buffer B { uint flag; };
    void main() { while (flag == 0u) {} })");
  const std::string text = output_of("compile a.comp -t tgsi -S");
  EXPECT_TRUE(contains(text, "BGNLOOP"));
  EXPECT_TRUE(contains(text, "COHERENT"));
}

}  // namespace
}  // namespace tepui::test

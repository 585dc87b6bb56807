#include "analyses/divergence.hpp"

#include <gtest/gtest.h>

#include "cpu/lower_to_waves.hpp"
#include "frontend/frontend.hpp"
#include "passes/pipeline.hpp"
#include "reader/reader.hpp"

namespace tepui::analyses {
namespace {

/// What is known of the value that the statements store to `result`. `id` is the invocation's number, `u` is uniform
/// and `v` is varying.
std::string stored(const std::string& statements) {
  const std::string glsl = R"(#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : enable
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { uint result, u; uint words[]; };
    void main() { uint id = gl_GlobalInvocationID.x, v = words[id];)" +
                           statements + "}";
  ir::Module module = reader::read(frontend::compile_source(glsl, "test.comp").words);
  passes::optimize(module, {.costs = {.flat = true}});
  cpu::lower_to_waves(module, {.lanes = 8});
  const ir::Code& code = module.functions.front().code;
  const auto store = std::ranges::find(code, ir::Op::WaveStore, &ir::Inst::op);
  const Divergence::Fact fact = Divergence(module, code, 8)[store->operand(2)];
  return fact.varying ? "varying" : fact.stride == 0 ? "uniform" : format("stride {}", int32_t(fact.stride));
}

TEST(Divergence, FollowsStrides) {
  EXPECT_EQ(stored("result = id * 3 + u;"), "stride 3");
  EXPECT_EQ(stored("result = u - (id << 2);"), "stride -4");
  EXPECT_EQ(stored("result = id * u;"), "varying");
  EXPECT_EQ(stored("result = u > 5 ? id : id + u;"), "stride 1");
  EXPECT_EQ(stored("result = u > 5 ? id : 2 * id;"), "varying");
}

TEST(Divergence, UsesAlignment) {
  EXPECT_EQ(stored("result = id / 8;"), "uniform");
  EXPECT_EQ(stored("result = id / 4;"), "varying");
  EXPECT_EQ(stored("result = id % 32;"), "stride 1");
  EXPECT_EQ(stored("result = (id + 1) % 32;"), "varying");
  EXPECT_EQ(stored("result = id < u * 8 ? 3 : 4;"), "uniform");
  EXPECT_EQ(stored("result = id <= u * 8 ? 3 : 4;"), "varying");
}

TEST(Divergence, LoadsAreUniformAtUniformOffsets) {
  EXPECT_EQ(stored("result = words[u];"), "uniform");
  EXPECT_EQ(stored("result = v;"), "varying");
  EXPECT_EQ(stored("result = subgroupAdd(v);"), "uniform");
  EXPECT_EQ(stored("result = atomicAdd(u, 1);"), "varying");
}

TEST(Divergence, ACounterIsUniformInsideADivergentLoopOnly) {
  EXPECT_EQ(stored("for (uint i = 0; i < v; ++i) result = i;"), "uniform");
  EXPECT_EQ(stored("for (uint i = id; i < u; i += 64) result = i;"), "stride 1");
  EXPECT_EQ(stored("uint i = 0; while (words[i] < v) ++i; result = i;"), "varying");
  EXPECT_EQ(stored("uint i = 0; while (words[i] < u) ++i; result = i;"), "uniform");
  EXPECT_EQ(stored("for (uint i = 0; i < u; ++i) { if (words[i] < v) continue; result = i; }"), "uniform");
}

TEST(Divergence, ReachesAFixedPointRoundLoops) {
  EXPECT_EQ(stored("uint a = 0, b = 0, c = 0; while (a < u) { result = a; a = b; b = c; c = v; }"), "varying");
  EXPECT_EQ(stored("for (uint i = id; words[0] != 0; i += 4) result = i / 8;"), "varying");
}

}  // namespace
}  // namespace tepui::analyses

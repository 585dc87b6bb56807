#include <gtest/gtest.h>

#include <random>

#include "analyses/variable_ranges.hpp"
#include "ir/text.hpp"
#include "passes/pipeline.hpp"
#include "targets/tgsi/function.hpp"
#include "tgsi/shaders.hpp"

namespace tepui::test {
namespace {

std::vector<uint32_t> kernel(const std::string& statements, const std::string& declarations = "") {
  return spirv_of(declarations + "\nlayout(local_size_x = 8) in; layout(binding = 0) buffer Data { uint v[]; };" +
                  "void main() { uint t = gl_LocalInvocationIndex, x = v[t], y = v[t + 8];" + statements +
                  "v[t] = x; v[t + 8] = y; }");
}

/// On virglrenderer over llvmpipe and on the CPU, with random words in the push constants and in each of `bind points`.
void expect_agreement(const std::vector<uint32_t>& spirv,
                      const std::vector<runtime::BindPoint>& bind_points = {{0, 0}}) {
  std::mt19937 random(1);
  const auto words = [&](size_t count) {
    std::vector<uint32_t> all(count);
    for (uint32_t& word : all) word = static_cast<uint32_t>(random());
    return raw_bytes(all);
  };
  runtime::Job job = {.push_constants = words(32)};
  for (const runtime::BindPoint bind_point : bind_points) job.buffers.push_back({bind_point, words(64)});
  const runtime::Job expected = run_reference(spirv, job);
  for (const passes::Level level : {passes::Level::Speed, passes::Level::None})
    EXPECT_TRUE(agrees_on_virgl("llvmpipe", reader::read(spirv), {{level}}, job, expected))
        << "at level " << static_cast<int>(level);
  for (const Configuration& configuration : kConfigurations) {
    if (configuration.device != "cpu") continue;
    const runtime::Job result = run_with(configuration, spirv, job);
    for (size_t i = 0; i < bind_points.size(); ++i)
      EXPECT_TRUE(result.buffers[i].bytes == expected.buffers[i].bytes) << configuration.name << ", buffer " << i;
  }
}

/// Each array is filled, changed and read before the next.
std::string arrays_in_turn(const std::vector<std::pair<std::string, int>>& arrays) {
  std::string text;
  for (const auto& [type, length] : arrays)
    text += format(
        "{{ {0} a[{1}]; for (uint i = 0; i < {1}; ++i) a[i] = {0}((x + i) % 97); a[y % {1}] = {0}(t);"
        "{0} b[{1}] = a; x += uint(b[x % {1}]); }}",
        type, length);
  return text;
}

size_t variables_left(const std::vector<uint32_t>& spirv, const passes::Options& options) {
  ir::Module module = reader::read(spirv);
  passes::optimize(module, options);
  return analyses::find_variable_ranges(module, module.functions.front().code).size();
}

TEST(Integers, HighProductsWithConstantsAreRight) {
  std::string statements = "uint high, low; int top, rest; imulExtended(-40, 316572644, top, rest); y += top;";
  for (const int factor : {0, 1, -1, 2})
    statements += format(
        "umulExtended(x, uint({0}), high, low); y = 3 * y + high; imulExtended({0}, int(x), top, rest); y = 3 * y + "
        "top;",
        factor);
  expect_agreement(kernel(statements));
}

TEST(Arrays, UsedInTurnCostWhatOneCosts) {
  const std::vector<uint32_t> eight = kernel(arrays_in_turn({8, {"float", 16}})),
                              one = kernel(arrays_in_turn({{"float", 16}}));
  EXPECT_EQ(variables_left(eight, {}), variables_left(one, {}));
  EXPECT_GE(variables_left(eight, {.disabled = {"merge-arrays"}}), 8U);
  EXPECT_TRUE(contains(tgsi_of(eight).output, "ARRAY(1)"));
  EXPECT_FALSE(contains(tgsi_of(eight).output, "ARRAY(2)"));
  EXPECT_TRUE(contains(tgsi_of(eight, {{.disabled = {"merge-arrays"}}}).output, "ARRAY(8)"));
  expect_agreement(eight);
}

TEST(Arrays, OfOtherTypesAndLengthsShareOnFlatTargets) {
  const std::vector<uint32_t> spirv = kernel(arrays_in_turn({{"float", 5}, {"int", 16}, {"uint", 9}, {"float", 16}}));
  EXPECT_EQ(variables_left(spirv, {.costs = {.flat = true}}),
            variables_left(kernel(arrays_in_turn({{"int", 16}})), {}));
  expect_agreement(spirv);
}

TEST(Arrays, ThatOverlapAreInterleaved) {
  const std::vector<uint32_t> spirv = kernel(R"(
    float a[16], b[16], c[16], d[16];
    for (uint i = 0; i < 16; ++i) { a[i] = i + t; b[i] = i * t; c[i] = x >> i & 7; d[i] = y >> i & 7; }
    x = uint(a[x & 15] + b[y & 15] * c[x >> 28] + d[y >> 28]);)");
  const std::string text = tgsi_of(spirv).output;
  const std::vector<std::string_view> bounds = split(std::string_view(text).substr(text.rfind("DCL TEMP[") + 9), ".]");
  EXPECT_EQ(parse_number<int>(bounds[1]).value() - parse_number<int>(bounds[0]).value(), 15) << text;
  EXPECT_FALSE(contains(text, "ARRAY(2)"));
  EXPECT_EQ(variables_left(spirv, {}), 4U);
  expect_agreement(spirv);
}

TEST(Arrays, AreChartedByNameAndComponent) {
  const std::string chart =
      analyses::chart_live_ranges(reader::read(kernel("uvec2 pairs[4]; pairs[x & 3].y = y; x = pairs[x & 3].y;")));
  EXPECT_TRUE(contains(chart, "pairs.y"));
  EXPECT_TRUE(
      contains(chart.substr(chart.find("pairs.x"), chart.find("pairs.y") - chart.find("pairs.x")), "never written"));
}

TEST(Compute, PacksScalarsIntoChannels) {
  std::string made, used;
  for (int i = 0; i < 32; ++i) {
    made += format("uint a{} = x = x * x + {};", i, i + 1);
    used = format("y = (y ^ a{}) * x;", i) + used;
  }
  const std::vector<uint32_t> spirv = kernel(made + used);
  EXPECT_LE(tgsi_of(spirv).statistics.at(1).second, 10U);
  expect_agreement(spirv);
}

TEST(Compute, MixesSignedAndUnsignedAtomics) {
  expect_agreement(kernel("atomicMin(s[0], int(x)); atomicMax(s[1], int(y)); atomicMin(u[0], x); atomicMax(u[1], y);",
                          "layout(binding = 1) buffer Mixed { int s[2]; uint u[2]; };"),
                   {{0, 0}, {0, 1}});
}

TEST(Compute, IndexesConstantsByWords) {
  expect_agreement(kernel("y = words[x % 13] + pairs[y % 3][t & 1];",
                          "layout(push_constant) uniform Push { uint first; uint words[13]; uvec2 pairs[3]; };"));
}

TEST(Compute, ReloadsAnIndexThatChangesThroughAMoveLeftOut) {
  using namespace tgsi;
  Function function;
  const Component index = function.add_variable(), next = function.add_variable(), loaded = function.add_variable();
  const Instruction load = {.address = index, .results = {loaded}, .sources = {Lanes{Component{File::Constant}}}};
  function.blocks.push_back({.code = {load,
                                      {.results = {next}, .sources = {Lanes{loaded}}},
                                      {.results = {index}, .sources = {Lanes{next}}},
                                      load}});
  const std::string text = print(function, {.variables = {{0}, {0}, {1}}, .plain_count = 2}).text;
  EXPECT_NE(text.find("UARL"), text.rfind("UARL")) << text;
}

TEST(Compute, ReportsDenseSlotsAndIndexesArraysOfBuffers) {
  const std::vector<uint32_t> spirv = kernel("x += many[pick % 2].w[t]; many[1].w[t + 8] = scale;",
                                             "layout(set = 1, binding = 3) buffer Many { uint w[]; } many[2]; "
                                             "layout(binding = 7) uniform U { uint pick, scale; };");
  const std::string bindings = tgsi_of(spirv).bindings;
  for (const char* line :
       {"BUFFER[0] = 0:0 'Data'", "BUFFER[1] = 1:3[0] 'many'", "BUFFER[2] = 1:3[1]", "CONST[1] = 0:7"})
    EXPECT_TRUE(contains(bindings, line));
  expect_agreement(spirv, {{0, 0}, {0, 7}, {1, 3, 0}, {1, 3, 1}});
}

TEST(Compute, RefusesByName) {
  EXPECT_TRUE(refuses([] { tgsi_of(kernel("x = uint(double(x) / y);")); }, "64-bit floats"));
  EXPECT_TRUE(
      refuses([] { tgsi_of(kernel("x = subgroupAdd(x);", "#extension GL_KHR_shader_subgroup_arithmetic : enable")); },
              "OpGroupNonUniformIAdd"));
  EXPECT_TRUE(
      refuses([] { tgsi_of(spirv_of("layout(vertices = 3) out; void main() {}", "test.tesc")); }, "Tessellation"));
}

TEST(Varyings, DistancesAreScalars) {
  ir::Module module = ir::parse(R"(version 1.3
Capability Shader
MemoryModel Logical GLSL450
EntryPoint @main @clip Vertex "main"
@rows = TypeArray f32x4 u32(3)
@clip = Variable Output*@rows Output [ Decorate BuiltIn ClipDistance ]
@zero = ConstantNull @rows
@type = TypeFunction void
@main = Function void @type None
function @main
Store @clip @zero
Return)");
  EXPECT_TRUE(refuses([&] { targets::named("tgsi").compile(module, {}); }, "must not be a vector"));
}

TEST(Compute, WarnsPastALimitOfVirglrenderer) {
  const Compiled compiled = tgsi_of(kernel("big[x] = y; barrier(); x = big[y];", "shared uint big[10000];"));
  ASSERT_EQ(compiled.warnings.size(), 1U);
  EXPECT_TRUE(contains(compiled.warnings[0], "40000 bytes of shared memory"));
}

}  // namespace
}  // namespace tepui::test

// The entry points of each stage: their variables, their execution modes, and what they may not be.
#include <gtest/gtest.h>

#include "hlsl/harness.hpp"

namespace tepui::hlsl_test {
namespace {

/// Each of `lines` is in the module.
std::string expect_stage(const std::string& profile, std::string_view source,
                         std::initializer_list<std::string_view> lines, const std::string& environment = "vulkan1.3") {
  std::string text = assembly(source, {.stage = profile, .target_environment = environment});
  for (const std::string_view line : lines) EXPECT_PRED2(contains, text, line);
  return text;
}

TEST(HlslStages, NumberLocationsInOrderWithInheritedSemantics) {
  expect_stage("vs_6_0", R"(
    struct Base { float3x2 m; };
    struct In : Base { double4 wide; bool flag; };
    float4 main(In v : A3, float last : B, out int id : ID) : SV_Position {
      id = v.flag;
      return float4(v.m[2], v.wide.w, last);
    })",
               {"%in_var_A3 Location 0", "%in_var_A4 Location 3", "%in_var_A5 Location 5", "%in_var_B Location 6",
                "%out_var_ID Flat", "BuiltIn Position"});
}

TEST(HlslStages, JoinClipDistancesByTheirIndices) {
  const std::string text = expect_stage("vs_6_0", R"(
    float4 main(out float late : SV_ClipDistance1, out float2 early : SV_ClipDistance0) : SV_Position {
      late = 7;
      early = 1;
      return 0;
    })",
                                        {"OpTypeArray %float %uint_3", "OpCapability ClipDistance"});
  const size_t third = text.find("%gl_ClipDistance %uint_2");
  ASSERT_NE(third, std::string::npos);
  EXPECT_PRED2(contains, text.substr(third, text.find('\n', text.find("OpStore", third)) - third), "%float_7");
}

TEST(HlslStages, GiveNarrowSystemValuesTheirLeadingComponents) {
  const std::string source = R"(
    RWStructuredBuffer<int> result;
    struct In { int2 id : SV_GroupThreadID; float index : SV_GroupIndex; };
    [numthreads(2, 2, 1)] void main(In input, uint x : SV_DispatchThreadID) {
      result[input.index] = 100 * input.id.y + 10 * input.id.x + x;
    })";
  EXPECT_EQ(values_of<int32_t>(dispatch(source, {{"result", bytes_of(Ints(4))}})[0].bytes), (Ints{0, 11, 100, 111}));
}

TEST(HlslStages, DecoratePixels) {
  expect_stage("ps_6_0", R"(
    struct In { float a : A; sample float b : B; };
    [earlydepthstencil]
    float main(noperspective In v, uint mask : SV_Coverage, uint front : SV_IsFrontFace,
               out float depth : SV_DepthLessEqual) : SV_Target3 {
      depth = v.a;
      return v.b + mask + front;
    })",
               {"%in_var_A NoPerspective", "%in_var_B Sample", "%out_var_SV_Target3 Location 3", "BuiltIn SampleMask",
                "BuiltIn FrontFacing", "EarlyFragmentTests", "DepthReplacing", "DepthLess"});
}

TEST(HlslStages, ReadAttributesOfVerticesThroughCalls) {
  expect_stage("ps_6_1", R"(
    float third(float3 color) { return GetAttributeAtVertex(color.y, 2); }
    float main(nointerpolation float3 color : COLOR, nointerpolation int n : N) : SV_Target {
      const float3 copy = color;
      return third(copy) + color.x + GetAttributeAtVertex(n, 1);
    })",
               {"%in_var_COLOR PerVertexKHR", "%in_var_COLOR %uint_2", "%in_var_COLOR %uint_0", "%in_var_N %uint_1"});
}

TEST(HlslStages, AgreeOnLocationsBetweenHullAndDomain) {
  constexpr std::string_view kTypes = R"(
    struct Point { float3 z : Z; float3 a : A; };
    struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float m : M; };)";
  expect_stage("hs_6_0", std::string(kTypes) + R"(
    Patch constants(OutputPatch<Point, 3> made, uint id : SV_PrimitiveID) {
      Patch p = (Patch)1;
      p.m = made[id % made.Length].a.x;
      return p;
    }
    [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
    [patchconstantfunc("constants")]
    Point main(InputPatch<Point, 4> given, uint i : SV_OutputControlPointID) { return given[i]; })",
               {"%out_var_A Location 0", "%out_var_M Location 1", "%out_var_Z Location 2", "%out_var_M Patch",
                "OutputVertices 3", "VertexOrderCw", "OpControlBarrier", "BuiltIn TessLevelOuter"});
  expect_stage("ds_6_0", std::string(kTypes) + R"(
    [domain("tri")] float4 main(Patch p, OutputPatch<Point, 3> made, float2 at : SV_DomainLocation) : SV_Position {
      return float4(made[1].z + made[2].a * at.y, p.m + p.inside);
    })",
               {"%in_var_A Location 0", "%in_var_M Location 1", "%in_var_Z Location 2", "BuiltIn TessCoord"});
}

TEST(HlslStages, EmitOnTheStreamThatIsNamed) {
  expect_stage("gs_6_0", R"(
    struct A { float4 at : SV_Position; };
    struct B { bool flag : FLAG; };
    void emit(inout PointStream<B> stream, bool flag) { B b = {flag}; stream.Append(b); }
    [maxvertexcount(2)] void main(line A ends[2], inout PointStream<A> first, inout PointStream<B> second) {
      first.Append(ends[1]);
      emit(second, ends[0].at.x > 0);
      second.RestartStrip();
    })",
               {"InputLines", "OutputPoints", "%out_var_FLAG Stream 1", "OpEmitStreamVertex %uint_0",
                "OpEmitStreamVertex %uint_1", "OpEndStreamPrimitive %uint_1"});
}

TEST(HlslStages, WriteMeshOutputsWithoutReadingThem) {
  constexpr std::string_view kSource = R"(
    struct Payload { float scale; };
    struct Vertex { float4 at : SV_Position; float2 clip : SV_ClipDistance; bool2 flags : FLAGS; };
    struct Primitive { uint layer : SV_RenderTargetArrayIndex; };
    [numthreads(3, 1, 1)] [outputtopology("triangle")]
    void main(uint i : SV_GroupIndex, in payload Payload p, out vertices Vertex v[3], out indices uint3 t[1],
              out primitives Primitive faces[1]) {
      SetMeshOutputCounts(3, 1);
      v[i].at.zw = p.scale;
      v[i].clip[i & 1] = 1;
      v[i].flags.y = true;
      t[0][i] = i;
      faces[0].layer = 2;
    })";
  const std::string text =
      expect_stage("ms_6_5", kSource,
                   {"OpSetMeshOutputsEXT", "PrimitiveTriangleIndicesEXT", "TaskPayloadWorkgroupEXT", "PerPrimitive"});
  EXPECT_FALSE(contains(text, "OpLoad %v"));
  expect_stage("ms_6_5", kSource, {"BuiltIn PrimitiveCountNV", "BuiltIn PrimitiveIndicesNV", "PerTaskNV"}, "vulkan1.1");
}

TEST(HlslStages, PassTheSharedPayloadOnToMeshes) {
  constexpr std::string_view kSource = R"(
    struct Payload { uint ids[4]; };
    groupshared Payload given;
    [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { given.ids[i] = i; DispatchMesh(2, 3, 1, given); })";
  expect_stage("as_6_5", kSource, {"OpEmitMeshTasksEXT %uint_2 %uint_3 %uint_1 %given"});
  expect_stage("as_6_5", kSource, {"BuiltIn TaskCountNV", "OpConstant %uint 6"}, "vulkan1.1");
}

TEST(HlslStages, KeepWhatIsWrittenToThePayloadBeforeARayEnds) {
  const std::string text =
      expect_stage("lib_6_3", R"(
    struct Payload { float seen; };
    struct Hit { float2 at; };
    RaytracingAccelerationStructure scene;
    void ignore(inout Payload p) { p.seen = 5; IgnoreHit(); }
    [shader("anyhit")] void any(inout Payload p, Hit hit) { if (hit.at.x > 0) ignore(p); }
    [shader("intersection")] void meet() { Hit hit = {1, 2}; ReportHit(3, 0, hit); }
    [shader("raygeneration")] void start() {
      Payload p = {0};
      TraceRay(scene, 0, 255, 0, 0, 0, (RayDesc)0, p);
      CallShader(0, p);
    })",
                   {"OpEntryPoint AnyHitKHR", "OpReportIntersection", "OpTraceRayKHR", "OpExecuteCallableKHR"});
  const size_t end = text.find("OpIgnoreIntersectionKHR");
  const size_t store = text.rfind("OpStore", end);
  EXPECT_PRED2(contains, text.substr(store, end - store), "%float_5");
}

TEST(HlslStages, RefuseMisuse) {
  struct Case {
    std::string profile, source, message;
  };
  const Case cases[] = {
      {"vs_6_0", "float4 main(float x) : SV_Position { return x; }", "needs a semantic"},
      {"vs_6_0", "float3 main() : SV_Position { return 0; }", "must be a float4"},
      {"vs_6_0", "float main() : SV_Depth { return 0; }", "cannot have the semantic"},
      {"vs_6_0", "float main() : SV_Nothing { return 0; }", "no system value"},
      {"vs_6_0", "void main(float a : A, float b : A) {}", "more than once"},
      {"vs_6_0", "void main([[vk::location(1)]] float a : A, float b : B) {}", "needs vk::location"},
      {"vs_6_0", "void main([[vk::location(0)]] float2x2 a : A, [[vk::location(1)]] float b : B) {}", "already taken"},
      {"vs_6_0", "void main(uint view : SV_ViewID) {}", "shader model 6.1"},
      {"ps_6_0", "void main(centroid int a : A) {}", "cannot be interpolated"},
      {"ps_6_0", "void main([[vk::builtin(\"BaseVertex\")]] int a : A) {}", "cannot be a pixel shader's input"},
      {"ps_6_1", "float main(float a : A) : SV_Target { return GetAttributeAtVertex(a, 1); }", "nointerpolation"},
      {"ps_6_1", "bool main(nointerpolation bool a : A) : SV_Target { return GetAttributeAtVertex(a, 1); }", "Boolean"},
      {"ps_6_0", "void main(out float a : SV_Depth, out float b : SV_DepthLessEqual) {}", "another output"},
      {"cs_6_0", "void main() {}", "'numthreads'"},
      {"gs_6_0", "[maxvertexcount(1)] void main(triangle float a[2] : A) {}", "3 vertices"},
      {"ms_6_5", "[numthreads(1, 1, 1)] [outputtopology(\"line\")] void main() {}", "'out vertices'"},
      {"lib_6_3", "struct P { int i; }; [shader(\"miss\")] void miss(P p) {}", "'inout'"},
  };
  for (const Case& each : cases) EXPECT_PRED2(contains, refusal(each.source, {.stage = each.profile}), each.message);
}

}  // namespace
}  // namespace tepui::hlsl_test

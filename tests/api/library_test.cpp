#include <gtest/gtest.h>

#include <cfenv>
#include <thread>

#include "common/scratch.hpp"
#include "tepui/regalloc.h"
#include "tepui/tepui.h"
#include "tepui/tepui.hpp"

namespace tepui {
namespace {

constexpr std::string_view kShader = R"(#version 450
layout(local_size_x = 2) in;
layout(constant_id = 0) const int FACTOR = 1;
layout(push_constant) uniform Push { int offset; };
layout(binding = 0) buffer Data { int values[]; };
void main() { values[gl_GlobalInvocationID.x] = values[gl_GlobalInvocationID.x] * FACTOR + offset; })";

TEST(Library, ErrorsAreValues) {
  const Result<Shader> broken = Shader::from_memory("#version 450\nvoid main() { x; }", "a.comp");
  ASSERT_FALSE(broken);
  EXPECT_TRUE(broken.error().message.starts_with("a.comp:2: error:"));
  EXPECT_FALSE(broken.error().internal);
  EXPECT_FALSE(Shader::from_file("/nowhere/a.comp"));

  const Result<Finished> unbound = Shader::from_memory(kShader, "a.comp")->run({});
  ASSERT_FALSE(unbound);
  EXPECT_TRUE(test::contains(unbound.error().message, "'Data'"));
}

TEST(Library, ANullHandleIsAnError) {
  const TepuiShader* const none = nullptr;
  const TepuiKernel* const kernel = tepui_shader_kernel(none, nullptr);
  const TepuiResult* linked = nullptr;
  tepui_shaders_link(&none, 1, nullptr, &linked);
  for (const TepuiResult* result : {tepui_shader_compile(none, nullptr), tepui_kernel_dispatch(kernel, nullptr),
                                    tepui_kernel_dispatch(nullptr, nullptr), linked}) {
    EXPECT_EQ(result->status, TEPUI_BAD_INPUT);
    EXPECT_TRUE(test::contains(result->messages, "null pointer"));
    tepui_result_free(result);
  }
  tepui_kernel_free(kernel);
}

TEST(Library, BothInterfacesTakeTheOptionsOfHlsl) {
  constexpr std::string_view kText = R"(cbuffer Scales : register(b0) { half small[2]; float2x2 turn; };
RWStructuredBuffer<float> result : register(u0);
[numthreads(__HLSL_VERSION - 2010, 1, 1)] void main() { result[0] = small[1] * turn[0][1]; })";
  EXPECT_TRUE(test::contains(Shader::from_memory(kText, "a.comp.hlsl").error().message, "binding 0"));

  const HlslOptions hlsl = {.version = "2018",
                            .enable_16bit_types = true,
                            .row_major = true,
                            .layout = BufferLayout::Scalar,
                            .shifts = {{.register_class = 'u', .amount = 9, .space = 0}}};
  const std::string text =
      Shader::from_memory(kText, "a.comp.hlsl", {.hlsl = hlsl})->compile({.assembly = true})->output;
  for (const char* part : {"LocalSize 8 1 1", "%type_Scales 1 Offset 4", "1 ColMajor", "%result Binding 9"})
    EXPECT_TRUE(test::contains(text, part));

  const TepuiRegisterShift shift = {.register_class = 'u', .amount = 9};
  const TepuiSourceOptions source = {.hlsl = {"2018", true, true, TEPUI_LAYOUT_SCALAR, &shift, 1}};
  const TepuiCompileOptions as_text = {.assembly = true};
  const TepuiShader* shader = tepui_shader_from_memory(kText.data(), kText.size(), "a.comp.hlsl", &source);
  const TepuiResult* result = tepui_shader_compile(shader, &as_text);
  EXPECT_EQ(result->output, text);
  tepui_result_free(result);
  tepui_shader_free(shader);
}

TEST(Library, OneModuleIsSpecializedFromManyThreads) {
  const Result<Shader> shader = Shader::from_memory(kShader, "a.comp");
  ASSERT_TRUE(shader);
  const auto specialized = [&](size_t factor) {
    return shader->compile({.assembly = true, .specialization = {{0, std::to_string(factor)}}})->output;
  };
  std::vector<std::string> outputs(8);
  {
    std::vector<std::jthread> threads;
    for (size_t index = 0; index < outputs.size(); ++index)
      threads.emplace_back([&, index] { outputs[index] = specialized(1000 + index); });
  }
  for (size_t index = 0; index < outputs.size(); ++index) {
    EXPECT_TRUE(test::contains(outputs[index], format(" {}\n", 1000 + index)));
    EXPECT_EQ(outputs[index], specialized(1000 + index));
  }
}

TEST(Library, WhatOneCompileKeepsDoesNotShowInTheNext) {
  const Result<Shader> used = Shader::from_memory(kShader, "a.comp");
  ASSERT_TRUE(used);
  const CompileOptions variants[] = {{.specialization = {{0, "3"}}},
                                     {.strip_debug_info = true, .specialization = {{0, "0"}}},
                                     {.optimization = Optimization::None, .specialization = {{0, "5"}}},
                                     {.specialization = {{0, "7"}}},
                                     {}};
  for (const CompileOptions& options : variants)
    EXPECT_EQ(used->compile(options)->output, Shader::from_memory(kShader, "a.comp")->compile(options)->output);
}

TEST(Library, ALoopThatAConstantEmptiesLeavesNothingBehind) {
  const Result<Shader> shader = Shader::from_memory(R"(#version 450
    layout(constant_id = 0) const uint lights = 4;
    layout(binding = 0) buffer Data { float x[]; };
    void main() {
      float sum = 2;
      for (uint i = 0; i < lights; ++i) sum += x[i];
      x[0] = sum * 3;
    })",
                                                    "a.comp");
  const std::string text = shader->compile({.assembly = true, .specialization = {{0, "0"}}})->output;
  EXPECT_FALSE(test::contains(text, "OpFMul")) << text;
}

TEST(Library, RunsOnTheCallersMemory) {
  const Result<Shader> shader = Shader::from_memory(kShader, "a.comp");
  for (const Device device : {Device::Vulkan, Device::Cpu}) {
    std::array values = {1, 2, 3, 4};
    std::array offset = {100};
    const Dispatch dispatch = {
        device,
        {2, 1, 1},
        {{"values", std::as_writable_bytes(std::span(values))}, {"push", std::as_writable_bytes(std::span(offset))}}};
    const Result<Finished> finished = shader->run(dispatch, {.specialization = {{0, "-3"}}});
    ASSERT_TRUE(finished) << finished.error().message;
    EXPECT_EQ(values, (std::array{97, 94, 91, 88}));
  }
}

TEST(Library, FoldsConstantsAlikeInAnyRoundingModeOfTheCaller) {
  const auto compiled = [] {
    constexpr std::string_view kThird =
        "#version 450\nlayout(binding = 0) buffer B { double x; };\nvoid main() { double one = 1; x = one / 3; }";
    return Shader::from_memory(kThird, "a.comp")->compile({})->output;
  };
  const std::string nearest = compiled();
  std::fesetround(FE_UPWARD);
  const std::string upward = compiled();
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(upward, nearest);
}

TEST(Library, OptionsReachTheTargets) {
  const Result<Shader> shader = Shader::from_memory(kShader, "a.comp");
  const Compiled wide = *shader->compile({.target = Target::Gfx1030, .wave_size = 64});
  EXPECT_EQ(std::ranges::count(wide.statistics, std::pair<std::string_view, uint64_t>("wave_size", 64)), 1);
  EXPECT_TRUE(test::contains(shader->compile({.target = Target::X86_64, .symbol = "mine"})->c_header, "void mine("));
  EXPECT_EQ(shader->compile({.specialization = {{9, "1"}}})->warnings.size(), 1U);
  EXPECT_TRUE(test::contains(shader->compile({.wave_size = 48}).error().message, "32 or 64"));
  EXPECT_TRUE(test::contains(shader->compile({.target = Target{9}}).error().message, "no target 9"));
}

TEST(Library, ImagesAreReadBack) {
  const Result<Shader> shader = Shader::from_file(TEPUI_SOURCE_DIR "/examples/blur.comp");
  std::array<uint8_t, 8> source = {0, 0, 0, 0, 90, 90, 90, 90};
  std::array<uint8_t, 8> result = {};
  const Result<Finished> finished =
      shader->run({.buffers = {{"source", std::as_writable_bytes(std::span(source)), "2x1"},
                               {"result", std::as_writable_bytes(std::span(result)), "2x1"}}},
                  {.specialization = {{0, "1"}}});
  ASSERT_TRUE(finished) << finished.error().message;
  EXPECT_EQ(result, (std::array<uint8_t, 8>{30, 30, 30, 30, 60, 60, 60, 60}));
}

template <class T>
using Owned = std::unique_ptr<const T, void (*)(const T*)>;

Owned<TepuiShader> owned(const TepuiShader* shader) { return {shader, tepui_shader_free}; }
Owned<TepuiResult> owned(const TepuiResult* result) { return {result, tepui_result_free}; }

TEST(CApi, GivesWhatTheCppApiDoes) {
  const test::Scratch scratch;
  const std::string header = scratch.write("lib/size.glsl", "layout(local_size_x_id = 4, local_size_y = ROWS) in;");
  const std::string path = scratch.write("a.glsl", "#version 450\n#include <size.glsl>\nvoid main() {}");
  const std::string folder = scratch.path("lib");
  const char* const folders[] = {folder.c_str()};
  const char* const defines[] = {"ROWS=3"};
  const TepuiSourceOptions source = {
      .stage = "comp", .defines = defines, .define_count = 1, .include_folders = folders, .include_folder_count = 1};
  const auto shader = owned(tepui_shader_from_file(path.c_str(), &source));
  ASSERT_EQ(shader->status, TEPUI_OK) << shader->messages;
  ASSERT_EQ(shader->included_file_count, 1U);
  EXPECT_EQ(shader->included_files[0], header);

  const TepuiSpecialization width = {4, "16"};
  TepuiCompileOptions options = {.specializations = &width, .specialization_count = 1};
  const auto description = owned(tepui_shader_describe(shader.get(), &options));
  EXPECT_EQ(std::to_array(description->workgroup_size), (std::array{16U, 3U, 1U}));
  ASSERT_GE(description->number_count, 1U);
  EXPECT_EQ(description->numbers[0].value, 4U);

  const Shader same = *Shader::from_file(path, {.stage = "comp", .defines = {"ROWS=3"}, .include_folders = {folder}});
  const auto output = [&] {
    const auto result = owned(tepui_shader_compile(shader.get(), &options));
    return std::string(result->output, result->output_size);
  };
  options.target = TEPUI_TARGET_GFX1030;
  options.wave_size = 64;
  EXPECT_EQ(output(),
            same.compile({.target = Target::Gfx1030, .specialization = {{4, "16"}}, .wave_size = 64})->output);
  options = {.optimization = TEPUI_OPTIMIZE_NONE, .assembly = true};
  EXPECT_EQ(output(), same.compile({.optimization = Optimization::None, .assembly = true})->output);
}

TEST(CApi, ErrorsAreValues) {
  const auto broken = owned(tepui_shader_from_memory(nullptr, 0, "a.comp", nullptr));
  EXPECT_EQ(broken->status, TEPUI_BAD_INPUT);
  EXPECT_STREQ(owned(tepui_shader_compile(broken.get(), nullptr))->messages, "a.comp: error: the file is empty");

  const auto shader = owned(tepui_shader_from_memory(kShader.data(), kShader.size(), "a.comp", nullptr));
  const TepuiCompileOptions no_level = {.optimization = 3};
  const TepuiDispatch no_buffers = {.groups = {1}};
  EXPECT_EQ(owned(tepui_shader_compile(shader.get(), &no_level))->status, TEPUI_BAD_INPUT);
  EXPECT_TRUE(test::contains(owned(tepui_shader_run(shader.get(), &no_buffers, nullptr))->messages, "'Data'"));
}

TEST(CApi, ColoursAGraph) {
  const TepuiRegisterClass classes[] = {{1}, {2, 2}};
  const Owned<TepuiRegisterSet> set(tepui_registers_create(4, nullptr, 0, classes, 2), tepui_registers_free);
  const TepuiNode nodes[] = {{0, 9, true, 1}, {1, 9}, {0, 9}, {0, 1}};
  const TepuiPair edges[] = {{0, 1}, {0, 2}, {1, 2}, {3, 0}, {3, 1}, {3, 2}};
  std::array<uint32_t, 4> registers = {};
  uint32_t spill = 0;
  const auto colour = [&](const TepuiGraph& graph) {
    return tepui_registers_colour(set.get(), &graph, registers.data(), &spill);
  };
  ASSERT_EQ(colour({nodes, 3, edges, 3}), TEPUI_OK);
  EXPECT_EQ(registers, (std::array{1U, 2U, 0U, 0U}));
  EXPECT_EQ(spill, TEPUI_NONE);
  ASSERT_EQ(colour({nodes, 4, edges, 6}), TEPUI_OK);
  EXPECT_EQ(spill, 3U);
  EXPECT_EQ(colour({nodes, 3, edges, 6}), TEPUI_BAD_INPUT);
  const TepuiPair beyond = {0, 4};
  EXPECT_EQ(tepui_registers_create(4, &beyond, 1, nullptr, 0), nullptr);
}

}  // namespace
}  // namespace tepui

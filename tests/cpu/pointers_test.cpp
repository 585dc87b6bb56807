// Pointers and types that only hand-written SPIR-V has, on every machine target.
#include <gtest/gtest.h>

#include "common/configurations.hpp"
#include "common/graphics_jobs.hpp"
#include "frontend/frontend.hpp"

namespace tepui::test {
namespace {

/// `%first`, `%second` and `%third` point to words of the one buffer, and `%nothing` to an empty struct before them.
constexpr std::string_view kPointerModuleStart = R"(; Version: 1.4
  OpCapability Shader
  OpCapability VariablePointers
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main" %buffer %shared
  OpExecutionMode %main LocalSize 1 1 1
  OpDecorate %words ArrayStride 4
  OpDecorate %block Block
  OpMemberDecorate %block 0 Offset 0
  OpMemberDecorate %block 1 Offset 0
  OpDecorate %buffer DescriptorSet 0
  OpDecorate %buffer Binding 0
  %void = OpTypeVoid
  %action = OpTypeFunction %void
  %bool = OpTypeBool
  %word = OpTypeInt 32 0
  %zero = OpConstant %word 0
  %one = OpConstant %word 1
  %two = OpConstant %word 2
  %empty = OpTypeStruct
  %words = OpTypeRuntimeArray %word
  %block = OpTypeStruct %empty %words
  %block_pointer = OpTypePointer StorageBuffer %block
  %word_pointer = OpTypePointer StorageBuffer %word
  %empty_pointer = OpTypePointer StorageBuffer %empty
  %shared_pointer = OpTypePointer Workgroup %word
  %null = OpConstantNull %word_pointer
  %shared_null = OpConstantNull %shared_pointer
  %buffer = OpVariable %block_pointer StorageBuffer
  %shared = OpVariable %shared_pointer Workgroup
  %main = OpFunction %void None %action
  %start = OpLabel
  %nothing = OpAccessChain %empty_pointer %buffer %zero
  %first = OpAccessChain %word_pointer %buffer %one %zero
  %second = OpAccessChain %word_pointer %buffer %one %one
  %third = OpAccessChain %word_pointer %buffer %one %two
)";

/// The buffer starts as 7, 7, 7.
void expect_words(std::string_view body, const std::vector<uint32_t>& expected) {
  const std::string text = std::string(kPointerModuleStart) + std::string(body) + "\nOpReturn\nOpFunctionEnd";
  const std::vector<uint32_t> spirv = frontend::assemble(text, "test.spvasm");
  const runtime::Job job = {.buffers = {{runtime::BindPoint{0, 0}, graphics::bytes_of(std::vector(3, 7U))}}};
  for (const Configuration& configuration : kConfigurations) {
    if (configuration.device != "cpu" && configuration.device != "gfx1030") continue;
    EXPECT_EQ(graphics::elements_of<uint32_t>(run_with(configuration, spirv, job).buffers[0].bytes), expected)
        << configuration.name;
  }
}

TEST(Pointers, ToTheFirstByteAreNotNull) {
  expect_words(R"(
    %in_buffer = OpPtrEqual %bool %first %null
    %in_shared = OpPtrEqual %bool %shared %shared_null
    %chosen = OpSelect %word_pointer %in_buffer %first %null
    %is_null = OpPtrEqual %bool %chosen %null
    %a = OpSelect %word %in_buffer %one %zero
    %b = OpSelect %word %in_shared %one %zero
    %c = OpSelect %word %is_null %one %zero
    OpStore %first %a
    OpStore %second %b
    OpStore %third %c)",
               {0, 0, 1});
}

TEST(Pointers, DifferInElementsOfTheirArray) {
  expect_words("%distance = OpPtrDiff %word %third %first\nOpStore %second %distance", {7, 2, 7});
}

TEST(Pointers, ToEmptyStructsMoveNoBytes) {
  expect_words(R"(
    %loaded = OpLoad %empty %nothing
    OpStore %second %one
    OpStore %nothing %loaded
    %made = OpCompositeConstruct %empty
    OpStore %nothing %made)",
               {7, 1, 7});
}

TEST(Pointers, ChooseBetweenArraysOfBuffers) {
  const std::vector<uint32_t> spirv = frontend::assemble(R"(; Version: 1.3
    OpCapability Shader
    OpCapability VariablePointers
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %left DescriptorSet 0
    OpDecorate %left Binding 0
    OpDecorate %right DescriptorSet 0
    OpDecorate %right Binding 1
    %void = OpTypeVoid
    %action = OpTypeFunction %void
    %bool = OpTypeBool
    %word = OpTypeInt 32 0
    %zero = OpConstant %word 0
    %two = OpConstant %word 2
    %block = OpTypeStruct %word
    %blocks = OpTypeArray %block %two
    %blocks_pointer = OpTypePointer StorageBuffer %blocks
    %word_pointer = OpTypePointer StorageBuffer %word
    %left = OpVariable %blocks_pointer StorageBuffer
    %right = OpVariable %blocks_pointer StorageBuffer
    %main = OpFunction %void None %action
    %start = OpLabel
    %first = OpAccessChain %word_pointer %left %zero %zero
    %index = OpLoad %word %first
    %is_zero = OpIEqual %bool %index %zero
    %chosen = OpSelect %blocks_pointer %is_zero %left %right
    %place = OpAccessChain %word_pointer %chosen %index %zero
    OpStore %place %two
    OpReturn
    OpFunctionEnd)",
                                                         "test.spvasm");
  runtime::Job job;
  for (const uint32_t binding : {0, 1})
    for (const uint32_t element : {0, 1})
      job.buffers.push_back({runtime::BindPoint{0, binding, element}, graphics::bytes_of(std::vector{1U})});
  for (const Configuration& configuration : kConfigurations) {
    if (configuration.device != "cpu" && configuration.device != "gfx1030") continue;
    std::vector<uint32_t> words;
    for (const runtime::Buffer& buffer : run_with(configuration, spirv, job).buffers)
      words.push_back(graphics::elements_of<uint32_t>(buffer.bytes)[0]);
    EXPECT_EQ(words, std::vector<uint32_t>({1, 1, 1, 2})) << configuration.name;
  }
}

}  // namespace
}  // namespace tepui::test

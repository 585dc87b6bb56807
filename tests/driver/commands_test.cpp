// Pipelines, and the commands that dispatch them or move the bytes of buffers.
#include "driver/device.hpp"

namespace tepui::test {
namespace {

constexpr const char* kAddToOwnWord = R"(
  layout(constant_id = 3) const uint kFactor = 1;
  layout(push_constant) uniform Arguments { uint added; };
  layout(binding = 0) buffer Words { uint words[]; };
  void main() { words[gl_WorkGroupID.x] += kFactor * added; })";

void push_word(VkCommandBuffer commands, const TestPipeline& pipeline, uint32_t word) {
  vkCmdPushConstants(commands, pipeline.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof word, &word);
}

TEST(Dispatches, AreDirectBasedOrIndirect) {
  TestDevice device;
  const TestPipeline pipeline = device.pipeline(kAddToOwnWord);
  const TestBuffer words = device.buffer(WordList(5)), counts = device.buffer({0, 0, 1, 1});
  VkDescriptorSet set = device.set(pipeline, {{.buffer = all_of(words)}});
  device.run([&](VkCommandBuffer commands) {
    bind(commands, pipeline, set);
    push_word(commands, pipeline, 1);
    vkCmdDispatch(commands, 4, 1, 1);
    barrier(commands);
    push_word(commands, pipeline, 10);
    vkCmdDispatchBase(commands, 2, 0, 0, 3, 1, 1);
    // The counts are read when the dispatch runs, and not when it is recorded.
    vkCmdFillBuffer(commands, counts.handle, 4, 4, 3);
    barrier(commands);
    push_word(commands, pipeline, 100);
    vkCmdDispatchIndirect(commands, counts.handle, 4);
  });
  EXPECT_EQ(words.contents(), WordList({101, 101, 111, 11, 10}));
}

TEST(CommandBuffers, RunSecondaryOnesAndCanBeSubmittedAgain) {
  TestDevice device;
  const TestPipeline pipeline = device.pipeline(kAddToOwnWord);
  const TestBuffer words = device.buffer({0});
  VkDescriptorSet set = device.set(pipeline, {{.buffer = all_of(words)}});
  const auto adding = [&](uint32_t added) {
    return [&, added](VkCommandBuffer commands) {
      bind(commands, pipeline, set);
      push_word(commands, pipeline, added);
      vkCmdDispatch(commands, 1, 1, 1);
      barrier(commands);
    };
  };
  VkCommandBuffer secondary = device.record(adding(1), VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  VkCommandBuffer primary = device.record([&](VkCommandBuffer commands) {
    adding(10)(commands);
    vkCmdExecuteCommands(commands, 1, &secondary);
  });
  for (const uint32_t expected : {11, 22}) {
    ASSERT_EQ(device.submit_and_wait(primary), VK_SUCCESS);
    EXPECT_EQ(words.words[0], expected);
  }
}

TEST(Pipelines, AreSpecializedApartInOneCache) {
  TestDevice device;
  VkPipelineCache cache = device.create(vkCreatePipelineCache, vkDestroyPipelineCache,
                                        {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
  const WordList spirv = compile_for_driver(kAddToOwnWord);
  TestPipeline pipeline = device.layouts({{}});
  for (const uint32_t factor : {2, 3, 2}) {
    const VkSpecializationMapEntry entry = {.constantID = 3, .size = sizeof factor};
    const VkSpecializationInfo constants = {
        .mapEntryCount = 1, .pMapEntries = &entry, .dataSize = sizeof factor, .pData = &factor};
    ASSERT_EQ(device.compile(spirv, pipeline, &constants, cache), VK_SUCCESS);
    const TestBuffer words = device.buffer({0});
    VkDescriptorSet set = device.set(pipeline, {{.buffer = all_of(words)}});
    device.run([&](VkCommandBuffer commands) {
      bind(commands, pipeline, set);
      push_word(commands, pipeline, 7);
      vkCmdDispatch(commands, 1, 1, 1);
    });
    EXPECT_EQ(words.words[0], 7 * factor);
  }
}

TEST(Transfers, FillUpdateAndCopyBuffers) {
  TestDevice device;
  const TestBuffer from = device.buffer({1, 2, 3, 4}), to = device.buffer(WordList(6));
  device.run([&](VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, to.handle, 16, VK_WHOLE_SIZE, 7);
    uint32_t word = 8;
    vkCmdUpdateBuffer(commands, to.handle, 0, sizeof word, &word);
    word = 0;  // The command has its own copy.
    const VkBufferCopy regions[] = {{.srcOffset = 8, .dstOffset = 4, .size = 8}, {.dstOffset = 13, .size = 1}};
    vkCmdCopyBuffer(commands, from.handle, to.handle, 2, regions);
  });
  EXPECT_EQ(to.contents(), WordList({8, 3, 4, 0x100, 7, 7}));
}

}  // namespace
}  // namespace tepui::test

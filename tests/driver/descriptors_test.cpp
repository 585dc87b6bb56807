// Each way in which a shader reaches a buffer.
#include "driver/device.hpp"

namespace tepui::test {
namespace {

constexpr const char* kCopyOneWord = R"(
  layout(binding = 0) buffer To { uint to; };
  layout(binding = 1) uniform From { uint from; };
  void main() { to = from; })";

TEST(Descriptors, TakeDynamicOffsets) {
  TestDevice device;
  const TestPipeline pipeline = device.pipeline(
      kCopyOneWord, {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC}});
  const TestBuffer to = device.buffer(WordList(5));
  const TestBuffer from = device.buffer({1, 0, 0, 0, 2, 0, 0, 0, 3});
  VkDescriptorSet set = device.set(
      pipeline, {{.binding = 0, .type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, .buffer = {to.handle, 0, 4}},
                 {.binding = 1, .type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, .buffer = {from.handle, 16, 4}}});
  device.run([&](VkCommandBuffer commands) {
    bind(commands, pipeline, set, {0, 16});
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
    bind(commands, pipeline, set, {16, 0});
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_EQ(to.contents(), WordList({3, 0, 0, 0, 2}));
}

TEST(Descriptors, AreWrittenByTemplatesAndCopiedWithInlineBlocks) {
  TestDevice device;
  const TestPipeline pipeline = device.pipeline(kCopyOneWord, {{}, {VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 4}});
  const TestBuffer to = device.buffer({0});
  struct Data {
    uint32_t block;
    VkDescriptorBufferInfo buffer;
  };
  const VkDescriptorUpdateTemplateEntry entries[] = {{.dstBinding = 0,
                                                      .descriptorCount = 1,
                                                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                                      .offset = offsetof(Data, buffer)},
                                                     {.dstBinding = 1,
                                                      .descriptorCount = 4,
                                                      .descriptorType = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK,
                                                      .offset = offsetof(Data, block)}};
  VkDescriptorUpdateTemplate update = device.create(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                                                    {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                                     .descriptorUpdateEntryCount = 2,
                                                     .pDescriptorUpdateEntries = entries,
                                                     .descriptorSetLayout = pipeline.set_layout});
  VkDescriptorSet written = device.set(pipeline, {});
  const Data data = {.block = 42, .buffer = all_of(to)};
  vkUpdateDescriptorSetWithTemplate(device.handle(), written, update, &data);

  VkDescriptorSet copied = device.set(pipeline, {});
  for (const VkDescriptorUpdateTemplateEntry& entry : entries) {
    const VkCopyDescriptorSet copy = {.sType = VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET,
                                      .srcSet = written,
                                      .srcBinding = entry.dstBinding,
                                      .dstSet = copied,
                                      .dstBinding = entry.dstBinding,
                                      .descriptorCount = entry.descriptorCount};
    vkUpdateDescriptorSets(device.handle(), 0, nullptr, 1, &copy);
  }
  device.run([&](VkCommandBuffer commands) {
    bind(commands, pipeline, copied);
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_EQ(to.words[0], 42);
}

TEST(Descriptors, ArePushedOneAtATime) {
  TestDevice device;
  TestPipeline pipeline =
      device.layouts({{}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER}}, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT);
  require_success(device.compile(compile_for_driver(kCopyOneWord), pipeline));
  const TestBuffer from = device.buffer({5}), first = device.buffer({0}), second = device.buffer({0});
  const auto push_descriptors = device.instance().function<PFN_vkCmdPushDescriptorSetKHR>("vkCmdPushDescriptorSetKHR");
  device.run([&](VkCommandBuffer commands) {
    const auto push = [&](const TestDescriptor& descriptor) {
      const VkWriteDescriptorSet write = descriptor.write(VK_NULL_HANDLE);
      push_descriptors(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, 0, 1, &write);
    };
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
    push({.binding = 1, .type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, .buffer = all_of(from)});
    for (const TestBuffer& to : {first, second}) {
      push({.buffer = all_of(to)});
      vkCmdDispatch(commands, 1, 1, 1);
    }
  });
  EXPECT_EQ(first.words[0], 5);
  EXPECT_EQ(second.words[0], 5);
}

TEST(Descriptors, AreIndexedByEachInvocationAndUpdatedAfterBinding) {
  TestDevice device;
  TestPipeline pipeline = device.layouts(
      {{.count = 8, .flags = VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT | VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT}},
      VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT);
  const WordList spirv = compile_for_driver(R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer Words { uint words[]; } buffers[];
    void main() {
      uint id = gl_LocalInvocationID.x;
      buffers[nonuniformEXT(2 + id % 2 * 5)].words[id / 2] = 10 + id;
    })");
  require_success(device.compile(spirv, pipeline));
  VkDescriptorSet set = device.set(pipeline, {});
  VkCommandBuffer recorded = device.record([&](VkCommandBuffer commands) {
    bind(commands, pipeline, set);
    vkCmdDispatch(commands, 1, 1, 1);
  });

  const TestBuffer even = device.buffer({0, 0}), odd = device.buffer({0, 0});
  device.update(set, {{.element = 2, .buffer = all_of(even)}, {.element = 7, .buffer = all_of(odd)}});
  ASSERT_EQ(device.submit_and_wait(recorded), VK_SUCCESS);
  EXPECT_EQ(even.contents(), WordList({10, 12}));
  EXPECT_EQ(odd.contents(), WordList({11, 13}));
}

TEST(Descriptors, KeepAccessesInTheirRangeAndMayBeNull) {
  TestDevice device;
  const TestPipeline pipeline = device.pipeline(R"(
    layout(local_size_x = 4) in;
    layout(binding = 0) buffer Results { uint results[]; };
    layout(binding = 1) buffer Part { uint part[]; };
    layout(binding = 2) buffer Nothing { uint nothing[]; };
    void main() {
      uint id = gl_LocalInvocationID.x;
      results[id] = part[id] + nothing[id] + 100 * part.length();
      part[id] = 9;
      nothing[id] = 9;
    })",
                                                {{}, {}, {}});
  const TestBuffer results = device.buffer(WordList(4)), whole = device.buffer({1, 2, 3, 4});
  ASSERT_EQ(device.dispatch(pipeline, {{.binding = 0, .buffer = all_of(results)},
                                       {.binding = 1, .buffer = {whole.handle, 0, 8}},
                                       {.binding = 2, .buffer = all_of({})}}),
            VK_SUCCESS);
  EXPECT_EQ(results.contents(), WordList({201, 202, 200, 200}));
  EXPECT_EQ(whole.contents(), WordList({9, 9, 3, 4}));
}

TEST(Descriptors, ConvertTheTexelsOfBuffers) {
  TestDevice device;
  const TestPipeline pipeline =
      device.pipeline(R"(
    layout(binding = 0) uniform usamplerBuffer bytes;
    layout(binding = 1, rg16ui) uniform uimageBuffer halves;
    void main() { imageStore(halves, 1, texelFetch(bytes, 1).wxyz); })",
                      {{VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER}, {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER}});
  const auto view = [&](const TestBuffer& buffer, VkFormat format) {
    return device.create(vkCreateBufferView, vkDestroyBufferView,
                         {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                          .buffer = buffer.handle,
                          .format = format,
                          .range = VK_WHOLE_SIZE});
  };
  const TestBuffer bytes = device.buffer({0, 0x04030201}), halves = device.buffer({0, 0});
  ASSERT_EQ(device.dispatch(pipeline, {{.binding = 0,
                                        .type = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
                                        .texels = view(bytes, VK_FORMAT_R8G8B8A8_UINT)},
                                       {.binding = 1,
                                        .type = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
                                        .texels = view(halves, VK_FORMAT_R16G16_UINT)}}),
            VK_SUCCESS);
  EXPECT_EQ(halves.contents(), WordList({0, 0x00010004}));
}

TEST(DeviceAddresses, LeadFromBufferToBuffer) {
  TestDevice device;
  const TestPipeline pipeline = device.pipeline(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; uint value; };
    layout(binding = 0) buffer Head { Node first; };
    void main() { first.next.value += first.value; })");
  const auto node = [&](VkDeviceAddress next, uint32_t value) {
    return device.buffer({static_cast<uint32_t>(next), static_cast<uint32_t>(next >> 32), value});
  };
  const TestBuffer second = node(0, 30), first = node(second.address, 4), head = node(first.address, 0);
  ASSERT_EQ(device.dispatch(pipeline, {{.buffer = all_of(head)}}), VK_SUCCESS);
  EXPECT_EQ(second.words[2], 34);
}

}  // namespace
}  // namespace tepui::test

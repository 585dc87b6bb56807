// Draws, the state that they use, and what queries and transform feedback make of them.
#include "driver/scene.hpp"

namespace tepui::test {
namespace {

constexpr const char* kShowsValue = "layout(location = 0) flat in uint value; void main() { colour = value; }";

/// A vertex shader that gives the value to kShowsValue.
std::string passing_on(const std::string& value, const std::string& inputs = "") {
  return inputs + "layout(location = 0) out uint value;" +
         "void main() { gl_Position = pixel(gl_VertexIndex, 0.5); gl_PointSize = 1; value = " + value + "; }";
}

VkQueryPool reset_query_pool(TestDevice& device, VkQueryType type, VkQueryPipelineStatisticFlags statistics = 0) {
  VkQueryPool pool = device.create(vkCreateQueryPool, vkDestroyQueryPool,
                                   {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                    .queryType = type,
                                    .queryCount = 1,
                                    .pipelineStatistics = statistics});
  vkResetQueryPool(device.handle(), pool, 0, 1);
  return pool;
}

WordList values_of_query(TestDevice& device, VkQueryPool pool, size_t count) {
  WordList values(count);
  const size_t bytes = std::span(values).size_bytes();
  require_success(vkGetQueryPoolResults(device.handle(), pool, 0, 1, bytes, values.data(), bytes, 0));
  return values;
}

TEST(DriverDrawing, EachDrawKeepsThePushConstantsAndTheScissorThatItWasRecordedWith) {
  Scene scene;
  VkPipeline pipeline = scene.pipeline({.dynamic = {VK_DYNAMIC_STATE_SCISSOR}});
  const WordList pixels = scene.draw([&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    const VkRect2D far_too_large = {.extent = {INT32_MAX, INT32_MAX}}, second = {.offset = {1, 0}, .extent = {1, 1}};
    vkCmdSetScissor(commands, 0, 1, &far_too_large);
    vkCmdDraw(commands, 3, 1, 0, 0);
    scene.push(commands, 2);
    vkCmdDraw(commands, 1, 1, 2, 0);
    scene.push(commands, 3);
    vkCmdSetScissor(commands, 0, 1, &second);
    vkCmdDraw(commands, 4, 1, 0, 0);
  });
  EXPECT_EQ(pixels, (WordList{1, 3, 2, 0}));
}

TEST(DriverDrawing, FragmentShadersHaveSubgroupOperations) {
  Scene scene;
  const auto drawn = [&](const std::string& statements) {
    VkPipeline pipeline = scene.pipeline(
        {.vertex =
             "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }",
         .fragment = "void main() { const uint x = uint(gl_FragCoord.x);" + statements + "}",
         .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST});
    return scene.draw([&](VkCommandBuffer commands) {
      bind_for_drawing(commands, pipeline);
      vkCmdDraw(commands, 3, 1, 0, 0);
    });
  };
  EXPECT_EQ(drawn("colour = subgroupQuadSwapHorizontal(x);"), (WordList{1, 0, 3, 2}));
  EXPECT_EQ(drawn("colour = 10 * gl_SubgroupSize + gl_SubgroupInvocationID;"), (WordList{80, 81, 84, 85}));
  EXPECT_EQ(drawn("colour = gl_SubgroupLtMask.x;"), (WordList{0, 1, 15, 31}));
  EXPECT_EQ(drawn("colour = subgroupBallot(!gl_HelperInvocation).x;"), WordList(4, 0b110011));
  EXPECT_EQ(drawn("colour = 9; if (x != 1 && !gl_HelperInvocation) colour = subgroupAdd(x);"), (WordList{5, 9, 5, 5}));
  EXPECT_EQ(drawn("if (x == 3) discard; colour = subgroupMax(gl_HelperInvocation ? 0 : x);"), (WordList{2, 2, 2, 0}));
}

TEST(DriverDrawing, AttributesComeByVertexAndByInstanceAndAreZeroPastTheirBuffer) {
  Scene scene;
  VkPipeline pipeline = scene.pipeline(
      {.vertex = passing_on("a.x + a.z * 10 + b", "layout(location = 0) in uvec3 a; layout(location = 3) in uint b;"),
       .fragment = kShowsValue,
       .bindings = {{0, 4, VK_VERTEX_INPUT_RATE_VERTEX}, {1, 4, VK_VERTEX_INPUT_RATE_INSTANCE}},
       .attributes = {{0, 0, VK_FORMAT_B8G8R8_UINT, 1}, {3, 1, VK_FORMAT_R32_UINT, 0}}});
  const VkBuffer buffers[] = {scene.device.buffer({0x01000200, 0x03000400, 0x05000600}).handle,
                              scene.device.buffer({100, 200, 300}).handle};
  const VkDeviceSize offsets[] = {0, 4};
  const WordList pixels = scene.draw([&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    vkCmdBindVertexBuffers(commands, 0, 2, buffers, offsets);
    vkCmdDraw(commands, 4, 1, 0, 1);
  });
  EXPECT_EQ(pixels, (WordList{321, 343, 365, 300}));
}

TEST(DriverDrawing, IndirectDrawsStopAtTheirCountAndKnowTheirNumber) {
  Scene scene;
  VkPipeline pipeline =
      scene.pipeline({.vertex = passing_on("10 * gl_DrawID + gl_InstanceIndex"), .fragment = kShowsValue});
  const TestBuffer indices = scene.device.buffer({0x00020000});
  // Each has a count, instances, a first index, a vertex offset and a first instance.
  const TestBuffer records = scene.device.buffer({1, 1, 0, 0, 5, 1, 2, 1, 1, 6, 2, 1, 0, 0, 9});
  const TestBuffer count = scene.device.buffer({2});
  const WordList pixels = scene.draw([&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT16);
    vkCmdDrawIndexedIndirectCount(commands, records.handle, 0, count.handle, 0, 3,
                                  sizeof(VkDrawIndexedIndirectCommand));
  });
  EXPECT_EQ(pixels, (WordList{5, 0, 0, 17}));
}

TEST(DriverDrawing, AnOcclusionQueryCountsOnlyItsOwnSamplesThatPassTheDepthTest) {
  Scene scene;
  constexpr VkFormat kFormat = VK_FORMAT_D24_UNORM_S8_UINT;
  const Texture depths(scene.device, {.format = kFormat,
                                      .extent = {kRowPixels, 1, 1},
                                      .usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT,
                                      .aspects = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT});
  VkRenderingAttachmentInfo attachment = cleared_attachment(depths.view());
  attachment.clearValue.depthStencil = {.depth = 1, .stencil = 0x107};
  VkPipeline pipeline = scene.pipeline({.depth_stencil_format = kFormat});
  VkQueryPool pool = reset_query_pool(scene.device, VK_QUERY_TYPE_OCCLUSION);
  const auto record = [&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    vkCmdDraw(commands, 1, 1, 0, 0);
    vkCmdBeginQuery(commands, pool, 0, VK_QUERY_CONTROL_PRECISE_BIT);
    scene.push(commands, 2);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndQuery(commands, pool, 0);
    vkCmdDraw(commands, 1, 1, 3, 0);
  };
  EXPECT_EQ(scene.draw(record, &attachment), (WordList{1, 2, 2, 2}));
  EXPECT_EQ(values_of_query(scene.device, pool, 1), WordList{2});
  EXPECT_EQ(depths.read(1, depths.whole_level(0, VK_IMAGE_ASPECT_STENCIL_BIT)), WordList{0x07070707});
}

TEST(DriverDrawing, AStippleIsDynamicAndLeavesTrianglesAlone) {
  Scene scene;
  const VkPipelineRasterizationLineStateCreateInfo lines = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO,
      .lineRasterizationMode = VK_LINE_RASTERIZATION_MODE_BRESENHAM,
      .stippledLineEnable = VK_TRUE,
      .lineStippleFactor = 1};
  const auto set_stipple = scene.device.instance().function<PFN_vkCmdSetLineStippleKHR>("vkCmdSetLineStippleKHR");
  const auto draw_with = [&](VkPrimitiveTopology topology) {
    VkPipeline pipeline = scene.pipeline(
        {.vertex =
             "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 9 : -1, gl_VertexIndex == 2 ? 9 : -0.1, 0, 1); }",
         .dynamic = {VK_DYNAMIC_STATE_LINE_STIPPLE},
         .topology = topology,
         .rasterization_chain = &lines});
    return scene.draw([&](VkCommandBuffer commands) {
      bind_for_drawing(commands, pipeline);
      set_stipple(commands, 1, 0b0110);
      vkCmdDraw(commands, 3, 1, 0, 0);
    });
  };
  EXPECT_EQ(draw_with(VK_PRIMITIVE_TOPOLOGY_LINE_LIST), (WordList{0, 1, 1, 0}));
  EXPECT_EQ(draw_with(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST), (WordList{1, 1, 1, 1}));
}

TEST(DriverDrawing, ADynamicDepthClampTurnsDepthClippingOff) {
  Scene scene;
  VkPipeline pipeline =
      scene.pipeline({.vertex = "void main() { gl_Position = pixel(gl_VertexIndex, 2); gl_PointSize = 1; }",
                      .dynamic = {VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT}});
  const auto set_clamp =
      scene.device.instance().function<PFN_vkCmdSetDepthClampEnableEXT>("vkCmdSetDepthClampEnableEXT");
  const WordList pixels = scene.draw([&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    set_clamp(commands, VK_TRUE);
    vkCmdDraw(commands, 2, 1, 0, 0);
    set_clamp(commands, VK_FALSE);
    vkCmdDraw(commands, 2, 1, 2, 0);
  });
  EXPECT_EQ(pixels, (WordList{1, 1, 0, 0}));
}

TEST(DriverDrawing, AConditionLeavesOutDrawsUntilItEnds) {
  Scene scene;
  VkPipeline pipeline = scene.pipeline();
  const TestBuffer conditions = scene.device.buffer({0, 1});
  const DriverInstance& instance = scene.device.instance();
  const auto begin = instance.function<PFN_vkCmdBeginConditionalRenderingEXT>("vkCmdBeginConditionalRenderingEXT");
  const auto end = instance.function<PFN_vkCmdEndConditionalRenderingEXT>("vkCmdEndConditionalRenderingEXT");
  const WordList pixels = scene.draw([&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    const auto draw_if = [&](uint32_t pixel, VkDeviceSize word, VkConditionalRenderingFlagsEXT flags) {
      const VkConditionalRenderingBeginInfoEXT info = {.sType = VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT,
                                                       .buffer = conditions.handle,
                                                       .offset = word * sizeof(uint32_t),
                                                       .flags = flags};
      begin(commands, &info);
      vkCmdDraw(commands, 1, 1, pixel, 0);
      end(commands);
    };
    draw_if(0, 0, 0);
    draw_if(1, 1, 0);
    draw_if(2, 1, VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT);
    vkCmdDraw(commands, 1, 1, 3, 0);
  });
  EXPECT_EQ(pixels, (WordList{0, 1, 0, 1}));
}

TEST(DriverDrawing, StatisticsCountWhatWasAssembled) {
  Scene scene;
  VkPipeline pipeline = scene.pipeline({.topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP});
  VkQueryPool pool = reset_query_pool(
      scene.device, VK_QUERY_TYPE_PIPELINE_STATISTICS,
      VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT | VK_QUERY_PIPELINE_STATISTIC_CLIPPING_INVOCATIONS_BIT);
  scene.draw([&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    vkCmdBeginQuery(commands, pool, 0, 0);
    vkCmdDraw(commands, 4, 2, 0, 0);
    vkCmdEndQuery(commands, pool, 0);
  });
  EXPECT_EQ(values_of_query(scene.device, pool, 2), (WordList{8, 6}));
}

TEST(DriverDrawing, TransformFeedbackResumesAtItsCounterAndStopsWhenItIsFull) {
  Scene scene;
  VkPipeline pipeline = scene.pipeline({.vertex = R"(
      layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out uint value;
      void main() { gl_Position = pixel(0, 0); gl_PointSize = 1; value = 10 + gl_VertexIndex; })"});
  const TestBuffer captured = scene.device.buffer({0, 0, 0, 0}), counter = scene.device.buffer({4});
  VkQueryPool pool = reset_query_pool(scene.device, VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT);
  const DriverInstance& instance = scene.device.instance();
  const auto bind_buffers =
      instance.function<PFN_vkCmdBindTransformFeedbackBuffersEXT>("vkCmdBindTransformFeedbackBuffersEXT");
  const auto begin = instance.function<PFN_vkCmdBeginTransformFeedbackEXT>("vkCmdBeginTransformFeedbackEXT");
  const auto end = instance.function<PFN_vkCmdEndTransformFeedbackEXT>("vkCmdEndTransformFeedbackEXT");
  scene.draw([&](VkCommandBuffer commands) {
    const VkDeviceSize offset = 0, size = 12;
    bind_for_drawing(commands, pipeline);
    bind_buffers(commands, 0, 1, &captured.handle, &offset, &size);
    vkCmdBeginQuery(commands, pool, 0, 0);
    begin(commands, 0, 1, &counter.handle, nullptr);
    vkCmdDraw(commands, 3, 1, 0, 0);
    end(commands, 0, 1, &counter.handle, nullptr);
    vkCmdEndQuery(commands, pool, 0);
  });
  EXPECT_EQ(captured.contents(), (WordList{0, 10, 11, 0}));
  EXPECT_EQ(counter.contents(), WordList{12});
  EXPECT_EQ(values_of_query(scene.device, pool, 2), (WordList{2, 3}));
}

}  // namespace
}  // namespace tepui::test

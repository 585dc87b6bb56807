// Render passes and dynamic rendering: clears, subpasses, views and resolves.
#include "driver/scene.hpp"

namespace tepui::test {
namespace {

TEST(DriverPasses, ASubpassReadsWhatTheOneBeforeDrewAndEachAttachmentIsClearedOnce) {
  Scene scene;
  const VkAttachmentDescription cleared = {.format = VK_FORMAT_R32_UINT,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                           .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
  const VkAttachmentDescription attachments[] = {cleared, cleared};
  const VkAttachmentReference first = {0, VK_IMAGE_LAYOUT_GENERAL}, second = {1, VK_IMAGE_LAYOUT_GENERAL};
  const VkSubpassDescription subpasses[] = {{.colorAttachmentCount = 1, .pColorAttachments = &first},
                                            {.inputAttachmentCount = 1,
                                             .pInputAttachments = &first,
                                             .colorAttachmentCount = 1,
                                             .pColorAttachments = &second}};
  const VkSubpassDependency dependency = {.dstSubpass = 1,
                                          .srcStageMask = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                          .dstStageMask = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                          .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                          .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT};
  VkRenderPass pass = scene.device.create(vkCreateRenderPass, vkDestroyRenderPass,
                                          {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                           .attachmentCount = 2,
                                           .pAttachments = attachments,
                                           .subpassCount = 2,
                                           .pSubpasses = subpasses,
                                           .dependencyCount = 1,
                                           .pDependencies = &dependency});
  const Texture result = scene.colour_target();
  const VkImageView views[] = {scene.colour_target().view(), result.view()};
  const VkClearValue values[] = {{.color = {.uint32 = {5}}}, {.color = {.uint32 = {6}}}};
  const VkRenderPassBeginInfo begin = {
      .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
      .renderPass = pass,
      .framebuffer = scene.device.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                                         {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                          .renderPass = pass,
                                          .attachmentCount = 2,
                                          .pAttachments = views,
                                          .width = kRowPixels,
                                          .height = 1,
                                          .layers = 1}),
      .renderArea = kWholeRow,
      .clearValueCount = 2,
      .pClearValues = values};
  VkPipeline writer = scene.pipeline({.pass = pass});
  VkPipeline reader = scene.pipeline({.fragment = R"(
      layout(input_attachment_index = 0, binding = 0) uniform usubpassInput before;
      void main() { colour = 10 * subpassLoad(before).x; })",
                                      .pass = pass,
                                      .subpass = 1});
  VkDescriptorSet set =
      scene.device.set(scene.layouts, {{.type = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,
                                        .image = {.imageView = views[0], .imageLayout = VK_IMAGE_LAYOUT_GENERAL}}});
  scene.device.run([&](VkCommandBuffer commands) {
    scene.push(commands, 1);
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    bind_for_drawing(commands, writer);
    vkCmdDraw(commands, 1, 1, 1, 0);
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    bind_for_drawing(commands, reader);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene.layouts.layout, 0, 1, &set, 0, nullptr);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(commands);
  });
  EXPECT_EQ(result.read(kRowPixels), (WordList{50, 10, 50, 6}));
}

TEST(DriverPasses, ClearsWithinAPassKeepTheirPlaceAmongTheDraws) {
  Scene scene;
  VkPipeline pipeline = scene.pipeline();
  const WordList pixels = scene.draw([&](VkCommandBuffer commands) {
    const VkClearAttachment clear = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .clearValue = {.color = {.uint32 = {7}}}};
    const VkClearRect middle = {.rect = {.offset = {1, 0}, .extent = {2, 1}}, .layerCount = 1};
    bind_for_drawing(commands, pipeline);
    vkCmdDraw(commands, 2, 1, 0, 0);
    vkCmdClearAttachments(commands, 1, &clear, 1, &middle);
    vkCmdDraw(commands, 1, 1, 2, 0);
  });
  EXPECT_EQ(pixels, (WordList{1, 7, 1, 0}));
}

TEST(DriverPasses, OnlyTheViewsOfTheMaskAreClearedDrawnAndResolved) {
  Scene scene;
  constexpr uint32_t kLayers = 3, kViews = 0b101;
  const Texture resolved = scene.colour_target(kLayers);
  resolved.write(WordList(size_t{kLayers} * kRowPixels, 9));
  VkRenderingAttachmentInfo colour =
      cleared_attachment(scene.colour_target(kLayers, VK_SAMPLE_COUNT_4_BIT).view(VK_IMAGE_VIEW_TYPE_2D_ARRAY));
  colour.resolveMode = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
  colour.resolveImageView = resolved.view(VK_IMAGE_VIEW_TYPE_2D_ARRAY);
  colour.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
  VkRenderingInfo rendering = rendering_to(colour);
  rendering.viewMask = kViews;
  VkPipeline pipeline = scene.pipeline({.fragment = "void main() { colour = 1 + gl_ViewIndex; }",
                                        .samples = VK_SAMPLE_COUNT_4_BIT,
                                        .view_mask = kViews});
  scene.device.run([&](VkCommandBuffer commands) {
    vkCmdBeginRendering(commands, &rendering);
    bind_for_drawing(commands, pipeline);
    vkCmdDraw(commands, 2, 1, 0, 0);
    vkCmdEndRendering(commands);
  });
  EXPECT_EQ(resolved.read(size_t{kLayers} * kRowPixels), (WordList{1, 1, 0, 0, 9, 9, 9, 9, 3, 3, 0, 0}));
}

TEST(DriverPasses, MovedSamplesDecideCoverageAndInterpolation) {
  Scene scene;
  const Texture resolved = scene.colour_target();
  VkRenderingAttachmentInfo colour = cleared_attachment(scene.colour_target(1, VK_SAMPLE_COUNT_4_BIT).view());
  colour.resolveMode = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
  colour.resolveImageView = resolved.view();
  colour.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
  const VkRenderingInfo rendering = rendering_to(colour);
  const std::vector<VkSampleLocationEXT> at_the_right(4, {.x = 15.0F / 16, .y = 0.5});
  const VkPipelineSampleLocationsStateCreateInfoEXT places = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT,
      .sampleLocationsEnable = VK_TRUE,
      .sampleLocationsInfo = {.sType = VK_STRUCTURE_TYPE_SAMPLE_LOCATIONS_INFO_EXT,
                              .sampleLocationsPerPixel = VK_SAMPLE_COUNT_4_BIT,
                              .sampleLocationGridSize = {1, 1},
                              .sampleLocationsCount = 4,
                              .pSampleLocations = at_the_right.data()}};
  // The point reaches from x = 0.9 to 1.9.
  VkPipeline pipeline =
      scene.pipeline({.vertex = "void main() { gl_Position = vec4(-0.3, 0, 0, 1); gl_PointSize = 1; }",
                      .fragment = "void main() { colour = uint(16 * gl_SamplePosition.x); }",
                      .samples = VK_SAMPLE_COUNT_4_BIT,
                      .multisample_chain = &places});
  scene.device.run([&](VkCommandBuffer commands) {
    vkCmdBeginRendering(commands, &rendering);
    bind_for_drawing(commands, pipeline);
    vkCmdDraw(commands, 1, 1, 0, 0);
    vkCmdEndRendering(commands);
  });
  EXPECT_EQ(resolved.read(kRowPixels), (WordList{15, 0, 0, 0}));
}

TEST(DriverPasses, AResumedPassIsNotClearedAgain) {
  Scene scene;
  const Texture target = scene.colour_target();
  const VkRenderingAttachmentInfo colour = cleared_attachment(target.view());
  VkPipeline pipeline = scene.pipeline();
  scene.device.run([&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    uint32_t pixel = 0;
    for (const VkRenderingFlags flags : {VK_RENDERING_SUSPENDING_BIT, VK_RENDERING_RESUMING_BIT}) {
      VkRenderingInfo rendering = rendering_to(colour);
      rendering.flags = flags;
      vkCmdBeginRendering(commands, &rendering);
      scene.push(commands, pixel + 1);
      vkCmdDraw(commands, 1, 1, pixel++, 0);
      vkCmdEndRendering(commands);
    }
  });
  EXPECT_EQ(target.read(kRowPixels), (WordList{1, 2, 0, 0}));
}

}  // namespace
}  // namespace tepui::test

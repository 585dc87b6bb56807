// What the driver says of itself and of its failures, and what its environment variables do.
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "driver/scene.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"

namespace tepui::test {
namespace {

testing::AssertionResult mentions(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts)
    if (text.find(part) == std::string::npos) return testing::AssertionFailure() << "no '" << part << "' in: " << text;
  return testing::AssertionSuccess();
}

void give_name(TestDevice& device, VkPipeline pipeline, const char* name) {
  const VkDebugUtilsObjectNameInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                              .objectType = VK_OBJECT_TYPE_PIPELINE,
                                              .objectHandle = reinterpret_cast<uint64_t>(pipeline),
                                              .pObjectName = name};
  const auto set_name = device.instance().function<PFN_vkSetDebugUtilsObjectNameEXT>("vkSetDebugUtilsObjectNameEXT");
  require_success(set_name(device.handle(), &info));
}

TEST(Identity, IsOfACpuThatClaimsNoConformance) {
  const DriverInstance instance;
  VkPhysicalDeviceDriverProperties driver = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &driver};
  vkGetPhysicalDeviceProperties2(instance.physical_device(), &all);
  EXPECT_TRUE(std::string_view(all.properties.deviceName).starts_with("Tepui"));
  EXPECT_EQ(all.properties.deviceType, VK_PHYSICAL_DEVICE_TYPE_CPU);
  EXPECT_GE(all.properties.apiVersion, VK_API_VERSION_1_3);
  EXPECT_EQ(driver.conformanceVersion.major, 0);
}

/// Some applications take the first that suits their types, and then give each lane one of its rows.
TEST(Identity, ListsFirstACooperativeMatrixWithNoMoreRowsThanLanes) {
  const DriverInstance instance;
  VkPhysicalDeviceSubgroupProperties subgroups = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroups};
  vkGetPhysicalDeviceProperties2(instance.physical_device(), &all);
  const auto list = instance.function<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
      "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  uint32_t count = 1;
  VkCooperativeMatrixPropertiesKHR first = {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
  EXPECT_EQ(list(instance.physical_device(), &count, &first), VK_INCOMPLETE);
  EXPECT_EQ(first.MSize, subgroups.subgroupSize);
}

/// The other tests count on the layer, so this one breaks a rule to show that it is at work.
TEST(Failures, OfTheTestsAreSeenByTheValidationLayer) {
  TestDevice device;
  const TestBuffer buffer = device.buffer({0, 0});
  device.record([&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, buffer.handle, 1, 4, 0); });
  EXPECT_TRUE(mentions(device.instance().take_violations(), {"dstOffset"}));
}

TEST(Failures, ToCompileGiveTheirReason) {
  TestDevice device({.validates = false});
  TestPipeline pipeline = device.layouts({{}});
  const WordList spirv = compile_for_driver(R"(
    #extension GL_EXT_ray_query : require
    layout(binding = 0) buffer Result { bool result; };
    void main() { rayQueryEXT query; result = rayQueryProceedEXT(query); })");
  testing::internal::CaptureStderr();
  EXPECT_EQ(device.compile(spirv, pipeline), VK_ERROR_UNKNOWN);
  EXPECT_TRUE(mentions(testing::internal::GetCapturedStderr(), {"cannot compile", "RayQuery"}));
  EXPECT_TRUE(mentions(device.instance().take_driver_errors(), {"cannot compile", "RayQuery"}));
  EXPECT_EQ(pipeline.handle, VK_NULL_HANDLE);
}

TEST(Failures, ToReadAShaderLeaveTheDeviceWorking) {
  TestDevice device({.validates = false});
  TestPipeline pipeline = device.layouts({{}});
  WordList spirv = compile_for_driver("void main() {}");
  const WordList cut(spirv.begin(), spirv.end() - 2);
  EXPECT_EQ(device.compile(cut, pipeline), VK_ERROR_UNKNOWN);
  EXPECT_TRUE(mentions(device.instance().take_driver_errors(), {"cannot compile"}));
  ASSERT_EQ(device.compile(spirv, pipeline), VK_SUCCESS);
  EXPECT_EQ(device.dispatch(pipeline, {}), VK_SUCCESS);
}

TEST(Failures, ToAllocateGiveVulkansCode) {
  TestDevice device({.validates = false});
  const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .allocationSize = VkDeviceSize{1} << 60};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  EXPECT_EQ(vkAllocateMemory(device.handle(), &info, nullptr, &memory), VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST(Variables, CheckAccessesAndNameTheFirstThatIsOutOfRange) {
  TestDevice device({.variables = {{"TEPUI_CHECKED", "1"}}});
  const TestPipeline pipeline = device.pipeline(R"(layout(local_size_x = 8) in;
    layout(binding = 0) buffer Words { uint words[]; };
    void main() {
      words[gl_GlobalInvocationID.x] = 1;
    })");
  give_name(device, pipeline.handle, "spill");
  EXPECT_EQ(device.dispatch(pipeline, {{.buffer = all_of(device.buffer(WordList(8)))}}), VK_SUCCESS);
  EXPECT_EQ(device.dispatch(pipeline, {{.buffer = all_of(device.buffer(WordList(5)))}}), VK_ERROR_DEVICE_LOST);
  EXPECT_TRUE(mentions(device.instance().take_driver_errors(), {"'spill'", "invocation (5, 0, 0)", "test.comp:5"}));
}

TEST(Variables, TurnAnEndlessShaderIntoALostDevice) {
  TestDevice device({.variables = {{"TEPUI_TIMEOUT", "0.02"}}});
  const TestPipeline pipeline = device.pipeline(R"(
    layout(binding = 0) volatile buffer Gate { uint is_open; };
    void main() { while (is_open == 0) {} })");
  give_name(device, pipeline.handle, "waiter");
  EXPECT_EQ(device.dispatch(pipeline, {{.buffer = all_of(device.buffer({0}))}}), VK_ERROR_DEVICE_LOST);
  EXPECT_TRUE(mentions(device.instance().take_driver_errors(), {"'waiter'", "time limit"}));
  EXPECT_EQ(vkDeviceWaitIdle(device.handle()), VK_ERROR_DEVICE_LOST);
}

/// Each workgroup waits until all three have started, which only three threads can bring about.
TEST(Variables, SetTheNumberOfThreads) {
  const auto meet = [](const DriverOptions& options) {
    TestDevice device(options);
    const TestPipeline pipeline = device.pipeline(R"(
      layout(binding = 0) buffer Meeting { uint arrived; };
      void main() {
        atomicAdd(arrived, 1);
        while (atomicOr(arrived, 0) < gl_NumWorkGroups.x) {}
      })");
    VkDescriptorSet set = device.set(pipeline, {{.buffer = all_of(device.buffer({0}))}});
    return device.submit_and_wait(device.record([&](VkCommandBuffer commands) {
      bind(commands, pipeline, set);
      vkCmdDispatch(commands, 3, 1, 1);
    }));
  };
  EXPECT_EQ(meet({.variables = {{"TEPUI_THREADS", "3"}, {"TEPUI_TIMEOUT", "60"}}}), VK_SUCCESS);
  EXPECT_EQ(meet({.variables = {{"TEPUI_THREADS", "1"}, {"TEPUI_TIMEOUT", "0.02"}}}), VK_ERROR_DEVICE_LOST);
}

TEST(Variables, PrintOnlyWhenAsked) {
  const auto printed = [](const DriverOptions& options) {
    TestDevice device(options);
    const TestPipeline pipeline = device.pipeline(R"(
      #extension GL_EXT_debug_printf : require
      layout(local_size_x = 2) in;
      void main() { debugPrintfEXT("%u halved is %.1f", gl_LocalInvocationIndex, gl_LocalInvocationIndex / 2.0); })");
    testing::internal::CaptureStdout();
    const VkResult result = device.dispatch(pipeline, {});
    return testing::internal::GetCapturedStdout() + (result == VK_SUCCESS ? "" : "a failure");
  };
  EXPECT_EQ(printed({.variables = {{"TEPUI_PRINTF", "1"}}}), "0 halved is 0.0\n1 halved is 0.5\n");
  EXPECT_EQ(printed({}), "");
}

/// What the driver says when a draw of the first `count` points has lost the device.
std::string failure_of_draw(const DriverOptions& options, const DrawingRecipe& recipe, uint32_t count = kRowPixels) {
  Scene scene(options);
  VkPipeline pipeline = scene.pipeline(recipe);
  give_name(scene.device, pipeline, "painter");
  const auto record = [&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    vkCmdDraw(commands, count, 1, 0, 0);
  };
  EXPECT_ANY_THROW(scene.draw(record));
  return scene.device.instance().take_driver_errors();
}

constexpr const char* kPicksOfThree = "void main() { uint a[3] = {5, pushed, 7}; colour = a[int(gl_FragCoord.x)]; }";

TEST(Variables, CheckTheAccessesOfEachStageOfADraw) {
  const DriverOptions checked = {.variables = {{"TEPUI_CHECKED", "1"}}, .validates = false};
  EXPECT_TRUE(mentions(failure_of_draw(checked, {.fragment = kPicksOfThree}),
                       {"'painter'", "a load from 'a' at word 3 is outside its 3 words, in pixel (3, 0)"}));
  const DrawingRecipe short_of_vertices = {.vertex = R"(void main() {
    float depths[2] = {0.5, pushed / 4.0};
    gl_Position = pixel(gl_VertexIndex, depths[gl_VertexIndex]); gl_PointSize = 1; })"};
  EXPECT_TRUE(mentions(failure_of_draw(checked, short_of_vertices, 3), {"'depths'", "in vertex 2 of instance 0"}));
}

TEST(Variables, DoNotCheckTheHelpersOfADraw) {
  Scene scene({.variables = {{"TEPUI_CHECKED", "1"}}});
  VkPipeline pipeline = scene.pipeline({.fragment = kPicksOfThree});
  const WordList pixels = scene.draw([&](VkCommandBuffer commands) {
    bind_for_drawing(commands, pipeline);
    vkCmdDraw(commands, 3, 1, 0, 0);
  });
  EXPECT_EQ(pixels, (WordList{5, 1, 7, 0}));
}

TEST(Variables, TurnAnEndlessDrawIntoALostDevice) {
  EXPECT_TRUE(
      mentions(failure_of_draw({.variables = {{"TEPUI_TIMEOUT", "0.05"}}, .validates = false},
                               {.fragment = "void main() { uint x = 0; while (x != pushed) x += 2; colour = x; }"}),
               {"'painter'", "time limit"}));
}

TEST(Variables, PrintAfterEachDrawByStageAndInvocation) {
  const auto printed = [](const DriverOptions& options) {
    Scene scene(options);
    VkPipeline pipeline =
        scene.pipeline({.vertex = R"(void main() {
        gl_Position = pixel(3 - gl_VertexIndex, 0.5); gl_PointSize = 1; debugPrintfEXT("v%d", gl_VertexIndex); })",
                        .fragment = R"(void main() { debugPrintfEXT("p%.1f", gl_FragCoord.x); colour = 1; })"});
    testing::internal::CaptureStdout();
    scene.draw([&](VkCommandBuffer commands) {
      bind_for_drawing(commands, pipeline);
      vkCmdDraw(commands, 2, 1, 0, 0);
      vkCmdDraw(commands, 1, 1, 2, 0);
    });
    return testing::internal::GetCapturedStdout();
  };
  EXPECT_EQ(printed({.variables = {{"TEPUI_PRINTF", "1"}}}), "v0\nv1\np2.5\np3.5\nv2\np1.5\n");
  EXPECT_EQ(printed({}), "");
}

TEST(Variables, NameGeneratedCodeForPerf) {
  const std::string path = format("/tmp/perf-{}.map", getpid());
  std::filesystem::remove(path);
  TestDevice({.variables = {{"TEPUI_PERF_MAP", "0"}}}).pipeline("void main() {}");
  EXPECT_FALSE(std::filesystem::exists(path));

  TestDevice({.variables = {{"TEPUI_PERF_MAP", "1"}}}).pipeline("void main() {}");
  constexpr size_t kLongestMap = 4096;
  const std::string map = read_file(path, kLongestMap);
  std::filesystem::remove(path);
  EXPECT_TRUE(mentions(map, {" tepui: shader ", ":main\n"}));
  EXPECT_EQ(std::ranges::count(map, '\n'), 1);
}

TEST(Variables, ThatMakeNoSenseAreRefusedByName) {
  testing::internal::CaptureStderr();
  EXPECT_THROW(DriverInstance({.variables = {{"TEPUI_THREADS", "many"}}, .validates = false}), InputError);
  EXPECT_TRUE(mentions(testing::internal::GetCapturedStderr(), {"TEPUI_THREADS is 'many'"}));
}

}  // namespace
}  // namespace tepui::test

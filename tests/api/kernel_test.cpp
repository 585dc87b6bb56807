#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "common/scratch.hpp"
#include "tepui/tepui.h"
#include "tepui/tepui.hpp"

namespace tepui {
namespace {

constexpr std::string_view kScale = R"(#version 450
layout(local_size_x = 4) in;
layout(push_constant) uniform Push { int factor; int offset; };
layout(binding = 0) buffer Data { int values[]; };
void main() { values[gl_GlobalInvocationID.x] = values[gl_GlobalInvocationID.x] * factor + offset; })";

Kernel kernel_of(std::string_view source) {
  const Result<Shader> shader = Shader::from_memory(source, "a.comp");
  EXPECT_TRUE(shader) << shader.error().message;
  const Result<Kernel> kernel = shader->kernel();
  EXPECT_TRUE(kernel) << kernel.error().message;
  return *kernel;
}

template <class Range>
std::span<std::byte> memory_of(Range& range) {
  return std::as_writable_bytes(std::span(range));
}

std::string error_of(const Result<Finished>& result) { return result ? "" : result.error().message; }

/// Adds 1 to each of some values, many times over.
bool counts_up(const Kernel& kernel, unsigned threads) {
  constexpr int kRounds = 50;
  std::vector<int> values(4000);
  std::array push = {1, 1};
  const Dispatch dispatch = {.groups = {1000, 1, 1},
                             .buffers = {{"values", memory_of(values)}, {"push", memory_of(push)}},
                             .threads = threads};
  for (int round = 0; round < kRounds; ++round)
    if (!kernel.dispatch(dispatch)) return false;
  return std::ranges::count(values, kRounds) == std::ssize(values);
}

TEST(KernelApi, IsDispatchedFromManyThreadsAtOnce) {
  const Kernel kernel = kernel_of(kScale);
  EXPECT_EQ(kernel.workgroup_size(), (std::array<uint32_t, 3>{4, 1, 1}));
  std::vector<std::jthread> callers;
  for (const unsigned threads : {0, 0, 1, 2, 5})
    callers.emplace_back([&, threads] { EXPECT_TRUE(counts_up(kernel, threads)) << threads; });
}

TEST(KernelApi, WorksInAForkedChild) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer lets no forked child start threads";
#endif
  const Kernel kernel = kernel_of(kScale);
  ASSERT_TRUE(counts_up(kernel, 2));
  const pid_t child = fork();
  if (child == 0) _exit(counts_up(kernel, 2) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

// The handler is registered before the pool starts, so it runs after the pool has ended.
TEST(KernelApi, WorksInAnExitHandler) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto dispatch_and_exit = [] {
    static const Kernel kernel = kernel_of(kScale);
    alarm(60);
    std::atexit([] { _exit(counts_up(kernel, 2) ? 0 : 1); });
    counts_up(kernel, 2);
    std::exit(2);
  };
  EXPECT_EXIT(dispatch_and_exit(), testing::ExitedWithCode(0), "");
}

TEST(KernelApi, AMemberLeavesTheRestOfABoundBlockAndShortMemoryGetsAWarning) {
  const Kernel kernel = kernel_of(R"(#version 450
    layout(binding = 0) uniform U { int p; int q; };
    layout(binding = 1) buffer Out { int sum; };
    void main() { sum = p + q; })");
  std::array block = {1, 2};
  std::array q = {70}, sum = {0};
  const Result<Finished> mixed =
      kernel.dispatch({.buffers = {{"U", memory_of(block)}, {"q", memory_of(q)}, {"sum", memory_of(sum)}}});
  EXPECT_EQ(mixed->warnings, "");
  EXPECT_EQ(sum[0], 71);
  EXPECT_EQ(block[1], 2);
  EXPECT_EQ(kernel.dispatch({.buffers = {{"U", memory_of(q)}, {"sum", memory_of(sum)}}})->warnings,
            "a.comp: warning: 'U' takes 8 bytes, and is given only 4\n");
  const std::span<std::byte> null(static_cast<std::byte*>(nullptr), 4);
  EXPECT_TRUE(test::contains(error_of(kernel.dispatch({.buffers = {{"sum", null}}})), "the memory of 'sum' is null"));
}

TEST(KernelApi, BorrowsBuffersSoThatTwoNamesMayShareMemory) {
  const Kernel kernel = kernel_of(R"(#version 450
    layout(binding = 0) coherent buffer A { int a[]; };
    layout(binding = 1) coherent buffer B { int b[]; };
    void main() { a[1] = 7; b[1] = b[0] + 1; a[5] = 9; })");
  std::array values = {0, 0, 0, 0, 0, 0};
  ASSERT_EQ(
      error_of(kernel.dispatch({.buffers = {{"a", memory_of(values).first(8)}, {"b", memory_of(values).subspan(4)}}})),
      "");
  EXPECT_EQ(values, (std::array{0, 7, 8, 0, 0, 0}));
}

TEST(KernelApi, TakesUniformMembersAddressesImagesAndPrints) {
  const Kernel kernel = kernel_of(R"(#version 450
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_debug_printf : require
    layout(buffer_reference) buffer Floats { float f[]; };
    layout(push_constant) uniform Push { Floats results; };
    layout(binding = 0) uniform Uniforms { float scale; float bias; };
    layout(binding = 1) uniform sampler2D picture;
    layout(binding = 2, r8) uniform image2D small;
    void main() {
      results.f[0] = textureLod(picture, vec2(0.9), 0).r * scale + bias;
      imageStore(small, ivec2(1, 0), imageLoad(small, ivec2(2, 0)));
      debugPrintfEXT("scale %.0f", scale);
    })");
  std::array results = {0.0F}, scale = {3.0F}, bias = {0.5F};
  std::array picture = {1.0F, 2.0F};
  std::array<uint8_t, 3> small = {10, 20, 30};
  const Result<Finished> finished = kernel.dispatch({.buffers = {{"results", memory_of(results)},
                                                                 {"scale", memory_of(scale)},
                                                                 {"bias", memory_of(bias)},
                                                                 {"picture", memory_of(picture), "r32f,2x1", "nearest"},
                                                                 {"small", memory_of(small), "3x1"}}});
  ASSERT_EQ(error_of(finished), "");
  EXPECT_EQ(results[0], 6.5F);
  EXPECT_EQ(small, (std::array<uint8_t, 3>{10, 30, 30}));
  EXPECT_EQ(finished->printed, "scale 3\n");
}

TEST(KernelApi, RefusesWhatItCannotBorrow) {
  const Kernel kernel = kernel_of(R"(#version 450
    layout(binding = 0) volatile buffer Data { int flag; int values[]; };
    void main() { while (flag == 0) values[0] += 1; })");
  std::array values = {0, 0};
  EXPECT_TRUE(test::contains(error_of(kernel.dispatch({})), "nothing is bound to the storage buffer 'Data'"));
  EXPECT_TRUE(test::contains(error_of(kernel.dispatch({.buffers = {{"values", memory_of(values)}}})), "only part"));
  EXPECT_TRUE(test::contains(error_of(kernel.dispatch({.device = Device::Vulkan})), "CPU only"));
  EXPECT_TRUE(test::contains(
      error_of(kernel.dispatch({.buffers = {{"Data", memory_of(values)}}, .timeout_seconds = 0.01})), "timeout"));
  EXPECT_TRUE(test::contains(Shader::from_memory("#version 450\nvoid main() {}", "a.frag")->kernel().error().message,
                             "compute shader"));
}

TEST(KernelApi, IsStoppedFromAnotherThread) {
  const Kernel kernel = kernel_of(R"(#version 450
    layout(binding = 0) buffer Data { uint turns; };
    void main() { while (true) atomicOr(turns, 1); })");
  std::array<uint32_t, 1> turns = {};
  const Dispatch dispatch = {.groups = {4, 1, 1}, .buffers = {{"turns", memory_of(turns)}}};
  const StopSource stop;
  const std::jthread stopper([&] {
    while (std::atomic_ref(turns[0]).load() == 0) std::this_thread::yield();
    stop.request();
  });
  const Result<Finished> stopped = kernel.dispatch(dispatch, &stop);
  EXPECT_EQ(error_of(stopped), "a.comp: error: the shader was stopped on request");
  EXPECT_TRUE(stopped.error().stopped);

  turns[0] = 2;
  EXPECT_TRUE(kernel.dispatch(dispatch, &stop).error().stopped);
  EXPECT_EQ(turns[0], 2U) << "a request that was made before lets nothing start";
  EXPECT_FALSE(kernel.dispatch({}, &stop).error().stopped) << "nothing is bound";
}

TEST(KernelApi, DescribesItsParameters) {
  const Kernel kernel = kernel_of(R"(#version 450
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Floats { float f[]; };
    layout(push_constant, row_major) uniform Push { Floats results; mat2x3 turn; };
    layout(binding = 0) readonly buffer A { vec3 points[]; };
    layout(binding = 1) readonly buffer B { uint words[]; };
    layout(binding = 1) buffer Alias { int count; int rest[]; };
    layout(set = 1, binding = 2, rg16f) uniform image2DArray layers[3];
    void main() { results.f[0] = turn[1][2] + points[words[0]].x; count = imageSize(layers[0]).x; })");
  const Parameter turn = *kernel.parameter("turn");
  EXPECT_EQ(turn.kind, Parameter::Kind::Constants);
  EXPECT_EQ(turn.resource, "push");
  EXPECT_EQ(turn.offset, 8U);
  ASSERT_EQ(turn.type.array.size(), 2U);
  EXPECT_EQ(turn.type.array[0].stride, 4U);
  EXPECT_EQ(turn.type.array[1].length, 3U);
  EXPECT_EQ(turn.type.array[1].stride, 8U);
  EXPECT_EQ(kernel.parameter("results")->pointee.value().members.at(0).name, "f");
  EXPECT_FALSE(kernel.parameter("points")->may_write);
  EXPECT_TRUE(kernel.parameter("words")->may_write) << "through its alias";
  const Parameter layer = *kernel.parameter("layers[2]");
  EXPECT_EQ(layer.resource, "1:2[2]");
  EXPECT_EQ(layer.image_dimensions, 3U);
  EXPECT_EQ(layer.image_format, "rg16f");
  EXPECT_TRUE(test::contains(kernel.parameter("rest").error().message, "only part"));
  EXPECT_TRUE(test::contains(kernel.parameter("7").error().message, "nothing at '7'"));
}

TEST(KernelApi, IsThereInC) {
  const TepuiShader* shader = tepui_shader_from_memory(kScale.data(), kScale.size(), "a.comp", nullptr);
  const TepuiKernel* kernel = tepui_shader_kernel(shader, nullptr);
  tepui_shader_free(shader);
  ASSERT_EQ(kernel->status, TEPUI_OK);
  EXPECT_EQ(kernel->workgroup_size[0], 4U);
  int values[] = {1, 2, 3, 4}, push[] = {2, 10};
  const TepuiBuffer buffers[] = {{"values", values, sizeof values}, {"push", push, sizeof push}};
  const TepuiDispatch dispatch = {.groups = {1}, .buffers = buffers, .buffer_count = 2};
  const TepuiResult* result = tepui_kernel_dispatch(kernel, &dispatch);
  EXPECT_EQ(result->status, TEPUI_OK);
  EXPECT_EQ(values[3], 18);
  tepui_result_free(result);
  tepui_kernel_free(kernel);

  shader = tepui_shader_from_file("/nowhere/a.comp", nullptr);
  kernel = tepui_shader_kernel(shader, nullptr);
  result = tepui_kernel_dispatch(kernel, &dispatch);
  EXPECT_EQ(result->status, TEPUI_BAD_INPUT);
  EXPECT_STREQ(result->messages, shader->messages);
  tepui_result_free(result);
  tepui_kernel_free(kernel);
  tepui_shader_free(shader);
}

}  // namespace
}  // namespace tepui

#include <gtest/gtest.h>

#include <thread>

#include "common/scratch.hpp"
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

}  // namespace
}  // namespace tepui

#include "cpu/lanes.hpp"

#include <gtest/gtest.h>

#include "input/input.hpp"
#include "support/format.hpp"

namespace tepui::cpu {
namespace {

/// For a shader that stores `value` in each invocation.
uint32_t lanes_for(uint32_t width, uint32_t height, std::string_view value, uint32_t register_lanes, uint32_t wanted) {
  const std::string source = format(R"(#version 460
#extension GL_KHR_shader_subgroup_basic : enable
layout(local_size_x = {}, local_size_y = {}) in;
layout(binding = 0) buffer B {{ uint words[]; }};
void main() {{ words[gl_LocalInvocationIndex] = {}; }})",
                                    width, height, value);
  const ir::Module module = input::read(input::load(source, "test.comp", {}));
  return choose_lanes(module, passes::Level::Speed, register_lanes, wanted);
}

TEST(Lanes, AreOneRegisterOrTwoOfAnyWidth) {
  for (const uint32_t one : {4, 8, 16}) {
    const uint32_t two = 2 * one;
    EXPECT_EQ(lanes_for(two, 1, "1u", one, 0), two);
    EXPECT_EQ(lanes_for(two, 1, "1u", one, one), one);
    EXPECT_EQ(lanes_for(two + 1, 1, "1u", one, 0), one) << "a pair would be partly empty";
    EXPECT_EQ(lanes_for(one, 2, "1u", one, 0), one) << "a pair would cover two rows";
    EXPECT_EQ(lanes_for(one, 2, "1u", one, two), two);
    EXPECT_EQ(lanes_for(two, 1, "gl_SubgroupSize", one, two), one) << "the subgroup's size shows";
  }
}

}  // namespace
}  // namespace tepui::cpu

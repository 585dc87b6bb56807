#include "program.hpp"

namespace tepui::test {
namespace {

TEST_F(Program, AFragmentShaderWithATextureLinksIntoPlainC) {
  write("shade.frag", R"(#version 450
    layout(binding = 3) uniform sampler2D picture;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 colour;
    void main() { colour = texture(picture, uv); })");
  write("main.c", R"(#include <stdio.h>
    #include <stdlib.h>
    #include "shade.h"
    #define BIND(entry, array) (arguments.buffers[entry].data = array, arguments.buffers[entry].size = sizeof array)
    int main(void) {
      unsigned char texels[4] = {0, 255};
      uint32_t size[2] = {4, 1};
      float pixels[4][4];
      tepui_descriptor descriptors[] = {[SHADE_SET0_BINDING3_DESCRIPTOR(0)] = {
          TEPUI_FORMAT_R8, .width = 2, .height = 1, .depth = 1, .layers = 1, .levels = 1, .filter = 1, .wrap = 2}};
      shade_arguments arguments = {.groups = {1, 1, 1}};
      BIND(SHADE_SET0_BINDING3, texels);
      BIND(SHADE_DESCRIPTORS, descriptors);
      BIND(SHADE_TARGET_SIZE, size);
      BIND(SHADE_PIXELS, pixels);
      shade(&arguments, malloc(SHADE_WORKSPACE_SIZE), 0, 1);
      for (int x = 0; x < 4; ++x) printf("%g ", pixels[x][0]);
    })");
  output_of("compile shade.frag -t x86-64 -o shade.o --header shade.h --symbol shade");
  const Ended run = shell("cc -Wall main.c shade.o -o main && ./main");
  EXPECT_EQ(run.messages, "");
  EXPECT_EQ(run.output, "0 0.25 0.75 1 ");
}

TEST_F(Program, ImagesThatTheCpuLacksAreRefusedByName) {
  write("input.frag", R"(#version 450
    layout(binding = 0, input_attachment_index = 0) uniform subpassInput before;
    layout(location = 0) out vec4 colour;
    void main() { colour = subpassLoad(before); })");
  EXPECT_TRUE(fails("compile input.frag -t x86-64 -o input.o", "'before': SubpassData images are not supported"));
}

}  // namespace
}  // namespace tepui::test

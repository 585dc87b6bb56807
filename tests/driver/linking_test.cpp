// Stages draw the same after linking, and the validation layer finds that they still match.
#include "driver/scene.hpp"

namespace tepui::test {
namespace {

void expect_before_and_after_linking(DrawingRecipe recipe, uint32_t vertices, const WordList& expected) {
  Scene scene;
  for (const bool is_linked : {false, true}) {
    recipe.is_linked = is_linked;
    VkPipeline pipeline = scene.pipeline(recipe);
    const WordList pixels = scene.draw([&](VkCommandBuffer commands) {
      bind_for_drawing(commands, pipeline);
      vkCmdDraw(commands, vertices, 1, 0, 0);
    });
    EXPECT_EQ(pixels, expected) << (is_linked ? "after" : "before");
  }
}

TEST(DrawingLinkedStages, ConstantsAndDuplicatesAcrossATriangle) {
  const char* vertex = R"(
layout(location = 0) out vec4 mixed;
layout(location = 1) out vec2 swapped;
layout(location = 2) flat out float provoking;
layout(location = 3) out float read_back;
layout(location = 4) out Block { float unread; float last[2]; } block;
void main() {
  const vec2 corner = vec2(gl_VertexIndex % 2, gl_VertexIndex / 2) * 4 - 1;
  gl_Position = vec4(corner, 0, 1);
  const float x = corner.x * 4 + 4;
  mixed = vec4(x, 2, 8 - x, 1);
  swapped = mixed.zx;
  provoking = x;
  read_back = x;
  read_back *= 2;
  block.unread = sin(x);
  block.last[0] = 9;
  block.last[1] = read_back;
})";
  const char* fragment = R"(
layout(location = 0) in vec4 mixed;
layout(location = 1) in vec2 swapped;
layout(location = 2) flat in float provoking;
layout(location = 4) in Block { float unread; float last[2]; } block;
void main() {
  colour = uint(round(dot(mixed, vec4(1, 10, 0, 0)) + swapped.x * 100 + provoking + block.last[1] * 1000));
})";
  expect_before_and_after_linking(
      {.vertex = vertex, .fragment = fragment, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST}, 3,
      {2721, 6523, 10325, 14127});
}

TEST(DrawingLinkedStages, ValuesThatAreEqualOnlyOnSomePathsStayApart) {
  const char* vertex = R"(
layout(location = 0) out uint a; layout(location = 1) out uint b; layout(location = 2) out uint c[2];
void main() {
  gl_Position = pixel(gl_VertexIndex, 0.5); gl_PointSize = 1;
  a = b = c[0] = c[1] = 1;
  c[gl_VertexIndex % 2] = 5;
  if (gl_VertexIndex == 3) return;
  if (gl_VertexIndex == 2) b = 2; else a = b = gl_VertexIndex + 3;
})";
  const char* fragment = R"(
layout(location = 0) flat in uint a; layout(location = 1) flat in uint b; layout(location = 2) flat in uint c[2];
void main() { colour = a * 100 + b * 10 + c[0]; })";
  expect_before_and_after_linking({.vertex = vertex, .fragment = fragment}, 4, {335, 441, 125, 111});
}

TEST(DrawingLinkedStages, ThroughAGeometryShaderThatEmitsTwice) {
  const char* vertex = R"(
layout(location = 0) out int index; layout(location = 1) out uint seven; layout(location = 2) out uint unread;
void main() { index = gl_VertexIndex; seven = 7; unread = index * index; })";
  const char* geometry = R"(
layout(points) in; layout(points, max_vertices = 2) out;
layout(location = 0) in int index[]; layout(location = 1) in uint seven[]; layout(location = 2) in uint unread[];
layout(location = 0) out uint a; layout(location = 1) out uint b; layout(location = 2) out uint c; layout(location = 3) out uint d;
void main() {
  gl_Position = pixel(2 * index[0], 0.5); gl_PointSize = 1; a = 1; b = 2; c = seven[0]; d = unread[0];
  EmitVertex();
  gl_Position = pixel(2 * index[0] + 1, 0.5); gl_PointSize = 1; a = b = 3 + index[0]; c = 7; d = 0;
  EmitVertex();
})";
  const char* fragment = R"(
layout(location = 0) flat in uint a; layout(location = 1) flat in uint b; layout(location = 2) flat in uint c;
void main() { colour = a * 100 + b * 10 + c; })";
  expect_before_and_after_linking({.vertex = vertex, .fragment = fragment, .geometry = geometry}, 2,
                                  {127, 337, 127, 447});
}

}  // namespace
}  // namespace tepui::test

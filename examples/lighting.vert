// The vertex shader of a family of materials. lighting.frag reads only one of its outputs.
#version 450

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 texture_position;

layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out float fog;

layout(set = 1, binding = 0) uniform Camera {
  mat4 projection;
  vec3 eye;
} camera;

layout(push_constant) uniform Object { mat4 model; };

void main() {
  vec4 world = model * vec4(position, 1);
  gl_Position = camera.projection * world;
  uv = texture_position;
  world_normal = normalize(transpose(inverse(mat3(model))) * normal);
  fog = 1 - exp(-0.01 * distance(world.xyz, camera.eye));
}

// Diffuse light on a plane, with a round shadow if SHADOWS is defined.
#version 450

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

layout(binding = 0) uniform Light {
  vec3 position;
  vec3 tint;
} light;

void main() {
  vec3 to_light = light.position - vec3(uv, 0);
  float brightness = max(normalize(to_light).z, 0);
#ifdef SHADOWS
  brightness *= smoothstep(0.1, 0.2, distance(uv, vec2(0.5)));
#endif
  colour = vec4(light.tint * brightness, 1);
}

// Fills three render targets.
//
//   tepui run examples/gbuffer.frag --set normal=0,0,1 --set material=3 -o albedo.png --save normals=normals.npy
#version 450

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 2) flat in uint material;

layout(location = 0) out vec4 albedo;
layout(location = 1) out vec3 normals;
layout(location = 2) out uint id;

void main() {
  albedo = vec4(uv, 0.5, 1);
  normals = normalize(normal) * 0.5 + 0.5;
  id = material;
}

// y = a * x + y.
//
//   tepui run examples/saxpy.comp --set a=2 --set x=1,2,3 --zeros y=3 --print y
#version 450

layout(local_size_x = 64) in;
layout(push_constant) uniform Scale { float a; };
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < y.length()) y[i] += a * x[i];
}

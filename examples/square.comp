// Squares each number in place.
//
//   tepui run examples/square.comp --set values=1,2,3,4 --print values
#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float values[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < values.length()) values[i] *= values[i];
}

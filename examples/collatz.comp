// How many steps each number takes to reach 1, halving it when it is even and taking 3n + 1 when it is odd.
//
//   tepui run examples/collatz.comp --set numbers=1,6,7,27,97 --zeros steps=5 --print steps
#version 450

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Input { uint numbers[]; };
layout(binding = 1) writeonly buffer Output { uint steps[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= numbers.length()) return;

  uint count = 0;
  for (uint n = numbers[i]; n > 1; ++count) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  steps[i] = count;
}

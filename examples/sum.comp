// Sums a column of eight rows. `tepui show loops -g examples/sum.comp` describes the loop.
#version 450
layout(binding = 0) buffer Data { uint width; float total; float values[]; };
void main() {
  uint n = width; float sum = 0;
  for (uint i = 0; i < 8; ++i)
    sum += values[i * n];
  total = sum;
}

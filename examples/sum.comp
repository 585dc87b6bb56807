#version 450
layout(binding = 0) buffer Data { uint width; float total; float values[]; };
void main() {  // Sums a column of eight rows. `tepui show loops -g examples/sum.comp` describes the loop.
  uint stride = width;
  float sum = 0;
  for (uint i = 0; i < 8; ++i)
    sum += values[i * stride];
  total = sum;
}

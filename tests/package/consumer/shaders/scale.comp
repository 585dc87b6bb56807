#version 450
#include <factor.glsl>
layout(binding = 0) buffer Data { int value; };
void main() { value = value * FACTOR + OFFSET; }

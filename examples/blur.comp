// A box blur. Its radius is a specialization constant, so fixing it lets the loops unroll.
//
//   tepui run examples/blur.comp --groups 40,30 --bind source=in.png --zeros result=640x480 --save result=out.png
#version 450

layout(local_size_x = 16, local_size_y = 16) in;
layout(constant_id = 0) const int RADIUS = 2;

layout(binding = 0, rgba8) readonly uniform image2D source;
layout(binding = 1, rgba8) writeonly uniform image2D result;

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(pixel, imageSize(result)))) return;

  ivec2 last = imageSize(source) - 1;
  vec4 sum = vec4(0);
  for (int y = -RADIUS; y <= RADIUS; ++y)
    for (int x = -RADIUS; x <= RADIUS; ++x) sum += imageLoad(source, clamp(pixel + ivec2(x, y), ivec2(0), last));
  imageStore(result, pixel, sum / ((2 * RADIUS + 1) * (2 * RADIUS + 1)));
}

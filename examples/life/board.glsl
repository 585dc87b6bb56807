// Buffer A: one generation, from the last in iChannel0.
float seed(uvec2 at) {
  uint h = (at.x * 0x9E3779B1u ^ at.y * 0x85EBCA77u) * 0x2C1B3C6Du;
  return float((h ^ h >> 15) * 0x297A2D39u >> 30 == 0u);
}

void mainImage(out vec4 state, vec2 at) {
  vec4 self = cell(iChannel0, at);
  float neighbours = -self.x;
  for (int i = 0; i < 9; ++i) neighbours += cell(iChannel0, at + vec2(i % 3 - 1, i / 3 - 1)).x;
  float alive = iFrame == 0 ? seed(uvec2(at)) : float(neighbours == 3.0 || neighbours * self.x == 2.0);
  state = vec4(alive, max(alive, 0.9 * self.y), 0, 0);
}

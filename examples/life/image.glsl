// The Image tab: shows Buffer A, which is in iChannel0. docs/running.md has the command.
void mainImage(out vec4 colour, vec2 at) {
  vec4 state = cell(iChannel0, at);
  colour = vec4(state.x + state.y * vec3(0.1, 0.3, 0.6), 1);
}

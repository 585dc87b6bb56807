// The Common tab of Conway's game of life. A cell has its state in x, and a fading trail in y.
vec4 cell(sampler2D board, vec2 at) { return texelFetch(board, ivec2(mod(at, iResolution.xy)), 0); }

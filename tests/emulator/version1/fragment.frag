#version 460
// fragment.hsaco is this shader as Tepui compiled it for version 1 of its code objects. It enables no perspective input.
layout(location = 0) noperspective in vec2 place;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(place, gl_FragCoord.w, 1); }

// A loop's first test is invariant, and differs between invocations. One loop has no other way out, and none enters it.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uvec4 src[]; };
layout(binding = 1) buffer Out { uvec4 dst[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec4 v = src[id];
    uint sum = 7u, n = 0u;
    while ((v.x & 1u) != 0u) {
        sum = sum * 3u + v.y;
        if (++n > (v.z & 7u)) break;
    }
    for (;;) {
        if (v.y > 500u) break;
        sum ^= n++;
        if (n > 12u) break;
    }
    while (v.w > 1000u) dst[id].w = n++;
    dst[id] = uvec4(sum, n, 0u, 0u);
}

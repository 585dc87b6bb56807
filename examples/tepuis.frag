// Table mountains above a sea of cloud at sunrise, as a Shadertoy-style file.
//
//   tepui run examples/tepuis.frag --size 1280x720 --set iTime=0 -o tepuis.png

const vec3 SUN = normalize(vec3(-0.86, 0.2, 0.42));
const float FAR = 70.0;

// Integer hashing gives the same picture on every device.
float hash(ivec2 cell) {
  uint h = uint(cell.x) * 0x9E3779B1u ^ uint(cell.y) * 0x85EBCA77u;
  h = (h ^ h >> 15) * 0x2C1B3C6Du;
  return float((h ^ h >> 13) * 0x297A2D39u >> 8) / 16777216.0;
}

float noise(vec2 p) {
  ivec2 cell = ivec2(floor(p));
  vec2 f = smoothstep(0.0, 1.0, fract(p));
  return mix(mix(hash(cell), hash(cell + ivec2(1, 0)), f.x), mix(hash(cell + ivec2(0, 1)), hash(cell + 1), f.x), f.y);
}

float fractal(vec2 p, int octaves) {
  float sum = 0.0, weight = 0.5;
  for (int i = 0; i < octaves; ++i) {
    sum += weight * (noise(p) - 0.5);
    p = mat2(1.6, 1.2, -1.2, 1.6) * p + 7.3;
    weight *= 0.5;
  }
  return sum;
}

// A plateau with sheer walls, standing on a skirt of forest. `place` is its centre, radius and height.
float mountain(vec3 p, vec4 place, float rough, float strata) {
  float outside = length((p.xz - place.xy) * vec2(0.8, 1.0)) - place.z + rough;
  float wall = max(outside + strata + 0.07 * (p.y - place.w), p.y - place.w + 0.09 * rough);
  float skirt = 0.75 * (p.y - 0.42 * place.w + 0.62 * max(outside, 0.0));
  return min(wall, skirt);
}

float scene(vec3 p, int octaves) {
  float rough = 2.6 * fractal(p.xz * 0.55, octaves);
  float strata = 0.05 * noise(vec2(p.y * 7.0, p.x * 0.4));
  float d = mountain(p, vec4(6.2, 12.5, 3.6, 3.9), rough, strata);
  d = min(d, mountain(p, vec4(-1.2, 15.0, 0.62, 3.5), 0.5 * rough, strata));
  d = min(d, mountain(p, vec4(-10.5, 27.0, 3.6, 4.0), rough, strata));
  return 0.6 * min(d, mountain(p, vec4(0.0, 46.0, 4.5, 4.2), rough, strata));
}

float march(vec3 from, vec3 ray) {
  float t = 4.0;
  for (int i = 0; i < 160 && t < FAR; ++i) {
    vec3 p = from + t * ray;
    if (p.y > 4.5 || p.y < -0.6) break;
    float d = scene(p, 6);
    if (d < 0.0007 * t) return t;
    t += d;
  }
  return FAR;
}

float sunlight(vec3 p) {
  float light = 1.0, t = 0.15;
  for (int i = 0; i < 20; ++i) {
    float d = scene(p + t * SUN, 3);
    light = min(light, 9.0 * (d + 0.03) / t);
    t += clamp(d, 0.12, 1.5);
  }
  return smoothstep(0.0, 1.0, light);
}

vec3 haze(vec3 ray) {
  float toward = max(dot(ray, SUN), 0.0), up = max(ray.y, 0.0);
  vec3 horizon = mix(vec3(0.62, 0.46, 0.50), vec3(1.5, 0.72, 0.30), pow(toward, 2.0));
  return mix(vec3(0.06, 0.17, 0.42), horizon, exp(-6.0 * up)) + vec3(1.6, 0.9, 0.4) * pow(toward, 40.0);
}

vec3 sky(vec3 ray) {
  vec2 overhead = ray.xz / (max(ray.y, 0.0) + 0.09) * vec2(0.5, 1.1) + 0.01 * iTime;
  float streaks = smoothstep(0.0, 0.35, fractal(overhead, 6)) * smoothstep(0.02, 0.15, ray.y);
  return mix(haze(ray), vec3(1.25, 0.66, 0.48), 0.55 * streaks);
}

vec3 rock(vec3 p, float t) {
  vec2 e = vec2(0.0012 * t, 0.0);
  vec3 normal = normalize(vec3(scene(p + e.xyy, 8), scene(p + e.yxy, 8), scene(p + e.yyx, 8)) - scene(p, 8));
  float bands = fractal(vec2(p.y * 5.0, 0.5 * (p.x + p.z)), 4), stains = fractal(vec2(p.y * 0.5, 6.0 * p.x), 4);
  vec3 stone = vec3(0.36, 0.22, 0.14) * (1.0 + 1.1 * bands + 1.3 * stains);
  vec3 forest = vec3(0.045, 0.095, 0.025) * (1.0 + 2.0 * fractal(p.xz * 12.0, 3));
  vec3 colour = mix(stone, forest, smoothstep(0.25, 0.5, normal.y + 0.5 * bands));
  float open = clamp(0.35 + 3.0 * scene(p + 0.35 * normal, 4), 0.15, 1.0);
  return colour * (vec3(5.2, 2.9, 1.4) * max(dot(normal, SUN), 0.0) * sunlight(p + 0.04 * normal) +
                   vec3(0.36, 0.44, 0.66) * open * (0.8 + 0.4 * normal.y));
}

float cloud_top(vec2 p) { return 0.25 + 1.25 * fractal(p * 0.45 + 0.04 * iTime, 5); }

// Composites the clouds in front of `colour`, which is at the distance `end`.
vec3 clouds(vec3 colour, vec3 from, vec3 ray, float end) {
  if (ray.y >= 0.0) return colour;
  float first = (0.85 - from.y) / ray.y, step = (-0.45 - 0.85) / ray.y / 32.0;
  vec3 sum = vec3(0.0);
  float clear = 1.0;
  for (int i = 0; i < 32 && clear > 0.01; ++i) {
    float t = first + (float(i) + 0.5) * step;
    vec3 p = from + t * ray;
    float depth = cloud_top(p.xz) - p.y;
    if (depth < 0.0) continue;
    float lit = smoothstep(-0.12, 0.14, p.y + 0.12 - cloud_top(p.xz + 0.45 * SUN.xz));
    vec3 glow = mix(vec3(0.27, 0.29, 0.45), vec3(1.45, 0.92, 0.62), lit);
    float cover = min(3.5 * depth, 1.0) * (end < FAR ? clamp((end - t) / step + 0.5, 0.0, 1.0) : 1.0);
    sum += clear * cover * mix(haze(ray), glow, exp(-0.022 * t));
    clear *= 1.0 - cover;
  }
  return sum + clear * colour;
}

vec3 shade(vec2 pixel) {
  vec3 from = vec3(0.4 * sin(0.1 * iTime), 2.1, 0.0);
  vec3 ray = normalize(vec3((2.0 * pixel - iResolution.xy) / iResolution.y + vec2(0.0, 0.06), 2.3));
  float t = march(from, ray);
  vec3 colour = t < FAR ? mix(haze(ray) * vec3(0.8, 0.85, 1.0), rock(from + t * ray, t), exp(-0.0007 * t * t)) : sky(ray);
  return clouds(colour, from, ray, t);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
  vec3 sum = vec3(0.0);
  for (int i = 0; i < 4; ++i) sum += 1.0 - exp(-1.3 * shade(fragCoord + 0.5 * vec2(i & 1, i >> 1) - 0.25));
  fragColor = vec4(pow(sum / 4.0, vec3(0.62)), 1.0);
}

// Shaders that check their own results, run on the emulator and on the CPU, whose lowering is the same.
#include <gtest/gtest.h>

#include <cstring>

#include "common/configurations.hpp"
#include "input/input.hpp"

namespace tepui::test {
namespace {

/// `u` holds 0, 1, 2... so that a shader can have numbers which the compiler does not know.
constexpr std::string_view kPrelude = R"(#version 460
  #extension GL_EXT_shader_explicit_arithmetic_types : require
  #extension GL_EXT_shader_subgroup_extended_types_int8 : require
  #extension GL_EXT_shader_subgroup_extended_types_int16 : require
  #extension GL_EXT_shader_subgroup_extended_types_int64 : require
  #extension GL_EXT_shader_subgroup_extended_types_float16 : require
  #extension GL_EXT_shader_atomic_int64 : require
  #extension GL_EXT_shader_atomic_float : require
  #extension GL_EXT_null_initializer : require
  #extension GL_KHR_memory_scope_semantics : require
  #extension GL_KHR_shader_subgroup_arithmetic : require
  #extension GL_KHR_shader_subgroup_clustered : require
  layout(binding = 0) buffer Verdict { uint checks, failed_line; };
  layout(binding = 1) buffer Numbers { uint u[]; };
  #define CHECK(holds) atomicAdd(checks, 1u), atomicMax(failed_line, (holds) ? 0u : uint(__LINE__))
  #line 1
)";

void expect_checks_to_hold(const std::string& source, uint32_t groups = 1) {
  const std::vector<uint32_t> spirv = input::load(std::string(kPrelude) + source, "test.comp", {}).words;
  constexpr uint32_t kNumbers = 2048;
  runtime::Job job = {.timeout_seconds = 60};
  job.groups[0] = groups;
  job.buffers = {{runtime::BindPoint{0, 0}, runtime::Bytes(8)},
                 {runtime::BindPoint{0, 1}, runtime::Bytes(size_t{4} * kNumbers)}};
  for (uint32_t i = 0; i < kNumbers; ++i) std::memcpy(&job.buffers[1].bytes[size_t{4} * i], &i, sizeof i);

  for (const Configuration& configuration : kConfigurations) {
    if (configuration.device != "gfx1030" && configuration.name != "cpu -O") continue;
    std::array<uint32_t, 2> verdict = {};
    std::memcpy(verdict.data(), run_with(configuration, spirv, job).buffers[0].bytes.data(), sizeof verdict);
    EXPECT_GT(verdict[0], 0U) << configuration.name;
    EXPECT_EQ(verdict[1], 0U) << "That line fails with " << configuration.name << ":\n" << source;
  }
}

/// `combine` is a formula of `a` and `b`.
void expect_scans(std::string_view type, std::string_view operation, std::string_view combine) {
  expect_checks_to_hold(format(R"(layout(local_size_x = 61) in;
    #define T {0}
    bool takes_part(uint lane) {{ return lane % 5u != 0u && lane % 8u != 0u && lane < 61u; }}
    T term(uint lane) {{ return lane % 7u == 3u ? T(2) : lane % 9u == 4u ? T(-1) : T(lane != 11u); }}
    bool is_total(T given, uint first, uint end) {{
      T a = given;
      bool is_empty = true;
      for (uint lane = first; lane < end; ++lane) {{
        T b = term(lane);
        if (takes_part(lane)) a = is_empty ? b : T({2}), is_empty = false;
      }}
      return a == given;
    }}
    void main() {{
      uint i = gl_LocalInvocationIndex, first = i - gl_SubgroupInvocationID;
      if (!takes_part(i)) return;
      T x = term(u[i]);
      CHECK(is_total(subgroup{1}(x), first, first + gl_SubgroupSize));
      CHECK(is_total(subgroupInclusive{1}(x), first, i + 1u));
      CHECK(is_total(subgroupExclusive{1}(x), first, i));
      CHECK(is_total(subgroupClustered{1}(x, 4), i & ~3u, (i | 3u) + 1u));
    }})",
                               type, operation, combine));
}

TEST(Scans, CountTheActiveLanesOnly) {
  expect_scans("float", "Min", "min(a, b)");
  expect_scans("float16_t", "Add", "a + b");
  expect_scans("double", "Max", "max(a, b)");
  expect_scans("uint", "Mul", "a * b");
  expect_scans("int8_t", "Min", "min(a, b)");
  expect_scans("uint64_t", "Xor", "a ^ b");
  expect_scans("bool", "And", "a && b");
}

TEST(Integers, QuotientsAndRemaindersAreExact) {
  // The estimates fall furthest short for large dividends and small divisors.
  expect_checks_to_hold(R"(layout(local_size_x = 64) in;
    bool splits(uint a, uint b, uint quotient, uint remainder) {
      return remainder < b && uint64_t(quotient) * b + remainder == a;
    }
    #define BY_CONSTANT(b) CHECK(splits(a, b, a / b, a % b) && splits(a >> 3, b, (a >> 3) / b, (a >> 3) % b))
    void main() {
      uint x = u[gl_LocalInvocationIndex];
      for (uint k = 1; k < u[40]; ++k) {
        uint a = ~(x * k), b = (x + 1u) << k % 26u | k, alike = ~u[k], divisor = u[k] * k;
        CHECK(splits(a, b, a / b, (a + u[0]) % b));
        CHECK(splits(alike, divisor, alike / divisor, (alike + u[0]) % divisor));
        BY_CONSTANT(3u), BY_CONSTANT(7u), BY_CONSTANT(56u), BY_CONSTANT(641u), BY_CONSTANT(0x80000001u);
      }
    })");
}

TEST(Integers, PartsOfWordsKeepTheirSigns) {
  expect_checks_to_hold(R"(layout(local_size_x = 64) in;
    layout(binding = 1) buffer Bytes { int8_t bytes[]; };
    layout(binding = 1) buffer Shorts { int16_t shorts[]; };
    void main() {
      uint i = gl_LocalInvocationIndex, w = u[i + 100u] * 0x01020301u;
      int low = int(i + 100u) - (i >= 28u ? 256 : 0);
      CHECK(int(bytes[4u * i + 400u]) == low && int(shorts[2u * i + 200u]) == int(i + 100u));
      CHECK(float(int(w << 24) >> 24) == float(low));
      CHECK((w >> 16) + (w >> 8 & 255u) == w / u[256] / u[256] + w / u[256] % u[256]);
      CHECK((int(w) >> 24) - int(i) == (int(w) >> u[24]) - int(i));
      CHECK((int(w) >> 27 & 63) == (int(w) >> u[27] & 63) && (w & 0xff0u) >> 5 == (w & 0xff0u) >> u[5]);
      CHECK(clamp(low, -100, 110) == clamp(low, -int(u[100]), int(u[110])));
    })");
}

TEST(Floats, ShortFormsMeetTheEnds) {
  expect_checks_to_hold(R"(layout(local_size_x = 64) in;
    void main() {
      uint i = u[gl_LocalInvocationIndex];
      float x = float(i) - 32, least = uintBitsToFloat(u[1]), nan = uintBitsToFloat(0x7fc00000u + i);
      CHECK(sign(x) == (i > 32u ? 1 : i < 32u ? -1 : 0) && sign(-x) == -sign(x));
      CHECK(sign(least) == 1 && sign(-least) == -1 && sign(nan) == 0);
      CHECK(int(floor(x / 4)) == (int(i) - 32) >> 2);
      CHECK(mix(x * 3, x - 1, float(i % 2u) - float(u[0])) == (i % 2u == 0u ? x * 3 : x - 1));
      CHECK(mix(0.1, 1e9, float(i % 2u)) == (i % 2u == 0u ? 0.1 : 1e9));
      CHECK(x * (step(0, x) * (1 - step(9, x))) == (i >= 32u && i < 41u ? x : 0));
      float16_t h = float16_t(x), g = float16_t(u[5]);
      CHECK(float(max(-h, g)) == max(-x, 5) && float(min(h, g)) == min(x, 5));
    })");
}

TEST(Indices, MayHaveTermsThatWrapAround) {
  for (const char* storage : {"", "shared"}) {
    for (const int length : {3, 40}) {
      expect_checks_to_hold(format(R"(
        struct S {{ uvec3 a; uvec4 b[2]; }};
        {0} uvec3 threes[{1}];
        {0} uvec4 fours[{1}];
        {0} S structs[{1}];
        void main() {{
          for (uint k = 0; k < u[3]; ++k) threes[k] = uvec3(k), fours[k] = uvec4(k), structs[k].b[k & 1u] = uvec4(k);
          uint far = u[2] * 0x30e44324u, half_way = u[1] * 0x80000001u;
          CHECK(threes[far + 0x9e3779b9u].y == 1u && threes[(far + 0x9e3779bau) % 3u].z == 2u);
          CHECK(fours[half_way + 0x80000001u].w == 2u && fours[half_way * 0x80000001u].x == 1u);
          CHECK(structs[2u - u[1]].b[far - 0x61c88647u][half_way + 0x80000000u] == 1u);
          threes[half_way - 0x7fffffffu].x = 7u;
          CHECK(threes[u[2]].x == 7u);
        }})",
                                   storage, length));
    }
  }
}

TEST(Indices, NeedNoImmediateToMakeThemPositive) {
  expect_checks_to_hold(R"(layout(local_size_x = 64) in;
    void main() {
      uint i = gl_LocalInvocationIndex, below = u[i] - u[5];
      CHECK(u[127u - i] == 127u - i);
      CHECK(u[below + 5u] == i && u[below + 6u] == i + 1u && u[below + 1500u] == i + 1495u);
      CHECK(u[4u * below + 21u] == 4u * i + 1u && u[4u * below + 23u] == 4u * i + 3u);
      // A neighbour that is out of range takes no other with it.
      uint j = u[i + 64u] - u[64], left = u[j - 1u], middle = u[j], right = u[j + 1u];
      CHECK(middle == i && right == i + 1u && (i == 0u || left == i - 1u));
    })");
}

TEST(SharedMemory, AlignsWideScalarsForAtomics) {
  expect_checks_to_hold(R"(layout(local_size_x = 4) in;
    struct Inner { uint64_t sum; uint after; };
    struct Outer { uint before; Inner inner[3]; uint8_t small; u64vec3 three; };
    shared Outer s[2] = {};
    void main() {
      uint i = gl_LocalInvocationIndex;
      atomicAdd(s[i & 1u].inner[i / 2u].sum, 5ul << 31), atomicAdd(s[1].inner[i % 3u].after, 1u);
      atomicMax(s[1].three[i % 3u], uint64_t(i) << 40), atomicAdd(s[1].before, 1u);
      barrier();
      Outer copy = s[1];
      CHECK(copy.inner[1].sum == 5ul << 31 && copy.inner[2].sum == 0ul && copy.inner[0].after == 2u);
      CHECK(copy.three == u64vec3(3, 1, 2) << 40 && copy.before == 4u && copy.small == uint8_t(0));
    })");
  // This atomic needs no capability of its own.
  expect_checks_to_hold(R"(
    struct S { uint n; double d; };
    shared S s[4] = {};
    void main() {
      atomicExchange(s[u[1]].d, 0.1lf);
      CHECK(s[1].d == 0.1lf && s[2].n == 0u && s[2].d == 0.0lf);
    })");
}

TEST(BuiltIns, NumberTheSubgroups) {
  expect_checks_to_hold(R"(layout(local_size_x = 1024) in;
    void main() { CHECK(gl_SubgroupID == gl_LocalInvocationIndex / gl_SubgroupSize); })");
}

TEST(Synchronization, BarriersInLoopsPublishStores) {
  for (const int invocations : {128, 320}) {
    expect_checks_to_hold(format(R"(layout(local_size_x = {0}) in;
      shared uint s[{0}] = {{}};
      void main() {{
        uint i = gl_LocalInvocationIndex, other = {0} - 1u - i;
        CHECK(s[other] == 0u);
        for (uint round = 1; round < u[2000] - 1997u; ++round) {{
          barrier();
          if (i % 100u != 7u) {{ u[i] += round; memoryBarrierBuffer(); }}
          s[i] = round;
          barrier();
          CHECK(u[other] == other + (other % 100u != 7u ? round * 2u - 1u : 0u) && s[other] == round);
        }}
      }})",
                                 invocations));
  }
}

TEST(Synchronization, TheLastWorkgroupSeesWhatTheOthersReleased) {
  expect_checks_to_hold(R"(layout(local_size_x = 320) in;
    shared uint ticket;
    void main() {
      uint i = gl_LocalInvocationIndex;
      u[1u + gl_GlobalInvocationID.x] = 7u;
      controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
      if (i == 0u) ticket = atomicAdd(u[0], 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
      controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer | gl_StorageSemanticsShared,
                     gl_SemanticsAcquireRelease);
      if (ticket == 2u) CHECK(u[1u + i] + u[321u + i] + u[641u + i] == 21u);
    })",
                        3);
}

TEST(ControlFlow, DeepChainsGiveEachLaneItsArm) {
  constexpr int kDepth = 30;
  std::string chain, nest;
  for (int k = 0; k < kDepth; ++k) {
    const char* leaves = k == 21 ? "if (round == 1u) break;" : k == 25 ? "if (round == 0u) continue;" : "";
    chain +=
        format("if (x == {0}u) {{ sum += u[{0}]; is_odd = {1}; pair.y += 1.0hf; {2} }} else ", k, k % 2 == 1, leaves);
    nest += format("if (u[{}] < x) {{ depth += u[1];", k);
  }
  expect_checks_to_hold(format(R"(layout(local_size_x = 64) in;
    void main() {{
      uint x = u[gl_LocalInvocationIndex] % 32u, sum = 0, rounds = 0, depth = 0;
      bool is_odd = false;
      f16vec2 pair = f16vec2(x, 0);
      for (uint round = 0; round < u[3]; ++round) {{
        {0} sum += 100u;
        ++rounds;
      }}
      {1}{2}
      uint visits = x == 21u ? 2u : 3u;
      CHECK(sum == visits * (x < 30u ? x : 100u) && is_odd == (x < 30u && x % 2u == 1u));
      CHECK(rounds == (x == 21u ? 1u : x == 25u ? 2u : 3u) && pair == f16vec2(x, x < 30u ? visits : 0u));
      CHECK(depth == min(x, 30u) && subgroupAdd(1u) == gl_SubgroupSize);
    }})",
                               chain, nest, std::string(kDepth, '}')));
}

/// The copy of the array takes the first VGPRs, so the pixel's position has to move out of its own.
TEST(HelperLanes, KeepAnInputThatMovesToAnotherRegister) {
  const std::string source = std::string(kPrelude) + R"(
    layout(binding = 2) buffer Data { vec3 data[23]; };
    layout(location = 0) out float colour;
    void main() {
      vec3 first[23] = data;
      vec3 second[23] = first;
      colour = dFdxFine(gl_FragCoord.x) + dFdyFine(gl_FragCoord.y) + second[int(data[0].x)].y;
    })";
  for (const Configuration& configuration : kConfigurations) {
    if (configuration.device != "gfx1030") continue;
    runtime::Job job = {.target = runtime::Target{1, 1}, .buffers = {{runtime::BindPoint{0, 2}, runtime::Bytes(368)}}};
    job = run_with(configuration, input::load(source, "test.frag", {}).words, job);
    EXPECT_EQ(job.target->pixels[0][0], 2.0F) << configuration.name;
  }
}

TEST(HelperLanes, WriteNoMemory) {
  const std::string source = std::string(kPrelude) + R"(
    layout(binding = 2) buffer Data { uint64_t wide; float whole; };
    layout(location = 0) out float colour;
    void main() {
      float x = gl_FragCoord.x;
      colour = dFdx(modf(x * 1.25, whole)) + float(atomicLoad(wide, gl_ScopeDevice, 0, 0));
    })";
  runtime::Job job = {.buffers = {{runtime::BindPoint{0, 2}, runtime::Bytes(12)}}};
  job.target = {1, 1};
  const Configuration emulator = {"gfx1030", "gfx1030", passes::Level::Speed};
  job = run_with(emulator, input::load(source, "test.frag", {}).words, job);
  EXPECT_EQ(job.target->pixels[0][0], 0.25F);
  EXPECT_EQ(job.buffers[0].bytes, runtime::Bytes(12));
}

}  // namespace
}  // namespace tepui::test

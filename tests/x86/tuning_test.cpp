// Code that is tuned for a dispatch gives the bits that the quick code gives, and is tuned.
#include <bit>
#include <random>

#include "x86/harness.hpp"

namespace tepui::test {
namespace {

using Words = std::vector<uint32_t>;

std::string kernel_with(uint32_t invocations, const std::string& body) {
  return format(R"(
    layout(local_size_x = {}) in;
    layout(binding = 0) uniform Sizes {{ uint n, m; }};
    layout(binding = 1) readonly buffer In {{ uint x[]; }};
    layout(binding = 1) readonly buffer Halves {{ uint16_t h[]; }};
    layout(binding = 1) readonly buffer Octets {{ uint8_t o[]; }};
    layout(binding = 2) buffer Out {{ uint y[]; }};
    layout(binding = 2) buffer OutOctets {{ uint8_t y8[]; }};
    layout(binding = 2) buffer OutHalves {{ uint16_t y16[]; }};
    layout(binding = 2) buffer OutPairs {{ uvec2 y2[]; }};
    layout(binding = 2) buffer OutQuads {{ uvec4 y4[]; }};
    const uint SIZE = gl_WorkGroupSize.x;
    shared uint s[2 * SIZE];
    float real(uint i) {{ return float(x[i] & 0xffffff) / 777.0; }}
    void main() {{
      uint lane = gl_LocalInvocationID.x, row = gl_WorkGroupID.y, sum = 0;
      uint id = gl_GlobalInvocationID.x + row * gl_NumWorkGroups.x * SIZE;
      float f = 0.1;
      {}
      y[id] = sum ^ floatBitsToUint(f);
    }})",
                invocations, body);
}

struct TunedRun {
  uint32_t groups = 3, rows = 1, n = 64, m = 8;
  size_t input_words = 1024;
  uint32_t lanes = 16;
};

/// Returns the tuned kernel.
cpu::Kernel expect_same_bits(const std::string& glsl, const TunedRun& how = {}) {
  const std::vector<uint32_t> spirv = spirv_of(glsl);
  const Mode mode = {.name = "", .level = passes::Level::Speed, .lanes = how.lanes};
  const cpu::Kernel quick = compile(spirv, mode);
  Words sizes = {how.n, how.m}, input(how.input_words);
  Words expected(size_t{how.groups} * how.rows * quick.interface.invocations());
  std::ranges::generate(input, std::mt19937(1));
  Words found = expected;
  const std::array<Words*, 3> buffers = {&sizes, &input, &found};

  const cpu::Kernel tuned = compile(spirv, mode, [&](const ir::Module& module, const wave::Interface& interface) {
    cpu::KnownDispatch known = {.groups = {how.groups, how.rows, 1}};
    for (const wave::BufferBinding& buffer : interface.buffers)
      known.least_buffer_sizes.push_back(static_cast<uint32_t>(sizeof(uint32_t) * buffers[buffer.binding]->size()));
    for (const cpu::InputWord& word : cpu::input_words(module, interface))
      if (interface.buffers[*word.buffer].binding == 0) known.words[word] = sizes[word.offset / sizeof(uint32_t)];
    return known;
  });
  run(quick, how.groups, {sizes, input, expected}, how.rows);
  run(tuned, how.groups, {sizes, input, found}, how.rows);
  EXPECT_EQ(found, expected) << glsl << "\nn = " << how.n << ", m = " << how.m << ", " << how.lanes << " lanes";
  return tuned;
}

size_t count_in(const cpu::Kernel& kernel, std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; (at = kernel.assembly.find(text, at)) != std::string::npos; ++at) ++count;
  return count;
}

constexpr std::string_view kRangeCheck = "out of range", kBarrier = "# barrier";

TEST(Tuning, DropsOnlyTheChecksThatTheDispatchCannotFail) {
  const std::string glsl = kernel_with(32, "for (uint i = lane; i < n; i += SIZE) sum += x[gl_WorkGroupID.x * n + i];");
  EXPECT_EQ(count_in(expect_same_bits(glsl, {.n = 4096, .input_words = 3 * 4096}), kRangeCheck), 0);
  EXPECT_NE(count_in(expect_same_bits(glsl, {.n = 4096, .input_words = 3 * 4096 - 1}), kRangeCheck), 0);
}

TEST(Tuning, FusesTheProductsThatTheQuickCodeFuses) {
  // With n known, the first product has one use left, and the copies of the second are equal.
  expect_same_bits(kernel_with(32, R"(
    float product = real(id) * real(id + 1);
    f = product + real(id + 2);
    if (n != 64) sum = uint(product);
    for (uint i = 0; i < m; ++i) f = real(i / n) * real(lane) - f * float(n - 63) * 0.3;)"));
}

TEST(Tuning, KeepsOnlyTheBarriersThatOrderSubgroups) {
  const cpu::Kernel tuned = expect_same_bits(kernel_with(64, R"(
    s[lane] = x[id];
    for (uint step = n / 2; step > 0; step /= 2) {
      barrier();
      if (lane < step) s[lane] = s[lane] * 3 + s[lane + step];
    }
    barrier();
    sum = s[0];)"));
  EXPECT_EQ(count_in(tuned, kBarrier), 2);
}

TEST(Tuning, LetsSubgroupsTakeTurnsInAGridStrideLoopIfAllReachIt) {
  const std::string loop = "for (uint i = id; i < n; i += m) sum = sum * 3 + x[i];";
  const TunedRun how = {.n = 4096 * 100, .m = 4096, .input_words = 4096 * 100};
  EXPECT_NE(count_in(expect_same_bits(kernel_with(64, loop), how), kBarrier), 0);
  const std::string then_exchange = "s[lane] = sum; barrier(); sum = s[SIZE - 1 - lane];";
  EXPECT_EQ(count_in(expect_same_bits(kernel_with(64, "if (lane < 32) " + loop + then_exchange), how), kBarrier), 1);
}

TEST(Tuning, KeepsALocalArrayInRegisters) {
  const cpu::Kernel tuned = expect_same_bits(kernel_with(8, R"(
    uint a[8];
    for (uint i = 0; i < m; ++i) a[i] = x[id + i];
    for (uint round = 0; round < x[0] % 5; ++round)
      for (uint i = 0; i < m; ++i) a[i] += a[(i + 3) % m] >> 1;
    sum = a[m - 1];)"),
                                             {.lanes = 8});
  EXPECT_EQ(count_in(tuned, "ymmword ptr [rbp"), 0);
}

// The quick code does not know n, and so takes the general way.
TEST(Tuning, MovesOnlyTheFirstLanesWhereJustThosePass) {
  const std::string accesses[] = {
      "s[lane * 3] = x[lane * 70]; s[lane + 50] = 1; atomicAdd(s[x[lane] % 2 + 100], lane);",
      "y8[lane * 3] = o[lane * 5]; y16[lane * 2 + 40] = h[lane]; atomicAdd(y[60], lane + 1);",
      "y[lane] = x[1020 + lane]; y2[lane * 2 + 10] = uvec2(lane, x[500 - 9 * lane]);",  // partly out of range
      "y4[lane * 2] = uvec4(lane, 1, 2, x[lane]);"};
  const std::string tests[] = {"lane < n", "int(lane) <= int(n) - 1", "!(4 * lane + 3 >= 4 * n)",
                               "int(lane) - 16 < int(n)"};
  uint32_t turn = 0;
  for (const std::string& access : accesses)
    for (const uint32_t n : {1, 3, 8, 11})
      for (const uint32_t lanes : {8, 16}) {
        const std::string body = format(
            "s[lane] = s[lane + SIZE] = 7; barrier(); if ({}) {{ {} }} memoryBarrierBuffer(); barrier();"
            "sum = y[id] + s[lane] + 3 * s[lane + SIZE];",
            tests[turn++ / 3 % std::size(tests)], access);
        expect_same_bits(kernel_with(64, body), {.groups = 1, .n = n, .lanes = lanes});
      }
  const cpu::Kernel tuned =
      expect_same_bits(kernel_with(64, "if (lane < n) s[lane * 2] = id; barrier(); sum = s[2];"), {.n = 3});
  EXPECT_EQ(count_in(tuned, "vpextrd"), 3);
}

TEST(Tuning, ReadsHalvesOfSharedMemoryThatStraddleWords) {
  const std::string block = "#extension GL_EXT_shared_memory_block : require\nshared Block { uint16_t halves[32]; };\n";
  std::string glsl = kernel_with(32, R"(
    halves[lane] = h[id];
    barrier();
    uint at = x[id] % 31;
    sum = uint(halves[at]) | uint(halves[at + 1]) << 16;)");
  const std::string array = "shared uint s[2 * SIZE];";  // Blocks cannot be mixed with other shared variables.
  expect_same_bits(block + glsl.erase(glsl.find(array), array.size()));
}

TEST(Tuning, KnowsWhichShadersCannotWaitForOtherWorkgroups) {
  const auto only_accumulates = [](const std::string& body) {
    return compile(spirv_of(kernel_with(32, body)), kModes[0]).only_accumulates;
  };
  EXPECT_TRUE(only_accumulates("atomicAdd(y[x[id]], 1); sum = atomicAdd(s[0], 1);"));
  EXPECT_FALSE(only_accumulates("sum = x[id];"));
  EXPECT_FALSE(only_accumulates("while (atomicOr(y[0], 0) < gl_WorkGroupID.x) {} atomicAdd(y[0], 1);"));
  EXPECT_FALSE(only_accumulates("while (y[0] < gl_WorkGroupID.x) memoryBarrierBuffer(); atomicAdd(y[0], 1);"));
}

TEST(Tuning, FetchesAheadOnlyInLargeBuffers) {
  const std::string glsl = kernel_with(32, "sum = x[id];");
  EXPECT_EQ(count_in(expect_same_bits(glsl), "prefetch"), 0);
  EXPECT_EQ(count_in(expect_same_bits(glsl, {.input_words = 1 << 18}), "prefetch"), 1);
}

bool has_tables(const std::string& body, const TunedRun& how = {.groups = 32}) {
  const std::string glsl = kernel_with(32, body);
  const cpu::Kernel quick = compile(spirv_of(glsl), {.name = "", .level = passes::Level::Speed});
  return expect_same_bits(glsl, how).interface.shared_size > quick.interface.shared_size;
}

TEST(Tuning, ComputesOnceWhatARowOfWorkgroupsHasInCommon) {
  const std::string weight = "f = sqrt(real(3 * lane + row)) * real(id);";
  EXPECT_TRUE(has_tables(weight, {.groups = 32, .rows = 3}));
  EXPECT_TRUE(has_tables("f = sqrt(real(3 * lane)) * real(id);", {.groups = 1, .rows = 40}));
  EXPECT_FALSE(has_tables(weight, {.groups = 1, .rows = 40}));
  EXPECT_FALSE(has_tables(weight, {.groups = 3}));
  EXPECT_TRUE(has_tables("for (uint i = 0; i < n; ++i) f += sqrt(real(3 * i + lane + row)) * real(id + i);",
                         {.groups = 32, .rows = 2, .n = 100}));
  EXPECT_FALSE(has_tables("for (uint i = 0; i < n; ++i) f += sqrt(real(3 * i + lane)) * real(id + i);",
                          {.groups = 32, .n = 1000}));
}

TEST(Tuning, DoesNotComputeAheadWhatSomeInvocationsSkip) {
  const std::string loop = "for (uint i = 0; i < 99; ++i) f += sqrt(real(3 * i));";
  EXPECT_TRUE(has_tables(loop));
  EXPECT_FALSE(has_tables("if (id == 0)" + loop));
  EXPECT_FALSE(has_tables("if (lane != 0) return;" + loop));
  EXPECT_FALSE(has_tables("for (uint i = 0; i < 99; ++i) { f += sqrt(real(3 * i)); if (x[id] != i) break; }"));
}

TEST(Tuning, ReadsABufferAgainInEachWorkgroupIfItMayHaveChanged) {
  const std::string read = "f = sqrt(real(3 * lane)) * float(id);";
  EXPECT_TRUE(has_tables(read));
  EXPECT_FALSE(has_tables("s[lane] = id; sum = atomicOr(s[lane], 1);" + read));  // It may be an acquire.
  EXPECT_FALSE(has_tables("y8[4 * id] = uint8_t(1);" + read));
  EXPECT_FALSE(has_tables("for (uint i = 0; i < 99; ++i) { f += sqrt(real(3 * lane + i)); y[id] = i; }"));
  EXPECT_FALSE(has_tables("if (id % 2 == 0) atomicAdd(y[id], 1);" + read));
  EXPECT_FALSE(has_tables(read + "memoryBarrierBuffer();"));
}

TEST(Tuning, StoresNeighbouringWordsOfSharedMemoryTogether) {
  const std::string body = R"(
    uint at = lane % 16 / 4 * 16 + lane % 4 * 2;
    if (lane < 16) { s[at + 1] = id; s[at + 8] = sum; s[at] = id * id; s[at + 9] = 3; }
    barrier();
    sum = s[63 - lane] + 5 * s[lane];)";
  for (const uint32_t lanes : {8, 16})
    EXPECT_EQ(count_in(expect_same_bits(kernel_with(32, body), {.lanes = lanes}), "vpextr"), 0);
}

/// Statements that have something for each pass, with numbers that fall on both sides of their conditions.
class RandomStatements {
 public:
  explicit RandomStatements(uint32_t seed) : random_(seed) {}

  uint32_t number() { return pick({0U, 1U, 2U, 3U, 4U, 7U, 8U, 16U, 18U, 31U, 32U, 64U, 100U, 256U}); }

  std::string statement() {
    const std::string at = index(3, "lane"), in_loop = index(3, "uint(i)"), limit = index(1, "n");
    const std::string first = index(1, "lane");
    const uint32_t step = 1 + number();
    switch (random_() % 12) {
      case 0:
        return format("for (uint i = {} & 511; i < ({} & 511); i += {}) sum = sum * 3 + x[{}];", first, limit, step,
                      in_loop);
      case 1:
        return format("for (int i = int(lane) - {}; i <= int(m); i += {}) f = f * 0.7 + real({});", step * 3, step,
                      in_loop);
      case 2:
        return format("for (uint i = lane; n > i; i += SIZE) {{ if (x[i] % 7 == 0) break; sum += o[{}]; }}", in_loop);
      case 3: return format("if ({} < {}) sum ^= x[{}];", first, limit, at);
      case 4: return format("sum += uint(h[{0}]) | uint(h[{0} + {1}]) << 16;", at, 1 + random_() % 2);
      case 5:
        return format("sum += uint(o[{0}]) | uint(o[{0} + 1]) << 8 | uint(o[{0} + 2]) << 16 | uint(o[{0} + 3]) << 24;",
                      at);
      case 6:
        return format(
            "barrier(); s[lane] = sum; s[lane + SIZE] = x[{}]; for (uint i = 1; i < SIZE; i *= 2) {{ barrier();"
            "uint right = (2 * lane + 2) * i - 1; if (right < 2 * SIZE) s[right] += 5 * s[right - i]; }}"
            "barrier(); sum = s[{} % (2 * SIZE)];",
            at, first);
      case 7:
        return format(
            "{{ float a[4] = float[](f, 1, 2, 3); for (uint i = 0; i < m % 9; ++i) if (x[id + i] > sum) a[{} % 4] *= f "
            "+ 0.3; f = a[0] - a[n % 4]; }}",
            index(1, "i"));
      case 8: {
        const std::string type = pick<std::string>({"int", "uint"}), order = pick<std::string>({"<", "<=", ">", ">="});
        const uint32_t factor = pick({1U, 3U, 8U, 1U << 25, 1U << 30}), added = number(), taken = number();
        return format("if ({0}((lane + {1}u) * {2}u - {3}u) {4} {0}(n)) sum += x[{5}];", type, added, factor, taken,
                      order, at);
      }
      case 9:
        return format("f += unpackHalf2x16(h[{}] & 0x3fff).x / (real({}) + 1) + real({});", at, first, index(2, "row"));
      case 10:
        return format("for (int i = {}; i > -int(m % 40); i -= {}) sum = sum * 5 + uint(sqrt(real({})) * f);", number(),
                      step, index(1, "uint(i)"));
      default: return format("sum += {};", at);
    }
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string index(int depth, const std::string& leaf) {
    if (depth == 0) return random_() % 2 == 0 ? leaf : pick<std::string>({"lane", "id", "n", "m", "gl_WorkGroupID.x"});
    const std::string a = index(depth - 1, leaf), b = index(depth - 1, leaf);
    const uint32_t k = number();
    return pick({format("({} + {}u)", a, k), format("({} - {}u)", a, k), format("({} + {})", a, b),
                 format("({} * {}u)", a, k), format("({} >> {})", a, k % 6), format("({} % {}u)", a, k + 1),
                 format("({} / (m + 1))", a), format("({} & ~7u)", a), format("min({}, {})", a, b),
                 format("uint(clamp(int({}) - 4, 0, int(n)))", a)});
  }

  std::mt19937 random_;
};

TEST(Tuning, GivesTheSameBitsForRandomLoopsAndIndices) {
  const char* const asked = std::getenv("TEPUI_TUNING_SEEDS");
  const uint32_t seeds = asked != nullptr ? std::stoul(asked) : 60;
  for (uint32_t seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    RandomStatements random(seed);
    std::string body;
    for (int count = 0; count < 3; ++count) body += random.statement() + "\n";
    constexpr uint32_t kWorkgroupSizes[] = {8, 32, 64, 24, 128};
    const uint32_t n = random.number(), m = random.number();
    expect_same_bits(kernel_with(kWorkgroupSizes[seed % 5], body), {.groups = seed % 3 == 0 ? 3U : 32U,
                                                                    .rows = 2,
                                                                    .n = n,
                                                                    .m = m,
                                                                    .input_words = size_t{32} * (1 + random.number()),
                                                                    .lanes = seed % 2 == 0 ? 8U : 16U});
  }
}

}  // namespace
}  // namespace tepui::test

// Every way of addressing memory against a model, in range and out of it.
#include <cstring>
#include <numeric>
#include <random>

#include "x86/harness.hpp"

namespace tepui::test {
namespace {

using Words = std::vector<uint32_t>;

/// An index from the invocation's number `i`, the workgroup's `g`, and a random word `r`.
struct Pattern {
  const char* glsl;
  uint32_t (*index)(uint32_t i, uint32_t g, uint32_t r);
};
#define PATTERN(expression)                                                       \
  {                                                                               \
#expression, []([[maybe_unused]] uint32_t i, [[maybe_unused]] uint32_t g,     \
                    [[maybe_unused]] uint32_t r) { return uint32_t(expression); } \
  }
const Pattern kPatterns[] = {PATTERN(i),
                             PATTERN(i - 3),
                             PATTERN(50 - i),
                             PATTERN(2 * i + 1),
                             PATTERN(5 * i),
                             PATTERN(40 * g),
                             PATTERN(i ^ 5),
                             PATTERN(r % 90),
                             PATTERN(r),
                             PATTERN(i / 4 * 7 + i % 4 + 30 * g),
                             PATTERN(60 - i % 4 * 20 - i / 4),
                             PATTERN(i + r % 2),
                             PATTERN(i*(g + 1))};

struct Element {
  const char* glsl;
  uint32_t bytes;
};
constexpr Element kElements[] = {{"uint8_t", 1}, {"uint16_t", 2}, {"u8vec3", 3}, {"uint", 4},
                                 {"uvec2", 8},   {"uvec3", 12},   {"uvec4", 16}};

constexpr uint32_t kGroups = 2, kGroupSize = 32, kInvocations = kGroups * kGroupSize;

std::vector<uint8_t> random_bytes(size_t count, std::mt19937& random) {
  std::vector<uint8_t> bytes(count);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random() % 255 + 1);
  return bytes;
}

/// Loads from `table` and stores to `target` by the pattern, in the lanes whose random word passes `condition`.
void check_buffer_accesses(const Element& element, const Pattern& pattern) {
  SCOPED_TRACE(format("{} at {}", element.glsl, pattern.glsl));
  const std::string glsl = format(R"(
    layout(local_size_x = {0}) in;
    layout(binding = 0) buffer Random {{ uvec2 random[]; }};
    layout(binding = 1, scalar) buffer Table {{ {1} table[]; }};
    layout(binding = 2, scalar) buffer Loaded {{ {1} loaded[]; }};
    layout(binding = 3, scalar) buffer Target {{ {1} target[]; }};
    void main() {{
      uint i = gl_GlobalInvocationID.x, g = gl_WorkGroupID.x, r = random[i].x;
      if (random[i].y == 0) return;
      {1} value = table[{2}];
      loaded[i] = value;
      target[{2}] = value;
    }})",
                                  kGroupSize, element.glsl, pattern.glsl);
  in_every_mode(glsl, [&](const cpu::Kernel& kernel) {
    std::mt19937 random(element.bytes);
    for (const uint32_t length : {0, 1, 45, 400}) {
      for (const bool masked : {false, true}) {
        std::vector<uint8_t> table = random_bytes(size_t{length} * element.bytes, random);
        std::vector<uint8_t> loaded(size_t{kInvocations} * element.bytes), target(table.size());
        std::vector<uint8_t> expected_loaded = loaded, expected_target = target;
        Words words;
        for (uint32_t i = 0; i < kInvocations; ++i) {
          words.insert(words.end(), {uint32_t(random()), masked ? uint32_t(random() % 2) : 1});
          const size_t offset = pattern.index(i, i / kGroupSize, words[2 * i]) * element.bytes;
          if (!words.back() || offset >= table.size()) continue;
          std::memcpy(&expected_loaded[size_t{i} * element.bytes], &table[offset], element.bytes);
          std::memcpy(&expected_target[offset], &table[offset], element.bytes);
        }
        run(kernel, kGroups, {words, table, loaded, target});
        ASSERT_EQ(loaded, expected_loaded) << length << " elements";
        ASSERT_EQ(target, expected_target) << length << " elements";
      }
    }
  });
}

TEST(X86Memory, BuffersGiveZeroAndDropStoresOutOfRange) {
  for (const Element& element : kElements)
    for (const Pattern& pattern : kPatterns) check_buffer_accesses(element, pattern);
}

TEST(X86Memory, VariablesConfineTheirAccesses) {
  for (const Pattern& pattern : kPatterns) {
    SCOPED_TRACE(pattern.glsl);
    const std::string glsl = format(R"(
      layout(local_size_x = 32) in;
      layout(binding = 0) buffer Random {{ uint random[]; }};
      layout(binding = 1) buffer Results {{ uvec4 results[]; }};
      const uint TABLE[5] = uint[](100, 101, 102, 103, 104);
      shared uint before[8], common_[21], after[8];
      void main() {{
        uint i = gl_GlobalInvocationID.x, g = gl_WorkGroupID.x, r = random[i], l = gl_LocalInvocationID.x, k = {};
        uint own[21], other[4];
        for (uint n = 0; n < 21; ++n) own[n] = 100 + n, other[(n + r) % 4] = 7;
        if (l < 21) common_[l] = 100 + l;
        before[l % 8] = after[l % 8] = 7;
        barrier();
        uvec3 seen = uvec3(TABLE[k], common_[k], own[k]);
        barrier();
        common_[k] = own[k] = 9;
        atomicAdd(common_[k], 1);
        seen.x += atomicMax(common_[k], 0) & 0x10000;
        barrier();
        results[i] = uvec4(seen, before[l % 8] + after[l % 8] + other[l % 4]);
      }})",
                                    pattern.glsl);
    in_every_mode(glsl, [&](const cpu::Kernel& kernel) {
      std::mt19937 random(1);
      Words words(kInvocations), results(size_t{4} * kInvocations);
      for (uint32_t& word : words) word = random();
      run(kernel, kGroups, {words, results});
      for (size_t i = 0; i < kInvocations; ++i) {
        const uint32_t index = pattern.index(i, i / kGroupSize, words[i]);
        for (size_t which = 0; which < 3; ++which) {
          const uint32_t seen = results[4 * i + which], length = which == 0 ? 5 : 21;
          ASSERT_TRUE(index < length ? seen == 100 + index : seen == 0 || seen - 100 < length) << i << ": " << seen;
        }
        ASSERT_EQ(results[4 * i + 3], 21);
      }
    });
  }
}

TEST(X86Memory, LanesCanNameDifferentBuffersOfAnArray) {
  for (const char* length : {"3", ""}) {
    const std::string glsl = format(R"(
      layout(local_size_x = 8) in;
      layout(binding = 0) buffer Results {{ uint results[]; }};
      layout(binding = 1) buffer Each {{ uint words[]; }} all_[{}];
      void main() {{
        uint i = gl_LocalInvocationID.x, which = i < 6 ? i % 3 : i * 1000;
        results[i] = all_[nonuniformEXT(which)].words[i / 3] + 100 * all_[nonuniformEXT(which)].words.length();
        if (i < 6) atomicAdd(all_[nonuniformEXT(which)].words[0], 1);
      }})",
                                    length);
    in_every_mode(glsl, [](const cpu::Kernel& kernel) {
      Words results(6), a = {10, 11}, b = {20, 21, 22}, c = {30};
      run(kernel, 1, {results, a, b, c});
      EXPECT_EQ(results, (Words{210, 320, 130, 211, 321, 100}));
      EXPECT_EQ((Words{a[0], b[0], c[0]}), (Words{12, 22, 32}));
    });
  }
}

TEST(X86Memory, AddressesAreCheckedAgainstTheirBuffer) {
  in_every_mode(R"(
    layout(local_size_x = 8) in;
    layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
    layout(binding = 0) buffer Addresses { uint64_t addresses[]; };
    layout(binding = 1) buffer Results { uint results[]; };
    void main() {
      Word word = Word(addresses[gl_LocalInvocationID.x]) + 1;
      results[gl_LocalInvocationID.x] = word.value++;
    })",
                [](const cpu::Kernel& kernel) {
                  constexpr uint64_t kA = 3ULL << 32, kB = 4ULL << 32;
                  std::vector<uint64_t> addresses = {kA, kB, kA - 4, kB + 4, kA + 4, 0, 5ULL << 32, 0xdeadbeefdeadbee0};
                  Words results(8, 1), a = {10, 11}, b = {20, 21, 22};
                  run(kernel, 1, {addresses, results, a, b});
                  EXPECT_EQ(results, (Words{11, 21, 10, 22, 0, 0, 0, 0}));
                  EXPECT_EQ(a, (Words{11, 12}));
                  EXPECT_EQ(b, (Words{20, 22, 23}));
                });
}

TEST(X86Memory, SharedBlocksAlias) {
  in_every_mode(R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Results { uint results[]; };
    shared Bytes { uint8_t bytes[16]; };
    shared Wide { layout(offset = 4) uint words[3]; };
    void main() {
      uint i = gl_LocalInvocationID.x;
      bytes[i] = uint8_t(i);
      barrier();
      if (i < 3) results[i] = words[i];
    })",
                [](const cpu::Kernel& kernel) {
                  Words results(3);
                  run(kernel, 1, {results});
                  EXPECT_EQ(results, (Words{0x07060504, 0x0b0a0908, 0x0f0e0d0c}));
                });
}

TEST(X86Memory, SharedInitializersRunForEachWorkgroup) {
  in_every_mode(R"(
    layout(local_size_x = 20) in;
    layout(binding = 0) buffer Results { uint results[]; };
    shared uvec2 counts[50] = {};
    void main() {
      atomicAdd(counts[49].y, 1);
      barrier();
      results[gl_WorkGroupID.x] = counts[49].y;
    })",
                [](const cpu::Kernel& kernel) {
                  Words results(3);
                  run(kernel, 3, {results});
                  EXPECT_EQ(results, (Words{20, 20, 20}));
                });
}

TEST(X86Memory, AtomicsOfEveryKind) {
  in_every_mode(R"(
    layout(local_size_x = 32) in;
    layout(binding = 0) buffer Wide { uint64_t sum, swapped; int64_t least; double real; float reals[2]; };
    layout(binding = 1) buffer Tickets { uint next, taken[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      atomicAdd(sum, 0x80000000ul);
      atomicCompSwap(swapped, 5ul << 32 | i, 77ul);
      atomicMin(least, -int64_t(i) << 32);
      atomicAdd(real, 0.5lf);
      atomicAdd(reals[i % 4], 1.0);
      if (i % 3 == 0) taken[atomicAdd(next, 1)] += 1;
    })",
                [](const cpu::Kernel& kernel) {
                  std::vector<uint64_t> wide = {1, 5ULL << 32 | 40, 0, 0, 0};
                  Words tickets(23);
                  run(kernel, 2, {wide, tickets});
                  EXPECT_EQ(wide, (std::vector<uint64_t>{(32ULL << 32) + 1, 77, uint64_t(-63) << 32,
                                                         std::bit_cast<uint64_t>(32.0), 0x4180000041800000}));
                  Words expected(23, 1);
                  expected[0] = 22;
                  EXPECT_EQ(tickets, expected);
                });
}

TEST(X86Memory, OnlyAnActiveLaneWinsAStoreToOnePlace) {
  in_every_mode(R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Results { uint results[]; };
    void main() {
      if (gl_LocalInvocationID.x == gl_WorkGroupID.x) results[gl_WorkGroupID.x] = gl_LocalInvocationID.x;
    })",
                [](const cpu::Kernel& kernel) {
                  Words results(16), expected(16);
                  std::iota(expected.begin(), expected.end(), 0);
                  run(kernel, 16, {results});
                  EXPECT_EQ(results, expected);
                });
}

TEST(X86Memory, ALoadStaysBehindTheFlagThatGuardsIt) {
  const std::string assembly = compile(spirv_of(R"(
    layout(binding = 0) coherent buffer Data { uint early, guarded; };
    layout(binding = 1) coherent buffer Flag { uint flag; };
    layout(binding = 2) buffer Results { uvec3 results; };
    void main() {
      uint a = early, b = flag;
      memoryBarrierBuffer();
      results = uvec3(a, b, guarded);
    })"))
                                   .assembly;
  const auto start_of = [](size_t buffer) {
    return format("[rbx+{}]", sizeof(cpu::Arguments) + buffer * sizeof(cpu::BufferEntry));
  };
  EXPECT_LT(assembly.find(start_of(0), assembly.find(start_of(1))), assembly.find(start_of(2)));
}

TEST(X86Memory, SubgroupsThatReturnEarlyDoNotHoldUpABarrier) {
  in_every_mode(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Results { uint results[]; };
    shared uint passed[64];
    void main() {
      uint i = gl_LocalInvocationID.x;
      if (i < 16 || i >= 50) return;
      passed[i] = i;
      barrier();
      if (i == 16) results[gl_WorkGroupID.x] = passed[49];
    })",
                [](const cpu::Kernel& kernel) {
                  Words results(2);
                  run(kernel, 2, {results});
                  EXPECT_EQ(results, (Words{49, 49}));
                });
}

// The shift puts the constant 4 in a register, and the range check reads the same constant as the element's size.
TEST(X86Memory, ChecksAGatherWhoseResultReplacesItsElementSize) {
  const std::string glsl = R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Values { uint values[]; };
    layout(binding = 1) buffer Table { uint table[]; };
    void main() { uint i = gl_LocalInvocationIndex, at = 4u >> values[i]; values[i] = table[at]; table[at] = 0; })";
  in_every_mode(glsl, [](const cpu::Kernel& kernel) {
    Words values(16, 1), empty;
    run(kernel, 1, {values, empty});
    EXPECT_EQ(values, Words(16, 0));
  });
}

TEST(X86Memory, LooksUpSmallTablesInRegisters) {
  for (const uint32_t length : {3, 8, 9, 16, 17}) {
    std::string elements = "100";
    for (uint32_t index = 1; index < length; ++index) elements += format(", {}", 100 + index * index);
    const std::string glsl = format(R"(
      layout(local_size_x = 32) in;
      layout(binding = 0) buffer Data {{ uvec4 data[]; }};
      const uint table[] = uint[]({1});
      shared uint copy[{0}], rows[4][{0}];
      void main() {{
        uint i = gl_LocalInvocationID.x, r = data[i].x;
        if (i < {0}) copy[i] = rows[2][i] = 100 + i * i;
        barrier();
        data[i] = uvec4(table[r], copy[r], rows[2][min(r, {0} - 1)], table[min(r, {0} - 2) + 1]);
      }})",
                                    length, elements);
    in_every_mode(glsl, [&](const cpu::Kernel& kernel) {
      Words data(size_t{4} * 32);
      for (uint32_t i = 0; i < 32; ++i) data[size_t{4} * i] = i * 7 % length;
      run(kernel, 1, {data});
      for (uint32_t i = 0; i < 32; ++i) {
        const uint32_t r = i * 7 % length, next = std::min(r, length - 2) + 1;
        EXPECT_EQ(Words(&data[size_t{4} * i], &data[size_t{4} * i] + 4),
                  Words({100 + r * r, 100 + r * r, 100 + r * r, 100 + next * next}));
      }
    });
  }
}

TEST(X86Memory, ConvertsHalvesHoweverTheyAreLoaded) {
  constexpr uint32_t kCount = 150, kLaneCount = 32, kOne = 0x3c00, kLoads = 3;
  std::vector<uint16_t> halves(kCount);
  std::iota(halves.begin(), halves.end(), kOne);
  const Pattern patterns[] = {PATTERN(i),         PATTERN(i + 130),     PATTERN(2 * i),      PATTERN(4 * i + 1),
                              PATTERN(i / 4 * 9), PATTERN(i % 2 * 140), PATTERN(i * i % 160)};
  for (const Pattern& pattern : patterns) {
    const std::string glsl = format(R"(
      layout(local_size_x = 32) in;
      layout(binding = 0) buffer In {{ float16_t h[]; }};
      layout(binding = 1) buffer Out {{ float y[]; }};
      void main() {{
        uint i = gl_LocalInvocationIndex, at = {};
        float a = h[at], b = h[at + 1], c = h[at + 3];
        y[3 * i] = a, y[3 * i + 1] = b, y[3 * i + 2] = c;
      }})",
                                    pattern.glsl);
    std::vector<float> expected;
    for (uint32_t i = 0; i < kLaneCount; ++i)
      for (const uint32_t offset : {0, 1, 3}) {
        const uint32_t at = pattern.index(i, 0, 0) + offset;
        expected.push_back(at < kCount ? 1 + static_cast<float>(at) / 1024 : 0);
      }
    in_every_mode(glsl, [&](const cpu::Kernel& kernel) {
      std::vector<float> found(size_t{kLaneCount} * kLoads);
      run(kernel, 1, {halves, found});
      EXPECT_EQ(found, expected) << pattern.glsl;
    });
  }
}

// Cooperative matrices count on this order, though a shader may not.
TEST(X86Memory, StoresToSharedMemoryKeepTheirOrderWithinASubgroup) {
  constexpr uint32_t kSubgroupSize = 8, kWords = 96;
  const Pattern patterns[] = {PATTERN(2 * i), PATTERN(4 * i), PATTERN(5 * i), PATTERN(i / 4 * 20 + i % 4 * 2),
                              PATTERN(70 - 8 * i)};
  std::mt19937 random(1);
  for (uint32_t round = 0; round < 20; ++round) {
    const Pattern& pattern = patterns[round % std::size(patterns)];
    Words expected(kWords);
    std::string stores;
    for (uint32_t store = 1; store <= 12; ++store) {
      const uint32_t displacement = random() % 4 + 8 * (random() % 3);
      const bool spells_it_out = random() % 2 == 0;
      stores += format("s[{} + {}] = {} + i;", spells_it_out ? pattern.glsl : "at", displacement, 100 * store);
      for (uint32_t i = 0; i < kSubgroupSize; ++i) expected[pattern.index(i, 0, 0) + displacement] = 100 * store + i;
    }
    const std::string glsl = format(R"(
      layout(local_size_x = 8) in;
      layout(binding = 0) buffer Out {{ uint y[]; }};
      shared uint s[96];
      void main() {{
        uint i = gl_LocalInvocationIndex, at = {};
        for (uint k = i; k < 96; k += 8) s[k] = 0;
        barrier();
        {}
        barrier();
        for (uint k = i; k < 96; k += 8) y[k] = s[k];
      }})",
                                    pattern.glsl, stores);
    Words found(kWords);
    run(compile(spirv_of(glsl), {.name = "", .level = passes::Level::Speed, .lanes = 8}), 1, {found});
    EXPECT_EQ(found, expected) << glsl;
  }
}

}  // namespace
}  // namespace tepui::test

// Subgroup operations under every mask, against loops over the active lanes.
#include <bit>
#include <random>

#include "x86/harness.hpp"

namespace tepui::test {
namespace {

constexpr uint32_t kLanes = 8, kMasks = 256;

struct Lanes {
  std::span<const uint32_t> x;
  uint32_t mask, lane;

  uint64_t sum(uint32_t first, uint32_t end) const {
    uint64_t total = 0;
    for (uint32_t i = first; i < end; ++i) total += mask >> i & 1 ? x[i] : 0;
    return total;
  }
  int32_t greatest() const {
    int32_t most = INT32_MIN;
    for (uint32_t i = 0; i < kLanes; ++i) most = mask >> i & 1 ? std::max(most, int32_t(x[i])) : most;
    return most;
  }
  /// None if that lane is not active.
  std::optional<uint64_t> of(uint32_t other) const {
    return other < kLanes && mask >> other & 1 ? std::optional(x[other]) : std::nullopt;
  }
};

struct Case {
  const char* glsl;
  std::optional<uint64_t> (*compute)(const Lanes& s);
};
#define LANES(glsl, ...)                                                        \
  {                                                                             \
    glsl, [](const Lanes& s) -> std::optional<uint64_t> { return __VA_ARGS__; } \
  }
const Case kCases[] = {
    LANES("subgroupAdd(x)", uint32_t(s.sum(0, kLanes))),
    LANES("subgroupAdd(uint64_t(x))", s.sum(0, kLanes)),
    LANES("subgroupInclusiveAdd(double(x))", s.sum(0, s.lane + 1)),
    LANES("subgroupExclusiveAdd(x)", uint32_t(s.sum(0, s.lane))),
    LANES("subgroupClusteredAdd(x, 4)", uint32_t(s.sum(s.lane & 4, (s.lane & 4) + 4))),
    LANES("subgroupMax(int(x))", s.greatest()),
    LANES("int64_t(subgroupMax(float(int(x))))", int64_t(float(s.greatest()))),
    LANES("subgroupXor(true)", std::popcount(s.mask) % 2),
    LANES("subgroupBallot(true).x", s.mask),
    LANES("subgroupBallotFindMSB(subgroupBallot(true))", std::bit_width(s.mask) - 1),
    LANES("subgroupBallotInclusiveBitCount(subgroupBallot(true))", std::popcount(s.mask&((2U << s.lane) - 1))),
    LANES("subgroupElect()", int(s.lane) == std::countr_zero(s.mask)),
    LANES("subgroupBroadcastFirst(x)", s.of(std::countr_zero(s.mask))),
    LANES("subgroupShuffleUp(x, 3)", s.of(s.lane - 3)),
    LANES("subgroupQuadSwapDiagonal(x)", s.of(s.lane ^ 3)),
    LANES("subgroupQuadBroadcast(x, 2)", s.of((s.lane & 4) + 2)),
    LANES("gl_SubgroupGtMask.x", (0xfe << s.lane) & 0xff),
};

TEST(X86Subgroups, AgreeWithTheModelUnderEveryMask) {
  constexpr size_t kCount = std::size(kCases);
  std::string body;
  for (size_t k = 0; k < kCount; ++k)
    body += format("results[i * {} + {}] = uint64_t({});\n", kCount, k, kCases[k].glsl);
  const std::string glsl = R"(
    #extension GL_EXT_shader_subgroup_extended_types_int64 : enable
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Values { uint values[]; };
    layout(binding = 1) buffer Results { uint64_t results[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x, x = values[i];
      if ((gl_WorkGroupID.x >> gl_SubgroupInvocationID & 1) != 0) {)" +
                           body + "}}";
  in_every_mode(glsl, [&](const cpu::Kernel& kernel) {
    std::mt19937 random(1);
    std::vector<uint32_t> values(size_t{kMasks} * kLanes);
    for (uint32_t& value : values) value = random();
    std::vector<uint64_t> results(values.size() * kCount);
    run(kernel, kMasks, {values, results});
    for (uint32_t i = 0; i < values.size(); ++i) {
      const Lanes lanes = {std::span(values).subspan(i - i % kLanes), i / kLanes, i % kLanes};
      for (size_t k = 0; k < kCount; ++k) {
        const auto expected = lanes.of(lanes.lane) ? kCases[k].compute(lanes) : 0;
        const uint64_t got = results[i * kCount + k];
        ASSERT_EQ(got, expected.value_or(got))
            << kCases[k].glsl << " in lane " << lanes.lane << " of mask " << lanes.mask;
      }
    }
  });
}

TEST(X86Subgroups, BroadcastOneWordOfASpillSlot) {
  const cpu::Kernel kernel = compile(spirv_of(R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) buffer Values { uint values[]; };
    void main() {
      uint i = gl_LocalInvocationIndex, x = values[i];
      barrier();
      values[i] = subgroupBroadcast(x, 0);
    })"));
  EXPECT_TRUE(kernel.assembly.find("vbroadcastss ymm0, dword ptr [rbp+32]") != std::string::npos) << kernel.assembly;
}

}  // namespace
}  // namespace tepui::test

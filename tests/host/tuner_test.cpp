#include <numeric>

#include "bench.hpp"

namespace tepui::runtime::host {
namespace {

class Tuners : public Bench {
 protected:
  void SetUp() override {
    lay_out({{0, DescriptorKind::Buffer}, {1, DescriptorKind::Buffer}});
    std::iota(numbers.begin(), numbers.end(), 1);
    input = bind(0, numbers);
    output = bind(1, Words(16));
  }

  std::unique_ptr<Pipeline> summing(double tune_after) {
    return compile(R"(
      layout(binding = 0) readonly buffer In { uint x[]; };
      layout(binding = 1) buffer Out { uint y[]; };
      layout(push_constant) uniform Push { uint count, extra; };
      void main() {
        uint sum = extra;
        for (uint i = 0; i < count; ++i) sum += x[i];
        y[gl_WorkGroupID.x] = sum;
      })",
                   {.tune_after = tune_after});
  }

  uint32_t sum_by(const Pipeline& pipeline, uint32_t count, uint32_t extra = 0, uint32_t group = 0) {
    const uint32_t push[] = {count, extra};
    run(pipeline, {.base = {group, 0, 0}, .push_constants = std::as_bytes(std::span(push))});
    return output[group];
  }

  Words numbers = Words(8);
  std::span<uint32_t> input, output;
};

TEST_F(Tuners, GiveEachShapeItsOwnCode) {
  const auto pipeline = summing(0);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(sum_by(*pipeline, 3), 6);
    EXPECT_EQ(sum_by(*pipeline, 4), 10);
  }
  EXPECT_EQ(pipeline->tuned_count(), 2);
  EXPECT_EQ(sum_by(*pipeline, 4, 0, 5), 10);
}

TEST_F(Tuners, LeaveColdCodeAlone) {
  const auto pipeline = summing(1e9);
  for (int round = 0; round < 10; ++round) EXPECT_EQ(sum_by(*pipeline, 3), 6);
  EXPECT_EQ(pipeline->tuned_count(), 0);
}

TEST_F(Tuners, DoNotGiveASmallerBufferToCodeThatCountsOnItsSize) {
  const auto pipeline = summing(0);
  EXPECT_EQ(sum_by(*pipeline, 8), 36);
  write_buffer(descriptor(0), std::as_writable_bytes(input.first(2)));
  EXPECT_EQ(sum_by(*pipeline, 8), 3);
}

TEST_F(Tuners, StopFollowingANumberThatKeepsChanging) {
  const auto pipeline = summing(0);
  for (uint32_t frame = 0; frame < 100; ++frame) ASSERT_EQ(sum_by(*pipeline, 3, frame), 6 + frame);
  EXPECT_EQ(pipeline->tuned_count(), 9);
}

}  // namespace
}  // namespace tepui::runtime::host

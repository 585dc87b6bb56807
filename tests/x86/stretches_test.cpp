// Between two barriers, the subgroups that have no work are left out, and no others.
#include <numeric>
#include <random>

#include "x86/harness.hpp"

namespace tepui::test {
namespace {

/// A test of the invocation's number against some `k`, in GLSL and in C++.
struct Guard {
  std::string_view text;
  bool (*holds)(uint32_t lane, uint32_t k);
};
constexpr Guard kGuards[] = {
    {"lane < K", [](uint32_t lane, uint32_t k) { return lane < k; }},
    {"lane <= K", [](uint32_t lane, uint32_t k) { return lane <= k; }},
    {"lane >= K", [](uint32_t lane, uint32_t k) { return lane >= k; }},
    {"lane == K", [](uint32_t lane, uint32_t k) { return lane == k; }},
    {"2 * lane + 1 < K", [](uint32_t lane, uint32_t k) { return 2 * lane + 1 < k; }},
    {"lane - 20 < K", [](uint32_t lane, uint32_t k) { return lane - 20 < k; }},
    {"int(lane) - 20 < int(K)", [](uint32_t lane, uint32_t k) { return lane < k + 20; }},
    {"lane << 27 < K", [](uint32_t lane, uint32_t k) { return lane << 27 < k; }},
    {"lane % 24 < K", [](uint32_t lane, uint32_t k) { return lane % 24 < k; }},
    {"lane < K || lane == 50", [](uint32_t lane, uint32_t k) { return lane < k || lane == 50; }},
    {"lane < K && lane % 2 == 0", [](uint32_t lane, uint32_t k) { return lane < k && lane % 2 == 0; }}};

constexpr uint32_t kStretchedLanes = 96, kStretchedSteps = 5;

/// Each step reads one row of `y`, and writes the next row or the invocation's own sum.
class StretchedProgram {
 public:
  explicit StretchedProgram(uint32_t seed) : random_(seed) {
    std::iota(rows.begin(), rows.end(), 1);
    expected = rows;
    for (uint32_t step = 0; step < kStretchedSteps; ++step) add_step(step);
  }

  std::string glsl() const {
    return format(R"(
      layout(local_size_x = {}) in;
      layout(binding = 0) coherent buffer Rows {{ uint y[][gl_WorkGroupSize.x]; }};
      void main() {{ uint lane = gl_LocalInvocationID.x, sum = 0; {} }})",
                  kStretchedLanes, body_);
  }

  std::vector<uint32_t> rows = std::vector<uint32_t>(size_t{kStretchedSteps + 1} * kStretchedLanes), expected;

 private:
  void add_step(uint32_t step) {
    const Guard& guard = kGuards[random_() % std::size(kGuards)];
    const auto k = static_cast<uint32_t>(random_() % (kStretchedLanes >> random_() % 4));
    const bool in_else = random_() % 4 == 0, stores = random_() % 3 != 0;
    body_ +=
        format("{{ const uint K = {}; if ({}) {} {} = sum * 3 + y[{}][{} - lane]; }} barrier();\n", k, guard.text,
               in_else ? "{} else" : "", stores ? format("y[{}][lane]", step + 1) : "sum", step, kStretchedLanes - 1);
    for (uint32_t lane = 0; lane < kStretchedLanes; ++lane) {
      if (guard.holds(lane, k) == in_else) continue;
      const uint32_t next_row = (step + 1) * kStretchedLanes;
      (stores ? expected[next_row + lane] : sums_[lane]) = sums_[lane] * 3 + expected[next_row - 1 - lane];
    }
  }

  std::mt19937 random_;
  std::array<uint32_t, kStretchedLanes> sums_ = {};
  std::string body_;
};

TEST(Stretches, GiveWhatEveryInvocationWould) {
  for (uint32_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    const StretchedProgram program(seed);
    in_every_mode(program.glsl(), [&](const cpu::Kernel& kernel) {
      std::vector<uint32_t> rows = program.rows;
      run(kernel, 1, {rows});
      EXPECT_EQ(rows, program.expected) << program.glsl();
    });
  }
}

/// Whether the loop of some stretch ends after that many of 8 subgroups.
bool has_stretch_for(uint32_t subgroups, std::string_view middle) {
  const cpu::Kernel kernel = compile(spirv_of(format(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) coherent buffer Out {{ uint y[]; }};
    void main() {{
      uint lane = gl_LocalInvocationID.x, kept = 0;
      y[lane] = 1;
      barrier();
      {}
      barrier();
      y[lane] += kept;
    }})",
                                                     middle)));
  return kernel.assembly.find(format("cmp dword ptr [rbp+16], {}\n\tlea rbp", subgroups - 1)) != std::string::npos;
}

TEST(Stretches, LeaveOutIdleSubgroupsUnlessTheyWaitOrKeepAValue) {
  EXPECT_TRUE(has_stretch_for(3, "if (lane < 20) y[lane] += y[lane + 32];"));
  EXPECT_FALSE(has_stretch_for(3, "if (lane < 20) y[lane] += y[lane + 32]; kept = y[99];"));
  EXPECT_FALSE(has_stretch_for(3, "if (lane < 20) y[lane] += y[lane + 32]; while (y[99] == 0) {}"));
}

}  // namespace
}  // namespace tepui::test

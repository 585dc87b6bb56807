// Code computes a word whose lanes are at known distances in lane 0 alone, so a wrong fact is a wrong result.
#include <random>

#include "x86/harness.hpp"

namespace tepui::test {
namespace {

constexpr uint32_t kSize = 32, kWorkgroups = 3, kLanesInAll = kSize * kWorkgroups, kFormulas = 150;
constexpr uint32_t kUniform = 0xfffffff0;

/// A formula in GLSL, and its value in each invocation.
struct Formula {
  std::string glsl;
  std::array<uint32_t, kLanesInAll> values = {};
};

template <class Value>
Formula formula_of(std::string glsl, Value value) {
  Formula formula = {.glsl = std::move(glsl)};
  for (uint32_t i = 0; i < kLanesInAll; ++i) formula.values[i] = value(i);
  return formula;
}

Formula random_formula(std::mt19937& random, int depth) {
  constexpr uint32_t kNumbers[] = {1, 2, 3, 4, 5, 7, 8, 12, 15, 16, 31, 33, 64, 0x10000000, 0xfffffffc};
  const uint32_t number = kNumbers[random() % std::size(kNumbers)], shift = random() % 6;
  if (depth == 0) {
    if (random() % 6 == 0) return formula_of("(u & 0xfc)", [](uint32_t) { return kUniform & 0xfc; });
    if (random() % 6 == 0) return formula_of(format("(u << {})", shift), [&](uint32_t) { return kUniform << shift; });
    return random() % 2 == 0 ? formula_of("i", [](uint32_t i) { return i; })
                             : formula_of("l", [](uint32_t i) { return i % kSize; });
  }
  const Formula a = random_formula(random, depth - 1);
  const Formula b = random() % 2 == 0 ? random_formula(random, depth - 1)
                                      : formula_of(format("{}u", number), [&](uint32_t) { return number; });
  const auto binary = [&](const char* sign, auto operation) {
    return formula_of(format("({} {} {})", a.glsl, sign, b.glsl),
                      [&](uint32_t i) { return operation(a.values[i], b.values[i]); });
  };
  switch (random() % 10) {
    case 0: return binary("+", std::plus());
    case 1: return binary("-", std::minus());
    case 2: return binary("*", std::multiplies());
    case 3: return binary("|", std::bit_or());
    case 4: return binary("^", std::bit_xor());
    case 5: return formula_of(format("({} << {})", a.glsl, shift), [&](uint32_t i) { return a.values[i] << shift; });
    case 6: return formula_of(format("({} >> {})", a.glsl, shift), [&](uint32_t i) { return a.values[i] >> shift; });
    case 7:
      return formula_of(format("uint(int({}) >> {})", a.glsl, shift),
                        [&](uint32_t i) { return static_cast<int32_t>(a.values[i]) >> shift; });
    case 8:
      return formula_of(format("uint({} < {})", a.glsl, b.glsl), [&](uint32_t i) { return a.values[i] < b.values[i]; });
    default: return binary("&", std::bit_and());
  }
}

TEST(LanePatterns, FormulasOfTheInvocationHaveTheirValuesInEveryLane) {
  for (const int depth : {2, 3, 4}) {
    std::mt19937 random(depth);
    std::vector<Formula> formulas;
    std::string glsl = format(R"(
      layout(local_size_x = {}) in;
      layout(binding = 0) buffer Results {{ uint u, results[]; }};
      void main() {{ uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationID.x;)",
                              kSize);
    for (uint32_t n = 0; n < kFormulas; ++n) {
      formulas.push_back(random_formula(random, depth));
      glsl += format("results[{} + i] = {};\n", n * kLanesInAll, formulas.back().glsl);
    }
    in_every_mode(glsl + "}", [&](const cpu::Kernel& kernel) {
      std::vector<uint32_t> results(1 + kFormulas * kLanesInAll, kUniform);
      run(kernel, kWorkgroups, {results});
      for (uint32_t n = 0; n < kFormulas; ++n)
        EXPECT_TRUE(
            std::ranges::equal(formulas[n].values, std::span(results).subspan(1 + n * kLanesInAll, kLanesInAll)))
            << formulas[n].glsl;
    });
  }
}

}  // namespace
}  // namespace tepui::test

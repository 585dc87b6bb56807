// Every algebraic rule is held against evaluate(): on all 8-bit integers or on edge values, and on special floats.
#include "ir/rules.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "ir/evaluate.hpp"
#include "ir/numbers.hpp"

namespace tepui::ir {
namespace {

using Bits = std::optional<uint64_t>;
constexpr Shape kBool{Kind::Bool, 1, 1}, kByte{Kind::Int, 8, 1}, kFloat{Kind::Float, 32, 1};

Shape shape_for(char letter, Shape result, Shape first) {
  if (letter == 'R' || letter == 'e' || letter == '*') return result;
  if (letter == '=') return first;
  return letter == 'B' ? kBool : letter == 'F' || letter == 'f' ? kFloat : kByte;
}

/// Runs one side of a rule, and notes the shape of each variable.
struct Runner {
  Match match{};
  std::array<Shape, Match::kVariables> shapes{};
  uint64_t computed = 0;

  Bits run(const PatternNode*& cursor, Shape shape) {
    const PatternNode node = *cursor++;
    if (node.role == PatternNode::Computed) return truncate(computed, shape.bits);
    if (node.role == PatternNode::Number)
      return shape.kind == Kind::Float ? from_double(node.number, 32) : truncate(node.number, shape.bits);
    if (node.role != PatternNode::Operation) {
      shapes[node.number] = shape;
      return match.bits[node.number];
    }
    const char* letters = info(node.op).signature + 2;
    const Shape first = shape_for(letters[0], shape, {});
    FixedVector<uint64_t, 3> operands;
    bool defined = true;
    for (int index = 0; index < node.number; ++index) {
      const Bits operand = run(cursor, shape_for(letters[index], shape, first));
      defined = defined && operand;
      operands.push_back(operand.value_or(0));
    }
    return defined ? evaluate(node.op, shape, first, operands) : std::nullopt;
  }

  Bits run(const Pattern& pattern) {
    const PatternNode* cursor = pattern.nodes.data();
    return run(cursor, match.result);
  }
};

std::vector<uint64_t> samples(Shape shape, bool exhaustive, Rule::Floats floats) {
  if (shape.kind == Kind::Other) return {0};
  if (shape.kind == Kind::Bool) return {0, 1};
  std::vector<uint64_t> values{0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 63, 64, 100, 126, 127, 128, 129, 240, 254, 255};
  if (shape.kind == Kind::Int && exhaustive) {
    values.resize(256);
    std::iota(values.begin(), values.end(), 0);
  }
  if (shape.kind == Kind::Int) return values;
  values.clear();
  for (const double real : {0.0, 1.0, -1.0, 0.25, 2.0, 3.0, -7.5, 0.1}) values.push_back(from_double(real, 32));
  for (const double real : {-0.0, 1e38, 1e-38, double{INFINITY}, -double{INFINITY}, double{NAN}})
    if (floats == Rule::Exact) values.push_back(from_double(real, 32));
  return values;
}

class RuleCheck {
 public:
  RuleCheck(const Rule& rule, Shape result) : rule_(rule) {
    runner_.match.result = result;
    runner_.match.shape = shape_for(info(rule.from.nodes[0].op).signature[2], result, {});
    runner_.run(rule.from);
    const bool exhaustive = std::ranges::count(runner_.shapes, Kind::Int, &Shape::kind) <= 2;
    for (size_t index = 0; index < Match::kVariables; ++index)
      samples_[index] = samples(runner_.shapes[index], exhaustive, rule.floats);
  }

  /// Returns how many assignments were compared.
  size_t assign(size_t variable = 0) {
    if (variable == Match::kVariables) return compare() ? 1 : 0;
    size_t count = 0;
    for (const uint64_t value : samples_[variable]) {
      runner_.match.bits[variable] = value;
      count += testing::Test::HasFailure() ? 0 : assign(variable + 1);
    }
    return count;
  }

 private:
  bool compare() {
    const Bits computed = rule_.condition ? rule_.condition(runner_.match) : 0;
    const Bits before = computed ? runner_.run(rule_.from) : std::nullopt;
    if (!before) return false;
    runner_.computed = *computed;
    const Bits after = runner_.run(rule_.to);
    if (after == before) return true;
    const bool is_close =
        after && rule_.floats == Rule::Fast &&
        std::abs(to_double(*after, 32) - to_double(*before, 32)) <= 1e-6 * std::abs(to_double(*before, 32));
    EXPECT_TRUE(is_close) << "on " << testing::PrintToString(runner_.match.bits);
    return true;
  }

  const Rule& rule_;
  Runner runner_;
  std::array<std::vector<uint64_t>, Match::kVariables> samples_;
};

TEST(Rules, AgreeWithEvaluation) {
  for (const Rule& rule : all_rules()) {
    const Op root = rule.from.nodes[0].op;
    SCOPED_TRACE(format("rule {} for {}", &rule - rules_for(root).data(), name_of(root)));
    const char kind = info(root).signature[0];
    EXPECT_GT(RuleCheck(rule, shape_for(kind, kBool, {})).assign(), 0U);
  }
}

TEST(Evaluate, KnowsTheEdgesOfIntegers) {
  EXPECT_EQ(evaluate(Op::SMod, kByte, kByte, {truncate(-7, 8), 3}), 2U);
  EXPECT_EQ(evaluate(Op::SRem, kByte, kByte, {truncate(-7, 8), 3}), 255U);
  EXPECT_EQ(evaluate(Op::SDiv, kByte, kByte, {128, 255}), std::nullopt);
  EXPECT_EQ(evaluate(Op::ShiftLeftLogical, kByte, kByte, {1, 8}), std::nullopt);
  EXPECT_EQ(evaluate(Op::FindSMsb, kByte, kByte, {255}), 255U);
  EXPECT_EQ(evaluate(Op::BitFieldSExtract, kByte, kByte, {0x60, 4, 3}), 254U);
  EXPECT_EQ(evaluate(Op::ConvertFToU, kByte, kFloat, {from_double(256, 32)}), std::nullopt);
}

TEST(Numbers, EveryHalfSurvivesTheTripAndTiesGoToEven) {
  for (uint64_t half = 0; half <= UINT16_MAX; ++half) {
    const double real = to_double(half, 16);
    constexpr uint64_t kQuiet = 0x200;
    ASSERT_EQ(from_double(real, 16), std::isnan(real) ? half | kQuiet : half);
  }
  EXPECT_EQ(to_double(from_double(2049, 16), 16), 2048);
  EXPECT_EQ(to_double(from_double(2051, 16), 16), 2052);
  EXPECT_EQ(to_double(from_double(65520, 16), 16), INFINITY);
}

}  // namespace
}  // namespace tepui::ir

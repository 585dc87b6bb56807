#include "analyses/interval.hpp"

#include <gtest/gtest.h>

#include <random>

#include "ir/evaluate.hpp"

namespace tepui::analyses {
namespace {

bool contains(Interval values, uint32_t word) {
  return static_cast<uint32_t>(word - values.low) <= values.high - values.low;
}

class RandomIntervals {
 public:
  Interval next() {
    constexpr int64_t kCentres[] = {0, 0, 0, 32, 255, 65536, INT32_MAX, 0xfffffff0};
    const int64_t low = kCentres[random_() % std::size(kCentres)] + number_of_any_size() / 2 - random_() % 4;
    return Interval::between(low, low + (random_() % 2 == 0 ? 0 : number_of_any_size()));
  }
  uint32_t member_of(Interval values) {
    if (random_() % 2 == 0) return static_cast<uint32_t>(random_() % 2 == 0 ? values.low : values.high);
    return static_cast<uint32_t>(values.low + static_cast<int64_t>(random_()) % (values.high - values.low + 1));
  }

 private:
  int64_t number_of_any_size() { return static_cast<int64_t>(uint64_t{random_()} >> random_() % 48); }

  std::mt19937 random_{1};
};

TEST(Interval, HasEveryResultOfItsMembers) {
  constexpr ir::Shape kWord = {.kind = ir::Kind::Int, .bits = 32, .length = 1};
  constexpr ir::Shape kTruth = {.kind = ir::Kind::Bool, .bits = 1, .length = 1};
  using enum ir::Op;
  RandomIntervals random;
  for (const ir::Op op : {IAdd,
                          ISub,
                          IMul,
                          UDiv,
                          ShiftLeftLogical,
                          ShiftRightLogical,
                          ShiftRightArithmetic,
                          BitwiseAnd,
                          BitwiseOr,
                          BitwiseXor,
                          UMin,
                          UMax,
                          SMin,
                          SMax,
                          IEqual,
                          INotEqual,
                          ULessThan,
                          UGreaterThanEqual,
                          SLessThanEqual,
                          SGreaterThan}) {
    const bool is_test = op == IEqual || op == INotEqual || ordering_of(op);
    for (int round = 0; round < 3000; ++round) {
      const Interval a = random.next(), b = random.next();
      const uint64_t x = random.member_of(a), y = random.member_of(b);
      ASSERT_TRUE(contains(either(a, b), x) && contains(either(a, b), y));
      ASSERT_TRUE(contains(a.as_signed(), x) && contains(a.as_unsigned(), x));
      const std::optional<uint64_t> result = ir::evaluate(op, is_test ? kTruth : kWord, kWord, {x, y});
      if (!result) continue;
      ASSERT_TRUE(contains(result_of(op, a, b), *result)) << name_of(op) << ' ' << x << ' ' << y;
    }
  }
}

TEST(Interval, KeepsSmallNumbersOfEitherSignSmall) {
  using enum ir::Op;
  const Interval scaled = result_of(IMul, Interval::between(-4, 4), Interval::only(-8)).as_signed();
  EXPECT_EQ(scaled.low, -32);
  EXPECT_EQ(scaled.high, 32);
  EXPECT_EQ(result_of(SMax, scaled, Interval::only(0)).as_unsigned().high, 32);
  EXPECT_EQ(result_of(BitwiseAnd, Interval::between(512, 519), Interval::only(~63U)).single(), 512U);
}

}  // namespace
}  // namespace tepui::analyses

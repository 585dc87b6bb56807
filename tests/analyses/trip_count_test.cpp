#include <gtest/gtest.h>

#include <random>

#include "analyses/loops.hpp"
#include "common/ir_text.hpp"
#include "ir/numbers.hpp"
#include "support/format.hpp"

namespace tepui::analyses {
namespace {

struct Predicate {
  const char* name;
  bool (*holds)(int64_t a, int64_t b, uint64_t ua, uint64_t ub);
};
#define TEPUI_TEST_CASE(name, expression)                                                          \
  {                                                                                                \
    name, []([[maybe_unused]] int64_t a, [[maybe_unused]] int64_t b, [[maybe_unused]] uint64_t ua, \
             [[maybe_unused]] uint64_t ub) { return expression; }                                  \
  }
const Predicate kTests[] = {TEPUI_TEST_CASE("IEqual", a == b),        TEPUI_TEST_CASE("INotEqual", a != b),
                            TEPUI_TEST_CASE("SLessThan", a < b),      TEPUI_TEST_CASE("SLessThanEqual", a <= b),
                            TEPUI_TEST_CASE("SGreaterThan", a > b),   TEPUI_TEST_CASE("SGreaterThanEqual", a >= b),
                            TEPUI_TEST_CASE("ULessThan", ua < ub),    TEPUI_TEST_CASE("ULessThanEqual", ua <= ub),
                            TEPUI_TEST_CASE("UGreaterThan", ua > ub), TEPUI_TEST_CASE("UGreaterThanEqual", ua >= ub)};

/// `lines` define %again from %i, and %leave.
TripCount trips_of(const std::string& type, const std::string& first, const std::string& lines, bool leaves_if = true) {
  const ir::Module module =
      test::parse_body(format("%loop = Loop\n%i = Phi {0} {0}({1}) %again\n{2}\n%if = If %leave\nExit {3}\nElse\nExit "
                              "{4}\nEnd\nRepeat\nEnd\nReturn",
                              type, first, lines, leaves_if ? "%loop" : "%if", leaves_if ? "%if" : "%loop"));
  return Loops(module, module.functions[0].code).all()[0].trips;
}

TEST(TripCount, MatchesRunningAnIntegerLoop) {
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    const uint32_t bits = round % 10 == 0 ? 16 : 8;
    const auto draw = [&] { return ir::truncate(random() % 2 == 0 ? random() : random() % 9 - 4, bits); };
    const uint64_t first = draw(), step = draw(), scale = draw(), offset = draw(), bound = draw();
    const bool subtracts = random() % 2 == 0, leaves_if = random() % 2 == 0, swapped = random() % 2 == 0,
               tests_next = random() % 2 == 0;
    const auto& test = kTests[random() % std::size(kTests)];

    uint64_t expected = TripCount::kUnbounded;
    for (uint64_t trip = 0, i = first; trip >> bits == 0 && expected == TripCount::kUnbounded; ++trip) {
      const uint64_t next = subtracts ? i - step : i + step;
      uint64_t a = ir::truncate((tests_next ? next : i) * scale + offset, bits), b = bound;
      if (swapped) std::swap(a, b);
      if (test.holds(ir::sign_extend(a, bits), ir::sign_extend(b, bits), a, b) == leaves_if) expected = trip;
      i = next;
    }
    const std::string type = format("u{}", bits), limit = format("{}({})", type, bound);
    const std::string lines = format(
        "%again = {1} {0} %i {0}({2})\n%m = IMul {0} {3} {0}({4})\n%t = IAdd {0} %m {0}({5})\n%leave = {6} bool {7} "
        "{8}",
        type, subtracts ? "ISub" : "IAdd", step, tests_next ? "%again" : "%i", scale, offset, test.name,
        swapped ? limit : "%t", swapped ? "%t" : limit);
    const TripCount found = trips_of(type, std::to_string(first), lines, leaves_if);
    ASSERT_EQ(found.count, expected) << first << "\n" << lines;
    ASSERT_TRUE(found.is_exact);
  }
}

TEST(TripCount, MatchesRunningAFloatLoop) {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    const float step = static_cast<float>(random() % 50 + 1) / 100, bound = static_cast<float>(random() % 10);
    uint64_t expected = 0;
    for (float x = 0; x < bound; x += step) ++expected;
    EXPECT_EQ(
        trips_of("f32", "0", format("%again = FAdd f32 %i f32({})\n%leave = FOrdLessThan bool %i f32({})", step, bound),
                 false)
            .count,
        expected);
  }
}

TEST(TripCount, FollowsTheArmThatTheCounterChooses) {
  const std::string lines = R"(
    %leave = UGreaterThanEqual bool %i u32(70)
    %takes_four = ULessThan bool %i u32(40)
    %which = If %takes_four
      %far = IAdd u32 %i u32(32)
      Exit %which
    Else
      %near = IAdd u32 %i u32(2)
      Exit %which
    End
    %again = Phi u32 %far %near)";
  EXPECT_EQ(trips_of("u32", "0", lines).count, 5);
}

TEST(TripCount, SolvesWideWrappingLoops) {
  EXPECT_EQ(trips_of("u32", "0", "%again = IAdd u32 %i u32(3)\n%leave = IEqual bool %i u32(1)").count, 2863311531U);
  EXPECT_EQ(trips_of("u64", "0", "%again = IAdd u64 %i u64(3)\n%leave = IEqual bool %i u64(1)").count,
            12297829382473034411U);
  EXPECT_FALSE(trips_of("u32", "0", "%again = IAdd u32 %i u32(2)\n%leave = IEqual bool %i u32(7)").is_bounded());
}

TEST(TripCount, AnOddStepMeetsEachNumberOf64BitsOnce) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 200; ++round) {
    const uint64_t first = random(), step = random() >> round % 64 | 1, trips = random();
    const std::string lines =
        format("%again = IAdd u64 %i u64({})\n%leave = IEqual bool %i u64({})", step, first + trips * step);
    EXPECT_EQ(trips_of("u64", std::to_string(first), lines).count, trips) << lines;
  }
}

}  // namespace
}  // namespace tepui::analyses

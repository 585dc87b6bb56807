// Generated programs must give through every target what the reference evaluator says.
//
// TEPUI_SEEDS=FIRST-LAST runs other seeds than the usual ones, and TEPUI_CHECKS=TEXT only the checks that have TEXT in
// their names. The first program that fails is printed in reduced form.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "generated/generate.hpp"
#include "generated/print.hpp"
#include "generated/reduce.hpp"
#include "generated/sweep.hpp"
#include "support/text.hpp"

namespace tepui::generated {
namespace {

std::string_view setting(const char* name, std::string_view usual) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : usual;
}

void expect_no_failures(std::string_view seeds, std::span<const Check> checks) {
  const std::vector<std::string_view> range = split(seeds, "-");
  ASSERT_FALSE(range.empty() || checks.empty());
  const Sweep result =
      sweep(parse_number<uint32_t>(range.front()).value(), parse_number<uint32_t>(range.back()).value(), checks);
  std::cout << result.summary << std::flush;
  if (!result.failures.empty()) ADD_FAILURE() << reduced(result.failures.front());
}

TEST(Generated, TargetsAgreeWithTheEvaluator) {
  std::vector<Check> checks;
  for (const Check& check : target_checks())
    if (check.name.find(setting("TEPUI_CHECKS", "")) != std::string::npos) checks.push_back(check);
  expect_no_failures(setting("TEPUI_SEEDS", "1-300"), checks);
}

// Mesa finds constant factors in these that Tepui does not.
TEST(Generated, HighProductsSurviveMesasFolding) {
  for (const char* seed : {"10522", "28134"}) expect_no_failures(seed, target_checks());
}

TEST(Generated, EvaluatorAgreesWithTheVulkanDevice) {
  expect_no_failures(setting("TEPUI_SEEDS", "1-30"), {&evaluator_check(), 1});
}

TEST(Generated, ASweepGoesOnPastCrashes) {
  const Check checks[] = {{"crashes", 2, 0, [](Subject&) -> std::string { std::_Exit(3); }},
                          {"fails", 3, 0, [](Subject&) { return "wrong"; }},
                          {"passes", 1, 0, [](Subject&) { return ""; }}};
  const Sweep result = sweep(1, 4, checks);
  EXPECT_EQ(split(result.summary, " \n"),
            split("crashes 2 programs, 2 failed: 2 4 fails 1 programs, 1 failed: 3 passes 4 programs, 0 failed", " "));
  ASSERT_EQ(result.failures.size(), 3);
  EXPECT_EQ(result.failures[0].fault, "the process ended with status 3");
}

TEST(Generated, ReductionKeepsOnlyWhatTheFailureNeeds) {
  const auto has_switch = [](const Program& program) { return print(program).find("switch") != std::string::npos; };
  uint32_t seed = 1;
  while (!has_switch(generate(seed))) ++seed;
  const Program program = reduce(generate(seed), has_switch);
  EXPECT_TRUE(has_switch(program));
  EXPECT_TRUE(program.globals.empty());
  for (const Function& function : program.functions) EXPECT_LE(function.body.size(), 1);
}

}  // namespace
}  // namespace tepui::generated

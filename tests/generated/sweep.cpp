#include "generated/sweep.hpp"

#include <iostream>
#include <utility>

#include "generated/generate.hpp"
#include "generated/isolate.hpp"
#include "generated/print.hpp"
#include "generated/reduce.hpp"
#include "support/error.hpp"

namespace tepui::generated {
namespace {

/// Stands in for the fault, where a check does not take a program.
constexpr std::string_view kNotTaken = "-";

/// Returns the fault, or an empty text.
std::string verdict(const Check& check, Subject& subject) {
  try {
    return check.takes(subject) ? check.run(subject) : std::string(kNotTaken);
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// Reduction must keep a fault's words, but changes its numbers.
std::string kind_of(std::string fault) {
  constexpr std::string_view kDiffer = "the results differ";
  constexpr size_t kKindLength = 60;
  if (fault.starts_with(kDiffer)) return std::string(kDiffer);
  std::erase_if(fault, [](char each) { return each >= '0' && each <= '9'; });
  return fault.substr(0, kKindLength);
}

/// Has glslang build its tables for programs like this one, so that each child process need not.
void load_front_end(Program program) {
  program.globals.clear();
  program.functions = {{.name = "main"}};
  Subject(std::move(program)).spirv();
}

struct Tally {
  uint32_t programs = 0;
  uint32_t failures = 0;
  std::string failing_seeds;
};

}  // namespace

Sweep sweep(uint32_t first_seed, uint32_t last_seed, std::span<const Check> checks) {
  std::vector<std::pair<uint32_t, const Check*>> tasks;
  for (uint32_t seed = first_seed; seed <= last_seed; ++seed)
    for (const Check& check : checks)
      if (seed % check.period == check.turn) tasks.emplace_back(seed, &check);

  std::optional<Subject> subject;
  std::optional<uint32_t> seed_of_subject;
  const auto perform = [&](size_t index) {
    const auto [seed, check] = tasks[index];
    if (std::exchange(seed_of_subject, seed) != seed) subject.emplace(generate(seed));
    return verdict(*check, *subject);
  };

  Sweep result;
  std::map<const Check*, Tally> tallies;
  const auto record = [&](size_t index, const std::string& fault) {
    const auto [seed, check] = tasks[index];
    Tally& tally = tallies[check];
    if (fault == kNotTaken) return;
    ++tally.programs;
    if (fault.empty()) return;
    ++tally.failures;
    tally.failing_seeds += format(" {}", seed);
    result.failures.push_back({seed, check, fault});
    std::cout << format("seed {}, {}: {}", seed, check->name, fault) << std::endl;
  };
  run_isolated(tasks.size(), perform, record);

  for (const Check& check : checks) {
    const Tally& tally = tallies[&check];
    result.summary += format("{:40} {:6} programs, {} failed{}{}\n", check.name, tally.programs, tally.failures,
                             tally.failures == 0 ? "" : ":", tally.failing_seeds);
  }
  return result;
}

std::string reduced(const Failure& failure) {
  std::string last_fault = failure.fault;
  const auto still_fails = [&](const Program& program) {
    bool fails = false;
    const auto perform = [&](size_t /*index*/) {
      Subject subject(program);
      return verdict(*failure.check, subject);
    };
    run_isolated(1, perform, [&](size_t /*index*/, const std::string& fault) {
      fails = kind_of(fault) == kind_of(failure.fault);
      if (fails) last_fault = fault;
    });
    return fails;
  };
  const Program whole = generate(failure.seed);
  load_front_end(whole);
  const Program program = reduce(whole, still_fails);
  return format("seed {}, {}, for {}: {}\n{}", failure.seed, failure.check->name, program.environment, last_fault,
                print(program));
}

}  // namespace tepui::generated

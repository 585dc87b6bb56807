// The ways in which a generated program is compiled and run, and its results checked.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "generated/evaluate.hpp"
#include "generated/patch.hpp"

namespace tepui::generated {

/// A program, with what all its checks share.
class Subject {
 public:
  explicit Subject(Program generated);

  /// Throws InvalidProgram if the program has no defined result.
  const Evaluation& expected(uint32_t subgroup_size);
  /// What glslang makes of the program.
  const Words& spirv();

  const Program program;

 private:
  std::map<uint32_t, Evaluation> evaluations_;
  Words spirv_;
};

struct Check {
  std::string name;
  /// It is run on the seeds that leave `turn` when divided by `period`. That keeps each seed cheap.
  uint32_t period = 1;
  uint32_t turn = 0;
  /// Returns what went wrong, or an empty text. Whatever it throws is a fault too.
  std::function<std::string(Subject&)> run;
  bool (*takes)(Subject&) = [](Subject&) { return true; };
};

/// The checks of Tepui's targets.
std::span<const Check> target_checks();
/// Runs glslang's own words on the Vulkan device, so Tepui's compiler has no part in it. That checks the evaluator.
const Check& evaluator_check();

}  // namespace tepui::generated

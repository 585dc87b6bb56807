#include "passes/runner.hpp"

#include <algorithm>

#include "ir/verify.hpp"

namespace tepui::passes {
namespace {

ConvergenceCheck::Allowed allowed_to(const Step& step) {
  if (step.kind == Step::Kind::Removes) return ConvergenceCheck::Allowed::Removing;
  if (step.kind == Step::Kind::Repeats) return ConvergenceCheck::Allowed::Repeating;
  return ConvergenceCheck::Allowed::Nothing;
}

}  // namespace

bool Runner::is_enabled(const Step& step) const {
  return step.kind == Step::Kind::Required || std::ranges::count(options_.disabled, step.name) == 0;
}

void Runner::finish(const Step& step, double milliseconds, std::optional<ConvergenceCheck>& check) {
  const std::string fault = check ? check->finish(allowed_to(step)) : "";
  if (options_.after_pass) options_.after_pass(step.name, module_, milliseconds / 1000);
  try {
    if (options_.verify_each) ir::verify(module_);
    if (!fault.empty()) fail("{}", fault);
  } catch (const InputError& error) {
    throw InternalError(format("internal error: after {}: {}", step.name, error.what()));
  }
}

}  // namespace tepui::passes

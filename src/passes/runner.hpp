// Runs the steps of a compile, the optimizer's and a target's alike, so that each can be switched off, timed, printed
// after and verified after.
#pragma once

#include <optional>
#include <string_view>

#include "passes/convergence_check.hpp"
#include "passes/options.hpp"
#include "support/stopwatch.hpp"

namespace tepui::passes {

struct Step {
  enum class Kind : uint8_t {
    Optimizes,  ///< Keeps each convergent operation single, and reached by the same invocations.
    Removes,    ///< The same, but may remove one whose result is not used.
    Repeats,    ///< The same, but may copy one for each call or iteration.
    Rewrites,   ///< May add, move or remove them, or does not work on the IR.
    Required,   ///< Likewise, and there is no result without it, so it cannot be switched off.
  };

  std::string_view name;
  Kind kind = Kind::Optimizes;
};

constexpr Step required(std::string_view name) { return {name, Step::Kind::Required}; }
constexpr Step rewriting(std::string_view name) { return {name, Step::Kind::Rewrites}; }

struct ModulePass {
  Step step;
  void (*run)(ir::Module&, const Options&);
};

/// A pass on one function. It returns whether it changed the code.
struct FunctionPass {
  Step step;
  bool (*run)(ir::Module&, ir::Code&, const CostModel&);
};

class Runner {
 public:
  Runner(ir::Module& module, const Options& options) : module_(module), options_(options) {}

  bool is_enabled(const Step& step) const;

  /// Calls `action`, unless the step is switched off.
  template <class Action>
  void run(const Step& step, Action action) {
    if (!is_enabled(step)) return;
    if (!options_.after_pass && !options_.verify_each) return action();
    std::optional<ConvergenceCheck> check;
    if (options_.verify_each && step.kind <= Step::Kind::Repeats) check.emplace(module_);
    const Stopwatch stopwatch;
    action();
    finish(step, stopwatch.milliseconds(), check);
  }

  bool run(const FunctionPass& pass, ir::Code& code, const CostModel& costs) {
    bool changed = false;
    run(pass.step, [&] { changed = pass.run(module_, code, costs); });
    return changed;
  }

  /// Runs a step that is required, and returns what it makes.
  template <class Action>
  auto make(const Step& step, Action action) {
    std::optional<decltype(action())> result;
    run(step, [&] { result.emplace(action()); });
    return std::move(result).value();
  }

 private:
  void finish(const Step& step, double milliseconds, std::optional<ConvergenceCheck>& check);

  ir::Module& module_;
  const Options& options_;
};

}  // namespace tepui::passes

#include "passes/pipeline.hpp"

#include <algorithm>

#include "analyses/call_graph.hpp"
#include "ir/verify.hpp"
#include "passes/passes.hpp"
#include "support/stopwatch.hpp"

namespace tepui::passes {
namespace {

template <class Function>
struct Pass {
  std::string_view name;
  Function* run;
};
using ModulePass = Pass<void(ir::Module&, const Options&)>;
using FunctionPass = Pass<bool(ir::Module&, ir::Code&, const CostModel&)>;
using UnrollingPass = Pass<bool(ir::Module&, ir::Code&, const Options&)>;  // It tells of its decisions.

constexpr std::string_view kInline = "inline";
constexpr ModulePass kSpecialize{"specialize", specialize};
constexpr ModulePass kStrip{"strip", strip};
constexpr ModulePass kLocalize{"localize", localize_private_variables};
constexpr ModulePass kDeadGlobals{"dead-globals", remove_dead_globals};
constexpr FunctionPass kSimplify{"simplify", simplify};
constexpr FunctionPass kPromote{"promote", promote_variables};
constexpr FunctionPass kCopies{"copies", propagate_copies};
constexpr FunctionPass kConstants{"constants", propagate_constants};
constexpr FunctionPass kMemory{"memory", forward_memory};
constexpr FunctionPass kControl{"control", simplify_control};
constexpr FunctionPass kGuard{"guard", guard_loops};
constexpr UnrollingPass kUnroll{"unroll", unroll_loops};
constexpr UnrollingPass kPartialUnroll{"partial-unroll", unroll_partially};
constexpr FunctionPass kHoist{"hoist", hoist_invariants};
constexpr FunctionPass kStrength{"strength", reduce_strength};
constexpr FunctionPass kMergeArrays{"merge-arrays", merge_arrays};
constexpr FunctionPass kDeadCode{"dead-code", remove_dead_code};

constexpr std::array kNames{kStrip.name,         kSpecialize.name,  kInline,          kLocalize.name, kPromote.name,
                            kCopies.name,        kConstants.name,   kMemory.name,     kControl.name,  kGuard.name,
                            kUnroll.name,        kSimplify.name,    kDeadCode.name,   kHoist.name,    kStrength.name,
                            kPartialUnroll.name, kMergeArrays.name, kDeadGlobals.name};

constexpr int kMaxRounds = 6;

class Pipeline {
 public:
  Pipeline(ir::Module& module, const Options& options) : module_(module), options_(options) {}

  void run() {
    if (options_.costs.flat) keep_one_entry_point(module_, options_);
    run(kStrip);
    run(kSpecialize);
    if (options_.level == Level::None && !options_.costs.flat) return;
    observe(kInline, [&] { inline_calls(module_, options_, [&](ir::Function& callee) { clean(callee.code); }); });
    if (options_.level == Level::None) return;
    run(kLocalize);
    for (ir::Function& function : module_.functions) {
      optimize(function.code);
      optimize_loops(function.code);
      run(kMergeArrays, function.code);
    }
    run(kDeadGlobals);
  }

  void run_on_wave_code() {
    ir::Code& code = module_.functions.front().code;
    run(kDeadCode, code);
    run(kHoist, code);
  }

 private:
  /// What is worth doing once for a callee, before it is copied many times.
  void clean(ir::Code& code) {
    if (options_.level == Level::None) return;
    if (!run(kPromote, code)) run(kSimplify, code);
    run(kDeadCode, code);
  }

  void optimize(ir::Code& code) {
    clean(code);
    for (int round = 0; round < kMaxRounds; ++round) {
      // The passes that work in place leave copies and invariant phis behind, which those that rebuild remove.
      bool in_place = run(kConstants, code);
      in_place |= run(kMemory, code);
      bool rebuilt = run(kCopies, code);
      rebuilt |= run(kControl, code);
      rebuilt |= run(kGuard, code);
      rebuilt |= run(kUnroll, code);
      rebuilt |= run(kPromote, code);
      if (!rebuilt && !in_place && round != 0) break;
      if (!rebuilt) run(kSimplify, code);
      run(kDeadCode, code);
    }
  }

  void optimize_loops(ir::Code& code) {
    bool changed = run(kHoist, code);
    changed |= run(kStrength, code);
    changed |= run(kPartialUnroll, code);
    if (changed) run(kDeadCode, code);
  }

  template <class Action>
  void observe(std::string_view name, Action action) {
    if (std::ranges::count(options_.disabled, name) != 0) return;
    if (!options_.after_pass && !options_.verify_each) return action();
    const Stopwatch stopwatch;
    action();
    if (options_.after_pass) options_.after_pass(name, module_, stopwatch.milliseconds() / 1000);
    try {
      if (options_.verify_each) ir::verify(module_);
    } catch (const InputError& error) {
      throw InternalError(format("internal error: after {}: {}", name, error.what()));
    }
  }

  void run(const ModulePass& pass) {
    observe(pass.name, [&] { pass.run(module_, options_); });
  }

  bool run(const FunctionPass& pass, ir::Code& code) {
    bool changed = false;
    observe(pass.name, [&] { changed = pass.run(module_, code, options_.costs); });
    return changed;
  }

  bool run(const UnrollingPass& pass, ir::Code& code) {
    bool changed = false;
    observe(pass.name, [&] { changed = pass.run(module_, code, options_); });
    return changed;
  }

  ir::Module& module_;
  const Options& options_;
};

}  // namespace

void optimize(ir::Module& module, const Options& options) { Pipeline(module, options).run(); }

void optimize_wave_code(ir::Module& module, const Options& options) {
  if (options.level != Level::None) Pipeline(module, options).run_on_wave_code();
}

std::span<const std::string_view> pass_names() { return kNames; }

}  // namespace tepui::passes

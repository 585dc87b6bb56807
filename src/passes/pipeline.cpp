#include "passes/pipeline.hpp"

#include <algorithm>

#include "analyses/call_graph.hpp"
#include "passes/legality.hpp"

namespace tepui::passes {
namespace {

using enum Step::Kind;

/// It takes all of the options, to tell of its decisions.
struct UnrollingPass {
  Step step;
  bool (*run)(ir::Module&, ir::Code&, const Options&);
};

constexpr Step kInline{"inline", Repeats};
constexpr ModulePass kSpecialize{{"specialize", Rewrites}, specialize};
constexpr ModulePass kStrip{{"strip", Rewrites}, strip};
constexpr ModulePass kLocalize{{"localize"}, localize_private_variables};
constexpr FunctionPass kCopiedOperands{{"copied-operands", Rewrites}, load_copied_operands};
constexpr FunctionPass kPromote{{"promote"}, promote_variables};
constexpr FunctionPass kCopies{{"copies"}, propagate_copies};
constexpr FunctionPass kConstants{{"constants"}, propagate_constants};
constexpr FunctionPass kGuard{{"guard"}, guard_loops};
constexpr UnrollingPass kUnroll{{"unroll", Repeats}, unroll_loops};
constexpr UnrollingPass kPartialUnroll{{"partial-unroll", Repeats}, unroll_partially};
constexpr FunctionPass kResolve{{"resolve", Rewrites}, resolve_resources};
constexpr FunctionPass kStrength{{"strength"}, reduce_strength};

constexpr std::array kSteps{kStrip.step,    kSpecialize.step,    kCopiedOperands.step, kInline,
                            kLocalize.step, kPromote.step,       kCopies.step,         kConstants.step,
                            kMemory.step,   kControl.step,       kGuard.step,          kUnroll.step,
                            kSimplify.step, kDeadCode.step,      kResolve.step,        kHoist.step,
                            kStrength.step, kPartialUnroll.step, kMergeArrays.step,    kDeadGlobals.step};

constexpr int kMaxRounds = 6;

class Pipeline {
 public:
  Pipeline(ir::Module& module, const Options& options) : module_(module), options_(options), runner_(module, options) {}

  void run() {
    if (options_.costs.flat) keep_one_entry_point(module_, options_);
    run(kStrip);
    run(kSpecialize);
    if (options_.level == Level::None && !options_.costs.flat) return;
    if (options_.level != Level::None)
      for (ir::Function& function : module_.functions) run(kCopiedOperands, function.code);
    runner_.run(kInline, [&] { inline_calls(module_, options_, [&](ir::Function& callee) { clean(callee.code); }); });
    if (options_.level == Level::None) return resolve_unoptimized();
    run(kLocalize);
    for (ir::Function& function : module_.functions) {
      optimize(function.code);
      if (run(kResolve, function.code)) optimize(function.code);
      optimize_loops(function.code);
      run(kMergeArrays, function.code);
    }
    run(kDeadGlobals);
  }

 private:
  /// No target can keep a pointer to a descriptor in a variable.
  void resolve_unoptimized() {
    if (std::ranges::any_of(module_.globals, [&](const ir::Inst& inst) { return is_static_resource(module_, inst); }))
      run(kLocalize);
    for (ir::Function& function : module_.functions) run(kResolve, function.code);
  }

  /// What is worth doing once for a callee, before it is copied many times.
  void clean(ir::Code& code) {
    if (options_.level == Level::None) return;
    if (!run(kPromote, code)) run(kSimplify, code);
    run(kDeadCode, code);
  }

  /// The phis of a loop that turned out never to repeat have become such copies.
  bool has_copies(const ir::Code& code) const {
    return std::ranges::any_of(code, [&](const ir::Inst& inst) {
      return inst.op == ir::Op::CopyObject && !has(inst.flags, ir::Flags::NonUniform | ir::Flags::Decorated) &&
             !module_.shape(inst.type).storage_only;
    });
  }

  static bool has_invariant_phis(const ir::Code& code) {
    for (ir::Value loop = code.find(ir::Op::Loop); loop; loop = code.find(ir::Op::Loop, loop.next()))
      for (const ir::Value phi : code.phis(loop))
        if (code[phi].operand(1) == phi || code[phi].operand(1) == code[phi].operand(0)) return true;
    return false;
  }

  void optimize(ir::Code& code) {
    // Promotion leaves invariant phis behind, and the passes that work in place leave copies. A rebuild removes both.
    clean(code);
    for (int round = 0; round < kMaxRounds; ++round) {
      bool in_place = run(kConstants, code);
      in_place |= run(kMemory, code);
      bool rebuilt = run(kCopies, code);
      const bool reshaped = run(kControl, code);
      rebuilt |= run(kGuard, code);
      rebuilt |= run(kUnroll, code);
      rebuilt |= run(kPromote, code);
      if (!rebuilt && !reshaped) {
        if (!in_place && !has_invariant_phis(code) && !has_copies(code)) return;
        run(kSimplify, code);
      }
      run(kDeadCode, code);
      if (rebuilt || in_place || has_copies(code)) continue;
      // A new shape of control flow alone gives the other passes next to nothing, unless it leads to yet another.
      if (!reshaped || !run(kControl, code)) return;
      run(kDeadCode, code);
    }
  }

  void optimize_loops(ir::Code& code) {
    bool changed = run(kHoist, code);
    changed |= run(kStrength, code);
    changed |= run(kPartialUnroll, code);
    if (changed) run(kDeadCode, code);
  }

  void run(const ModulePass& pass) {
    runner_.run(pass.step, [&] { pass.run(module_, options_); });
  }

  bool run(const FunctionPass& pass, ir::Code& code) { return runner_.run(pass, code, options_.costs); }

  bool run(const UnrollingPass& pass, ir::Code& code) {
    bool changed = false;
    runner_.run(pass.step, [&] { changed = pass.run(module_, code, options_); });
    return changed;
  }

  ir::Module& module_;
  const Options& options_;
  Runner runner_;
};

}  // namespace

void optimize(ir::Module& module, const Options& options) { Pipeline(module, options).run(); }

std::span<const Step> optimizer_steps() { return kSteps; }

}  // namespace tepui::passes

// Where a loop begins by testing an invariant condition, it leaves there in the first iteration or never. This pass
// makes that test once, in an If around the loop. Nothing is copied but the condition. Linear.
#include <algorithm>

#include "ir/effects.hpp"
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Op;
using ir::Value;

struct Guard {
  Value loop, test, exit;  // the Loop, its first If, and the Exit that is a whole arm of that

  bool leaves_if() const { return exit == test.next(); }
};

/// Marks in `varies` what the start of the loop computes from its phis.
std::optional<Guard> find_guard(const ir::Module& module, const ir::Code& code, Value loop, std::vector<bool>& varies) {
  const auto is_varying = [&](Value value) { return value.is_local() && value > loop && varies[value.index()]; };
  Value at = loop.next();
  for (; code[at].op == Op::Phi || code[at].op == Op::DebugInfo || ir::may_move(module, code, code[at]); at = at.next())
    varies[at.index()] = code[at].op == Op::Phi || std::ranges::any_of(code[at].operands(), is_varying);
  if (code[at].op != Op::If || is_varying(code[at].operand(0))) return std::nullopt;
  for (const Value first : {at.next(), code.region_end(at.next()).next()})
    if (code[first].op == Op::Exit && code[first].link == loop) return Guard{loop, at, first};
  return std::nullopt;
}

class Guarder {
 public:
  Guarder(ir::Module& module, const ir::Code& code)
      : module_(module),
        code_(code),
        builder_(module, ir::Builder::Mode::Simplify, code.size()),
        rewriter_(code, builder_) {}

  ir::Code run(std::span<const Guard> guards) {
    while (const Value at = rewriter_.next()) {
      const auto guard = std::ranges::lower_bound(guards, at, {}, &Guard::loop);
      if (code_[at].op == Op::Loop && guard != guards.end() && guard->loop == at)
        begin(*guard);
      else if (!open_.empty() && at == open_.back().guard.test)
        rewriter_.copy_if(at, module_.bool_constant(!open_.back().guard.leaves_if()));
      else if (!open_.empty() && at == code_[open_.back().guard.loop].link)
        end(at);
      else
        rewriter_.copy(at);
    }
    return builder_.finish();
  }

 private:
  struct Open {
    Guard guard;
    ir::Label label;
    std::vector<Value> results_if_skipped;
  };

  void begin(const Guard& guard) {
    rewriter_.bind_phis(guard.loop, rewriter_.map(rewriter_.edge_values(guard.loop)));
    for (const Value at : ir::Range{code_.phis(guard.loop).last, guard.test})
      if (code_[at].op != Op::DebugInfo) rewriter_.copy(at);
    const Value condition = rewriter_.map(code_[guard.test].operand(0));
    builder_.location = code_[guard.test].location;
    const ir::Label label = builder_.begin_if(guard.leaves_if() ? builder_.logical_not(condition) : condition);
    const ir::Values results = rewriter_.map(rewriter_.edge_values(guard.exit));
    open_.push_back({guard, label, {results.begin(), results.end()}});
    builder_.location = code_[guard.loop].location;
    rewriter_.copy(guard.loop);
  }

  void end(Value at) {
    const ir::Originals phis = code_[code_.phis(at)];
    const ir::Values of_loop = builder_.end(phis);
    if (builder_.reachable()) builder_.exit(open_.back().label, std::vector(of_loop.begin(), of_loop.end()));
    builder_.begin_else();
    builder_.exit(open_.back().label, open_.back().results_if_skipped);
    rewriter_.bind_phis(at, builder_.end(phis));
    open_.pop_back();
  }

  ir::Module& module_;
  const ir::Code& code_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  std::vector<Open> open_;
};

}  // namespace

bool guard_loops(ir::Module& module, ir::Code& code, const CostModel& costs) {
  if (!costs.flat) return false;
  std::vector<Guard> guards;
  std::vector<bool> varies(code.size());
  for (const Value at : code.positions())
    if (code[at].op == Op::Loop)
      if (const std::optional<Guard> guard = find_guard(module, code, at, varies)) guards.push_back(*guard);
  if (!guards.empty()) code = Guarder(module, code).run(guards);
  return !guards.empty();
}

}  // namespace tepui::passes

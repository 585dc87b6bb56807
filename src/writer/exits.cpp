#include "writer/exits.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace tepui::writer {
namespace {

using ir::Code;
using ir::Op;
using ir::Value;

/// The constructs around a position.
class Nest {
 public:
  struct Level {
    Value header;
    Value continue_scope;   // of a Loop
    Value loop, breakable;  // the innermost ones, this included
  };

  Nest(const Code& code, ScopeForm form) : code_(code), form_(form) {}

  /// `as_scope` is for an If that is written inside a Scope of its own.
  void open(Value header, bool as_scope) {
    Level level = levels_.back();
    const Op op = code_[header].op;
    const bool is_scope = op == Op::If ? as_scope : op == Op::Scope && header != level.continue_scope;
    if (is_scope || op == Op::Loop || op == Op::Switch) level.breakable = header;
    if (op == Op::Loop || (is_scope && form_ == ScopeForm::LoopOfOneTrip)) {
      level.loop = header;
      level.continue_scope = op == Op::Loop ? continue_scope(code_, header) : Value();
    }
    level.header = header;
    levels_.push_back(level);
  }
  void close() { levels_.pop_back(); }

  /// The construct that an exit to `target` has to stop at, or none if it can go all the way.
  Value obstacle(Value target) const {
    const Level& level = levels_.back();
    const bool direct =
        target == level.header || target == level.loop || target == level.breakable || target == level.continue_scope;
    if (direct) return {};
    return level.loop && level.loop > target ? level.loop : level.breakable;
  }
  bool is_innermost(Value header) const { return levels_.back().header == header; }

 private:
  const Code& code_;
  ScopeForm form_;
  std::vector<Level> levels_{1};
};

class Legalizer {
 public:
  Legalizer(ir::Module& module, const Code& code, ScopeForm form) : module_(module), code_(code), form_(form) {}

  /// Returns whether there is anything to do.
  bool survey() {
    Nest nest(code_, form_);
    bool needed = false;
    for (const Value at : code_.positions()) {
      const ir::Inst& inst = code_[at];
      if (opens_construct(inst.op)) nest.open(at, false);
      if (inst.op == Op::End) nest.close();
      if (inst.op != Op::Exit || nest.is_innermost(inst.link)) continue;
      if (code_[inst.link].op == Op::If) wrapped_.push_back(inst.link);
      needed |= code_[inst.link].op == Op::If || nest.obstacle(inst.link);
    }
    std::ranges::sort(wrapped_);
    return needed;
  }

  Code rewrite() {
    ir::Builder builder(module_, ir::Builder::Mode::Verbatim, code_.size());
    ir::Rewriter rewriter(code_, builder);
    Nest nest(code_, form_);
    detours_.resize(code_.size());
    while (const Value at = rewriter.next()) {
      const ir::Inst& inst = code_[at];
      if (inst.op == Op::Exit) {
        const ir::Values values = rewriter.map(rewriter.edge_values(at));
        leave(builder, rewriter, nest, inst.link, {values.begin(), values.end()});
      } else if (inst.op == Op::If && is_wrapped(at)) {
        const ir::Label scope = builder.begin_scope();
        rewriter.copy(at);
        rewriter.bind_label(at, scope);
      } else {
        if (inst.op == Op::End && is_wrapped(inst.link)) builder.end();
        rewriter.copy(at);
      }
      if (opens_construct(inst.op)) nest.open(at, is_wrapped(at));
      if (inst.op != Op::End) continue;
      nest.close();
      resume(builder, rewriter, nest, inst.link);
    }
    return builder.finish();
  }

 private:
  /// The exits to one target that stop at one obstacle. The flag is unset on the obstacle's other exits.
  struct Detour {
    Value target;
    ir::Cell flag;
    std::vector<ir::Cell> values;
  };

  bool is_wrapped(Value header) const { return std::ranges::binary_search(wrapped_, header); }

  void leave(ir::Builder& builder, ir::Rewriter& rewriter, const Nest& nest, Value target,
             const std::vector<Value>& values) {
    const Value obstacle = nest.obstacle(target);
    if (!obstacle) return builder.exit(rewriter.label(target), values);
    std::vector<Detour>& detours = detours_[obstacle.index()];
    auto detour = std::ranges::find(detours, target, &Detour::target);
    if (detour == detours.end()) {
      detour = detours.insert(
          detour, {target, builder.add_cell({.type = module_.bool_type(), .unset = module_.bool_constant(false)})});
      for (const Value value : values) detour->values.push_back(builder.add_cell({builder.type_of(value)}));
    }
    builder.set(detour->flag, module_.bool_constant(true));
    for (size_t index = 0; index < values.size(); ++index) builder.set(detour->values[index], values[index]);
    std::vector<Value> unused;
    for (const Value phi : code_.phis(code_[obstacle].link)) unused.push_back(module_.undef(code_[phi].type));
    builder.exit(rewriter.label(obstacle), unused);
  }

  /// Sends the lanes that stopped at `obstacle`, which has just ended, on their way.
  void resume(ir::Builder& builder, ir::Rewriter& rewriter, const Nest& nest, Value obstacle) {
    const std::vector<Detour> detours = std::move(detours_[obstacle.index()]);
    const bool has_own_exits = code_[code_[obstacle].link.next()].op != Op::Unreachable;
    for (const Detour& detour : detours) {
      const auto take = [&](ir::Cell cell) {
        builder.release(cell);
        return builder.get(cell);
      };
      std::vector<Value> values(detour.values.size());
      std::ranges::transform(detour.values, values.begin(), take);
      const Value flag = take(detour.flag);
      if (!has_own_exits && &detour == &detours.back()) return leave(builder, rewriter, nest, detour.target, values);
      const ir::Label guard = builder.begin_if(flag);
      leave(builder, rewriter, nest, detour.target, values);
      builder.begin_else();
      builder.exit(guard);
      builder.end();
    }
  }

  ir::Module& module_;
  const Code& code_;
  ScopeForm form_;
  std::vector<Value> wrapped_;                // the Ifs that are left from within other constructs
  std::vector<std::vector<Detour>> detours_;  // by obstacle
};

}  // namespace

Value skip_debug(const Code& code, Value at) {
  while (code[at].op == Op::DebugInfo) at = at.next();
  return at;
}

bool is_guard(const Code& code, Value at) {
  if (code[at].op != Op::If) return false;
  const Value first = skip_debug(code, at.next());
  if (code[first].op != Op::Exit) return false;
  const Value second = skip_debug(code, first.next().next());
  return code[second].op == Op::Exit && (code[first].link == at) != (code[second].link == at);
}

Value continue_scope(const Code& code, Value loop) {
  const Value repeat = code[loop].link.previous();
  Value scope;
  for (Value at = loop.next(); at < repeat; at = (opens_construct(code[at].op) ? code[at].link : at).next())
    if (code[at].op == Op::Scope) scope = at;
  if (!scope) return {};

  // What follows it may not be left, but for one break just before the back edge.
  bool in_last_guard = false;
  for (const Value at : ir::Range{code[scope].link, repeat}) {
    const ir::Inst& inst = code[at];
    in_last_guard |= is_guard(code, at) && skip_debug(code, code.phis(inst.link).last) == repeat;
    const bool leaves = is(inst.op, ir::Trait::Terminator) && (!inst.link || inst.link <= loop);
    if (leaves && !(in_last_guard && inst.link == loop)) return {};
  }
  return scope;
}

void legalize_exits(ir::Module& module, Code& code, ScopeForm form) {
  // One round can dissolve a Scope and so change which one is a loop's continue target; the next sees that.
  while (true) {
    Legalizer legalizer(module, code, form);
    if (!legalizer.survey()) return;
    code = legalizer.rewrite();
  }
}

}  // namespace tepui::writer

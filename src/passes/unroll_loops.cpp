// Unrolls loops whose trip count is known or bounded. A full unrolling is a Scope for the breaks with one copy of the
// body after another, which the builder folds as they come; a partial one keeps the loop around a few copies, and the
// limiting test in the one where it can fail. Linear in the result.
#include <algorithm>
#include <bit>

#include "analyses/loops.hpp"
#include "ir/effects.hpp"
#include "ir/rewriter.hpp"
#include "passes/legality.hpp"
#include "passes/passes.hpp"
#include "support/format.hpp"

namespace tepui::passes {
namespace {

using analyses::Loop;
using ir::Inst;
using ir::Op;
using ir::Value;

constexpr uint64_t kMaxRequestedSize = 100'000;  // of one loop that has to be unrolled
constexpr uint64_t kMaxGrowth = 400'000;         // of a function
constexpr uint64_t kLargeFunction = 30'000;      // past this, growth costs more than a loop's counter and tests do
constexpr uint64_t kMaxTrips = 4096;
constexpr uint32_t kMaxPartialCopies = 8;
constexpr uint32_t kLoopOverhead = 3;  // what SPIR-V needs for a loop beyond the IR's markers

bool has_hint(const Inst& loop, spv::LoopControlMask hint) {
  return loop.literal_count != 0 && (loop.literal(0) & static_cast<uint32_t>(hint)) != 0;
}

/// If there is one, it takes the place of the cost model's limits.
using Allowance = std::function<uint32_t(ir::Range)>;

struct Plan {
  const Loop* loop = nullptr;
  uint32_t copies = 0;
  bool is_full = false;
};

struct Verdict {
  bool unrolls = false;
  const char* reason = "";  // a pattern for the size, the limit, and how they compare
  uint64_t size = 0, limit = 0;
};

void announce(const Options& options, const ir::Code& code, const Loop& loop, LoopDecision::Outcome outcome,
              const Verdict& verdict) {
  if (!options.on_loop_decision) return;
  const std::string_view comparison = verdict.size <= verdict.limit ? "is within" : "is over";
  options.on_loop_decision(
      {code[loop.header].location, loop.trips.count, loop.trips.is_exact, outcome,
       tepui::vformat(verdict.reason, fmt::make_format_args(verdict.size, verdict.limit, comparison))});
}

/// Decides which loops to unroll fully, inner ones first.
class Planner {
 public:
  Planner(const ir::Module& module, const ir::Code& code, const Options& options, const Allowance& allowance)
      : module_(module),
        code_(code),
        options_(options),
        allowance_(allowance),
        costs_(options.costs),
        folds_in_(code.size()),
        sizes_(code.size()),
        leaves_no_loop_(code.size()) {}

  std::vector<Plan> plan(const analyses::Loops& loops) {
    std::vector<Plan> plans;
    uint64_t growth = 0;
    for (auto loop = loops.all().rbegin(); loop != loops.all().rend(); ++loop) {
      const Estimate estimate = estimated(*loop);
      sizes_[loop->header.index()] = estimate.rolled;
      Verdict verdict = judge(*loop, estimate);
      // Copying costs what is folded away too.
      const uint64_t work = (estimate.rolled + loop->body().size()) * loop->trips.count;
      if (verdict.unrolls && code_.size() > kLargeFunction && grows_for_little(*loop, estimate))
        verdict = {false, "the function is too large already"};
      if (verdict.unrolls && growth + work > kMaxGrowth + code_.size() * 8)
        verdict = {false, "unrolling other loops has used up the room that the function has to grow"};
      announce(options_, code_, *loop, verdict.unrolls ? LoopDecision::Outcome::Unrolled : LoopDecision::Outcome::Kept,
               verdict);
      if (!verdict.unrolls) continue;
      growth += work;
      sizes_[loop->header.index()] = estimate.unrolled;
      leaves_no_loop_[loop->header.index()] = !estimate.holds_loop;
      plans.push_back({&*loop, static_cast<uint32_t>(loop->trips.count + 1), true});
    }
    std::ranges::reverse(plans);
    return plans;
  }

 private:
  struct Estimate {
    uint64_t rolled = kLoopOverhead, unrolled = 0;
    bool indexes_array = false;      // a local one, by a value that becomes constant
    bool indexes_resources = false;  // the same for an array that Vulkan does not allow to be local
    bool holds_loop = false;         // one that stays
  };

  Verdict judge(const Loop& loop, const Estimate& estimate) const {
    const uint64_t size = estimate.unrolled;
    if (!loop.trips.is_bounded()) return {false, "none of its exits depends only on constants and a counter"};
    if (loop.trips.count > kMaxTrips) return {false, "no loop of more than {1} trips is unrolled", size, kMaxTrips};
    if (loop.trips.count == 0) return {true, "it never repeats"};
    if (estimate.indexes_resources && size <= kMaxRequestedSize) return {true, "it indexes a local array of resources"};
    if (options_.legalizes && size <= kMaxRequestedSize && holds_illegal_code(loop))
      return {true, "it holds code that SPIR-V can express only with constants"};
    if (has_hint(code_[loop.header], spv::LoopControlMask::DontUnroll))
      return {false, "it is marked not to be unrolled"};
    const auto within = [&](uint64_t limit, const char* reason) { return Verdict{size <= limit, reason, size, limit}; };
    if (allowance_) return within(allowance_(loop.body()), "unrolled size {0} {2} the limit of {1}");
    const bool is_hinted = has_hint(code_[loop.header], spv::LoopControlMask::Unroll);
    // Copies of an inner loop save next to nothing, and each would then have the hint's allowance to itself.
    if (is_hinted && (estimate.indexes_array || !estimate.holds_loop))
      return within(hinted_limit(estimate),
                    "unrolled size {0} {2} the limit of {1} for a loop that is marked to be unrolled");
    const uint64_t limit = std::max(costs_.unroll_size, estimate.indexes_array ? costs_.unroll_indexing_size : 0);
    if (estimate.rolled > limit)
      return within(estimate.rolled, "unrolled size {0} {2} the limit of {1}, its size as a loop");
    if (limit > costs_.unroll_size)
      return within(limit, "unrolled size {0} {2} the limit of {1} for a loop that indexes a local array");
    return within(limit, is_hinted
                             ? "unrolled size {0} {2} the limit of {1}; a hint does not count around a loop that stays"
                             : "unrolled size {0} {2} the limit of {1}");
  }

  /// Whether unrolling makes it larger, and saves no more than its counter and its tests.
  bool grows_for_little(const Loop& loop, const Estimate& estimate) const {
    return estimate.unrolled > estimate.rolled && !estimate.indexes_array && !options_.legalizes &&
           !has_hint(code_[loop.header], spv::LoopControlMask::Unroll);
  }

  /// In SPIR-V a loop that stays keeps its hint, and the driver unrolls it.
  uint64_t hinted_limit(const Estimate& estimate) const {
    if (costs_.flat) return estimate.indexes_array ? kMaxRequestedSize : 1024;
    return estimate.indexes_array ? 1024 : 256;
  }

  /// An inner loop that is about to be unrolled does not count, since that may be enough.
  bool holds_illegal_code(const Loop& loop) const {
    for (Value at = loop.header.next(); at < loop.end; at = at.next()) {
      if (!why_illegal(module_, code_, at).empty()) return true;
      if (leaves_no_loop_[at.index()]) at = code_[at].link;
    }
    return false;
  }

  bool folds(const Loop& loop, Value value) const {
    return value.is_local() ? folds_in_[value.index()] == loop.header
                            : module_.is_constant(value) || module_.is_read_only(value);
  }

  /// Whether it is a constant in each copy.
  bool becomes_constant(const Loop& loop, const Inst& inst) const {
    if (inst.op == Op::Load && ir::definition(module_, code_, ir::root_of(code_, inst.operand(0))).operand_count == 0)
      return false;
    if (inst.op == Op::WaveLoadConstant || inst.operand_count == 0) return false;
    return ir::may_move(module_, code_, inst) &&
           std::ranges::all_of(inst.operands(), [&](Value operand) { return folds(loop, operand); });
  }

  bool addresses_element(const Loop& loop, const Inst& inst) const {
    if (!ir::is_access_chain(inst.op) || !inst.operand(0).is_local() || code_[inst.operand(0)].op != Op::Variable)
      return false;
    const ir::Values indices = inst.operands().subspan(1);
    return std::ranges::any_of(indices, &Value::is_local) &&
           std::ranges::all_of(indices, [&](Value index) { return folds(loop, index); });
  }

  void note_indexing(const Inst& chain, Estimate& estimate) const {
    estimate.indexes_array = true;
    estimate.indexes_resources |= module_.shape(module_.pointee(code_[chain.operand(0)].type)).holds_handle;
  }

  Estimate estimated(const Loop& loop) {
    const ir::Range phis = code_.phis(loop.header);
    for (const Value phi : phis) {
      const Value again = code_[phi].operand(1);
      const auto is_known = [&](Value operand) { return operand == phi || module_.is_constant(operand); };
      if (module_.is_constant(code_[phi].operand(0)) && again.is_local() &&
          std::ranges::all_of(code_[again].operands(), is_known))
        folds_in_[phi.index()] = loop.header;
    }
    Estimate estimate;
    estimate.rolled += phis.size();
    for (Value at = phis.last; at < loop.end; at = at.next()) {
      const Inst& inst = code_[at];
      if (inst.op == Op::DebugInfo) continue;
      const uint64_t size = inst.op == Op::Loop ? sizes_[at.index()] : 1;
      const bool is_element = addresses_element(loop, inst);
      if (is_element || becomes_constant(loop, inst)) folds_in_[at.index()] = loop.header;
      if (is_element) note_indexing(inst, estimate);
      const bool stays_address =
          ir::is_access_chain(inst.op) && inst.operand(0).is_global() && module_[inst.operand(0)].operand_count == 0;
      const bool is_decided = is(inst.op, ir::Trait::Control) && inst.op != Op::Loop &&
                              (at == loop.limit.at || inst.link == loop.limit.at || inst.link == loop.header) &&
                              loop.limit.trips.is_exact;
      const bool vanishes = (folds(loop, at) && !stays_address) || is_decided || inst.op == Op::Repeat;
      estimate.rolled += size;
      if (!vanishes && loop.trips.count <= kMaxTrips)
        estimate.unrolled += size * (loop.trips.count + (at < loop.limit.at ? 1 : 0));
      if (inst.op != Op::Loop) continue;
      estimate.holds_loop |= !leaves_no_loop_[at.index()];
      for (const Value inner : ir::Range{at, inst.link})
        if (addresses_element(loop, code_[inner])) note_indexing(code_[inner], estimate);
      at = inst.link;
    }
    return estimate;
  }

  const ir::Module& module_;
  const ir::Code& code_;
  const Options& options_;
  const Allowance& allowance_;
  const CostModel& costs_;
  std::vector<Value> folds_in_;  // the loop whose unrolling makes it a constant
  std::vector<uint64_t> sizes_;  // of loops, as planned
  std::vector<bool> leaves_no_loop_;
};

class Unroller {
 public:
  Unroller(ir::Module& module, const ir::Code& code, const std::vector<Plan>& plans)
      : module_(module),
        code_(code),
        plans_(plans),
        builder_(module, ir::Builder::Mode::Simplify, 2 * code.size()),
        rewriter_(code, builder_) {}

  ir::Code run() {
    while (const Value at = rewriter_.next()) {
      const Inst& inst = code_[at];
      const Loop* loop = active_.empty() ? nullptr : active_.back().plan.loop;
      if (inst.op == Op::Loop) {
        begin(at);
      } else if (loop && at == loop->limit.at) {
        copy_limit(active_.back());
      } else if (loop && at == loop->end.previous()) {
        repeat(at);
      } else {
        if (loop && at == loop->end) active_.pop_back();
        rewriter_.copy(at);
      }
    }
    return builder_.finish();
  }

 private:
  struct Active {
    Plan plan;
    uint32_t copy = 0;
  };

  void begin(Value at) {
    const auto plan = std::ranges::lower_bound(plans_, at, {}, [](const Plan& each) { return each.loop->header; });
    if (plan == plans_.end() || plan->loop->header != at) return rewriter_.copy(at);
    active_.push_back({*plan});
    const ir::Values initial = rewriter_.map(rewriter_.edge_values(at));
    if (plan->is_full) rewriter_.bind_label(at, builder_.begin_scope());
    rewriter_.bind_phis(at, plan->is_full ? initial : rewriter_.copy_control(at, initial));
  }

  void repeat(Value at) {
    Active& active = active_.back();
    const ir::Values next = rewriter_.map(rewriter_.edge_values(at));
    if (++active.copy == active.plan.copies) {
      TEPUI_ASSERT(!active.plan.is_full);
      return builder_.repeat(next);
    }
    rewriter_.bind_phis(active.plan.loop->header, next);
    rewriter_.seek(active.plan.loop->header.next());
  }

  /// Decides the limiting test wherever the analysis knows its outcome.
  void copy_limit(const Active& active) {
    const analyses::Terminator& limit = active.plan.loop->limit;
    const bool is_last = active.copy == limit.trips.count % active.plan.copies;
    if (is_last ? !active.plan.is_full : !limit.trips.is_exact) return rewriter_.copy(limit.at);
    rewriter_.copy_if(limit.at, module_.bool_constant(is_last == limit.leaves_if));
  }

  ir::Module& module_;
  const ir::Code& code_;
  const std::vector<Plan>& plans_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  std::vector<Active> active_;
};

/// Decides the terminators that never leave.
bool remove_idle_exits(ir::Module& module, ir::Code& code, const analyses::Loops& loops) {
  bool changed = false;
  for (const Loop& loop : loops.all())
    for (const analyses::Terminator& terminator : loop.terminators) {
      if (!terminator.trips.is_exact || terminator.trips.count <= loop.trips.count) continue;
      code[terminator.at].operands()[0] = module.bool_constant(!terminator.leaves_if);
      changed = true;
    }
  return changed;
}

bool unroll_fully(ir::Module& module, ir::Code& code, const Options& options, const Allowance& allowance) {
  if (!code.contains(Op::Loop)) return false;
  const analyses::Loops loops(module, code);
  const bool had_idle_exits = remove_idle_exits(module, code, loops);
  if (!options.on_loop_decision &&
      std::ranges::none_of(loops.all(), [](const Loop& loop) { return loop.trips.count <= kMaxTrips; }))
    return had_idle_exits;
  const std::vector<Plan> plans = Planner(module, code, options, allowance).plan(loops);
  if (!plans.empty()) code = Unroller(module, code, plans).run();
  return had_idle_exits || !plans.empty();
}

}  // namespace

bool unroll_loops(ir::Module& module, ir::Code& code, const Options& options) {
  return unroll_fully(module, code, options, {});
}

bool unroll_loops_up_to(ir::Module& module, ir::Code& code, const std::function<uint32_t(ir::Range)>& allowance) {
  return unroll_fully(module, code, {}, allowance);
}

bool unroll_partially(ir::Module& module, ir::Code& code, const Options& options) {
  const CostModel& costs = options.costs;
  if (costs.partial_unroll_size == 0 || !code.contains(Op::Loop)) return false;
  const analyses::Loops loops(module, code);
  std::vector<Plan> plans;
  for (const Loop& loop : loops.all()) {
    if (!loop.trips.is_bounded() || !loop.limit.trips.is_exact ||
        has_hint(code[loop.header], spv::LoopControlMask::DontUnroll))
      continue;
    uint64_t size = 0;
    for (const Value at : loop.body())
      size += code[at].op == Op::Loop ? costs.partial_unroll_size : code[at].op != Op::DebugInfo;
    const uint64_t copies =
        std::bit_floor(std::min<uint64_t>({costs.partial_unroll_size / size, kMaxPartialCopies, loop.trips.count / 2}));
    if (copies <= 1) continue;
    plans.push_back({&loop, static_cast<uint32_t>(copies), false});
    announce(options, code, loop, LoopDecision::Outcome::PartlyUnrolled,
             {true, "each round has {0} copies of its small body", copies});
  }
  if (!plans.empty()) code = Unroller(module, code, plans).run();
  return !plans.empty();
}

}  // namespace tepui::passes

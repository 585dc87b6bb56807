#include "passes/convergence_check.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "ir/effects.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

/// A fraction of the invocations, modulo a prime.
class Share {
 public:
  constexpr Share() = default;
  constexpr explicit Share(uint64_t whole) : residue_(whole % kPrime) {}

  Share operator+(Share other) const { return Share(residue_ + other.residue_); }
  Share operator-(Share other) const { return Share(residue_ + kPrime - other.residue_); }
  Share operator*(Share other) const { return Share(residue_ * other.residue_); }
  /// By Fermat's little theorem. Dividing by zero gives zero.
  Share operator/(Share divisor) const {
    Share result = *this;
    for (uint64_t exponent = kPrime - 2; exponent != 0; exponent /= 2, divisor = divisor * divisor)
      if (exponent % 2 == 1) result = result * divisor;
    return result;
  }
  explicit operator bool() const { return residue_ != 0; }
  friend auto operator<=>(Share, Share) = default;

 private:
  static constexpr uint64_t kPrime = (uint64_t{1} << 31) - 1;
  uint64_t residue_ = 0;
};

/// Invocations in different iterations are not together, so being in a loop must show in a share.
constexpr Share kLoopFactor(1'000'003);

using DecidedArm = std::function<std::optional<uint32_t>(const Inst& branch)>;

uint32_t count_arms(const ir::Code& code, Value branch) {
  if (code[branch].op == Op::If) return 2;
  uint32_t arms = 0;
  for (Value marker = branch.next(); code[marker].op == Op::Case; marker = code.region_end(marker.next())) ++arms;
  return arms;
}

/// The share of each instruction of a function.
class Shares {
 public:
  Shares(const ir::Code& code, const DecidedArm& decided_arm) : code_(code), shares_(code.size()) {
    for (const Value at : code.positions()) {
      const Inst& inst = code[at];
      shares_[at.index()] = current_;
      if (opens_construct(inst.op)) open(at, decided_arm(inst));
      if (inst.op == Op::If || inst.op == Op::Else || inst.op == Op::Case) begin_arm();
      if (inst.op == Op::End) close();
      if (is(inst.op, ir::Trait::Terminator)) terminate(at);
    }
  }

  Share operator[](Value at) const { return shares_[at.index()]; }
  /// Whether an arm ends in Unreachable. A pass may assume that no invocation takes it, which shares cannot follow.
  bool reaches_unreachable() const { return reaches_unreachable_; }

 private:
  struct Open {
    Value header;
    Share entering, each_arm, leaving;
    std::optional<uint32_t> decided_arm;
    uint32_t arms_begun = 0;
  };

  void open(Value header, std::optional<uint32_t> decided_arm) {
    Open& added = open_.emplace_back(Open{.header = header, .entering = current_, .decided_arm = decided_arm});
    const Op op = code_[header].op;
    if (op != Op::If && op != Op::Switch) return;
    added.each_arm = current_ / Share(count_arms(code_, header));
    current_ = Share();
  }

  /// What fell through from the case before is still in `current_`.
  void begin_arm() {
    Open& branch = open_.back();
    const uint32_t arm = branch.arms_begun++;
    if (!branch.decided_arm)
      current_ = current_ + branch.each_arm;
    else if (branch.decided_arm == arm)
      current_ = current_ + branch.entering;
  }

  Open& target_of(const Inst& exit) { return *std::ranges::lower_bound(open_, exit.link, {}, &Open::header); }

  void terminate(Value at) {
    const Inst& inst = code_[at];
    if (inst.op == Op::Fallthrough) return;
    if (inst.op == Op::Exit) target_of(inst).leaving = target_of(inst).leaving + current_;
    if (inst.op == Op::Repeat && current_) add_later_iterations(at);
    reaches_unreachable_ |= inst.op == Op::Unreachable && current_;
    current_ = Share();
  }

  /// Each iteration has the same fraction of the one before, so all of them sum to a geometric series.
  void add_later_iterations(Value repeat) {
    const Open& loop = open_.back();
    const Share iterations = loop.entering / (loop.entering - current_);
    for (const Value at : ir::Range{loop.header.next(), repeat}) {
      Share& share = shares_[at.index()];
      const Inst& inst = code_[at];
      if (inst.op != Op::Exit) {
        share = share * iterations * kLoopFactor;
      } else if (inst.link <= loop.header) {
        target_of(inst).leaving = target_of(inst).leaving + share * iterations - share;
        share = share * iterations;
      }
    }
  }

  void close() {
    current_ = open_.back().leaving;
    open_.pop_back();
  }

  const ir::Code& code_;
  std::vector<Share> shares_;
  std::vector<Open> open_;
  Share current_{1};
  bool reaches_unreachable_ = false;
};

bool is_branch(Op op) { return op == Op::If || op == Op::Switch; }

}  // namespace

ConvergenceCheck::ConvergenceCheck(ir::Module& module)
    : module_(module),
      first_mark_(module.places.size()),
      outer_decisions_(std::exchange(module.decided_branches, &decisions_)) {
  const auto is_convergent = [&](const Inst& inst) { return ir::is_convergent(module, inst); };
  for (ir::Function& function : module.functions)
    if (std::ranges::any_of(function.code, is_convergent)) mark(function);
}

ConvergenceCheck::~ConvergenceCheck() { module_.decided_branches = outer_decisions_; }

void ConvergenceCheck::mark(ir::Function& function) {
  OriginId branch;
  for (Inst& inst : function.code) {
    if (inst.op == Op::End && is_branch(function.code[inst.link].op)) branch = origins_[branch].branch;
    if (!is_branch(inst.op) && !ir::is_convergent(module_, inst)) continue;
    const OriginId added =
        origins_.add({.location = inst.location, .op = inst.op, .function = function.id, .branch = branch});
    inst.location = module_.places.add(inst.location ? module_.places[inst.location] : ir::Place());
    if (is_branch(inst.op)) branch = added;
  }
  before_.push_back(function);
}

ConvergenceCheck::OriginId ConvergenceCheck::marked_by(ir::Location location) const {
  const bool is_mark = location && location.index() >= first_mark_ && location.index() - first_mark_ < origins_.size();
  return is_mark ? OriginId(location.index() - first_mark_) : OriginId();
}

ConvergenceCheck::OriginId ConvergenceCheck::origin_of(const Inst& inst) const {
  const OriginId id = marked_by(inst.location);
  return id && origins_[id].op == inst.op ? id : OriginId();
}

std::string ConvergenceCheck::finish(Allowed allowed) {
  record_fates();
  for (const ir::Function& before : before_) {
    const auto after = std::ranges::find(module_.functions, before.id, &ir::Function::id);
    if (after == module_.functions.end()) continue;
    if (allowed == Allowed::Repeating)
      compare_branches(after->code);
    else
      compare_shares(before.code, after->code, allowed);
  }
  unmark();
  return fault_;
}

void ConvergenceCheck::record_fates() {
  for (const ir::DecidedBranch& decision : decisions_) {
    const OriginId id = marked_by(decision.location);
    if (!id) continue;
    Origin& branch = origins_[id];
    branch.is_decided_both_ways |= branch.decided_arm && branch.decided_arm != decision.arm;
    branch.decided_arm = decision.arm;
  }
  for (const ir::Function& function : module_.functions)
    for (const Inst& inst : function.code)
      if (const OriginId id = origin_of(inst)) ++origins_[id].copies;
}

void ConvergenceCheck::compare_shares(const ir::Code& before, const ir::Code& after, Allowed allowed) {
  // Shares cannot follow a branch of which one copy was decided and another was not, as `guard` leaves its test.
  bool is_comparable = true;
  const Shares old_shares(before, [&](const Inst& header) -> std::optional<uint32_t> {
    if (!is_branch(header.op)) return std::nullopt;
    const Origin& branch = origins_[origin_of(header)];
    is_comparable &= !branch.is_decided_both_ways && !(branch.decided_arm && branch.copies != 0);
    return branch.decided_arm;
  });
  is_comparable &= !old_shares.reaches_unreachable();
  const Shares new_shares(after, [](const Inst&) { return std::nullopt; });

  std::map<OriginId, Share> survivors;
  std::set<std::pair<Op, Share>> stand_ins;
  for (const Value at : after.positions()) {
    const Inst& inst = after[at];
    if (!ir::is_convergent(module_, inst)) continue;
    if (!origin_of(inst)) report(inst, "is new");
    survivors[origin_of(inst)] = new_shares[at];
    stand_ins.emplace(inst.op, new_shares[at]);
  }
  for (const Value at : before.positions()) {
    const Inst& inst = before[at];
    if (!ir::is_convergent(module_, inst)) continue;
    const OriginId id = origin_of(inst);
    const uint32_t copies = origins_[id].copies;
    if (copies > 1) report(inst, "was copied, which splits the invocations that reach it");
    if (!is_comparable) continue;
    if (copies == 1 && survivors[id] != old_shares[at]) report(inst, "is reached by other invocations than before");
    if (copies != 0 || !old_shares[at] || is(inst.op, ir::Trait::Elementwise)) continue;
    const bool is_redundant = allowed == Allowed::Removing || stand_ins.contains({inst.op, old_shares[at]});
    if (!is_redundant || is(inst.op, ir::Trait::Effect))
      report(inst, "is gone, or was merged with one that other invocations reach");
  }
}

void ConvergenceCheck::compare_branches(const ir::Code& after) {
  std::vector<OriginId> open;
  for (const Inst& inst : after) {
    if (inst.op == Op::End && is_branch(after[inst.link].op)) open.pop_back();
    if (is_branch(inst.op)) open.push_back(origin_of(inst));
    // Inlined code with debug scopes has new locations, and so no marks.
    const OriginId id = ir::is_convergent(module_, inst) ? origin_of(inst) : OriginId();
    if (!id) continue;
    // From the inside out, the branches around the copy are those around its original, less any that were decided.
    auto around = open.rbegin();
    for (OriginId branch = origins_[id].branch; branch; branch = origins_[branch].branch) {
      if (around != open.rend() && (*around == branch || !*around))
        ++around;
      else if (!origins_[branch].decided_arm)
        report(inst, "has left its branch");
    }
    if (around != open.rend() && *around && origins_[*around].function == origins_[id].function)
      report(inst, "has moved into a branch");
  }
}

void ConvergenceCheck::unmark() {
  const auto restore = [&](ir::Location& location) {
    if (const OriginId id = marked_by(location)) location = origins_[id].location;
  };
  for (ir::Function& function : module_.functions)
    for (Inst& inst : function.code) restore(inst.location);
  // Inlining runs other passes within itself, and its own check must learn what they decided.
  for (ir::DecidedBranch& decision : decisions_) {
    restore(decision.location);
    if (outer_decisions_) outer_decisions_->push_back(decision);
  }
  if (module_.places.size() == first_mark_ + origins_.size()) module_.places.resize(first_mark_);
}

void ConvergenceCheck::report(const Inst& inst, std::string_view fault) {
  if (fault_.empty()) fault_ = format("{}Op{} {}", module_.prefix(inst.location), name_of(inst.op), fault);
}

}  // namespace tepui::passes

// Removes instructions, vector components and whole constructs that no effect depends on (Cytron et al., 1991, with
// control dependence read off the regions). A store to a local variable counts only once the variable is read, and so
// does one to shared memory in a module's only function. A loop that may be waiting for another invocation stays.
// Debug values keep nothing alive. Works in place, and is linear.
#include <algorithm>
#include <utility>

#include "ir/effects.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Trait;
using ir::Value;

using Lanes = uint16_t;
constexpr Lanes kAllLanes = 0xf;
/// Beside a value's live lanes: more of them coming alive takes another look at it.
constexpr Lanes kIsWatched = 0x10;

class DeadCodeRemover {
 public:
  DeadCodeRemover(ir::Module& module, ir::Code& code)
      : module_(module),
        code_(code),
        states_(code.size()),
        lanes_(code.size() + (module.functions.size() == 1 ? module.globals.size() : 0) + 1) {
    lanes_.back() = kAllLanes;
  }

  bool run() {
    for (size_t index = code_.size(); index-- > 0;) {
      const Value at = Value::local(index);
      lanes_[index] |= kIsWatched;
      state(at).owner = at;
      if (is(code_[at].op, Trait::Pure)) {
        state(at).parent = around_;
      } else {
        place(at);
        find_reason_to_live(at);
      }
      if (lanes_[index] == kIsWatched) continue;
      propagate(at);
      if (!pending_.empty()) propagate_pending();
    }
    const size_t before = code_.size();
    sweep();
    return code_.size() != before;
  }

 private:
  struct State {
    Value parent;  // the construct that it is directly in, or whose edges a phi merges
    Value owner;   // it stays if this lives: itself, or a construct
    /// A list of what lives as soon as its head does: the exits to a construct, or the stores to a variable.
    Value first_dependent, next_dependent;
    bool has_exit = false;
    bool may_use_dead_values = false;  // as debug information does, and what takes only some lanes of an operand
    bool is_bypassed = false;          // an insertion into a dead lane
  };

  State& state(Value at) { return states_[at.index()]; }

  /// It takes any value without a branch, since none could be predicted.
  Lanes& lanes_of(Value value) {
    const size_t slot = value.index() + states_.size() * (value.is_local() ? 0 : 1);
    return lanes_[std::min(slot, lanes_.size() - 1)];
  }
  bool is_used(Value value) { return (lanes_of(value) & kAllLanes) != 0; }
  bool is_live(Value value) { return !value.is_local() || is_used(value); }

  [[gnu::always_inline]] void mark(Value value, Lanes lanes = kAllLanes) {
    Lanes& live = lanes_of(value);
    if ((live & kIsWatched) != 0 && (lanes & ~live) != 0) pending_.push_back(value);
    live |= lanes;
  }

  [[gnu::noinline]] void mark_dependents(Value first) {
    for (Value dependent = first; dependent; dependent = state(dependent).next_dependent) mark(dependent);
  }

  [[gnu::noinline]] void propagate_pending() {
    while (!pending_.empty()) {
      const Value revived = pending_.back();
      pending_.pop_back();
      if (revived.is_local())
        propagate(revived);
      else
        mark_dependents(first_stores_[revived.index()]);
    }
  }

  void keep(Value at) { lanes_[at.index()] |= kAllLanes; }

  /// Has `at` live now, or as soon as `head` does, whose list starts at `first`.
  void depend(Value at, Value head, Value& first) {
    if (is_used(head))
      keep(at);
    else
      state(at).next_dependent = std::exchange(first, at);
  }

  /// Whether all that reads the variable names it, in this function.
  bool is_own_shared_memory(const Inst& variable) const {
    return variable.op == Op::Variable && module_.storage_class(variable.type) == spv::StorageClass::Workgroup &&
           module_.functions.size() == 1 && !module_.decoration(variable, spv::Decoration::Aliased) &&
           !module_.is_linked(variable) && !module_.has_capability(spv::Capability::VariablePointers);
  }

  /// Finds the parent, as the backward walk comes to an instruction.
  void place(Value at) {
    const Inst& inst = code_[at];
    if (opens_construct(inst.op)) {
      around_ = state(at).parent;
      if (inst.op == Op::Loop) loops_.pop_back();
      return;
    }
    state(at).parent = around_;
    state(at).may_use_dead_values = inst.op == Op::DebugInfo;
    if (is(inst.op, Trait::Control | Trait::Terminator) || inst.op == Op::DebugInfo)
      state(at).owner = inst.op == Op::End ? inst.link : around_;
    if (inst.op == Op::Phi) {
      if (at < phi_marker_)
        for (phi_marker_ = at; code_[phi_marker_].op == Op::Phi;) phi_marker_ = phi_marker_.previous();
      if (code_[phi_marker_].op == Op::End) state(at).parent = code_[phi_marker_].link;
    } else if (inst.op == Op::End) {
      state(inst.link).parent = std::exchange(around_, inst.link);
      if (code_[inst.link].op == Op::Loop) loops_.push_back(inst.link);
    }
  }

  void find_reason_to_live(Value at) {
    const Inst& inst = code_[at];
    if (inst.op == Op::Exit) {
      state(inst.link).has_exit = true;
      return depend(at, inst.link, state(inst.link).first_dependent);
    }
    // A loop that never ends does not make what follows it reachable.
    if (inst.op == Op::Loop && !state(at).has_exit) keep(at);
    if (!loops_.empty() && ir::may_be_awaited(module_, code_, inst)) mark(loops_.back());
    if (ir::may_remove(module_, code_, inst) && inst.op != Op::FunctionParameter) return;
    const bool is_plain_store = inst.op == Op::Store && ir::sharing_of(module_, code_, inst) != ir::Sharing::Volatile;
    const Value target = is_plain_store ? ir::root_of(code_, inst.operand(0)) : Value();
    if (target.is_local() && code_[target].op == Op::Variable) return depend(at, target, state(target).first_dependent);
    if (!target.is_global() || !is_own_shared_memory(module_[target])) return keep(at);
    first_stores_.resize(module_.globals.size());
    lanes_of(target) |= kIsWatched;
    depend(at, target, first_stores_[target.index()]);
  }

  uint32_t length(Value value) const { return module_.shape(ir::definition(module_, code_, value).type).length; }

  bool may_follow_lanes(const Inst& inst) const {
    return inst.op == Op::CompositeExtract || (inst.type && module_.shape(inst.type).length > 1);
  }

  /// Marks the lanes of its operands that the live lanes of a vector instruction come from. False for any other.
  bool propagate_lanes(const Inst& inst, Lanes live) {
    if (inst.op == Op::CompositeExtract && length(inst.operand(0)) != 0) {
      mark(inst.operand(0), 1 << inst.literal(0));
      return true;
    }
    const uint32_t own_length = module_.shape(inst.type).length;
    const Lanes all = (1 << own_length) - 1;
    if (own_length < 2) return false;
    if (inst.op == Op::CompositeInsert) {
      if ((live >> inst.literal(0) & 1) != 0) mark(inst.operand(0));
      mark(inst.operand(1), live & all & ~(1 << inst.literal(0)));
    } else if (inst.op == Op::CompositeConstruct) {
      for (const Value piece : inst.operands()) {
        mark(piece, live & ((1 << length(piece)) - 1));
        live >>= length(piece);
      }
    } else if (inst.op == Op::VectorShuffle && length(inst.operand(0)) != 0 && length(inst.operand(1)) != 0) {
      const uint32_t second = length(inst.operand(0));
      for (uint32_t lane = 0; lane < own_length; ++lane)
        if (const uint32_t source = inst.literal(lane); (live >> lane & 1) != 0 && source != UINT32_MAX)
          mark(inst.operand(source < second ? 0 : 1), 1 << (source < second ? source : source - second));
    } else if (inst.op == Op::Phi || (is(inst.op, Trait::Elementwise) && is(inst.op, Trait::Cheap))) {
      for (const Value operand : inst.operands()) mark(operand, length(operand) == own_length ? live : kAllLanes);
    } else {
      return false;
    }
    return true;
  }

  [[gnu::always_inline]] void propagate(Value at) {
    const Inst& inst = code_[at];
    State& own = state(at);
    mark(own.parent);
    if (own.first_dependent) mark_dependents(own.first_dependent);
    const Lanes live = lanes_[at.index()] & kAllLanes;
    if (may_follow_lanes(inst) && propagate_lanes(inst, live)) {
      own.may_use_dead_values = true;
      own.is_bypassed = inst.op == Op::CompositeInsert && (live >> inst.literal(0) & 1) == 0;
      return;
    }
    for (const Value operand : inst.operands()) mark(operand);
  }

  /// Inlining and splitting can leave a DebugDeclare with a pointer into a variable, which it may not have.
  bool is_declarable(Value operand) {
    return !operand.is_local() ||
           (is_live(operand) && (code_[operand].op == Op::Variable || code_[operand].op == Op::FunctionParameter));
  }

  void sweep() {
    for (const Value at : code_.positions()) {
      Inst& inst = code_[at];
      const State& own = state(at);
      const std::array dropped_or_kept{Op::Nop, inst.op};
      inst.op = dropped_or_kept[is_used(own.owner) ? 1 : 0];
      if (own.may_use_dead_values && inst.op != Op::Nop) repair(inst, own);
    }
    code_.compact();
  }

  void repair(Inst& inst, const State& own) {
    const bool declares = inst.op == Op::DebugInfo && !is_debug(inst, ir::DebugOp::Value);
    const auto is_fit = [&](Value operand) { return is_declarable(operand); };
    if (own.is_bypassed || (declares && !std::ranges::all_of(inst.operands(), is_fit)))
      inst.op = Op::Nop;
    else if (!declares)
      replace_dead_operands(inst);
  }

  void replace_dead_operands(Inst& inst) {
    for (Value& operand : inst.operands()) {
      while (operand.is_local() && state(operand).is_bypassed) operand = code_[operand].operand(1);
      if (is_live(operand)) continue;
      const ir::Type type = code_[operand].type;
      if (inst.op == Op::DebugInfo && (module_.shape(type).holds_handle || module_.shape(type).storage_only))
        return void(inst.op = Op::Nop);
      operand = module_.undef(type);
    }
  }

  ir::Module& module_;
  ir::Code& code_;
  std::vector<State> states_;
  /// The live lanes of the function's values, of the globals if it is the module's only one, and of all else.
  std::vector<Lanes> lanes_;
  std::vector<Value> first_stores_;  // of those that live as soon as a shared variable is used
  std::vector<Value> pending_;       // what came alive behind the one backward walk
  Value around_;                     // the innermost construct where that walk is
  Value phi_marker_;                 // what the last phi that it met follows
  std::vector<Value> loops_;         // those around it
};

}  // namespace

bool remove_dead_code(ir::Module& module, ir::Code& code, const CostModel& /*costs*/) {
  return DeadCodeRemover(module, code).run();
}

}  // namespace tepui::passes

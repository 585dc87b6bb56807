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

using Lanes = uint8_t;
constexpr Lanes kAllLanes = 0xf;

class DeadCodeRemover {
 public:
  DeadCodeRemover(ir::Module& module, ir::Code& code)
      : module_(module),
        code_(code),
        states_(code.size()),
        globals_(module.functions.size() == 1 ? module.globals.size() : 0) {}

  bool run() {
    for (size_t index = code_.size(); index-- > 0;) {
      const Value at = passed_ = Value::local(index);
      place(at);
      find_reason_to_live(at);
      if (state(at).live == 0) continue;
      propagate(at);
      while (!pending_.empty()) {
        const Value revived = pending_.back();
        pending_.pop_back();
        propagate(revived);
      }
    }
    const size_t before = code_.size();
    sweep();
    return code_.size() != before;
  }

 private:
  struct State {
    Value parent;  // the construct that it is directly in, or whose edges a phi merges
    /// A list of what lives as soon as its head does: the exits to a construct, or the stores to a variable.
    Value first_dependent, next_dependent;
    Lanes live = 0;
    bool has_exit = false;
    bool follows_lanes = false;  // so that some of its operands may be dead
    bool is_bypassed = false;    // an insertion into a dead lane
  };

  struct Global {
    Value first_store;  // of those that live as soon as it is used
    bool is_used = false;
  };

  State& state(Value at) { return states_[at.index()]; }
  bool is_live(Value value) { return !value.is_local() || state(value).live != 0; }

  void mark(Value value, Lanes lanes = kAllLanes) {
    if (!value.is_local()) {
      if (value.index() < globals_.size() && !globals_[value.index()].is_used) mark_global(globals_[value.index()]);
      return;
    }
    if ((lanes & ~state(value).live) == 0) return;
    state(value).live |= lanes;
    if (value >= passed_) pending_.push_back(value);
  }

  void mark_global(Global& global) {
    global.is_used = true;
    mark_dependents(global.first_store);
  }

  [[gnu::noinline]] void mark_dependents(Value first) {
    for (Value dependent = first; dependent; dependent = state(dependent).next_dependent) mark(dependent);
  }

  /// Has `at` live now, or as soon as the list from `first` does.
  void depend(Value at, bool lives_now, Value& first) {
    if (lives_now)
      state(at).live = kAllLanes;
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
    if (is(inst.op, Trait::Pure)) return;
    if (inst.op == Op::Exit) {
      state(inst.link).has_exit = true;
      return depend(at, is_live(inst.link), state(inst.link).first_dependent);
    }
    // A loop that never ends does not make what follows it reachable.
    if (inst.op == Op::Loop && !state(at).has_exit) state(at).live = kAllLanes;
    if (!loops_.empty() && ir::may_be_awaited(module_, code_, inst)) mark(loops_.back());
    if (ir::may_remove(module_, code_, inst) && inst.op != Op::FunctionParameter) return;
    const bool is_plain_store = inst.op == Op::Store && ir::sharing_of(module_, code_, inst) != ir::Sharing::Volatile;
    const Value target = is_plain_store ? ir::root_of(code_, inst.operand(0)) : Value();
    if (target.is_local() && code_[target].op == Op::Variable)
      depend(at, is_live(target), state(target).first_dependent);
    else if (target.is_global() && is_own_shared_memory(module_[target]))
      depend(at, globals_[target.index()].is_used, globals_[target.index()].first_store);
    else
      state(at).live = kAllLanes;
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

  void propagate(Value at) {
    const Inst& inst = code_[at];
    State& own = state(at);
    mark(own.parent);
    if (own.first_dependent) mark_dependents(own.first_dependent);
    const Lanes live = own.live;
    own.follows_lanes = may_follow_lanes(inst) && propagate_lanes(inst, live);
    own.is_bypassed = own.follows_lanes && inst.op == Op::CompositeInsert && (live >> inst.literal(0) & 1) == 0;
    if (!own.follows_lanes)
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
      const bool is_structure =
          (is(inst.op, Trait::Control | Trait::Terminator) && !opens_construct(inst.op)) || inst.op == Op::DebugInfo;
      const Value owner = inst.op == Op::End ? inst.link : state(at).parent;
      if (is_structure ? !is_live(owner) : !is_live(at) || state(at).is_bypassed) {
        inst.op = Op::Nop;
      } else if (inst.op == Op::DebugInfo && !is_debug(inst, ir::DebugOp::Value)) {
        if (!std::ranges::all_of(inst.operands(), [&](Value operand) { return is_declarable(operand); }))
          inst.op = Op::Nop;
      } else if (inst.op == Op::DebugInfo || state(at).follows_lanes) {
        replace_dead_operands(inst);
      }
    }
    code_.compact();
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
  std::vector<Global> globals_;  // only in a module's only function
  Value passed_;                 // how far one backward walk has come
  std::vector<Value> pending_;   // what came alive behind that
  Value around_;                 // the innermost construct there
  Value phi_marker_;             // what the last phi that it met follows
  std::vector<Value> loops_;     // those around it
};

}  // namespace

bool remove_dead_code(ir::Module& module, ir::Code& code, const CostModel& /*costs*/) {
  return DeadCodeRemover(module, code).run();
}

}  // namespace tepui::passes

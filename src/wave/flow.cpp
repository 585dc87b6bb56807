#include "wave/flow.hpp"

#include <algorithm>

namespace tepui::wave {
namespace {

using ir::Op;
using ir::Value;
using machine::Block;

/// An arm with at most this many instructions and blends runs even if no lane takes it.
constexpr size_t kShortArm = 8;

/// The mask, the accumulators and the values on their way to phis are variables, put into SSA form on the way.
struct Variable {
  Registers value;  ///< None while it is undefined.
  FlowTarget::Storage storage;
  /// For a phi's accumulator: the operand that it starts with, if any. An exit that brings this has nothing to blend.
  Value usual;
};
constexpr size_t kMask = 0;

/// The edges into a place that lies ahead.
struct Join {
  Block block;
  uint32_t edges = 0;
  std::vector<Registers> values;  ///< Of each variable, edge by edge.
  bool has_lanes = true;          ///< Every edge brings some.
};

struct Open {
  Value header;
  analyses::Divergence::Construct facts;
  size_t first_variable = 0, end_variable = 0;  ///< The gathered mask, then one for each phi at the end.
  Registers entry_mask, other_mask;
  Join other_arm, end;
  Value other_start;        ///< Of an If, until it is begun.
  bool has_exited = false;  ///< Some exit to it has been lowered.
  // Of a Loop:
  Block head;
  size_t first_phi = 0;
  std::vector<size_t> carried;
};

class Flow {
 public:
  Flow(const ir::Code& code, const analyses::Divergence& divergence, FlowTarget& target, machine::Function& function)
      : code_(code), divergence_(divergence), target_(target), function_(function) {}

  void run() {
    start(function_.add_block());
    variables_.push_back({target_.constant_mask(true), target_.mask_storage()});
    for (Value at = Value::local(0); at.index() < code_.size();) {
      Value stop = at;
      while (!is(code_[stop].op, ir::Trait::Control | ir::Trait::Terminator)) stop = stop.next();
      if (stop != at) target_.select({at, stop}, mask());
      at = control(stop);
    }
  }

 private:
  Registers& mask() { return variables_[kMask].value; }

  /// Returns where to go on.
  Value control(Value at) {
    const ir::Inst& inst = code_[at];
    function_.origin = at.index();
    switch (inst.op) {
      case Op::Scope: open(at); break;
      case Op::If: return begin_if(at);
      case Op::Loop: return begin_loop(at);
      case Op::Exit: exit(inst); break;
      case Op::Repeat: repeat(); break;
      case Op::Else:
      case Op::End: return open_.back().other_start ? begin_other_arm() : end();
      default:
        if (block_) give_way(open_.size());
    }
    return at.next();
  }

  // Blocks and joins

  void start(Block block) { function_.start_block(block_ = block); }

  /// The jump is put off, in case this is the only edge and the join comes next.
  void leave_for(Join& join, size_t variables, bool has_lanes) {
    for (size_t i = 0; i < variables; ++i) join.values.push_back(variables_[i].value);
    ++join.edges;
    join.has_lanes &= has_lanes;
    leaving_ = {std::exchange(block_, {}), &join};
  }

  void complete_jump() {
    const auto [from, join] = std::exchange(leaving_, {});
    if (!join) return;
    if (!join->block) join->block = function_.add_block();
    target_.jump(join->block, false);
    function_.add_edge(from, join->block);
  }

  /// Returns false if there is no edge.
  bool arrive(Join& join, size_t first_needed) {
    if (leaving_.second == &join && join.edges == 1) {
      block_ = std::exchange(leaving_, {}).first;
    } else {
      complete_jump();
      if (join.edges == 0) return false;
      start(join.block);
    }
    const size_t count = join.values.size() / join.edges;
    for (size_t i = first_needed; i < count; ++i) {
      const auto incoming = [&](size_t edge) { return join.values[edge * count + i]; };
      bool differs = false;
      for (size_t edge = 1; edge < join.edges; ++edge) differs |= incoming(edge) != incoming(0);
      variables_[i].value = differs ? add_phis(variables_[i].storage, join.edges, incoming) : incoming(0);
    }
    return true;
  }

  template <class Incoming>
  Registers add_phis(FlowTarget::Storage storage, size_t edges, Incoming incoming) {
    Registers result;
    for (size_t half = 0; half < (storage.takes_two ? 2U : 1U); ++half) {
      operands_.clear();
      for (size_t edge = 0; edge < edges; ++edge) operands_.emplace_back(incoming(edge)[half]);
      const machine::Operand phi = result[1] = result[half] = function_.add_value(storage.register_class);
      function_.append(machine::Opcode::Phi, std::span(&phi, 1), operands_);
    }
    return result;
  }

  /// The active lanes are done here: goes to where others may be waiting, in the outermost `depth` constructs.
  /// `gathered` is the construct that they went to, if there certainly are some.
  void give_way(size_t depth, const Open* gathered = nullptr) {
    while (depth-- > 0) {
      Open& outer = open_[depth];
      if (outer.facts.splits && outer.other_start) return leave_for(outer.other_arm, outer.end_variable, true);
      if (outer.facts.gathers && outer.facts.exits) return leave_for(outer.end, outer.end_variable, &outer == gathered);
    }
    target_.finish();
    block_ = {};
  }

  /// Goes on in a new block if some lane is active, and otherwise gives way.
  void require_lanes(size_t depth) {
    const Block some = function_.add_block(), none = function_.add_block();
    target_.branch_if_any(mask(), some, none);
    function_.add_edge(block_, some);
    function_.add_edge(block_, none);
    start(none);
    give_way(depth);
    complete_jump();
    start(some);
    has_lanes_ = true;
  }

  // Constructs

  /// The value from before the construct that most exits give to a phi, if several do. That is how a variable looks
  /// which only a few cases of a switch change. Found by Boyer and Moore's majority vote.
  Value usual_operand(Value phi, Value header) const {
    Value candidate;
    size_t lead = 0;
    for (const Value operand : code_[phi].operands()) {
      if (operand.is_local() && operand > header) continue;
      if (lead == 0) candidate = operand;
      lead = operand == candidate ? lead + 1 : lead - 1;
    }
    return std::ranges::count(code_[phi].operands(), candidate) > 1 ? candidate : Value();
  }

  Open& open(Value header) {
    Open& added = open_.emplace_back(Open{header, divergence_.construct(header), variables_.size()});
    added.entry_mask = mask();
    variables_.push_back({target_.constant_mask(false), target_.mask_storage()});
    for (const Value phi : code_.phis(code_[header].link)) {
      const Value usual = added.facts.gathers ? usual_operand(phi, header) : Value();
      variables_.push_back({usual ? target_.phi_input(phi, usual) : Registers(), target_.phi_storage(phi), usual});
    }
    added.end_variable = variables_.size();
    return added;
  }

  Value begin_if(Value header) {
    Open& added = open(header);
    const Value condition = code_[header].operand(0), middle = code_.region_end(header.next());
    Value first = header.next();
    added.other_start = middle.next();
    if (!added.facts.splits) {
      const Block holds = function_.add_block(), fails = added.other_arm.block = function_.add_block();
      const Block from = block_;
      target_.branch(condition, holds, fails);
      function_.add_edge(from, holds);
      function_.add_edge(from, fails);
      leave_for(added.other_arm, added.end_variable, true);
      leaving_ = {};
      start(holds);
      return first;
    }
    // An empty arm goes first, since the first lanes to arrive anywhere need no blend.
    const bool swaps = code_[added.other_start].op == Op::Exit && code_[first].op != Op::Exit;
    if (swaps) std::swap(first, added.other_start);
    added.other_mask = target_.where(mask(), condition, swaps);
    mask() = target_.where(mask(), condition, !swaps);
    return begin_arm(first, open_.size());
  }

  Value begin_other_arm() {
    Open& current = open_.back();
    const Value first = std::exchange(current.other_start, {});
    const bool is_reached = arrive(current.other_arm, current.facts.splits ? kMask + 1 : kMask);
    TEPUI_ASSERT(is_reached);
    has_lanes_ = true;
    if (!current.facts.splits) return first;
    mask() = current.other_mask;
    return begin_arm(first, open_.size() - !current.has_exited);
  }

  Value begin_arm(Value first, size_t depth) {
    Value last = first;
    while (last.index() - first.index() <= kShortArm && is(code_[last].op, ir::Trait::Cheap)) last = last.next();
    const bool is_short = code_[last].op == Op::Exit && last.index() - first.index() + blends(code_[last]) <= kShortArm;
    has_lanes_ = false;
    if (!is_short) require_lanes(depth);
    return first;
  }

  Open& target_of(const ir::Inst& exit) { return *std::ranges::lower_bound(open_, exit.link, {}, &Open::header); }

  size_t blends(const ir::Inst& exit) {
    const Open& target = target_of(exit);
    size_t count = 0, next = target.first_variable;
    for (const Value phi : code_.phis(code_[target.header].link)) {
      const Value usual = variables_[++next].usual;
      count += usual ? code_[phi].operand(exit.literal(0)) != usual : target.has_exited || target.facts.exit_in_loop;
    }
    return count;
  }

  void exit(const ir::Inst& inst) {
    Open& target = target_of(inst);
    target.has_exited = true;
    size_t next = target.first_variable;
    if (target.facts.gathers && target.facts.is_escaped)
      variables_[next].value = target_.either(variables_[next].value, mask());
    for (const Value phi : code_.phis(code_[target.header].link)) {
      const Value operand = code_[phi].operand(inst.literal(0));
      if (operand == variables_[++next].usual) continue;
      Registers& value = variables_[next].value;
      const Registers fresh = target_.phi_input(phi, operand);
      value = target.facts.gathers && value[0] && value != fresh ? target_.blend(value, fresh, mask()) : fresh;
    }
    if (!target.facts.gathers) return leave_for(target.end, target.end_variable, true);
    give_way(open_.size(), has_lanes_ ? &target : nullptr);
  }

  Value end() {
    Open& current = open_.back();
    const Value marker = code_[current.header].link;
    const bool gathers = current.facts.gathers, is_escaped = current.facts.is_escaped;
    const bool is_reached = arrive(current.end, gathers ? kMask + 1 : kMask);
    const bool may_be_empty = gathers && is_escaped && !current.end.has_lanes;
    const ir::Range phis = code_.phis(marker);
    if (is_reached) {
      if (gathers) mask() = is_escaped ? variables_[current.first_variable].value : current.entry_mask;
      size_t next = current.first_variable;
      for (const Value phi : phis) arrived_.emplace_back(phi, variables_[++next].value);
    }
    variables_.resize(current.first_variable);
    open_.pop_back();
    if (!is_reached) return code_.region_end(marker.next());

    has_lanes_ = true;
    if (may_be_empty) require_lanes(open_.size());
    bind_arrived();
    return phis.last;
  }

  void bind_arrived() {
    for (const auto& [phi, registers] : arrived_) target_.bind_phi(phi, registers);
    arrived_.clear();
  }

  Value begin_loop(Value header) {
    Open& loop = open(header);
    if (const Value outermost = loop.facts.outermost_gathering) {
      loop.carried.push_back(kMask);
      for (auto outer = open_.rbegin(); outer != open_.rend() && outer->header >= outermost; ++outer) {
        if (!outer->facts.gathers || !outer->facts.exit_in_loop) continue;
        for (size_t i = outer->first_variable + !outer->facts.is_escaped; i < outer->end_variable; ++i)
          loop.carried.push_back(i);
      }
    }
    const ir::Range phis = code_.phis(header);
    for (const Value phi : phis) arrived_.emplace_back(phi, target_.phi_input(phi, code_[phi].operand(0)));

    loop.head = function_.add_block();
    target_.jump(loop.head, false);
    function_.add_edge(block_, loop.head);
    start(loop.head);
    loop.first_phi = function_.instructions.size();
    const auto carry = [&](Registers& value, FlowTarget::Storage storage) {
      value = add_phis(storage, 2, [&](size_t) { return value; });
    };
    for (const size_t i : loop.carried) carry(variables_[i].value, variables_[i].storage);
    for (auto& [phi, registers] : arrived_) carry(registers, target_.phi_storage(phi));
    bind_arrived();
    return phis.last;
  }

  void repeat() {
    const Open& loop = open_.back();
    size_t next = loop.first_phi;
    const auto close = [&](Registers value, FlowTarget::Storage storage) {
      for (size_t half = 0; half < (storage.takes_two ? 2U : 1U); ++half)
        function_.uses(function_.instructions[next++])[1] = value[half];
    };
    for (const size_t i : loop.carried) close(variables_[i].value, variables_[i].storage);
    for (const Value phi : code_.phis(loop.header))
      close(target_.phi_input(phi, code_[phi].operand(1)), target_.phi_storage(phi));
    target_.jump(loop.head, true);
    function_.add_edge(std::exchange(block_, {}), loop.head);
  }

  const ir::Code& code_;
  const analyses::Divergence& divergence_;
  FlowTarget& target_;
  machine::Function& function_;

  std::vector<Variable> variables_;
  std::vector<Open> open_;
  Block block_;                      ///< None where nothing can be reached.
  std::pair<Block, Join*> leaving_;  ///< A jump that is put off. No construct opens meanwhile, so the join stays put.
  bool has_lanes_ = true;
  std::vector<std::pair<Value, Registers>> arrived_;
  std::vector<machine::Operand> operands_;
};

}  // namespace

void lower_flow(const ir::Code& code, const analyses::Divergence& divergence, FlowTarget& target,
                machine::Function& function) {
  Flow(code, divergence, target, function).run();
}

}  // namespace tepui::wave

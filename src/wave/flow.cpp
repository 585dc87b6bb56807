#include "wave/flow.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"
#include "wave/flow_blocks.hpp"

namespace tepui::wave {
namespace {

using ir::Op;
using ir::Value;
using machine::Block;

/// An arm with at most this many instructions and blends runs even if no lane takes it.
constexpr size_t kShortArm = 8;

/// The variable at the bottom of the stack is the execution mask. Above it are the accumulators of the open constructs.
constexpr size_t kMaskVariable = 0;

/// A construct that the walk is inside.
struct OpenConstruct {
  Value header;
  analyses::Divergence::Construct facts;
  ir::Range end_phis;
  Registers entry_mask;

  /// The variable that accumulates the lanes that have exited to it. One for each of `end_phis` follows. A construct
  /// that does not gather has these too, and its Exits simply assign those of the phis.
  size_t gathered_mask = 0;
  FlowBlocks::Join end;
  bool has_been_exited = false;  ///< By an Exit that has been lowered so far.
  bool end_has_lanes = true;     ///< On every edge to `end` so far, some lane has been gathered.

  // Only for an If.
  Value second_arm;  ///< Its first instruction. None once the walk has begun it.
  Registers second_mask;
  FlowBlocks::Join second_arm_entry;

  // Only for a Loop.
  FlowBlocks::LoopHead head;
  std::vector<size_t> carried_variables;

  size_t accumulator_of(Value phi) const { return gathered_mask + 1 + (phi.index() - end_phis.first.index()); }
  /// If no lane can escape, all that entered arrive at the end, and the mask there is simply `entry_mask`.
  bool accumulates_mask() const { return facts.gathers && facts.is_escaped; }
};

class FlowLowering {
 public:
  FlowLowering(const ir::Code& code, const analyses::Divergence& divergence, FlowTarget& target,
               machine::Function& function)
      : code_(code), divergence_(divergence), target_(target), function_(function), blocks_(target, function) {}

  void run() {
    push_mask_variable(/*all_lanes=*/true);
    for (Value at = Value::local(0); at.index() < code_.size();) {
      Value control = at;
      while (!is(code_[control].op, ir::Trait::Control | ir::Trait::Terminator)) control = control.next();
      if (control != at) target_.select({at, control}, mask());
      at = lower_control(control);
    }
  }

 private:
  Registers mask() const { return blocks_.value(kMaskVariable); }
  void set_mask(Registers lanes) { blocks_.assign(kMaskVariable, lanes); }

  /// Returns the instruction at which the walk goes on, as do the functions that it calls.
  Value lower_control(Value at) {
    const ir::Inst& inst = code_[at];
    function_.origin = at.index();
    switch (inst.op) {
      case Op::Scope: open(at); break;
      case Op::If: return begin_if(at);
      case Op::Loop: return begin_loop(at);
      case Op::Exit: lower_exit(inst); break;
      case Op::Repeat: lower_repeat(); break;
      case Op::Else:
      case Op::End:
        // The arms of an If may be lowered in either order, so either marker may close the first.
        return open_.back().second_arm ? begin_second_arm() : end_construct();
      // This is the final Return, or an Unreachable.
      default: give_way(open_.size());
    }
    return at.next();
  }

  // Waiting lanes.

  /// The active lanes have nothing more to do here. Goes to the nearest place where other lanes may be waiting, within
  /// the outermost `depth` constructs, or else ends the function. `gathered_by` is the construct that the active lanes
  /// have exited to, if there certainly are some.
  void give_way(size_t depth, const OpenConstruct* gathered_by = nullptr) {
    while (depth-- > 0) {
      OpenConstruct& outer = open_[depth];
      if (outer.facts.splits && outer.second_arm) {
        blocks_.leave_for(outer.second_arm_entry);
        return;
      }
      // Nothing can be waiting at an end that no Exit leads to.
      if (outer.facts.gathers && outer.facts.exits != 0) {
        outer.end_has_lanes &= &outer == gathered_by;
        blocks_.leave_for(outer.end);
        return;
      }
    }
    blocks_.finish();
  }

  /// Goes on in a new block if some lane is active, and otherwise gives way. That has a block of its own, so that the
  /// edge is not critical.
  void require_lanes(size_t depth) {
    const Block some = function_.add_block(), none = function_.add_block();
    target_.branch_if_any(mask(), some, none);
    blocks_.add_branch_edges(some, none);
    blocks_.start(none);
    give_way(depth);
    blocks_.complete_jump();
    blocks_.start(some);
    has_lanes_ = true;
  }

  // Opening a construct.

  void push_mask_variable(bool all_lanes) {
    const Registers initial = target_.constant_mask(all_lanes);
    blocks_.push_variable(initial, target_.mask_storage());
    usual_operands_.emplace_back();
  }

  OpenConstruct& open(Value header) {
    OpenConstruct& opened = open_.emplace_back(OpenConstruct{.header = header,
                                                             .facts = divergence_.construct(header),
                                                             .end_phis = code_.phis(code_[header].link),
                                                             .entry_mask = mask(),
                                                             .gathered_mask = blocks_.variable_count()});
    push_mask_variable(/*all_lanes=*/false);
    for (const Value phi : opened.end_phis) {
      const Value usual = opened.facts.gathers ? find_usual_operand(phi, header) : Value();
      const Registers initial = usual ? target_.phi_input(phi, usual) : Registers();
      blocks_.push_variable(initial, target_.phi_storage(phi));
      usual_operands_.push_back(usual);
    }
    opened.end.variable_count = blocks_.variable_count();
    opened.second_arm_entry.variable_count = blocks_.variable_count();
    return opened;
  }

  /// Finds a value from before the construct that several exits give to a phi, or none. A variable that only a few
  /// cases of a switch change has one. Boyer and Moore's majority vote may miss the commonest, which only costs blends.
  ///
  /// The accumulator starts with that value in all lanes. A lane exits to the construct only once, and the blends of
  /// other lanes spare it, so an Exit that brings this value has nothing to do.
  Value find_usual_operand(Value phi, Value header) const {
    Value candidate;
    size_t lead = 0;
    for (const Value operand : code_[phi].operands()) {
      const bool is_made_inside = operand.is_local() && operand > header;
      if (is_made_inside) continue;
      if (lead == 0) candidate = operand;
      if (operand == candidate)
        ++lead;
      else
        --lead;
    }
    return std::ranges::count(code_[phi].operands(), candidate) > 1 ? candidate : Value();
  }

  // Ifs.

  Value begin_if(Value header) {
    OpenConstruct& construct = open(header);
    const Value condition = code_[header].operand(0);
    const Value then_arm = header.next(), else_arm = code_.region_end(then_arm).next();

    if (!construct.facts.splits) {
      const Block holds = function_.add_block(), fails = function_.add_block();
      target_.branch(condition, holds, fails);
      blocks_.add_branch_edges(holds, fails);
      construct.second_arm = else_arm;
      construct.second_arm_entry.block = fails;
      blocks_.record_edge(construct.second_arm_entry);
      blocks_.start(holds);
      return then_arm;
    }

    // An arm that is only an Exit goes first. The first lanes to reach an end need no blend, so it may take no code.
    const bool else_goes_first = code_[else_arm].op == Op::Exit && code_[then_arm].op != Op::Exit;
    construct.second_arm = else_goes_first ? then_arm : else_arm;
    const Value first_arm = else_goes_first ? else_arm : then_arm;
    if (code_[first_arm].op == Op::Exit && code_[first_arm].link != header && is_short_arm(first_arm))
      accumulate_ahead(code_[first_arm]);
    construct.second_mask = target_.where(mask(), condition, /*holds=*/else_goes_first);
    set_mask(target_.where(mask(), condition, /*holds=*/!else_goes_first));
    return begin_masked_arm(first_arm, open_.size());
  }

  Value begin_second_arm() {
    OpenConstruct& construct = open_.back();
    const Value first = construct.second_arm;
    construct.second_arm = {};
    const bool is_reached = arrive(construct.second_arm_entry, /*sets_mask=*/construct.facts.splits);
    // A uniform If branches here. In one that splits, this is the outermost place to which the first arm can give way.
    TEPUI_ASSERT(is_reached);
    has_lanes_ = true;
    if (!construct.facts.splits) return first;

    set_mask(construct.second_mask);
    // No lane can be waiting at the end of this If unless the first arm has exited to it.
    return begin_masked_arm(first, construct.has_been_exited ? open_.size() : open_.size() - 1);
  }

  /// If no lane takes the arm, it is skipped for a place within the outermost `depth` constructs.
  Value begin_masked_arm(Value first, size_t depth) {
    has_lanes_ = false;
    if (!is_short_arm(first)) require_lanes(depth);
    return first;
  }

  /// Whether the arm is only a few cheap instructions and an Exit. With no lanes that Exit is harmless: it leaves an If
  /// that splits, so its destination gathers, and it gives way without changing what any lane has there.
  bool is_short_arm(Value first) {
    size_t length = 0;
    Value at = first;
    for (; length <= kShortArm && is(code_[at].op, ir::Trait::Cheap); at = at.next()) ++length;
    return code_[at].op == Op::Exit && length + count_blends(code_[at]) <= kShortArm;
  }

  // Exits and ends.

  OpenConstruct& destination_of(const ir::Inst& exit) {
    return *std::ranges::lower_bound(open_, exit.link, {}, &OpenConstruct::header);
  }
  Value operand_from(const ir::Inst& exit, Value phi) const { return code_[phi].operand(exit.literal(0)); }

  /// Foresees about how many blends lower_exit() will make.
  size_t count_blends(const ir::Inst& exit) {
    const OpenConstruct& destination = destination_of(exit);
    const bool may_follow_other_lanes = destination.has_been_exited || destination.facts.exit_in_loop;
    size_t count = 0;
    for (const Value phi : destination.end_phis) {
      const Value usual = usual_operands_[destination.accumulator_of(phi)];
      const bool blends = usual ? operand_from(exit, phi) != usual : may_follow_other_lanes;
      if (blends) ++count;
    }
    return count;
  }

  void lower_exit(const ir::Inst& exit) {
    OpenConstruct& destination = destination_of(exit);
    destination.has_been_exited = true;
    if (destination.accumulates_mask()) {
      const Registers gathered = blocks_.value(destination.gathered_mask);
      blocks_.assign(destination.gathered_mask, target_.either(gathered, mask()));
    }
    const bool is_ahead = std::exchange(exit_ahead_, nullptr) == &exit;
    for (const Value phi : destination.end_phis)
      if (!is_ahead || usual_operands_[destination.accumulator_of(phi)])
        accumulate(destination, phi, operand_from(exit, phi));

    if (destination.facts.gathers)
      give_way(open_.size(), has_lanes_ ? &destination : nullptr);
    else
      blocks_.leave_for(destination.end);
  }

  /// For an Exit that is all of an If's first arm, such as a `break`: gives the phis their operands in every lane that
  /// comes to the If. The lanes that stay will get others at a later Exit, unless that counts on the usual operand. So
  /// the blends do not wait for the condition, and the mask of those that leave is seldom needed.
  void accumulate_ahead(const ir::Inst& exit) {
    const OpenConstruct& destination = destination_of(exit);
    for (const Value phi : destination.end_phis)
      if (!usual_operands_[destination.accumulator_of(phi)]) accumulate(destination, phi, operand_from(exit, phi));
    exit_ahead_ = &exit;
  }

  /// Gives the phi that operand in the active lanes. Only a varying phi is ever blended: if a uniform one is gathered,
  /// it has a single Exit that is taken once, and which finds the accumulator still undefined.
  void accumulate(const OpenConstruct& destination, Value phi, Value operand) {
    const size_t variable = destination.accumulator_of(phi);
    if (operand == usual_operands_[variable]) return;
    const Registers fresh = target_.phi_input(phi, operand);
    const Registers accumulator = blocks_.value(variable);
    const bool is_defined = bool(accumulator[0]);
    const bool may_hold_other_lanes = destination.facts.gathers && is_defined;
    const bool blends = may_hold_other_lanes && accumulator != fresh;
    blocks_.assign(variable, blends ? target_.blend(accumulator, fresh, mask()) : fresh);
  }

  /// Goes on at the join, and returns false if nothing leads there. If the caller `sets_mask` anew, the mask is left
  /// out of the variables that get phis.
  bool arrive(FlowBlocks::Join& join, bool sets_mask) {
    return blocks_.arrive(join, sets_mask ? kMaskVariable + 1 : kMaskVariable);
  }

  Value end_construct() {
    OpenConstruct& construct = open_.back();
    const Value marker = code_[construct.header].link;
    if (!arrive(construct.end, /*sets_mask=*/construct.facts.gathers)) {
      // No Exit leads here, so all that follows in this region is an Unreachable, which is skipped.
      close_innermost();
      return code_.region_end(marker.next());
    }

    if (construct.facts.gathers)
      set_mask(construct.accumulates_mask() ? blocks_.value(construct.gathered_mask) : construct.entry_mask);
    for (const Value phi : construct.end_phis)
      phi_values_.push_back({.phi = phi, .registers = blocks_.value(construct.accumulator_of(phi))});
    const bool all_may_have_escaped = construct.accumulates_mask() && !construct.end_has_lanes;
    const Value after_phis = construct.end_phis.last;
    close_innermost();

    has_lanes_ = true;
    if (all_may_have_escaped) require_lanes(open_.size());
    bind_phis();
    return after_phis;
  }

  void close_innermost() {
    blocks_.pop_variables_from(open_.back().gathered_mask);
    usual_operands_.resize(blocks_.variable_count());
    open_.pop_back();
  }

  /// Binding may append instructions. So it is put off until the block has all its phis, and until lanes are certain.
  void bind_phis() {
    for (const PhiValue& value : phi_values_) target_.bind_phi(value.phi, value.registers);
    phi_values_.clear();
  }

  // Loops.

  /// If lanes can leave a loop while others go on, then the mask changes from trip to trip, and so do the accumulators
  /// of the constructs that those lanes exit to.
  std::vector<size_t> find_carried_variables(const OpenConstruct& loop) const {
    const Value outermost = loop.facts.outermost_gathering;
    if (!outermost) return {};
    std::vector<size_t> carried{kMaskVariable};
    for (auto outer = open_.rbegin(); outer != open_.rend() && outer->header >= outermost; ++outer) {
      if (!outer->facts.gathers || !outer->facts.exit_in_loop) continue;
      if (outer->accumulates_mask()) carried.push_back(outer->gathered_mask);
      for (const Value phi : outer->end_phis) carried.push_back(outer->accumulator_of(phi));
    }
    return carried;
  }

  Value begin_loop(Value header) {
    OpenConstruct& loop = open(header);
    loop.carried_variables = find_carried_variables(loop);
    // Making an input may take instructions, which belong before the loop.
    const ir::Range phis = code_.phis(header);
    for (const Value phi : phis)
      phi_values_.push_back({.phi = phi, .registers = target_.phi_input(phi, code_[phi].operand(0))});

    loop.head = blocks_.begin_loop();
    for (const size_t variable : loop.carried_variables)
      blocks_.assign(variable, blocks_.open_loop_phi(blocks_.value(variable), blocks_.storage(variable)));
    for (PhiValue& value : phi_values_)
      value.registers = blocks_.open_loop_phi(value.registers, target_.phi_storage(value.phi));
    bind_phis();
    return phis.last;
  }

  void lower_repeat() {
    OpenConstruct& loop = open_.back();
    for (const size_t variable : loop.carried_variables)
      blocks_.close_loop_phi(loop.head, blocks_.value(variable), blocks_.storage(variable));
    for (const Value phi : code_.phis(loop.header)) {
      const Registers next = target_.phi_input(phi, code_[phi].operand(1));
      blocks_.close_loop_phi(loop.head, next, target_.phi_storage(phi));
    }
    blocks_.repeat(loop.head);
  }

  struct PhiValue {
    Value phi;
    Registers registers;
  };

  const ir::Code& code_;
  const analyses::Divergence& divergence_;
  FlowTarget& target_;
  machine::Function& function_;

  FlowBlocks blocks_;
  /// The outermost is first. None opens while a jump is put off, so the joins in it stay where `blocks_` saw them.
  std::vector<OpenConstruct> open_;
  /// For each variable that is a phi's accumulator: the operand that it starts with in all lanes, if any.
  std::vector<Value> usual_operands_;
  const ir::Inst* exit_ahead_ = nullptr;  ///< The last that accumulate_ahead() took, until it is lowered.
  bool has_lanes_ = true;                 ///< Some lane is certainly active. False only in a short arm.
  std::vector<PhiValue> phi_values_;      ///< Those that the target has yet to be told of.
};

}  // namespace

void lower_flow(const ir::Code& code, const analyses::Divergence& divergence, FlowTarget& target,
                machine::Function& function) {
  FlowLowering(code, divergence, target, function).run();
}

}  // namespace tepui::wave

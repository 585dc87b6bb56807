#include "targets/rdna/selection/control_flow.hpp"

#include <algorithm>

namespace tepui::rdna::selection {
namespace {

using machine::Block;
using machine::Edge;
using enum Mnemonic;

/// The operands of a loop's phi.
constexpr uint32_t kEntryEdge = 0, kBackEdge = 1;
/// Moves ahead of an If hold VGPRs through its other arm. If the lanes stay together, they may be for nothing as well.
constexpr size_t kMostEarlyMoves = 6, kMostEarlyMovesOfBranch = 2;
constexpr uint32_t kLongestIfWithEarlyMoves = 100;

}  // namespace

ControlFlow::ControlFlow(const Survey& survey, Writer& writer, Values& values, BooleanSelector& booleans)
    : survey_(survey),
      code_(survey.code()),
      writer_(writer),
      values_(values),
      booleans_(booleans),
      blocks_(writer),
      no_lanes_(writer.in_register(writer.no_lanes(), kScalarBank).value) {}

Value ControlFlow::select(Value at) {
  const Inst& inst = code_[at];
  switch (inst.op) {
    case Op::Scope: open(at); break;
    case Op::If: return survey_.construct(at).splits ? begin_splitting_if(at) : begin_uniform_if(at);
    case Op::Loop: return begin_loop(at);
    case Op::Exit: exit(inst); break;
    case Op::Repeat: repeat(); break;
    // Since the arms may be swapped, either of these may end the arm that runs first.
    case Op::Else:
    case Op::End: return open_.back().second_arm.start ? begin_second_arm() : close();
    // This is the final Return, or an Unreachable.
    default: give_way(nullptr, /*may_have_lanes=*/true);
  }
  return at.next();
}

// The start and end of any construct

ControlFlow::Construct& ControlFlow::open(Value header) {
  const Value end = code_[header].link, after = end.next();
  const bool is_last = after.index() == code_.size() || code_[after].op == Op::Return ||
                       (code_[after].op == Op::Exit && target_of(code_[after]).is_last);
  const size_t outer_waiting_depth = waiting_depth();
  Construct& added = open_.emplace_back();
  added.outer_waiting_depth = outer_waiting_depth;
  added.header = header;
  added.facts = survey_.construct(header);
  added.is_last = is_last;
  added.values_at_start = values_.checkpoint();

  added.first_variable = blocks_.variable_count();
  blocks_.push_variable({.value = no_lanes_, .size = survey_.mask_size()});
  for (const Value phi : code_.phis(end))
    if (is_scalar_phi(phi)) blocks_.push_variable({.size = survey_.size_of(phi)});
  added.end_variable = blocks_.variable_count();

  // An If that splits gets its entry mask from the instruction that narrows EXEC.
  if (added.facts.gathers && !added.facts.splits) added.entry_mask = writer_.on_masks(s_mov_b32, {writer_.exec()});
  return added;
}

ControlFlow::Construct& ControlFlow::target_of(const Inst& exit) {
  return *std::ranges::lower_bound(open_, exit.link, {}, &Construct::header);
}

/// Ends the innermost construct. The wave comes to its linear end, where the scalar phis are, and then wakes the lanes
/// and goes on to its logical end, where the vector phis are.
Value ControlFlow::close() {
  const Construct ended = std::move(open_.back());
  open_.pop_back();
  values_.roll_back(ended.values_at_start);
  const ir::Range phis = code_.phis(code_[ended.header].link);
  if (!ended.linear_end.join.is_reached()) {
    // No Exit leads here, so all that follows in this region is an Unreachable, which is skipped.
    blocks_.pop_variables_from(ended.first_variable);
    return code_.region_end(phis.last);
  }

  blocks_.arrive(ended.linear_end.join);
  size_t variable = ended.first_phi_variable();
  for (const Value phi : phis)
    if (is_scalar_phi(phi)) bind_phi(phi, blocks_.variable(variable++).value);
  const Source waiting_mask = blocks_.variable(ended.waiting_mask()).source();
  blocks_.pop_variables_from(ended.first_variable);

  exec_may_be_empty_ = false;
  if (ended.facts.gathers) wake_lanes(ended, waiting_mask, phis.last);
  size_t column = 0;
  for (const Value phi : phis)
    if (!is_scalar_phi(phi)) bind_phi(phi, blocks_.merge(ended.vector_phi_inputs, column++, kVectorBank, 1));
  return phis.last;
}

/// Puts in EXEC all the lanes that have reached the construct's end, and starts its logical end, whose code is `next`.
void ControlFlow::wake_lanes(const Construct& ended, Source waiting_mask, Value next) {
  // At most one of these two is needed, since a construct that does not use its waiting mask leaves it at `no_lanes_`.
  if (!ended.is_last && !ended.facts.is_escaped) writer_.set_exec(s_mov_b32, {ended.entry_mask});
  if (waiting_mask.value != no_lanes_) writer_.set_exec(s_or_b32, {writer_.exec(), waiting_mask});

  const bool all_may_have_escaped = ended.uses_waiting_mask() && !ended.linear_end.every_edge_brings_lanes;
  if (all_may_have_escaped) {
    enter_unless_empty(ended.logical_end, next);
  } else {
    blocks_.jump(ended.logical_end, Edge::Linear);
    blocks_.start(ended.logical_end);
  }
}

// Ifs

/// All active lanes take the same arm, so this is a branch in both graphs.
Value ControlFlow::begin_uniform_if(Value header) {
  // The test is made legal before the If is opened, so that any copies which that takes can be used after it too.
  Test test = booleans_.test(code_[header].operand(0));
  writer_.make_scalar_sources(test.a, test.b);

  std::vector<EarlyInput> early_inputs = make_early_inputs(header, kMostEarlyMovesOfBranch);
  Construct& construct = open(header);
  construct.early_inputs = std::move(early_inputs);
  const Block then_block = blocks_.add(), else_block = blocks_.add();
  blocks_.add_edge(then_block, Edge::Both);
  blocks_.add_edge(else_block, Edge::Both);
  booleans_.branch(test, then_block, else_block);

  SecondArm& second = construct.second_arm;
  second.start = code_.region_end(header.next()).next();
  second.linear_start.join.block = else_block;
  blocks_.record_edge(second.linear_start.join, construct.end_variable);
  blocks_.start(then_block);
  return header.next();
}

/// Saves EXEC, and narrows it to the lanes of the arm that runs first. The wave comes to the other arm by giving way.
Value ControlFlow::begin_splitting_if(Value header) {
  const Value condition = code_[header].operand(0);
  const bool is_negated = code_[condition].op == Op::LogicalNot;
  std::vector<EarlyInput> early_inputs = make_early_inputs(header, kMostEarlyMoves);
  const Source mask =
      writer_.in_register(values_.get(is_negated ? code_[condition].operand(0) : condition), kScalarBank);

  Construct& construct = open(header);
  construct.early_inputs = std::move(early_inputs);
  assign_masks_early(construct);
  const Value else_marker = code_.region_end(header.next());
  const bool swaps = should_swap_arms(header, else_marker);
  const Value first_start = swaps ? else_marker.next() : header.next();
  const Block first_block = blocks_.add();
  SecondArm& second = construct.second_arm;
  second.start = swaps ? header.next() : else_marker.next();
  second.logical_start = blocks_.add();
  second.mask = mask;
  second.runs_where_set = is_negated != swaps;
  blocks_.add_edge(first_block, Edge::Logical);
  blocks_.add_edge(second.logical_start, Edge::Logical);

  construct.entry_mask = writer_.fresh_mask();
  // The first arm takes the other lanes. s_andn1_saveexec leaves ~mask & EXEC.
  const Mnemonic save_and_narrow = second.runs_where_set ? s_andn1_saveexec_b32 : s_and_saveexec_b32;
  writer_.append(writer_.for_masks(save_and_narrow), {construct.entry_mask}, {mask}, {.control = kHasEffect});
  enter_unless_empty(first_block, first_start);
  return first_start;
}

/// Gives none unless an arm of the If has nothing but an Exit to it.
Value ControlFlow::exit_of_empty_arm(Value header) const {
  for (const Value start : {code_.region_end(header.next()).next(), header.next()})
    if (code_[start].op == Op::Exit && code_[start].link == header) return start;
  return {};
}

/// Starts each Boolean phi of an If that splits as what its empty arm brings. Other Exits change only their own lanes,
/// so the empty arm then has nothing to do.
void ControlFlow::assign_masks_early(Construct& construct) {
  const ir::Range phis = code_.phis(code_[construct.header].link);
  const Value exit = phis.size() != 0 ? exit_of_empty_arm(construct.header) : Value();
  if (!exit) return;
  const uint32_t edge = code_[exit].literal(0);
  const Value condition = code_[construct.header].operand(0);
  size_t next_variable = construct.first_phi_variable();
  for (const Value phi : phis) {
    if (!is_scalar_phi(phi)) continue;
    Blocks::Variable& variable = blocks_.variable(next_variable++);
    const Value operand = code_[phi].operand(edge);
    if (!survey_.is_bool(phi) || survey_.is_undefined(operand)) continue;
    // The condition itself is known in each arm.
    const Source known = exit == construct.header.next() ? writer_.all_lanes() : writer_.no_lanes();
    variable.value = operand == condition ? writer_.in_register(known, kScalarBank).value : phi_input(phi, edge);
    construct.early_inputs.push_back({.phi = phi, .edge = edge});
  }
  std::ranges::sort(construct.early_inputs, {}, &EarlyInput::phi);
}

/// An arm with no code would still have to be entered for the moves that bring its constants and scalars to the phis.
/// This makes those moves ahead of the If, where that is a short one and they are few.
std::vector<ControlFlow::EarlyInput> ControlFlow::make_early_inputs(Value header, size_t most) {
  const Value end = code_[header].link;
  const ir::Range phis = code_.phis(end);
  if (phis.size() == 0 || end.index() - header.index() > kLongestIfWithEarlyMoves) return {};
  const Value exit = exit_of_empty_arm(header);
  if (!exit) return {};

  const uint32_t edge = code_[exit].literal(0);
  std::vector<EarlyInput> inputs;
  for (const Value phi : phis) {
    const Value operand = code_[phi].operand(edge);
    if (survey_.is_undefined(operand) || is_scalar_phi(phi) || survey_.size_of(phi) != 1) continue;
    const Value source = survey_.strip(operand);
    if (source.is_global() || (values_.is_made(source) && !writer_.is_vector(values_.get(source))))
      inputs.push_back({.phi = phi, .edge = edge});
  }
  if (inputs.size() > most) return {};
  for (EarlyInput& input : inputs)
    input.value = writer_.vector(v_mov_b32, {values_.get(code_[input.phi].operand(edge))}).value;
  return inputs;
}

/// Whether the Else arm of an If that splits should run first.
bool ControlFlow::should_swap_arms(Value header, Value else_marker) const {
  const Value end = code_[header].link;
  const auto exits_to_this_if = [&](Value end_of_arm) {
    const Inst& last = code_[end_of_arm.previous()];
    return last.op == Op::Exit && last.link == header;
  };
  // An arm whose lanes go on after the If runs second, so that they stay in EXEC and need no waiting mask.
  if (exits_to_this_if(end)) return false;
  if (exits_to_this_if(else_marker)) return true;
  // The If holds two masks until its second arm begins. In a deep nest, those of all levels would not fit, so the
  // longer arm, which has the rest of the nest, runs second.
  const bool then_is_longer = else_marker.index() - header.index() > end.index() - else_marker.index();
  return open_.size() > kDeepNesting && then_is_longer;
}

Value ControlFlow::begin_second_arm() {
  Construct& construct = open_.back();
  SecondArm& arm = construct.second_arm;
  const Value start = std::exchange(arm.start, {});
  values_.roll_back(construct.values_at_start);
  blocks_.arrive(arm.linear_start.join);
  exec_may_be_empty_ = false;
  if (!construct.facts.splits) return start;

  // The lanes that have finished the first arm must wait for the end.
  if (arm.linear_start.some_edge_brings_lanes) add_active_lanes_to_waiting(construct);
  writer_.set_exec(arm.runs_where_set ? s_and_b32 : s_andn2_b32, {construct.entry_mask, arm.mask});
  enter_unless_empty(arm.logical_start, start);
  return start;
}

// Loops

Value ControlFlow::begin_loop(Value header) {
  const ir::Range phis = code_.phis(header);
  std::vector<machine::Value> initial_values;
  for (const Value phi : phis) initial_values.push_back(phi_input(phi, kEntryEdge));

  Construct& loop = open(header);
  LoopHead& head = loop.head;
  head.carried_variables = variables_assigned_in(loop);
  head.block = blocks_.add();
  blocks_.jump(head.block, Edge::Both);
  blocks_.start(head.block);

  head.first_phi = blocks_.next_phi();
  for (const size_t index : head.carried_variables) {
    Blocks::Variable& variable = blocks_.variable(index);
    variable.value = blocks_.open_loop_phi(variable.value, kScalarBank, variable.size);
  }
  auto initial = initial_values.begin();
  for (const Value phi : phis) bind_phi(phi, blocks_.open_loop_phi(*initial++, bank_of(phi), survey_.size_of(phi)));
  return phis.last;
}

/// Lists the variables that an Exit may assign while the loop goes on for other lanes, and which so need a phi at its
/// head. They belong to the loop or to the constructs around it that gather lanes from inside it.
std::vector<size_t> ControlFlow::variables_assigned_in(const Construct& loop) const {
  std::vector<size_t> variables;
  const Value outermost = loop.facts.outermost_gathering;
  if (!outermost) return variables;
  for (auto outer = open_.rbegin(); outer != open_.rend() && outer->header >= outermost; ++outer) {
    if (!outer->facts.gathers || !outer->facts.exit_in_loop) continue;
    if (outer->uses_waiting_mask()) variables.push_back(outer->waiting_mask());
    for (size_t i = outer->first_phi_variable(); i < outer->end_variable; ++i) variables.push_back(i);
  }
  return variables;
}

/// This needs no test: by invariant 2, the wave comes here only if some lane does.
void ControlFlow::repeat() {
  const Construct& loop = open_.back();
  size_t next_phi = loop.head.first_phi;
  for (const size_t index : loop.head.carried_variables)
    blocks_.close_loop_phi(next_phi++, blocks_.variable(index).value);
  for (const Value phi : code_.phis(loop.header)) blocks_.close_loop_phi(next_phi++, phi_input(phi, kBackEdge));
  blocks_.jump(loop.head.block, Edge::Both);
}

// The ways out of a block

void ControlFlow::exit(const Inst& inst) {
  Construct& target = target_of(inst);
  const uint32_t edge = inst.literal(0);
  pass_phi_inputs(target, edge);
  if (target.facts.gathers) {
    // The lanes go to the target's end, and the wave goes to whichever lanes are next.
    if (!target.logical_end) target.logical_end = blocks_.add();
    blocks_.add_edge(target.logical_end, Edge::Logical);
    give_way(&target, /*may_have_lanes=*/true);
  } else {
    // No lane waits anywhere between here and there, so the wave goes with the lanes.
    blocks_.record_edge(target.linear_end.join, target.end_variable);
    blocks_.jump(target.linear_end.join.block, Edge::Both);
  }
}

ControlFlow::WaitingPlace* ControlFlow::Construct::next_waiting_place() {
  if (facts.splits && second_arm.start) return &second_arm.linear_start;
  if (facts.gathers && facts.exits != 0) return &linear_end;
  return nullptr;
}

/// How many constructs are open, up to the innermost that has a place where lanes may be waiting.
size_t ControlFlow::waiting_depth() {
  if (open_.empty() || open_.back().next_waiting_place()) return open_.size();
  return open_.back().outer_waiting_depth;
}

/// Ends the block with a linear jump to the nearest place where lanes may be waiting, or ends the program if there is
/// none. The active lanes are exiting to `target`. That is null if they are finished, or if there are none.
/// `may_have_lanes` is false where EXEC is known to be empty, so that it need not be cleared.
void ControlFlow::give_way(Construct* target, bool may_have_lanes) {
  const size_t depth = waiting_depth();
  if (depth == 0) {
    blocks_.end_program();
    return;
  }
  Construct* const nearest = &open_[depth - 1];
  // The lanes stay in EXEC if the place is in their target. If their target lies further out, they start to wait now.
  const bool brings_lanes = nearest == target;
  if (target && !brings_lanes) add_active_lanes_to_waiting(*target);

  WaitingPlace& place = *nearest->next_waiting_place();
  place.some_edge_brings_lanes |= brings_lanes;
  place.every_edge_brings_lanes &= brings_lanes && !exec_may_be_empty_;
  blocks_.record_edge(place.join, nearest->end_variable);
  // This keeps invariant 3. A construct that is not escaped ignores what EXEC holds on arrival.
  const bool clears_exec = may_have_lanes && !brings_lanes && nearest->facts.is_escaped;
  blocks_.jump(place.join.block, Edge::Linear, clears_exec);
}

void ControlFlow::add_active_lanes_to_waiting(const Construct& target) {
  if (!target.uses_waiting_mask()) return;
  Blocks::Variable& waiting = blocks_.variable(target.waiting_mask());
  if (waiting.value == no_lanes_)
    waiting.value = writer_.on_masks(s_mov_b32, {writer_.exec()}).value;
  else
    waiting.value = writer_.on_masks(s_or_b32, {waiting.source(), writer_.exec()}).value;
}

/// Starts a logical block, whose code begins at `first`, where EXEC may have just become empty. If it has, the wave
/// gives way instead, which keeps invariant 2. An Exit that gives way anyway needs no such test.
void ControlFlow::enter_unless_empty(Block block, Value first) {
  const bool only_gives_way = code_[first].op == Op::Exit && survey_.construct(code_[first].link).gathers;
  exec_may_be_empty_ = only_gives_way;
  if (only_gives_way) {
    blocks_.jump(block, Edge::Linear);
  } else {
    const Block if_empty = blocks_.add();
    blocks_.branch_if_lanes(block, if_empty);
    blocks_.start(if_empty);
    give_way(nullptr, /*may_have_lanes=*/false);
  }
  blocks_.start(block);
}

// Phis

/// A uniform float stays in a VGPR, since only the vector unit can compute with it.
bool ControlFlow::is_scalar_phi(Value phi) const {
  const ir::Kind kind = survey_.kind(phi);
  return kind == ir::Kind::Bool || (kind == ir::Kind::Int && survey_.is_uniform(phi));
}

/// Gives the phi's operand for that edge in a register of the phi's bank, or none if the operand is undefined.
machine::Value ControlFlow::phi_input(Value phi, uint32_t edge) {
  const Value operand = code_[phi].operand(edge);
  if (survey_.is_undefined(operand)) return {};
  const Source source = survey_.uses(phi).is_read_whole ? values_.get(operand) : values_.get_low_bits(operand);
  return writer_.in_register(source, bank_of(phi)).value;
}

/// Hands over what an Exit brings to the phis at its target's end. `edge` says which of their operands that is.
void ControlFlow::pass_phi_inputs(Construct& target, uint32_t edge) {
  size_t next_variable = target.first_phi_variable();
  for (const Value phi : code_.phis(code_[target.header].link)) {
    const auto early = std::ranges::lower_bound(target.early_inputs, phi, {}, &EarlyInput::phi);
    const bool is_early = early != target.early_inputs.end() && early->phi == phi && early->edge == edge;
    if (!is_scalar_phi(phi)) {
      target.vector_phi_inputs.values.push_back(is_early ? early->value : phi_input(phi, edge));
      continue;
    }
    // A mask must keep the bits of the lanes that exited earlier. Any other scalar is uniform, which it could not be if
    // lanes came by different Exits or at different times.
    Blocks::Variable& variable = blocks_.variable(next_variable++);
    if (is_early) continue;
    if (survey_.is_bool(phi) && target.facts.gathers && variable.value)
      variable.value = blend(variable.source(), values_.get(code_[phi].operand(edge)));
    else
      variable.value = phi_input(phi, edge);
  }
  ++target.vector_phi_inputs.edges;
}

/// Gives `(new_mask & exec) | (old_mask & ~exec)`, in fewer instructions where either is known.
machine::Value ControlFlow::blend(Source old_mask, Source new_mask) {
  const Source exec = writer_.exec();
  const auto old_mask_is = [&](const Source& mask) {
    return old_mask.value == writer_.in_register(mask, kScalarBank).value;
  };
  if (old_mask_is(new_mask)) return old_mask.value;
  if (new_mask.is_constant() && old_mask.value == no_lanes_) return writer_.on_masks(s_mov_b32, {exec}).value;
  if (new_mask.is_constant()) return writer_.on_masks(new_mask.bits ? s_or_b32 : s_andn2_b32, {old_mask, exec}).value;
  if (old_mask_is(writer_.all_lanes())) return writer_.on_masks(s_orn2_b32, {new_mask, exec}).value;

  const Source of_active = writer_.on_masks(s_and_b32, {new_mask, exec});
  if (old_mask.value == no_lanes_) return of_active.value;
  const Source of_others = writer_.on_masks(s_andn2_b32, {old_mask, exec});
  return writer_.on_masks(s_or_b32, {of_active, of_others}).value;
}

void ControlFlow::bind_phi(Value phi, machine::Value value) {
  values_.bind(phi, {.value = value, .size = survey_.size_of(phi)});
}

}  // namespace tepui::rdna::selection

// Turns the constructs of wave code into blocks and changes to EXEC.
//
// There are two graphs, as in ACO. The logical one is the path of one lane: an exit goes straight to its target, and
// VGPR phis are made there. The linear one is the path of the wave: where lanes have parted, an exit gives way to the
// nearest place where others may be waiting. Masks and SGPR phis are variables on it, put into SSA form on the way.
// VGPR moves land only in logical blocks, at places where EXEC holds that block's lanes.
//
// A construct that all its lanes reach the end of restores EXEC from a saved mask. One that lanes can escape from
// gathers those that arrive early in a mask, and an edge into it has in EXEC the lanes that arrive by that edge.
// No loop and no effect runs without lanes. Linear in the code, times the variables that are open at a branch.
#include <algorithm>

#include "targets/rdna/selector.hpp"

namespace tepui::rdna {

using ir::Op;
using ir::Value;
using machine::Block;
using machine::Edge;
using enum Mnemonic;

class ControlFlow {
 public:
  explicit ControlFlow(Selector& selector)
      : selector_(selector), code_(selector.code_), function_(selector.function_), mask_size_(selector.mask_size_) {}

  void run() {
    start(function_.add_block());
    no_lanes_ = selector_.in_register(Source::constant(0, mask_size_), kScalarBank);
    selector_.start();
    for (Value at = Value::local(0); at.index() < code_.size();) {
      Value stop = at;
      while (!is(code_[stop].op, ir::Trait::Control | ir::Trait::Terminator)) stop = stop.next();
      selector_.select({at, stop});
      at = control(selector_.at_ = stop);
    }
  }

 private:
  struct Variable {
    machine::Value value;  ///< None while it is undefined.
    uint8_t size = 1;
  };
  /// The linear edges into a place that lies ahead.
  struct Join {
    Block block;
    uint32_t edges = 0;
    std::vector<machine::Value> values;  ///< Of each variable, edge by edge.
    bool may_bring_lanes = false, must_bring_lanes = true;
  };
  struct Open {
    Value header;
    analyses::Divergence::Construct facts;
    bool is_last = false;                         ///< Nothing but the return comes after it.
    size_t first_variable = 0, end_variable = 0;  ///< The gathered mask, then one for each SGPR phi at the end.
    size_t region_mark = 0;
    Source entry_mask;
    Join end;
    Block logical_end;
    std::vector<machine::Value> vector_inputs;  ///< Of each VGPR phi, edge by edge.
    // Of an If:
    Source condition;
    bool is_negated = false;
    Join other_arm;
    Block other_block;
    Value other_start;  ///< Until that arm is begun.
    // Of a Loop:
    Block head;
    size_t first_phi = 0;
    std::vector<size_t> carried;
  };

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
      default: give_way(nullptr, true);
    }
    return at.next();
  }

  // Blocks and joins

  void start(Block block) { function_.start_block(block_ = block); }
  Source source_of(const Variable& variable) const { return {.value = variable.value, .size = variable.size}; }

  void terminate(Macro macro, Block first, uint32_t second) {
    selector_.append(opcode_of(macro), {}, {}, {0, first.index(), second}).terminator = true;
  }

  void jump(Block target, Edge::Kind kind, bool clears_exec = false) {
    terminate(Macro::Jump, target, clears_exec);
    function_.add_edge(std::exchange(block_, {}), target, kind);
  }

  void record_edge(Join& join, size_t variables) {
    if (!join.block) join.block = function_.add_block();
    for (size_t i = 0; i < variables; ++i) join.values.push_back(variables_[i].value);
    ++join.edges;
  }

  machine::Value add_phi(uint8_t bank, uint8_t size, size_t edges,
                         const std::function<machine::Value(size_t)>& incoming) {
    operands_.clear();
    for (size_t edge = 0; edge < edges; ++edge) operands_.emplace_back(incoming(edge));
    const machine::Operand phi = selector_.fresh(bank, size).value;
    function_.append(machine::Opcode::Phi, std::span(&phi, 1), operands_);
    return phi.value;
  }

  /// One of `count` values that each edge brings.
  machine::Value merge(uint8_t bank, uint8_t size, std::span<const machine::Value> values, size_t index, size_t count) {
    bool differs = false;
    for (size_t at = index; at < values.size(); at += count) differs |= values[at] != values[index];
    if (!differs) return values[index];
    return add_phi(bank, size, values.size() / count, [&](size_t edge) { return values[edge * count + index]; });
  }

  void arrive(const Join& join) {
    start(join.block);
    const size_t count = join.values.size() / join.edges;
    for (size_t i = 0; i < count; ++i)
      variables_[i].value = merge(kScalarBank, variables_[i].size, join.values, i, count);
  }

  /// Goes to the nearest place where lanes may be waiting. The active ones, if any, are on their way to `target`.
  void give_way(Open* target, bool may_have_lanes) {
    for (auto outer = open_.rbegin(); outer != open_.rend(); ++outer) {
      const bool has_other_arm = outer->facts.splits && outer->other_start;
      if (!has_other_arm && !(outer->facts.gathers && outer->facts.exits)) continue;
      Join& join = has_other_arm ? outer->other_arm : outer->end;
      const bool brings_lanes = &*outer == target;
      if (target && !brings_lanes) gather(*target);
      join.may_bring_lanes |= brings_lanes;
      join.must_bring_lanes &= brings_lanes && has_lanes_;
      record_edge(join, outer->end_variable);
      return jump(join.block, Edge::Linear, may_have_lanes && !brings_lanes && outer->facts.is_escaped);
    }
    selector_.append(s_endpgm, {}, {}).terminator = true;
    block_ = {};
  }

  /// Adds the active lanes to those that wait at the construct's end.
  void gather(const Open& target) {
    if (!target.facts.is_escaped || target.is_last) return;
    Variable& waiting = variables_[target.first_variable];
    waiting.value = (waiting.value == no_lanes_ ? selector_.on_masks(s_mov_b32, {selector_.exec()})
                                                : selector_.on_masks(s_or_b32, {source_of(waiting), selector_.exec()}))
                        .value;
  }

  /// Goes on in a logical block, whose code starts at `first`, with lanes that may be none. Only an exit runs then.
  void enter_if_lanes(Block block, Value first) {
    has_lanes_ = code_[first].op != Op::Exit || !selector_.divergence_.construct(code_[first].link).gathers;
    if (has_lanes_) {
      const Block skip = function_.add_block();
      terminate(Macro::BranchIfLanes, block, skip.index());
      function_.add_edge(block_, block, Edge::Linear);
      function_.add_edge(block_, skip, Edge::Linear);
      start(skip);
      give_way(nullptr, false);
    } else {
      jump(block, Edge::Linear);
    }
    start(block);
  }

  // Phis

  bool is_scalar(Value phi) const {
    const ir::Kind kind = selector_.module_.shape(code_[phi].type).kind;
    return kind == ir::Kind::Bool || (kind == ir::Kind::Int && selector_.is_uniform(phi));
  }

  machine::Value phi_input(Value phi, uint32_t edge) {
    const Value operand = code_[phi].operand(edge);
    if (selector_.module_.is_undef(operand)) return {};
    const Source low_bits = selector_.facts(phi).is_read_whole ? Source::absent() : selector_.half(operand);
    return selector_.in_register(low_bits.size != 0 && low_bits.modifiers == 0 ? low_bits : selector_.get(operand),
                                 is_scalar(phi) ? kScalarBank : kVectorBank);
  }

  void bind_phi(Value phi, machine::Value value) {
    selector_.bind(phi, {.value = value, .size = selector_.size_of(phi)});
  }

  /// The active lanes' bits of `fresh`, and the others' of `old`.
  machine::Value blend(const Variable& old, Value fresh) {
    const Source mask = selector_.get(fresh), exec = selector_.exec();
    if (mask.is_constant()) {
      if (old.value == selector_.in_register(mask, kScalarBank)) return old.value;
      return selector_.on_masks(mask.bits ? s_or_b32 : s_andn2_b32, {source_of(old), exec}).value;
    }
    if (old.value == mask.value) return old.value;
    if (old.value == selector_.in_register(Source::constant(UINT64_MAX, mask_size_), kScalarBank))
      return selector_.on_masks(s_orn2_b32, {mask, exec}).value;
    const Source ours = selector_.on_masks(s_and_b32, {mask, exec});
    if (old.value == no_lanes_) return ours.value;
    return selector_.on_masks(s_or_b32, {ours, selector_.on_masks(s_andn2_b32, {source_of(old), exec})}).value;
  }

  // Constructs

  Open& target_of(const ir::Inst& exit) { return *std::ranges::lower_bound(open_, exit.link, {}, &Open::header); }

  Open& open(Value header) {
    const Value after = code_[header].link.next();
    const bool is_last = after.index() == code_.size() || code_[after].op == Op::Return ||
                         (code_[after].op == Op::Exit && target_of(code_[after]).is_last);
    Open& added = open_.emplace_back(Open{header, selector_.divergence_.construct(header), is_last, variables_.size()});
    added.region_mark = selector_.begin_region();
    variables_.push_back({no_lanes_, mask_size_});
    for (const Value phi : code_.phis(code_[header].link))
      if (is_scalar(phi)) variables_.push_back({{}, selector_.size_of(phi)});
    added.end_variable = variables_.size();
    if (added.facts.gathers && !added.facts.splits)
      added.entry_mask = selector_.on_masks(s_mov_b32, {selector_.exec()});
    return added;
  }

  Value begin_if(Value header) {
    const Value condition = code_[header].operand(0);
    const bool splits = selector_.divergence_.construct(header).splits;
    const bool is_negated = splits && code_[condition].op == Op::LogicalNot;
    const Source mask =
        splits ? selector_.collect({selector_.get(is_negated ? code_[condition].operand(0) : condition)}, kScalarBank)
               : Source();
    Test test = splits ? Test() : selector_.test(condition);
    if (!splits) selector_.make_scalar_sources(test.a, test.b);

    Open& added = open(header);
    const Block first = function_.add_block(), other = added.other_block = function_.add_block();
    Value start_of_first = header.next();
    added.other_start = code_.region_end(start_of_first).next();
    // The arm whose lanes stay goes last, so that they need not be gathered.
    const auto stays = [&](Value marker) {
      return code_[marker.previous()].op == Op::Exit && code_[marker.previous()].link == header;
    };
    // Deep down, so does the longer of two that leave, since the masks are held until the last arm begins.
    const Value middle = added.other_start.previous(), end = code_[header].link;
    const bool first_is_longer = middle.index() - header.index() > end.index() - middle.index();
    const bool swaps = splits && !stays(end) && (stays(middle) || (open_.size() > kDeepNesting && first_is_longer));
    if (swaps) std::swap(start_of_first, added.other_start);
    for (const Block arm : {first, other}) function_.add_edge(block_, arm, splits ? Edge::Logical : Edge::Both);
    if (splits) {
      added.condition = mask;
      added.is_negated = is_negated != swaps;
      added.entry_mask = selector_.fresh(kScalarBank, mask_size_);
      const uint32_t control = kHasEffect | (added.facts.is_escaped || added.is_last ? kOnlyOtherArmReads : 0);
      selector_.append(opcode_of(selector_.wide(added.is_negated ? s_andn1_saveexec_b32 : s_and_saveexec_b32)),
                       {added.entry_mask}, {mask}, {.control = control});
      enter_if_lanes(first, start_of_first);
      return start_of_first;
    }
    machine::Instruction& branch = selector_.append_test(Macro::Branch, {}, test, {});
    branch.terminator = true;
    branch.immediates[1] = (test.is_inverted ? other : first).index();
    branch.immediates[2] = (test.is_inverted ? first : other).index();
    added.other_arm.block = other;
    record_edge(added.other_arm, added.end_variable);
    start(first);
    return start_of_first;
  }

  Value begin_other_arm() {
    Open& current = open_.back();
    selector_.end_region(current.region_mark);
    const Value first = std::exchange(current.other_start, {});
    arrive(current.other_arm);
    has_lanes_ = true;
    if (!current.facts.splits) return first;
    if (current.other_arm.may_bring_lanes) gather(current);
    selector_.scalar(selector_.wide(current.is_negated ? s_and_b32 : s_andn2_b32),
                     {current.entry_mask, current.condition}, selector_.exec());
    enter_if_lanes(current.other_block, first);
    return first;
  }

  void exit(const ir::Inst& inst) {
    Open& target = target_of(inst);
    size_t next = target.first_variable;
    for (const Value phi : code_.phis(code_[target.header].link)) {
      if (!is_scalar(phi)) {
        target.vector_inputs.push_back(phi_input(phi, inst.literal(0)));
        continue;
      }
      Variable& variable = variables_[++next];
      const bool blends = target.facts.gathers && variable.value && selector_.is_bool(phi);
      variable.value = blends ? blend(variable, code_[phi].operand(inst.literal(0))) : phi_input(phi, inst.literal(0));
    }
    if (!target.facts.gathers) {
      record_edge(target.end, target.end_variable);
      return jump(target.end.block, Edge::Both);
    }
    if (!target.logical_end) target.logical_end = function_.add_block();
    function_.add_edge(block_, target.logical_end, Edge::Logical);
    give_way(&target, true);
  }

  Value end() {
    Open current = std::move(open_.back());
    open_.pop_back();
    selector_.end_region(current.region_mark);
    const ir::Range phis = code_.phis(code_[current.header].link);
    if (current.end.edges == 0) {
      variables_.resize(current.first_variable);
      return code_.region_end(phis.last);
    }

    arrive(current.end);
    size_t next = current.first_variable, vector_phis = 0;
    for (const Value phi : phis) {
      if (is_scalar(phi))
        bind_phi(phi, variables_[++next].value);
      else
        ++vector_phis;
    }
    const Variable waiting = variables_[current.first_variable];
    variables_.resize(current.first_variable);
    has_lanes_ = true;
    if (current.facts.gathers) reconverge(current, waiting, phis.last);

    size_t index = 0;
    for (const Value phi : phis)
      if (!is_scalar(phi)) bind_phi(phi, merge(kVectorBank, 1, current.vector_inputs, index++, vector_phis));
    return phis.last;
  }

  /// Activates the lanes that have reached the construct's end, and goes on to its logical end.
  void reconverge(const Open& ended, const Variable& waiting, Value next) {
    const Source exec = selector_.exec();
    if (!ended.is_last && !ended.facts.is_escaped)
      selector_.scalar(selector_.wide(s_mov_b32), {ended.entry_mask}, exec);
    if (waiting.value != no_lanes_) selector_.scalar(selector_.wide(s_or_b32), {exec, source_of(waiting)}, exec);
    if (!ended.is_last && ended.facts.is_escaped && !ended.end.must_bring_lanes)
      return enter_if_lanes(ended.logical_end, next);
    jump(ended.logical_end, Edge::Linear);
    start(ended.logical_end);
  }

  Value begin_loop(Value header) {
    const ir::Range phis = code_.phis(header);
    std::vector<machine::Value> initial;
    for (const Value phi : phis) initial.push_back(phi_input(phi, 0));
    Open& loop = open(header);
    const Value outermost = loop.facts.outermost_gathering;
    for (auto outer = open_.rbegin(); outermost && outer != open_.rend() && outer->header >= outermost; ++outer) {
      if (!outer->facts.gathers || !outer->facts.exit_in_loop) continue;
      for (size_t i = outer->first_variable + (!outer->facts.is_escaped || outer->is_last); i < outer->end_variable;
           ++i)
        loop.carried.push_back(i);
    }
    jump(loop.head = function_.add_block(), Edge::Both);
    start(loop.head);
    loop.first_phi = function_.instructions.size();
    for (const size_t i : loop.carried)
      variables_[i].value = add_phi(kScalarBank, variables_[i].size, 2, [&](size_t) { return variables_[i].value; });
    for (const Value phi : phis) {
      const auto incoming = [&](size_t) { return initial[phi.index() - phis.first.index()]; };
      bind_phi(phi, add_phi(is_scalar(phi) ? kScalarBank : kVectorBank, selector_.size_of(phi), 2, incoming));
    }
    return phis.last;
  }

  void repeat() {
    const Open& loop = open_.back();
    size_t next = loop.first_phi;
    const auto close = [&](machine::Value value) { function_.uses(function_.instructions[next++])[1] = value; };
    for (const size_t i : loop.carried) close(variables_[i].value);
    for (const Value phi : code_.phis(loop.header)) close(phi_input(phi, 1));
    jump(loop.head, Edge::Both);
  }

  Selector& selector_;
  const ir::Code& code_;
  machine::Function& function_;
  const uint8_t mask_size_;
  machine::Value no_lanes_;

  std::vector<Variable> variables_;
  std::vector<Open> open_;
  Block block_;
  bool has_lanes_ = true;
  std::vector<machine::Operand> operands_;
};

void select_control_flow(Selector& selector) { ControlFlow(selector).run(); }

}  // namespace tepui::rdna

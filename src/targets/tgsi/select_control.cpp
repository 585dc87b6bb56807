// Constructs, exits and phis. After each terminator comes a block that no edge enters, for what only steers.
#include <algorithm>

#include "targets/tgsi/selector.hpp"

namespace tepui::tgsi {

using ir::Op;

void Selector::emit(Opcode opcode, Component source) { builder_.emit({.opcode = opcode, .sources = {Lanes{source}}}); }

void Selector::enter_block(uint32_t from) {
  builder_.start_block();
  function_.edges.push_back({from, builder_.block()});
}

void Selector::control(Value at) {
  sums_.clear();
  const Inst& inst = code_[at];
  switch (inst.op) {
    case Op::If:
    case Op::Scope:
    case Op::Loop: return begin_construct(at);
    case Op::Else:
      if (!open_.back().is_inverted) emit(ELSE);
      return enter_block(open_.back().block);
    case Op::End: return end_construct(at);
    case Op::Exit: return leave(at);
    case Op::Repeat: {
      std::vector<Component> values;
      append_edge_values(at, values);
      std::vector<Phi>& phis = function_.blocks[open_.back().block].phis;
      TEPUI_ASSERT(values.size() == phis.size());
      for (size_t i = 0; i < phis.size(); ++i) phis[i].operands.push_back(values[i]);
      function_.edges.push_back({builder_.block(), open_.back().block});
      break;
    }
    case Op::Return: emit(RET); break;
    case Op::Kill:
    case Op::TerminateInvocation: emit(KILL); break;
    case Op::Unreachable: break;
    default: fail("the TGSI target does not support it");
  }
  builder_.start_block();
}

void Selector::begin_construct(Value at) {
  const Inst& inst = code_[at];
  Open& open = open_.emplace_back(Open{at});
  const Exits::Loop* loop = exits_.loop(at);
  if (loop)
    for (const Component flag : loop->cleared)
      builder_.emit({.results = {flag}, .sources = {Lanes{Component::immediate(0)}}});

  if (inst.op == Op::Loop) {
    std::vector<Component> initial;
    append_edge_values(at, initial);
    enter_block(builder_.block());
    open.block = builder_.block();
    auto next = initial.begin();
    for (const Value phi : code_.phis(at)) {
      ++vector_count_;
      locals_[phi.index()].components = builder_.generate(size_of(code_[phi].type).components, [&](size_t) {
        const Component variable = function_.add_variable();
        function_.blocks.back().phis.push_back({variable.index, vector_count_, {*next++}});
        return variable;
      });
    }
  }
  if (loop) emit(BGNLOOP);
  if (inst.op != Op::If) return;

  Components condition = operand(inst, 0);
  const Inst& first = code_[at.next()];
  open.is_inverted = first.op == Op::Exit && first.link == at && code_.phis(inst.link).size() == 0 &&
                     builder_.is_invertible(condition[0]);
  if (open.is_inverted) condition = builder_.logical_not(condition);
  emit(UIF, condition[0]);
  enter_block(open.block = builder_.block());
}

void Selector::append_edge_values(Value at, std::vector<Component>& values) {
  const ir::Edge edge = code_.edge(at);
  for (const Value phi : edge.phis)
    for (const Component component : components(code_[phi].operand(edge.index)))
      values.push_back(component.is_variable() ? builder_.without_modifiers(component) : component);
}

void Selector::leave(Value at) {
  Open& target = *std::ranges::lower_bound(open_, code_[at].link, {}, &Open::header);
  append_edge_values(at, target.results);
  target.exits.push_back(builder_.block());
  builder_.start_block();
  const Component* flag = exits_.break_at(at);
  if (!flag) return;
  if (*flag) builder_.emit({.results = {*flag}, .sources = {Lanes{Component::immediate(~0U)}}});
  emit(BRK);
}

void Selector::end_construct(Value at) {
  const Value header = code_[at].link;
  if (code_[header].op == Op::If) emit(ENDIF);
  if (const Exits::Loop* loop = exits_.loop(header)) {
    const std::vector<Instruction>& code = function_.blocks.back().code;
    if (code_[header].op != Op::Loop && (code.empty() || code.back().opcode != BRK)) emit(BRK);
    emit(ENDLOOP);
    for (const Component flag : loop->tested) {
      emit(UIF, flag);
      emit(BRK);
      emit(ENDIF);
    }
  }
  join(open_.back(), at);
  open_.pop_back();
}

void Selector::join(const Open& open, Value end) {
  builder_.start_block();
  for (const uint32_t from : open.exits) function_.edges.push_back({from, builder_.block()});
  const size_t width = open.exits.empty() ? 0 : open.results.size() / open.exits.size();
  size_t column = 0;
  for (const Value phi : code_.phis(end)) {
    ++vector_count_;
    locals_[phi.index()].components = builder_.generate(size_of(code_[phi].type).components, [&](size_t) {
      TEPUI_ASSERT(column < width);
      std::vector<Component> operands;
      for (size_t i = column++; i < open.results.size(); i += width) operands.push_back(open.results[i]);
      if (std::ranges::count(operands, operands.front()) == std::ssize(operands)) return operands.front();
      const Component variable = function_.add_variable();
      function_.blocks.back().phis.push_back({variable.index, vector_count_, std::move(operands)});
      return variable;
    });
  }
}

/// virglrenderer has no DEMOTE. KILL does as well wherever the invocation's neighbours need no more help from it.
void Selector::demote(Value at) {
  const auto loop = std::ranges::find_if(open_, [&](const Open& open) { return code_[open.header].op == Op::Loop; });
  if (!last_convergent_) {
    last_convergent_ = Value::local(0);
    for (const Value each : code_.positions())
      if (is(code_[each].op, ir::Trait::Convergent) && is(code_[each].op, ir::Trait::Pure)) last_convergent_ = each;
  }
  if (last_convergent_ > (loop == open_.end() ? at : loop->header))
    fail("virglrenderer has no DEMOTE, and KILL would spoil the derivatives of the Op{} that follows",
         name_of(code_[last_convergent_].op));
  emit(KILL);
}

}  // namespace tepui::tgsi

#include "ir/rewriter.hpp"

#include <algorithm>

namespace tepui::ir {
namespace {

Value next_case(const Code& code, Value marker) { return code.region_end(marker.next()); }

struct CaseTaken {
  Value marker;
  uint32_t number = 0;
};

CaseTaken case_taken(const Code& code, Value header, uint64_t selector) {
  CaseTaken fallback;
  uint32_t number = 0;
  for (Value marker = header.next(); code[marker].op == Op::Case; marker = next_case(code, marker), ++number) {
    if (is_default(code[marker])) fallback = {marker, number};
    for (size_t index = 0; index < case_count(code[marker]); ++index)
      if (case_value(code[marker], index) == selector) return {marker, number};
  }
  return fallback;
}

}  // namespace

Rewriter::Rewriter(const Code& source, Builder& builder) : source_(source), builder_(builder), values_(source.size()) {}

Value Rewriter::skip_to_next() {
  for (; next_.index() < source_.size(); next_ = next_.next()) {
    const Inst& inst = source_[next_];
    if (inst.op == Op::Phi) continue;
    if (builder_.reachable() || inst.op == Op::Else || inst.op == Op::Case || inst.op == Op::End) {
      builder_.location = inst.location;
      return std::exchange(next_, next_.next());
    }
    if (opens_construct(inst.op)) next_ = inst.link;
  }
  return {};
}

void Rewriter::copy(Value at) {
  const Inst& inst = source_[at];
  if (is(inst.op, Trait::Control)) return copy_marker(at);
  if (!builder_.simplifies() || !(is(inst.op, Trait::Pure) || inst.op == Op::Load))
    return bind(at, builder_.emit_copy(inst, [&](Value old) { return map(old); }));
  if (inst.operand_count != 2)
    return bind(at, builder_.emit({inst.op, inst.type, map(inst.operands()), inst.literals(), inst.flags}, inst.notes));
  const std::array operands{map(inst.operand(0)), map(inst.operand(1))};
  bind(at, builder_.emit({inst.op, inst.type, operands, inst.literals(), inst.flags}, inst.notes));
}

void Rewriter::copy_marker(Value at) {
  const Inst& inst = source_[at];
  switch (inst.op) {
    case Op::If: return copy_if(at, map(inst.operand(0)));
    case Op::Loop: return copy_loop(at, {});
    case Op::Exit: return builder_.exit(label(inst.link), map(edge_values(at)));
    case Op::End: return bind_phis(at, copy_control(at, {}));
    case Op::Case: return bind_phis(at, copy_control(at, map(edge_values(at))));
    case Op::Fallthrough: return void(copy_control(at, map(edge_values(at))));
    case Op::Repeat: {
      edge_values(at);
      Value phi = inst.link;
      std::erase_if(edge_, [&](Value) { return is_invariant(phi = phi.next()); });
      return builder_.repeat(map(edge_));
    }
    default: copy_control(at, {});
  }
}

bool Rewriter::is_invariant(Value loop_phi) const {
  const Value again = source_[loop_phi].operand(1);
  return builder_.simplifies() && (again == loop_phi || again == source_[loop_phi].operand(0));
}

void Rewriter::copy_loop(Value at, List<Cell> carried) {
  const Range phis = source_.phis(at);
  edge_.clear();
  for (const Value phi : phis)
    if (!is_invariant(phi)) edge_.push_back(map(source_[phi].operand(0)));
  const Values parameters = copy_control(at, edge_, carried);
  size_t used = 0;
  for (const Value phi : phis) {
    bind(phi, is_invariant(phi) ? map(source_[phi].operand(0)) : parameters[used++]);
    if (!is_invariant(phi)) builder_.describe_parameter(map(phi), source_[phi]);
  }
}

void Rewriter::bind_phis(Value marker, Values replacements) {
  Value phi = marker;
  for (const Value replacement : replacements) {
    bind(phi = phi.next(), replacement);
    if (source_[phi].notes) builder_.name_like(replacement, source_[phi]);
  }
}

Values Rewriter::edge_values(Value at) {
  const Edge edge = source_.edge(at);
  recall(edge_);
  edge_.clear();
  for (const Value phi : edge.phis) edge_.push_back(source_[phi].operand(edge.index));
  return edge_;
}

void Rewriter::copy_if(Value at, Value condition) {
  const std::optional<bool> known = builder_.known(condition);
  if (!known) return bind_label(at, builder_.begin_if(condition, source_[at].literals()));
  decide(at, *known ? 0 : 1);
  if (!*known) seek(source_.region_end(at.next()).next());
}

void Rewriter::copy_switch(Value at) {
  const Value selector = map(source_[at].operand(0));
  const std::optional<uint64_t> known = builder_.simplifies() ? builder_.module().scalar_bits(selector) : std::nullopt;
  if (!known) return bind_label(at, builder_.begin_switch(selector, source_[at].literals()));
  const CaseTaken taken = case_taken(source_, at, *known);
  decide(at, taken.number);
  seek(taken.marker);
}

void Rewriter::decide(Value header, uint32_t arm) {
  bind_label(header, builder_.begin_scope());
  decided_.push_back({header});
  if (std::vector<DecidedBranch>* log = builder_.module().decided_branches)
    log->push_back({source_[header].location, arm});
}

Values Rewriter::copy_control(Value at, Values arguments, List<Cell> carried) {
  const Inst& inst = source_[at];
  Decided* decided = !decided_.empty() && decided_.back().header == inst.link ? &decided_.back() : nullptr;
  switch (inst.op) {
    case Op::If: copy_if(at, map(inst.operand(0))); break;
    case Op::Switch: copy_switch(at); break;
    case Op::Scope: bind_label(at, builder_.begin_scope()); break;
    case Op::Loop:
      bind_label(at, builder_.begin_loop(arguments, carried, inst.literals()));
      return builder_.loop_parameters();
    case Op::Exit: builder_.exit(label(inst.link), arguments); break;
    case Op::Repeat: builder_.repeat(arguments); break;
    case Op::Else:
      if (!decided) builder_.begin_else();
      if (decided) seek(source_[inst.link].link);
      break;
    case Op::Fallthrough:
      if (!decided) builder_.fallthrough(arguments);
      if (decided) decided->falling.emplace(arguments.begin(), arguments.end());
      break;
    case Op::Case:
      if (!decided) return builder_.begin_case(inst.literals(), arguments, source_[source_.phis(at)]);
      if (builder_.reachable()) return decided->falling ? Values(*decided->falling) : arguments;
      seek(source_[inst.link].link);
      break;
    default:
      if (decided) decided_.pop_back();
      return builder_.end(source_[source_.phis(at)]);
  }
  return {};
}

void rebuild(Module& module, Code& code, Builder::Mode mode) {
  Builder builder(module, mode, code.size());
  Rewriter rewriter(code, builder);
  while (const Value at = rewriter.next()) rewriter.copy(at);
  code = builder.finish();
}

}  // namespace tepui::ir

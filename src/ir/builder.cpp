#include "ir/builder.hpp"

#include <algorithm>

#include "ir/effects.hpp"
#include "ir/simplify.hpp"

namespace tepui::ir {
namespace {

constexpr uint32_t kMaxSimplifyNesting = 12;
constexpr size_t kFactsSearched = 16;
constexpr size_t kUsualDepth = 8;  // of constructs

bool only_moves_operands(Op op) {
  return op == Op::CompositeConstruct || op == Op::CompositeInsert || op == Op::CopyObject || op == Op::Bitcast ||
         op == Op::WaveJoin || op == Op::WaveFromHalf;
}

}  // namespace

Builder::Builder(Module& module, Mode mode, size_t expected_size)
    : module_(module), mode_(mode), values_(simplifies() ? expected_size / 2 : 0) {
  code_.reserve(expected_size + 16);
}

Code Builder::finish() {
  TEPUI_ASSERT(depth_ == 0 && !reachable_);
  if (has_dissolved_) code_.compact();
  return std::move(code_);
}

[[gnu::always_inline]] inline Value Builder::add(const Expression& expression, Note notes) {
  return code_.add(
      {.op = expression.op, .flags = expression.flags, .type = expression.type, .location = location, .notes = notes},
      expression.operands, expression.literals);
}

Value Builder::emit(const Expression& expression, Note notes) {
  if (!simplifies() || !may_reuse(module_, code_, expression))
    return added_plainly(expression.op, add(expression, notes));
  if (!is(expression.op, Trait::Commutative | Trait::Signless)) return emit_reusable(expression, notes);
  std::array<Value, 2> storage;
  const Values operands = canonical_operands(*this, expression, storage);
  return emit_reusable({expression.op, expression.type, operands, {}, expression.flags}, notes);
}

inline Value Builder::stand_in(Value value, Note notes) {
  if (module_.is_traced && notes) name_like(value, {.notes = notes});
  return value;
}

[[gnu::always_inline]] inline Value Builder::find_or_add(const Expression& expression, Note notes) {
  const uint32_t hash = expression.hash();
  // Nothing uses the newest value yet. In a large function, that spares many a cache miss.
  const Value newest = Value::local(code_.size() - 1);
  const Values operands = expression.operands;
  const bool is_new = !operands.empty() && (operands.front() == newest || operands.back() == newest);
  const Value earlier = is_new ? Value() : values_.find(code_, expression, hash);
  if (earlier && (!is(expression.op, Trait::Convergent) || earlier >= lanes_changed_)) return stand_in(earlier, notes);
  const Value added = add(expression, notes);
  values_.insert(added, hash);
  return added;
}

Value Builder::emit_reusable(const Expression& expression, Note notes) {
  TEPUI_ASSERT(reachable_);
  if (nesting_ < kMaxSimplifyNesting) {
    ++nesting_;
    const Value simpler = simplify(*this, expression);
    --nesting_;
    if (simpler) return stand_in(simpler, notes);
  }
  // Most expressions have this form, and with its sizes known, no loop is left.
  if (expression.operands.size() == 2 && expression.literals.empty())
    return find_or_add({expression.op, expression.type, expression.operands.first(2), {}, expression.flags}, notes);
  return find_or_add(expression, notes);
}

Value Builder::extract(Value composite, uint32_t index) {
  if (composite.is_global())
    if (const Value element = module_.constant_element(composite, index)) return element;
  return emit(Op::CompositeExtract, module_.element_type(type_of(composite), index), {composite}, {index});
}

Value Builder::access_chain(Values operands, Flags flags) {
  const Type base = type_of(operands[0]);
  Type type = module_.pointee(base);
  for (const Value index : operands.subspan(1))
    type = module_.element_type(type, static_cast<uint32_t>(module_.scalar_bits(index).value_or(0)));
  return emit(Op::AccessChain, module_.pointer_type(module_.storage_class(base), type), operands, {}, flags);
}

void Builder::name_like(Value value, const Inst& like) {
  if (!value.is_local() || (code_[value].op != Op::Phi && !module_.is_traced) || code_[value].notes) return;
  const Note name = code_[value].notes = module_.name_note(like);
  if (!name || !only_moves_operands(code_[value].op)) return;
  for (std::vector<Value> pending{value}; !pending.empty();) {
    const Inst& inst = code_[pending.back()];
    pending.pop_back();
    for (const Value operand : inst.operands()) {
      if (!operand.is_local() || code_[operand].notes) continue;
      code_[operand].notes = name;
      if (only_moves_operands(code_[operand].op)) pending.push_back(operand);
    }
  }
}

void Builder::describe_parameter(Value parameter, const Inst& like) {
  code_[parameter].flags = like.flags & Flags::RelaxedPrecision;
  name_like(parameter, like);
}

[[gnu::always_inline]] inline Value Builder::append(Op op, Values operands, Words literals, Value link) {
  return lanes_changed_ = code_.add({.op = op, .link = link, .location = location}, operands, literals);
}

Label Builder::begin(Op op, Values operands, Words hints) {
  TEPUI_ASSERT(reachable_);
  if (constructs_.empty()) constructs_.reserve(kUsualDepth);
  if (depth_++ == constructs_.size()) constructs_.add({});
  Construct& construct = innermost();
  construct.header = append(op, operands, hints, {});
  construct.middle = construct.last_exit = {};
  construct.cells_mark = cells_.mark();
  construct.values_mark = values_.size();
  construct.facts_mark = facts_.size();
  construct.exits.clear();
  construct.fallthrough.clear();
  construct.repeats = false;
  return Label(depth_ - 1);
}

void Builder::leave_region() {
  TEPUI_ASSERT(!reachable_);
  const Construct& construct = innermost();
  cells_.undo(construct.cells_mark);
  values_.shrink_to(construct.values_mark);
  facts_.resize(construct.facts_mark);
  reachable_ = true;
}

Label Builder::begin_scope() { return begin(Op::Scope, {}, {}); }

Label Builder::begin_if(Value condition, Words hints) {
  const Label label = begin(Op::If, {condition}, hints);
  learn(condition, true);
  return label;
}

void Builder::begin_else() {
  leave_region();
  const Value header = innermost().header;
  innermost().middle = append(Op::Else, {}, {}, header);
  learn(code_[header].operand(0), false);
}

Label Builder::begin_switch(Value selector, Words hints) {
  const Label label = begin(Op::Switch, {selector}, hints);
  reachable_ = false;
  return label;
}

Values Builder::begin_case(Words literals, Values from_head, Originals originals) {
  leave_region();
  Construct& construct = innermost();
  append(Op::Case, {}, literals, construct.header);
  Edges& edges = construct.fallthrough;
  edges.count = std::max(edges.count, 1U);
  edges.values.insert(edges.values.begin(), from_head.begin(), from_head.end());
  join(edges, construct.header, {}, originals);
  edges.clear();
  return results_;
}

Label Builder::begin_loop(Values initial, List<Cell> carried, Words hints) {
  scratch_.assign(initial.begin(), initial.end());
  const Label label = begin(Op::Loop, {}, hints);
  const auto parameter = [&](Value first, const Cells::Traits& traits) {
    return code_.add(
        {.op = Op::Phi, .flags = traits.flags, .type = traits.type, .location = location, .notes = traits.name},
        {first, first}, {});
  };
  recall(results_);
  results_.clear();
  for (const Value value : scratch_) results_.push_back(parameter(value, {type_of(value)}));
  for (const Cell cell : carried) cells_.set(cell, parameter(get(cell), cells_.traits(cell)));
  innermost().carried.assign(carried.begin(), carried.end());
  return label;
}

void Builder::record(Edges& edges, Cells::Mark since, Values values) {
  TEPUI_ASSERT(reachable_);
  if (!values.empty()) edges.values.insert(edges.values.end(), values.begin(), values.end());
  cells_.for_each_written_since(since, [&](Cell cell, Value value) {
    edges.writes.push_back({cell, edges.count, value});
  });
  ++edges.count;
  reachable_ = false;
}

void Builder::exit(Label target, Values results) {
  Construct& construct = constructs_[target];
  construct.last_exit = append(Op::Exit, {}, {construct.exits.count}, construct.header);
  record(construct.exits, construct.cells_mark, results);
}

void Builder::fallthrough(Values to_next) {
  Construct& construct = innermost();
  append(Op::Fallthrough, {}, {}, construct.header);
  construct.fallthrough.count = 1;  // the edge from the head comes first
  record(construct.fallthrough, construct.cells_mark, to_next);
}

void Builder::repeat(Values next) {
  Construct& loop = innermost();
  TEPUI_ASSERT(reachable_ && code_[loop.header].op == Op::Loop);
  Value phi = loop.header;
  for (const Value value : next) code_[phi = phi.next()].operands()[1] = value;
  for (const Cell cell : loop.carried) code_[phi = phi.next()].operands()[1] = get(cell);
  append(Op::Repeat, {}, {}, loop.header);
  loop.repeats = true;
  reachable_ = false;
}

Value Builder::merge(Values incoming, Value header, Value condition, const Cells::Traits& traits) {
  Value common;
  bool agree = true;
  for (const Value value : incoming) {
    if (value == common || (simplifies() && module_.is_undef(value))) continue;
    agree = !common;
    common = value;
    if (!agree) break;
  }
  if (!common) return incoming[0];
  if (agree && (common.is_global() || common < header)) return common;

  const Expression phi{Op::Phi, traits.type, incoming, {}, traits.flags};
  uint32_t hash = 0;
  if (simplifies()) {
    const auto is_in_arm = [&](uint32_t arm, uint64_t truth) {
      return incoming[arm] == condition || module_.scalar_bits(incoming[arm]) == truth;
    };
    if (condition && traits.type == type_of(condition) && is_in_arm(0, 1) && is_in_arm(1, 0)) return condition;
    hash = phi.hash();
    if (const Value twin = values_.find(code_, phi, hash); twin && twin > lanes_changed_) return twin;
  }
  const Value added =
      code_.add({.op = Op::Phi, .flags = traits.flags, .type = traits.type, .location = location, .notes = traits.name},
                incoming, {});
  if (simplifies()) values_.insert(added, hash);
  return added;
}

void Builder::join(Edges& edges, Value header, Value condition, Originals originals) {
  recall(results_);
  results_.clear();
  if (edges.values.empty() && edges.writes.empty()) return;
  const size_t width = edges.values.size() / edges.count;
  TEPUI_ASSERT(width * edges.count == edges.values.size());
  results_.resize(width);
  scratch_.resize(edges.count);
  for (size_t column = 0; column < width; ++column) {
    for (size_t edge = 0; edge < edges.count; ++edge) scratch_[edge] = edges.values[edge * width + column];
    const Flags precision = column < originals.size() ? originals[column].flags & Flags::RelaxedPrecision : Flags::None;
    results_[column] = merge(scratch_, header, condition, {type_of(scratch_[0]), precision});
  }

  std::ranges::sort(edges.writes, {}, &CellWrite::cell);
  for (auto write = edges.writes.begin(); write != edges.writes.end();) {
    const Cell cell = write->cell;
    const Cells::Traits& traits = cells_.traits(cell);
    std::ranges::fill(scratch_, cells_.get(cell));
    for (; write != edges.writes.end() && write->cell == cell; ++write) scratch_[write->edge] = write->value;
    if (cells_.is_released(cell)) continue;
    for (Value& value : scratch_)
      if (!value) value = module_.undef(traits.type);
    cells_.set(cell, merge(scratch_, header, condition, traits));
  }
}

void Builder::turn_into_scope(Construct& loop) {
  code_[loop.header].op = Op::Scope;
  code_[loop.header].literal_count = 0;
  for (const Value phi : code_.phis(loop.header)) {
    code_[phi].op = Op::CopyObject;
    code_[phi].operand_count = 1;
  }
}

bool Builder::dissolve(Construct& scope) {
  const bool falls_out = scope.exits.count == 1 && scope.last_exit.index() + 1 == code_.size();
  if (scope.exits.count != 0 && !falls_out) return false;
  code_[scope.header].op = Op::Nop;
  has_dissolved_ = true;
  if (falls_out) code_.pop_back();
  recall(results_);
  results_ = scope.exits.values;
  reachable_ = falls_out;
  return true;
}

Values Builder::end(Originals originals) {
  TEPUI_ASSERT(!reachable_);
  Construct& construct = innermost();
  const Value header = construct.header;
  if (code_[header].op == Op::Loop && !construct.repeats) turn_into_scope(construct);
  if (code_[header].op == Op::Scope && dissolve(construct)) {
    --depth_;
    return results_;
  }

  leave_region();
  --depth_;
  const Value marker = append(Op::End, {}, {}, header);
  code_[header].link = marker;
  if (construct.exits.count == 0) {
    emit(Op::Unreachable, {}, {});
    return {};
  }
  const Value condition = construct.middle ? code_[header].operand(0) : Value();
  if (condition && construct.exits.count == 1) learn(condition, construct.last_exit < construct.middle);
  const bool one_edge_an_arm = condition && construct.exits.count == 2 && construct.last_exit > construct.middle &&
                               code_[construct.middle.previous()].link == header;
  join(construct.exits, header, one_edge_an_arm ? condition : Value(), originals);
  return results_;
}

void Builder::learn(Value condition, bool holds) {
  if (!simplifies()) return;
  facts_.push_back({condition, holds});
  const Inst& inst = (*this)[condition];
  if (inst.op == Op::LogicalNot) facts_.push_back({inst.operand(0), !holds});
  if (inst.op == (holds ? Op::LogicalAnd : Op::LogicalOr))
    for (const Value operand : inst.operands()) facts_.push_back({operand, holds});
}

std::optional<bool> Builder::known(Value condition) const {
  if (!simplifies()) return std::nullopt;
  if (const std::optional<uint64_t> bits = module_.splat_bits(condition)) return *bits != 0;
  for (size_t index = facts_.size(); index-- > 0 && facts_.size() - index <= kFactsSearched;) {
    const Fact& fact = facts_[index];
    if (fact.condition == condition) return fact.holds;
    if (are_opposites((*this)[fact.condition], (*this)[condition])) return !fact.holds;
  }
  return std::nullopt;
}

Value Builder::get(Cell cell) {
  const Value value = cells_.get(cell);
  return value ? value : module_.undef(cells_.traits(cell).type);
}

}  // namespace tepui::ir

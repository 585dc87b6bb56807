#include "hlsl/lower/parameter_uses.hpp"

#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {
namespace {

bool is_part(const Expression& expression) {
  using enum ExpressionKind;
  return expression.kind == Field || expression.kind == Element || expression.kind == Swizzle ||
         expression.kind == Assign || expression.kind == Update;
}

}  // namespace

const Variable* root_variable(const Expression& place) {
  const Expression* root = &place;
  while (root->is_place && !root->operands.empty()) root = root->operands[0];
  return root->kind == ExpressionKind::Variable ? root->variable : nullptr;
}

ParameterUses::Use ParameterUses::of(const Function& function, const Variable& parameter) {
  struct Visit {
    const Function* function;
    size_t next_callee;
  };
  std::vector<Visit> path;
  const auto enter = [&](const Function* entered) {
    if (!is_known_[entered->index]) path.push_back({entered, 0});
    is_known_[entered->index] = true;
  };
  enter(&function);
  while (!path.empty()) {
    Visit& visit = path.back();
    if (visit.next_callee < visit.function->callees.size()) {
      enter(visit.function->callees[visit.next_callee++]);
      continue;
    }
    if (visit.function->body) survey(*visit.function->body);
    path.pop_back();
  }
  return uses_[parameter.index];
}

void ParameterUses::survey(const Statement& statement) {
  if (statement.value) survey(*statement.value);
  if (statement.step) survey(*statement.step);
  if (statement.variable && statement.variable->initializer) survey(*statement.variable->initializer);
  for (const Statement* inner : statement.body) survey(*inner);
}

void ParameterUses::survey(const Expression& expression) {
  using enum ExpressionKind;
  if (expression.kind == Assign || expression.kind == Update || expression.kind == Output)
    note(*expression.operands[0], {.is_assigned = true});
  for (size_t index = 0; index < expression.operands.size(); ++index) {
    const Expression& operand = *expression.operands[index];
    survey(operand);
    if (expression.kind == BuiltinCall && takes_place(expression, index))
      note(operand, {.is_assigned = operand.is_writable, .needs_address = true});
    if (expression.kind != Call) continue;
    const hlsl::Variable& parameter = *expression.function->parameters[index];
    if (parameter.storage == Storage::This) note(operand, uses_[parameter.index]);
    if (operand.kind == Output) note(*operand.operands[0], uses_[parameter.index]);
  }
}

/// A store to what a resource holds leaves the resource as it is.
void ParameterUses::note(const Expression& place, Use use) {
  const Expression* root = &place;
  while (is_part(*root)) root = root->operands[0];
  if (root->kind != ExpressionKind::Variable) return;
  uses_[root->variable->index].is_assigned |= use.is_assigned;
  uses_[root->variable->index].needs_address |= use.needs_address;
}

}  // namespace tepui::hlsl::lowering

// Whether a barrier, a derivative or a shuffle is defined depends on which invocations reach it. To prove that from the
// text would rule out the programs that matter most, such as those with a return that no invocation takes. So they are
// placed anywhere, and those that the evaluator finds to be undefined are taken out again.
#include "generated/generate.hpp"

#include "generated/evaluate.hpp"
#include "generated/statements.hpp"

namespace tepui::generated {
namespace {

// Each of these looks at a node's parts first, since replacing the node moves them.

void remove_undefined(Expression& expression, const Evaluation& found) {
  for (Expression& operand : expression.operands) remove_undefined(operand, found);
  if (!found.undefined_expressions.contains(&expression)) return;
  const bool has_stand_in = !expression.operands.empty() && same(expression.operands[0].type, expression.type);
  expression = has_stand_in ? Expression(expression.operands[0]) : zero_of(expression.type);
}

void remove_undefined(Block& block, const Evaluation& found) {
  Block kept;
  for (Statement& statement : block) {
    for (Expression& expression : statement.expressions) remove_undefined(expression, found);
    for (Block& inner : statement.blocks) remove_undefined(inner, found);
    if (!found.undefined_statements.contains(&statement)) kept.push_back(std::move(statement));
  }
  block = std::move(kept);
}

/// Returns whether there was nothing to take out.
bool settle(Program& program) {
  for (const uint32_t subgroup_size : kSubgroupSizes) {
    const Evaluation found = evaluate(program, subgroup_size);
    if (!found.is_defined()) {
      for (Function& function : program.functions) remove_undefined(function.body, found);
      return false;
    }
    if (!program.has(kSubgroups)) break;
  }
  return true;
}

}  // namespace

Program generate(uint32_t seed) {
  Draft draft(seed);
  add_code(draft);
  for (bool is_settled = false; !is_settled;) is_settled = settle(draft.program);
  return std::move(draft.program);
}

}  // namespace tepui::generated

#include "generated/reduce.hpp"

#include <algorithm>
#include <utility>

namespace tepui::generated {
namespace {

bool is_all_constant(const Expression& expression) {
  if (expression.kind == Expression::Construct) return std::ranges::all_of(expression.operands, is_all_constant);
  return expression.kind == Expression::Constant;
}

bool is_pinned_within(const Expression& expression) {
  return std::ranges::any_of(expression.operands, [](const Expression& operand) { return operand.is_pinned; });
}

/// Adds the outermost parts of `whole` that have this type.
void find_stand_ins(const Expression& whole, const Type& type, std::vector<Expression>& found) {
  for (const Expression& operand : whole.operands) {
    if (same(operand.type, type))
      found.push_back(operand);
    else if (!is_pinned_within(whole))
      find_stand_ins(operand, type, found);
  }
}

class Reducer {
 public:
  Reducer(Program& program, const std::function<bool(const Program&)>& still_fails)
      : program_(program), still_fails_(still_fails) {}

  /// Statements go first, since each takes its expressions with it.
  void run() {
    for (const bool with_expressions : {false, true}) {
      with_expressions_ = with_expressions;
      for (has_shrunk_ = true; std::exchange(has_shrunk_, false);) {
        for (size_t index = program_.functions.size(); index-- > 0;) shrink(program_.functions[index].body);
        shrink(program_.globals);
      }
    }
  }

 private:
  template <class Part>
  bool try_replacing(Part& part, Part smaller) {
    std::swap(part, smaller);
    if (still_fails_(program_)) return has_shrunk_ = true;
    std::swap(part, smaller);
    return false;
  }

  bool try_splicing(Block& block, size_t index, const Block& replacement) {
    Block smaller = block;
    smaller.insert(smaller.erase(smaller.begin() + static_cast<std::ptrdiff_t>(index)), replacement.begin(),
                   replacement.end());
    return try_replacing(block, std::move(smaller));
  }

  void shrink_operands(Expression& expression) {
    for (Expression& operand : expression.operands) shrink(operand);
  }

  void shrink(Expression& expression) {
    if (expression.is_pinned || is_all_constant(expression)) return;
    if (expression.type) {
      std::vector<Expression> stand_ins = {zero_of(expression.type)};
      if (expression.type->size == 1) stand_ins.push_back(constant(expression.type, 1));
      find_stand_ins(expression, expression.type, stand_ins);
      for (Expression& stand_in : stand_ins)
        if (try_replacing(expression, std::move(stand_in))) return shrink(expression);
    }
    shrink_operands(expression);
  }

  void shrink(Statement& statement) {
    for (Block& inner : statement.blocks) shrink(inner);
    if (!with_expressions_ || statement.expressions.empty()) return;
    // What is assigned, called or the target of an atomic stays, and only its operands shrink.
    if (statement.expressions.size() == 2 || statement.kind == Statement::Evaluate)
      shrink_operands(statement.expressions[0]);
    if (statement.kind != Statement::Evaluate) shrink(statement.expressions.back());
  }

  void shrink(Block& block) {
    for (size_t index = block.size(); index-- > 0;) {
      if (try_splicing(block, index, {})) continue;
      // Without its barriers, a Fenced statement would be a race.
      const std::vector<Block> bodies =
          block[index].kind == Statement::Fenced ? std::vector<Block>() : block[index].blocks;
      if (std::ranges::none_of(bodies,
                               [&](const Block& body) { return !body.empty() && try_splicing(block, index, body); }))
        shrink(block[index]);
    }
  }

  Program& program_;
  const std::function<bool(const Program&)>& still_fails_;
  bool with_expressions_ = false;
  bool has_shrunk_ = false;
};

}  // namespace

Program reduce(Program program, const std::function<bool(const Program&)>& still_fails) {
  Reducer(program, still_fails).run();
  return program;
}

}  // namespace tepui::generated

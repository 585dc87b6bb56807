// Makes random expressions of a given type, from what is in scope.
#pragma once

#include "generated/draft.hpp"
#include "generated/operations.hpp"

namespace tepui::generated {

struct Visible {
  VariableId variable;
  bool is_assignable = true;
};

struct Callee {
  FunctionId function;
  bool is_pure = false;      ///< It writes only its own variables, so it can be called within an expression.
  uint32_t repetitions = 1;  ///< About how often its busiest statement runs for one call.
};

/// Where in the program the next expression goes.
struct Scope {
  std::vector<Visible> variables;
  std::vector<Callee> callees;
  bool is_pure = false;
  uint32_t calls_left = 0;        ///< Calls are inlined, so they multiply the program's size.
  uint32_t repetitions = 1;       ///< About how often this place runs for one call of its function.
  uint32_t most_repetitions = 1;  ///< The same for the function's busiest place so far.
};
inline constexpr uint32_t kMaxRepetitions = 70;

/// Applies the row that operation_written() finds.
Expression applied(std::string_view glsl, Type type, std::vector<Expression> operands = {});
Expression member(Expression whole, uint32_t index);

class Expressions {
 public:
  Expressions(Draft& draft, Scope& scope);

  Expression any(const Type& type, int depth);
  Expression any_uint(int depth) { return any(uint_type(), depth); }
  Expression any_constant(const Type& type);
  /// Differs between invocations, as a rule.
  Expression varying_condition();
  /// A subgroup or quad operation or a derivative, if the program may have one that gives this type.
  std::optional<Expression> convergent(const Type& type, int depth);
  /// A sum or a product with a constant.
  Expression small_change(Expression value);
  /// A uint that depends on some scalar of `value`.
  Expression digest(Expression value);

  Expression named(VariableId variable) const;
  /// Something that this invocation may assign.
  Expression place();
  std::optional<Expression> place_of_type(const Type& type);
  /// Memory that is this invocation's own, and holds an integer that atomics can work on.
  Expression atomic_place();
  Expression own_result() const;
  Expression own_cell() const;
  /// Memory that is another invocation's own, or that all of a workgroup's invocations share.
  Expression foreign_memory();

  /// A call, if the function's budget has room for one and its arguments can be found.
  std::optional<Expression> call(const Callee& callee, int depth);

 private:
  std::optional<Expression> from_table(Operations table, const Type& type, int depth, uint32_t length = 0);
  std::optional<Expression> instantiate(const Operation& operation, const Type& type, int depth, uint32_t length);
  std::optional<Type> generic_type(const Operation& operation, const Type& result);
  std::optional<Expression> compound(const Type& type, int depth);
  Expression construct(const Type& type, int depth);
  Expression leaf(const Type& type);
  Expression index(uint32_t length);
  Expression own_index(uint32_t stride);
  Expression any_part(Expression whole);
  Expression part_of_type(Expression whole, const Type& type);
  Expression own_memory();
  Expression readable_memory();
  std::optional<Expression> variable_holding(const Type& type, bool must_be_assignable);

  Draft& draft_;
  Random& random_;
  Scope& scope_;
  uint32_t uniform_percent_;
  uint32_t convergent_percent_;
  int open_indices_ = 0;  ///< How many indices the next expression is within.
};

}  // namespace tepui::generated

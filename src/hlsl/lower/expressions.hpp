// Lowers expressions, in the order of evaluation that tree.hpp states.
#pragma once

#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {

class Expressions {
 public:
  explicit Expressions(Context& context) : context_(context) {}

  Value value(const Expression& expression);
  /// For an expression that is no place, this holds its value.
  Place place(const Expression& expression);
  /// Only for its effects.
  void run(const Expression& expression);

 private:
  /// An argument that is stored to its place after the call.
  struct CopyBack {
    Place from, to;
    const Expression* formula = nullptr;  ///< Null for the value as it is.
  };

  struct Assignment {
    Place target;
    Value result;
  };

  Value compute(const Expression& expression);
  Place locate(const Expression& expression);
  std::vector<Value> values(const Expression& parent);
  Value part_of_value(const Expression& expression);
  Value choose(const Expression& conditional);
  /// An Assign or an Update.
  Assignment assign(const Expression& assignment);
  Value apply(const Expression& formula, Value held, Value given);

  // calls.cpp
  Value call_function(const Expression& call);
  Place call_built_in(const Expression& call);
  Place pass_object(const Expression& call, std::vector<CopyBack>& copies);
  Place pass_output(const Expression& call, size_t index, std::vector<CopyBack>& copies);
  bool may_pass_directly(const Expression& call, size_t index, const Place& target);
  void copy_back(const std::vector<CopyBack>& copies);

  Context& context_;
  Value held_, given_;
};

}  // namespace tepui::hlsl::lowering

// What a function does to its parameters, itself or through its callees. This decides how they may be passed.
// Each function is looked at once, when it is first asked about.
#pragma once

#include <vector>

#include "hlsl/tree/tree.hpp"

namespace tepui::hlsl::lowering {

/// The variable that a place is, or is a part of. For what a resource holds, it is the resource's. It may be null.
const Variable* root_variable(const Expression& place);

class ParameterUses {
 public:
  explicit ParameterUses(const Unit& unit) : is_known_(unit.functions.size()), uses_(unit.variables.size()) {}

  struct Use {
    bool is_assigned = false;
    bool needs_address = false;  ///< It is the target of an atomic operation, for example.
  };
  Use of(const Function& function, const Variable& parameter);

 private:
  void survey(const Statement& statement);
  void survey(const Expression& expression);
  void note(const Expression& place, Use use);

  std::vector<bool> is_known_;  // by Function::index
  std::vector<Use> uses_;       // by Variable::index
};

}  // namespace tepui::hlsl::lowering

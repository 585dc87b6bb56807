// The reference evaluator. It shares no code with the compiler.
#pragma once

#include <set>
#include <stdexcept>

#include "generated/program.hpp"

namespace tepui::generated {

struct Evaluation {
  /// What each resource holds at the end, by VariableId.
  std::vector<std::vector<Number>> contents;
  /// The colour of each lane of a picture. It is empty for a helper, and for a lane that was discarded.
  std::vector<std::vector<Number>> colours;
  /// Whether an invocation came to a loop that waits on the gate.
  bool has_waited = false;
  /// Whether an invocation wrote a part of a variable of its own by an index that is not a constant.
  bool has_indexed_store = false;
  /// Whether the invocations in some loop left it in different iterations.
  bool has_divergent_loop = false;

  /// These have no defined result for the invocations that reached them. If there are any, the rest means nothing.
  std::set<const Expression*> undefined_expressions;
  std::set<const Statement*> undefined_statements;

  bool is_defined() const { return undefined_expressions.empty() && undefined_statements.empty(); }
};

/// A program indexed out of range, read what nothing wrote, or did not end. Only reduction makes such programs.
struct InvalidProgram : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The subgroup sizes of all the devices.
inline constexpr uint32_t kSubgroupSizes[] = {8, 32, 64};

Evaluation evaluate(const Program& program, uint32_t subgroup_size);

}  // namespace tepui::generated

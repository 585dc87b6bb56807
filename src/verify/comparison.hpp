// Holds targets' results to the reference, and keeps count of how they agree.
#pragma once

#include <map>

#include "verify/spread.hpp"
#include "verify/verify.hpp"

namespace tepui::verify {

/// One target's results on one set of inputs.
struct Results {
  const Outputs& outputs;
  size_t run;
  const Target& target;
  const Contents &reference, &got;
};

/// Each is made when it is first asked for. They are one object if the sizes of subgroups are equal, or cannot matter.
struct Evidence {
  std::function<Spread&()> for_reference, for_target;
};

class Comparison {
 public:
  /// Counts what the reference wrote.
  void add_reference(const Outputs& outputs, size_t run, const Contents& before, const Contents& after);
  /// Describes the differences that nothing explains. Empty if there are none.
  std::vector<std::string> add(const Results& results, const Evidence& evidence);

  /// Counts a difference that a freedom explains. Returns whether it is left open, and not just rounding.
  bool add_explained(size_t run, const OutputCell& cell, Freedom cause, bool is_small,
                     const std::function<std::string()>& describe);

  /// NoOutput if no value was written, or every one was left open.
  Verdict verdict() const;
  bool is_empty() const { return cells_.empty(); }
  /// Such as "384 values, 12 within rounding".
  std::string counts() const;
  /// An example of each reason for a wide difference.
  std::vector<std::string> remarks() const;

  /// The run and the target of the first example.
  std::optional<std::pair<size_t, Target>> first_open;

 private:
  void count(size_t run, const OutputCell& cell, Verdict verdict);

  std::map<std::tuple<size_t, size_t, uint64_t, uint32_t>, Verdict> cells_;  ///< The worst of any target.
  std::map<Freedom, std::string> examples_;
  bool depends_on_subgroups_ = false;
};

/// Names a cell, and gives both of its values.
std::string describe_difference(const Results& results, const OutputCell& cell);

}  // namespace tepui::verify

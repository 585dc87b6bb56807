// How far apart two right results can be, cell by cell, for one shader on one set of inputs. The evidence is what the
// interpreter computes when it uses each of a device's freedoms. It is gathered only when a difference asks for it.
#pragma once

#include <functional>

#include "verify/interpreter.hpp"
#include "verify/outputs.hpp"

namespace tepui::verify {

class Spread {
 public:
  /// Asked before each run, since derivatives and the size of subgroups are built into a program.
  using Programs = std::function<const Program&(Program::Options)>;

  Spread(Programs programs, uint32_t lanes, const analyses::Reflection& reflection, const runtime::Job& job,
         double seconds);

  const Trace& trace() const { return trace_; }
  /// With no freedom used.
  const Contents& usual() const { return usual_; }

  /// The freedoms that move a cell as far as `a` is from `b`. None if nothing does. Freedom::Precision counts only
  /// `on_vulkan`, since Tepui's own targets do not use it.
  std::optional<Freedom> explain(const Cell& cell, driver::Number a, driver::Number b, bool on_vulkan = false);
  /// From the least to the greatest value that rounding has given the cell so far.
  driver::Number rounding_of(const Cell& cell) const;

 private:
  /// Each has only the resources that differ from the usual.
  struct Round {
    Freedom freedoms;
    std::vector<Contents> results;
    bool opens_all = false;  ///< Even the cells that it did not move.
  };

  bool applies(Freedom freedom) const;
  const Round& round(size_t index);
  driver::Number width(const Cell& cell, size_t rounds, Freedom freedoms) const;

  Programs programs_;
  uint32_t lanes_;
  const analyses::Reflection& reflection_;
  const runtime::Job& job_;
  Outputs outputs_;
  Trace trace_;
  Contents usual_;
  std::vector<Round> rounds_;
};

/// Whether a difference is in the last digits, as opposed to one that changes the picture.
bool is_slight(analyses::Scalar type, driver::Number a, driver::Number b);

}  // namespace tepui::verify

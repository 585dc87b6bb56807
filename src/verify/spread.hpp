// How far apart two right results can be, cell by cell, for one shader on one set of inputs. The evidence is what the
// interpreter computes when it uses each of a device's freedoms. It is gathered only when a difference asks for it.
#pragma once

#include <map>

#include "verify/interpreter.hpp"
#include "verify/tested_shader.hpp"

namespace tepui::verify {

class Spread {
 public:
  /// Of the options, the derivatives and the marks of precision are left to this.
  Spread(TestedShader& shader, Program::Options options, const runtime::Job& job, double seconds);

  Program::Options options() const { return options_; }
  const analyses::Reflection& reflection() const { return shader_.reflection(); }
  const runtime::Job& job() const { return job_; }
  const Outputs& outputs() const { return outputs_; }
  const Trace& trace() const { return trace_; }
  /// With no freedom used.
  const Contents& usual() const { return usual_; }

  /// The freedoms that move a cell as far as `a` is from `b`. None if nothing does. Freedom::Precision counts only
  /// `on_vulkan`, since Tepui's own targets do not use it.
  std::optional<Freedom> explain(const OutputCell& cell, data::Number a, data::Number b, bool on_vulkan = false);
  /// Whether mediump floats that are held as halves, and perhaps regrouped, can give a cell this value.
  bool halves_may_give(const OutputCell& cell, data::Number value);
  bool is_uninitialized(const OutputCell& cell);
  /// Whether rounding, an undefined value or the order of atomics can lead out of range, or to no end.
  bool may_fault();
  /// From the least to the greatest value that rounding has given the cell so far.
  double rounding_of(const OutputCell& cell) const;

 private:
  /// Each has only the resources that differ from the usual.
  struct Round {
    Freedom freedoms;
    std::vector<Contents> results;
    bool opens_all = false;  ///< Even the cells that it did not move.
    bool has_fault = false;
  };

  bool applies(Freedom freedom) const;
  const Round& round(size_t index);
  double width(const OutputCell& cell, Freedom freedoms) const;

  TestedShader& shader_;
  Program::Options options_;
  const runtime::Job& job_;
  Outputs outputs_;
  Trace trace_;
  Contents usual_;
  std::map<size_t, Round> rounds_;  ///< By their plans.
};

/// Whether a difference is in the last digits, as opposed to one that changes the picture.
bool is_slight(analyses::ScalarType type, data::Number a, data::Number b);

}  // namespace tepui::verify

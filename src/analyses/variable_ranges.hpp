// The live ranges of a function's variables, in positions of its code. This finds the accesses by following pointers,
// and live_ranges.hpp does the rest.
#pragma once

#include <string>
#include <vector>

#include "analyses/live_ranges.hpp"
#include "ir/module.hpp"
#include "support/list.hpp"

namespace tepui::analyses {

struct VariableRange {
  ir::Value variable;
  /// One for each component of a vector, or of an array's or a matrix's vectors. Anything else has one.
  FixedVector<LiveRange, 4> components;
  bool escapes = false;  ///< Its address is used for more than loads and stores, so it lives everywhere.

  LiveRange whole() const {
    LiveRange range;
    for (const LiveRange component : components) range.include(component);
    return range;
  }
};

/// In program order.
std::vector<VariableRange> find_variable_ranges(const ir::Module& module, const ir::Code& code);

/// A chart for each function: a row for each variable, or for each of its components where those differ
/// (live_range_chart.cpp).
std::string chart_live_ranges(const ir::Module& module);

}  // namespace tepui::analyses

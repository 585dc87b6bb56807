// The parts of a report that come from the machine IR, and so are the same for every target that uses it.
#pragma once

#include <algorithm>
#include <vector>

#include "machine/allocate.hpp"
#include "report/sources.hpp"

namespace tepui::report {

/// Fills in Report::banks, in the trace's order and without their names. Needs the rows' instructions. (pressure.cpp)
void measure_pressure(const machine::Trace& trace, const ir::Code& wave_code, Sources& sources, Report& report);

/// Gives the rows their places and kinds, and finds the divergent branches and the blocks. (flow.cpp)
void follow_flow(const machine::Trace& trace, const ir::Module& wave_module, uint32_t lanes, Sources& sources,
                 Report& report);

/// For each position up to `count`, and for that, the first row at or after it. A row at kNone is passed over.
template <class Position>
std::vector<uint32_t> first_rows(const Report& report, size_t count, Position position_of_instruction) {
  std::vector<uint32_t> rows;
  uint32_t end = 0;
  for (uint32_t row = 0; row < report.rows.size(); ++row) {
    if (report.rows[row].instruction == kNone) continue;
    if (const uint32_t position = position_of_instruction(report.rows[row].instruction); position != kNone)
      rows.resize(std::max<size_t>(rows.size(), size_t{position} + 1), row);
    end = row + 1;
  }
  rows.resize(count + 1, end);
  return rows;
}

}  // namespace tepui::report

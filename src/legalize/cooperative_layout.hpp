// How the elements of a cooperative matrix are spread over the lanes of a subgroup.
//
// A lane holds whole rows: row r is in lane r % lanes. Rows are taken in *bands* of one row for each lane, and a *slot*
// is one column of one band, so it fills one vector register. A product is then a sum of slots of the left matrix, each
// times one element of the right one. Lanes that are past the last row hold spare elements, which are never stored.
#pragma once

#include "ir/module.hpp"

namespace tepui::legalize {

struct CooperativeLayout {
  ir::Type component;
  uint32_t rows = 0, columns = 0;
  uint32_t lanes = 0;

  uint32_t bands() const { return (rows + lanes - 1) / lanes; }
  uint32_t slots() const { return bands() * columns; }
  uint32_t slot(uint32_t band, uint32_t column) const { return band * columns + column; }
  bool has_spare_lanes(uint32_t band) const { return (band + 1) * lanes > rows; }
};

inline bool is_cooperative_matrix(const ir::Module& module, ir::Type type) {
  return type && module[type].op == ir::Op::TypeCooperativeMatrixKHR;
}

/// Fails for a type that is no cooperative matrix, or one whose scope, size or components are not supported.
CooperativeLayout cooperative_layout(const ir::Module& module, ir::Type type, uint32_t lanes);

}  // namespace tepui::legalize

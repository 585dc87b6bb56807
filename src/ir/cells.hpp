// Mutable variables that the builder turns into SSA values as it goes. Structured control flow makes that one forward
// sweep (Brandis and Mössenböck, 1994): a region's writes are undone at its end, and each exit records the cells that
// were written since its target began. An exit costs as much as those of them that are still in use.
#pragma once

#include <vector>

#include "ir/code.hpp"

namespace tepui::ir {

using Cell = Handle<struct CellTag>;

class Cells {
 public:
  /// The type, flags and name are given to its phis.
  struct Traits {
    Type type;
    Flags flags = Flags::None;
    Note name;
    Value unset;  ///< A global that it holds at first, if not Undef.
  };
  /// A moment to go back to, or to compare with.
  struct Mark {
    size_t log_size;
    uint32_t time;
  };

  Cell add(Traits traits) { return cells_.add({traits, traits.unset}); }
  const Traits& traits(Cell cell) const { return cells_[cell].traits; }
  /// Traits::unset before the first set().
  Value get(Cell cell) const { return cells_[cell].value; }
  void set(Cell cell, Value value);
  /// Promises that the value is not read again, so that it needs no more phis. A set() takes that back.
  void release(Cell cell);
  bool is_released(Cell cell) const { return cells_[cell].written == kNever; }

  Mark mark() { return {log_.size(), last_mark_ = ++time_}; }
  void undo(Mark mark);

  template <class Visit>
  void for_each_written_since(Mark mark, Visit visit) const {
    for (Cell cell = newest_; cell && cells_[cell].written >= mark.time; cell = cells_[cell].older)
      visit(cell, cells_[cell].value);
  }

 private:
  static constexpr uint32_t kNever = 0;
  struct State {
    Traits traits;
    Value value;
    uint32_t written = kNever;
    Cell older, newer;  // the cells in use, by the time of their last write
  };
  struct Change {
    Cell cell;
    Value before;
  };

  Table<Cell, State> cells_;
  std::vector<Change> log_;
  Cell newest_;
  uint32_t time_ = 1, last_mark_ = 1;
};

}  // namespace tepui::ir

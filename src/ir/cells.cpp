#include "ir/cells.hpp"

namespace tepui::ir {

void Cells::set(Cell cell, Value value) {
  State& state = cells_[cell];
  if (state.written < last_mark_) {  // otherwise the log already has its value at every mark
    log_.push_back({cell, state.value});
    release(cell);
    state.older = newest_;
    if (newest_) cells_[newest_].newer = cell;
    newest_ = cell;
    state.written = time_;
  }
  state.value = value;
}

void Cells::release(Cell cell) {
  State& state = cells_[cell];
  if (state.written == kNever) return;
  (state.newer ? cells_[state.newer].older : newest_) = state.older;
  if (state.older) cells_[state.older].newer = state.newer;
  state.older = state.newer = {};
  state.written = kNever;
}

void Cells::undo(Mark mark) {
  for (; log_.size() > mark.log_size; log_.pop_back()) cells_[log_.back().cell].value = log_.back().before;
  last_mark_ = ++time_;
}

}  // namespace tepui::ir

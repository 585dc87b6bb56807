#include "ir/slots.hpp"

namespace tepui::ir {

void Slots::set(Slot slot, Value value) {
  State& state = slots_[slot];
  if (state.written < last_mark_) {  // otherwise the log already has its value at every mark
    log_.push_back({slot, state.value});
    release(slot);
    state.older = newest_;
    if (newest_) slots_[newest_].newer = slot;
    newest_ = slot;
    state.written = time_;
  }
  state.value = value;
}

void Slots::release(Slot slot) {
  State& state = slots_[slot];
  if (state.written == kNever) return;
  (state.newer ? slots_[state.newer].older : newest_) = state.older;
  if (state.older) slots_[state.older].newer = state.newer;
  state.older = state.newer = {};
  state.written = kNever;
}

void Slots::undo(Mark mark) {
  for (; log_.size() > mark.log_size; log_.pop_back()) slots_[log_.back().slot].value = log_.back().before;
  last_mark_ = ++time_;
}

}  // namespace tepui::ir

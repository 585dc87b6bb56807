// Mutable variables that the builder turns into SSA values as it goes. Structured control flow makes that one forward
// sweep (Brandis and Mössenböck, 1994): a region's writes are undone at its end, and each exit records the slots that
// were written since its target began. An exit costs as much as those of them that are still in use.
#pragma once

#include <vector>

#include "ir/code.hpp"

namespace tepui::ir {

using Slot = Handle<struct SlotTag>;

class Slots {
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

  Slot add(Traits traits) { return slots_.add({traits, traits.unset}); }
  const Traits& traits(Slot slot) const { return slots_[slot].traits; }
  /// Traits::unset before the first set().
  Value get(Slot slot) const { return slots_[slot].value; }
  void set(Slot slot, Value value);
  /// Promises that the value is not read again, so that it needs no more phis. A set() takes that back.
  void release(Slot slot);
  bool is_released(Slot slot) const { return slots_[slot].written == kNever; }

  Mark mark() { return {log_.size(), last_mark_ = ++time_}; }
  void undo(Mark mark);

  template <class Visit>
  void for_each_written_since(Mark mark, Visit visit) const {
    for (Slot slot = newest_; slot && slots_[slot].written >= mark.time; slot = slots_[slot].older)
      visit(slot, slots_[slot].value);
  }

 private:
  static constexpr uint32_t kNever = 0;
  struct State {
    Traits traits;
    Value value;
    uint32_t written = kNever;
    Slot older, newer;  // the slots in use, by the time of their last write
  };
  struct Change {
    Slot slot;
    Value before;
  };

  Table<Slot, State> slots_;
  std::vector<Change> log_;
  Slot newest_;
  uint32_t time_ = 1, last_mark_ = 1;
};

}  // namespace tepui::ir

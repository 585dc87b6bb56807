// The spiller's picture of the register file: which values are in it at one point, though not where. This is the set W
// of Braun and Hack. See spill.hpp for the difference between a value and a name.
#pragma once

#include <vector>

#include "machine/next_use.hpp"

namespace tepui::machine {

/// A value that is in a register. A live value that is not resident is in its slot, or is a constant.
struct Resident {
  Name value;
  Name name;               ///< What this stay in a register is called in the spiller's output.
  bool is_stored = false;  ///< Its slot holds it too, so evicting it takes no store. True of every constant.
};

/// The residents at the end of each node.
using ExitSets = std::vector<std::vector<Resident>>;

class Residents {
 public:
  Residents(const BankView& view, const Liveness& liveness)
      : view_(view), liveness_(liveness), values_(view.names.size()), states_(view.names.size()) {}

  bool contains(Name value) const { return values_.contains(value); }
  const NameSet& values() const { return values_; }
  /// The value must be resident.
  const Resident& operator[](Name value) const { return states_[value].resident; }
  uint32_t registers_used() const { return registers_used_; }

  void admit(const Resident& resident) {
    values_.insert(resident.value);
    states_[resident.value].resident = resident;
    states_[resident.value].knows_next_use = false;
    registers_used_ += view_.names[resident.value].size;
  }
  void drop(Name value) {
    values_.erase(value);
    registers_used_ -= view_.names[value].size;
  }
  void drop_all() {
    values_.clear();
    registers_used_ = 0;
  }

  void mark_stored(Name value) { states_[value].resident.is_stored = true; }
  /// To be called at each use of a value, after which its next use is another one.
  void mark_used(Name value) { states_[value].knows_next_use = false; }

  /// A value that is pinned at a step must be in a register there, whether or not it is in one yet.
  void pin(Name value, uint32_t step) { states_[value].pinned_at = step; }
  bool is_pinned(Name value, uint32_t step) const { return states_[value].pinned_at == step; }

  /// The resident that is best evicted at `here`, or none if all are pinned. This is Belady's rule, to take the one
  /// whose next use is farthest, with a bias towards those that are cheap to evict.
  Name choose_victim(Point here);

 private:
  struct State {
    Resident resident;
    uint32_t pinned_at = kNone;
    /// Is found when an eviction first asks. It stays right until the value is used or the block ends.
    NextUse next_use;
    bool knows_next_use = false;
  };

  const BankView& view_;
  const Liveness& liveness_;
  NameSet values_;
  Table<Name, State> states_;
  uint32_t registers_used_ = 0;
};

}  // namespace tepui::machine

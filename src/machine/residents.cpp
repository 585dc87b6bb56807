#include "machine/residents.hpp"

namespace tepui::machine {

Name Residents::choose_victim(Point here) {
  Name victim;
  Distance farthest;
  for (Name value : values_) {
    if (is_pinned(value, here.step)) continue;
    State& state = states_[value];
    if (!state.knows_next_use) {
      state.next_use = find_next_use(view_, liveness_, value, here);
      state.knows_next_use = true;
    }

    Distance distance = state.next_use.distance_from(here.step);
    if (view_.names[value].is_constant) {
      distance.steps += kConstantHandicap;
    } else if (state.resident.is_stored) {
      // Evicting it costs a reload but no store: half as much as evicting another.
      distance.steps *= 2;
    }
    if (distance > farthest) {
      farthest = distance;
      victim = value;
    }
  }
  return victim;
}

}  // namespace tepui::machine

#include <atomic>

#include "api/stop_state.hpp"

namespace tepui {

StopSource::StopSource() : state_(std::make_shared<State>()) {}

void StopSource::request() const {
  const std::lock_guard lock(state_->mutex);
  state_->is_requested = true;
  for (uint32_t* flag : state_->flags) std::atomic_ref(*flag).store(1);
}

bool StopSource::is_requested() const {
  const std::lock_guard lock(state_->mutex);
  return state_->is_requested;
}

StopSource::State::Watch::Watch(State& state, uint32_t& flag) : state_(state), flag_(flag) {
  const std::lock_guard lock(state.mutex);
  state.flags.push_back(&flag);
  if (state.is_requested) flag = 1;
}

StopSource::State::Watch::~Watch() {
  const std::lock_guard lock(state_.mutex);
  std::erase(state_.flags, &flag_);
}

}  // namespace tepui

#include "verify/races.hpp"

#include <algorithm>

namespace tepui::verify {

History::Place& History::at(size_t unit) {
  const size_t page = unit / std::tuple_size_v<Page>;
  if (page >= pages_.size()) pages_.resize(page + 1);
  if (!pages_[page]) pages_[page] = std::make_unique<Page>();
  return (*pages_[page])[unit % std::tuple_size_v<Page>];
}

void RaceDetector::begin_group() {
  groups_.emplace_back();
  std::ranges::fill(invocations_, Clocks());
}

void RaceDetector::barrier() { groups_.back().barrier = ++clock_; }

void RaceDetector::subgroup_barrier(uint32_t subgroup) {
  ++clock_;
  for (size_t i = size_t{subgroup} * lanes_; i < invocations_.size() && i / lanes_ == subgroup; ++i)
    invocations_[i].barrier = invocations_[i].fenced = clock_;
}

bool RaceDetector::is_ordered(const Touch& earlier, uint32_t invocation) const {
  if (earlier.kind == Touch::Kind::None) return true;
  const Clocks& group = groups_.back();
  if (earlier.group + 1 != groups_.size())
    return earlier.time < std::min(groups_[earlier.group].released, group.acquired);
  const Clocks& own = invocations_[invocation];
  return earlier.invocation == invocation || earlier.time < group.barrier ||
         (earlier.invocation / lanes_ == invocation / lanes_ && earlier.time < own.barrier) ||
         earlier.time < std::min(invocations_[earlier.invocation].released, own.acquired);
}

std::optional<Touch> RaceDetector::touch(History::Place& place, Touch::Kind kind, uint32_t invocation, uint32_t step) {
  using enum Touch::Kind;
  Touch now = {kind, static_cast<uint32_t>(groups_.size() - 1), invocation, step, clock_};
  const auto races = [&](const Touch& earlier) {
    return !(earlier.is_atomic() && now.is_atomic()) && !is_ordered(earlier, invocation);
  };
  std::optional<Touch> other;
  if (kind != SameWrite && !(now.reads() && place.write.kind == SameWrite) && races(place.write)) other = place.write;
  if (now.reads()) {
    place.reads[is_ordered(place.reads[0], invocation) ? 0 : 1] = now;
  } else {
    for (const Touch& read : place.reads)
      if (kind != SameWrite && races(read)) other = read;
    place.write = now;
  }
  if (now.is_atomic()) {
    Clocks &own = invocations_[invocation], &group = groups_.back();
    own.acquired = group.acquired = ++clock_;
    own.released = own.fenced;
    group.released = std::max(group.released, own.fenced);
  }
  return other;
}

}  // namespace tepui::verify

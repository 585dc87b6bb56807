// What a StopSource holds: the flags of the dispatches that are running with it.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "tepui/tepui.hpp"

namespace tepui {

struct StopSource::State {
  /// While it lives, a request sets the flag. So does one that was made before.
  class Watch {
   public:
    Watch(State& state, uint32_t& flag);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    State& state_;
    uint32_t& flag_;
  };

  std::mutex mutex;
  bool is_requested = false;
  std::vector<uint32_t*> flags;
};

}  // namespace tepui

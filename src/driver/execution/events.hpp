// The commands that set, reset and wait for events.
#pragma once

#include "driver/execution/command_list.hpp"

namespace tepui::driver {

struct SetEvent {
  Counter* event;
  bool is_set;

  void run(Context& context) const { context.progress.set(*event, is_set); }
};

struct AwaitEvent {
  const Counter* event;

  void run(Context& context) const {
    context.progress.wait([&] { return event->value != 0; });
  }
};

}  // namespace tepui::driver

// Recorded commands. A command is a plain structure with `void run(Context&) const`. All that can be worked out is
// worked out when it is recorded, so it points to bytes and not to the API's objects, and no state is bound at run
// time.
//
// A queue runs each command to its end before the next, but for draws: see drawing.hpp.
#pragma once

#include <cstring>
#include <memory_resource>
#include <span>

#include "driver/base/settings.hpp"
#include "driver/execution/addressed_buffers.hpp"
#include "driver/execution/progress.hpp"
#include "runtime/host/watchdog.hpp"

namespace tepui::driver {

class Drawing;

/// What the commands of one queue share.
struct Context {
  Progress& progress;
  const Settings& settings;
  const AddressedBuffers& addressed_buffers;
  Drawing& drawing;
  runtime::host::Watchdog& watchdog;
  uint64_t compute_invocations = 0;  ///< How many the queue has ever run. Queries take differences of it.
  bool skips_work = false;           ///< Conditional rendering leaves out draws, dispatches and vkCmdClearAttachments.
};

class CommandList {
 public:
  explicit CommandList(std::pmr::memory_resource& memory) : arena_(kFirstBlockBytes, &memory) {}

  template <class Command>
  void add(const Command& command) {
    struct Recorded : Link {
      Command command;
    };
    const auto run_recorded = [](const Link& link, Context& context) {
      static_cast<const Recorded&>(link).command.run(context);
    };
    Link& link = keep(Recorded{{.run = run_recorded}, command});
    *end_ = &link;
    end_ = &link.next;
  }

  /// These three give memory that lasts until clear().
  template <class T>
  std::span<T> make_array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    T* items = std::pmr::polymorphic_allocator<T>(&arena_).allocate(count);
    std::uninitialized_value_construct_n(items, count);
    return {items, count};
  }

  template <class T>
  std::span<T> keep_array(std::span<const T> items) {
    const std::span<T> copy = make_array<T>(items.size());
    std::ranges::copy(items, copy.begin());
    return copy;
  }

  template <class T>
  T& keep(const T& value) {
    static_assert(std::is_trivially_destructible_v<T>);
    return *std::pmr::polymorphic_allocator<>(&arena_).new_object<T>(value);
  }

  void clear() {
    arena_.release();
    first_ = nullptr;
    end_ = &first_;
  }

  /// Any number of queues may run a list at once.
  void run(Context& context) const {
    for (const Link* link = first_; link != nullptr; link = link->next) link->run(*link, context);
  }

 private:
  struct Link {
    void (*run)(const Link&, Context&);
    Link* next = nullptr;
  };

  static constexpr size_t kFirstBlockBytes = 4096;

  std::pmr::monotonic_buffer_resource arena_;
  Link* first_ = nullptr;
  Link** end_ = &first_;
};

struct SetCondition {
  const std::byte* word = nullptr;  ///< Null for no condition.
  bool is_inverted = false;

  void run(Context& context) const {
    uint32_t value = 0;
    if (word != nullptr) std::memcpy(&value, word, sizeof value);
    context.skips_work = word != nullptr && (value == 0) != is_inverted;
  }
};

/// Runs a secondary command buffer.
struct CallList {
  const CommandList* list;
  void run(Context& context) const { list->run(context); }
};

}  // namespace tepui::driver

// Finds two accesses to one place, by different invocations, that nothing orders and of which one changes it.
//
// Each place remembers its last write and two reads, so what is found is a race, though not every race is found.
// A barrier orders all memory for its workgroup or subgroup. A fence and then an atomic order what came before for
// whoever does any atomic later. A store of the value that is already there races only with stores of other values.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace tepui::verify {

struct Touch {
  enum class Kind : uint8_t { None, Read, Write, SameWrite, AtomicRead, AtomicWrite };

  Kind kind = Kind::None;
  uint32_t group = 0, invocation = 0;
  uint32_t step = 0;
  uint32_t time = 0;

  bool reads() const { return kind == Kind::Read || kind == Kind::AtomicRead; }
  bool is_atomic() const { return kind >= Kind::AtomicRead; }
};

/// What has touched each unit of one buffer, or of shared memory.
class History {
 public:
  struct Place {
    Touch write;
    std::array<Touch, 2> reads;
  };

  Place& at(size_t unit);
  void clear() { pages_.clear(); }

 private:
  using Page = std::array<Place, 128>;
  std::vector<std::unique_ptr<Page>> pages_;
};

/// Workgroups run one after another.
class RaceDetector {
 public:
  RaceDetector(uint32_t invocations, uint32_t lanes) : lanes_(lanes), invocations_(invocations) {}

  void begin_group();
  void barrier();
  void subgroup_barrier(uint32_t subgroup);
  void fence(uint32_t invocation) { invocations_[invocation].fenced = ++clock_; }

  /// Records an access by the current workgroup, and gives an earlier one that it races with.
  std::optional<Touch> touch(History::Place& place, Touch::Kind kind, uint32_t invocation, uint32_t step);

 private:
  /// Each is a time: what came before it is ordered.
  struct Clocks {
    uint32_t barrier = 0, fenced = 0, released = 0, acquired = 0;
  };

  bool is_ordered(const Touch& earlier, uint32_t invocation) const;

  uint32_t lanes_;
  uint32_t clock_ = 0;
  std::vector<Clocks> invocations_, groups_;
};

}  // namespace tepui::verify

// Classifies the memory accesses of wave code, so that a CPU target can choose the cheapest moves for each: by how its
// lanes' offsets relate, by whether it needs a range check, and by which other loads can be made with it.
//
// What one lane reads or writes in one move is its "element". Each load looks a bounded way ahead, so time is linear.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/wave_facts.hpp"
#include "cpu/workspace.hpp"
#include "ir/wave.hpp"

namespace tepui::cpu {

/// Neighbouring accesses are merged up to this size, which is that of a vec4.
inline constexpr uint32_t kMaxElementBytes = 16;

/// The lanes of an access that cannot be out of range may lie this far apart, since a displacement holds that.
inline constexpr uint32_t kMaxUncheckedSpan = 1 << 24;

enum class Pattern : uint8_t {
  Uniform,   ///< Every lane has the same offset.
  Strided,   ///< Offsets step evenly from lane to lane, so lane 0's gives them all.
  Spaced,    ///< They are at fixed but uneven distances from that of lane 0.
  Gathered,  ///< Each lane has an offset of its own.
};

/// An access, with where it goes and how its lanes' offsets relate.
struct AccessSite {
  ir::Value at;
  ir::Access access;
  const wave::Region& region;
  Pattern pattern = Pattern::Gathered;
  /// The bytes from one lane's element to the next, which may be negative. A gathered access has one too if its steps
  /// are even but too long.
  int32_t stride = 0;
  bool has_fixed_distances = false;  ///< A gathered access has these too if they are too long.

  bool is_uniform() const { return pattern == Pattern::Uniform; }
  bool is_gathered() const { return pattern == Pattern::Gathered; }
  bool has_stride(uint32_t bytes) const { return pattern == Pattern::Strided && stride == static_cast<int32_t>(bytes); }
  bool is_in(wave::Space space) const { return region.space == space; }
  /// Whether other threads may see the region, and its size is not known when compiling.
  bool is_external() const { return is_in(wave::Space::Buffer) || is_in(wave::Space::Window); }
};

/// Where the lanes of one register lie, in an access with fixed distances.
struct Spacing {
  int64_t lowest = 0;  ///< From the offset of the wave's lane 0 to the lowest of them.
  FixedVector<uint32_t, analyses::LanePatterns::kMaxLanes> distances;  ///< From there to each.

  uint32_t furthest() const { return *std::ranges::max_element(distances); }
};

/// Loads that are made as one. The first has the lowest offset, and uniform ones are in ascending order.
struct Neighbours {
  FixedVector<ir::Value, kMaxElementBytes> loads;
  uint32_t bytes = 0;  ///< From the start of the first to the end of the highest.
};

/// Some bytes of a region.
struct Stretch {
  uint32_t start = 0, bytes = 0;
};

/// What a target's strided moves can do.
struct StrideLimits {
  uint32_t register_lanes = 0;  ///< The lanes of one vector register, which one range check covers.
  uint32_t max_span = 0;        ///< The most bytes that those lanes' elements may span, if they are checked.
};

class AccessClassifier {
 public:
  AccessClassifier(WaveFacts& facts, StrideLimits limits)
      : facts_(facts), limits_(limits), is_taken_(facts.code().size()) {}

  /// Says that the lanes from this one on are inactive in the accesses that follow. They then go where lane 0 does.
  void set_first_idle_lane(uint32_t lane) { first_idle_lane_ = lane; }
  AccessSite site_of(ir::Value access);
  /// For the lanes of the first register, or of a later one.
  Spacing spacing_of(const AccessSite& site, size_t part) const;
  /// Whether the site has fixed distances, and in each register they span at most that many bytes.
  bool spans_at_most(const AccessSite& site, uint32_t bytes) const;
  /// For a site with fixed distances: whether any lane's word overlaps any lane's at that other displacement.
  bool overlaps(const AccessSite& site, uint32_t other_displacement) const;

  /// The bytes from an offset that an element of `bytes` takes up. In private memory, that is a word of every lane.
  uint32_t footprint(const AccessSite& site, uint32_t bytes) const;
  /// Whether elements of `bytes` are known to be within the region in every lane, active or not.
  bool is_in_range(const AccessSite& site, uint32_t bytes);
  /// For a gather of words from shared memory or a table: all that it may read, if that is at most so many bytes.
  std::optional<Stretch> small_table_of(const AccessSite& site, uint32_t most_bytes);

  /// Groups `load` with the loads before `end` that read the bytes just above it, and that can be moved up to it.
  Neighbours take_neighbours(const AccessSite& site, ir::Value load, ir::Value end);
  /// Whether an earlier load has taken this one as a neighbour.
  bool is_taken(ir::Value load) const { return is_taken_[load.index()]; }

 private:
  uint32_t neighbourhood_of(const AccessSite& site) const;
  bool may_change(const ir::Inst& inst, const AccessSite& site) const;

  WaveFacts& facts_;
  const StrideLimits limits_;
  std::vector<bool> is_taken_;
  uint32_t first_idle_lane_ = facts_.interface().lanes;
};

}  // namespace tepui::cpu

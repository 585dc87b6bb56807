#include "cpu/accesses.hpp"

#include <algorithm>
#include <bitset>
#include <cstdlib>

namespace tepui::cpu {
namespace {

using wave::Space;

/// How many instructions ahead a load looks for its neighbours.
constexpr uint32_t kLookAhead = 96;

/// Up to this many places, a broadcast from each for every word is cheaper than a load for each lane and a
/// transposition.
constexpr size_t kFewPlaces = 2;

size_t count_places(const Spacing& spacing) {
  size_t count = 0;
  for (const uint32_t& distance : spacing.distances)
    if (&*std::ranges::find(spacing.distances, distance) == &distance) ++count;
  return count;
}

}  // namespace

/// The bytes from a load's offset in which its neighbours may start.
uint32_t AccessClassifier::neighbourhood_of(const AccessSite& site) const {
  switch (site.pattern) {
      // Uniform loads share only a buffer's range check, and one that is made early takes up a register for longer.
    case Pattern::Uniform: return site.is_in(Space::Buffer) && site.access.bytes == kWordBytes ? kMaxElementBytes : 0;
    // Beyond the stride the lanes' elements would overlap, and then separate loads are cheaper.
    case Pattern::Strided: return std::min<uint32_t>(std::abs(site.stride), kMaxElementBytes);
    case Pattern::Spaced: return count_places(spacing_of(site, 0)) <= kFewPlaces ? kWordBytes : kMaxElementBytes;
    case Pattern::Gathered: break;
  }
  return site.is_external() ? kMaxElementBytes : 0;
}

Spacing AccessClassifier::spacing_of(const AccessSite& site, size_t part) const {
  analyses::LanePatterns::Distances all = facts_.divergence().distances(site.access.offset);
  std::fill(all.begin() + first_idle_lane_, all.end(), 0);
  const auto own = std::span(all).subspan(part * limits_.register_lanes, limits_.register_lanes);
  Spacing spacing = {.lowest = INT32_MAX};
  for (const uint32_t distance : own)
    spacing.lowest = std::min<int64_t>(spacing.lowest, static_cast<int32_t>(distance));
  for (const uint32_t distance : own) spacing.distances.push_back(distance - static_cast<uint32_t>(spacing.lowest));
  return spacing;
}

bool AccessClassifier::spans_at_most(const AccessSite& site, uint32_t bytes) const {
  if (!site.has_fixed_distances) return false;
  for (size_t part = 0; part < facts_.interface().lanes / limits_.register_lanes; ++part) {
    const Spacing spacing = spacing_of(site, part);
    // No register may be far from lane 0 either, since its lanes may be inactive in a window.
    if (spacing.furthest() > bytes - kMaxElementBytes || std::abs(spacing.lowest) > bytes) return false;
  }
  return true;
}

bool AccessClassifier::overlaps(const AccessSite& site, uint32_t other_displacement) const {
  const analyses::LanePatterns::Distances all = facts_.divergence().distances(site.access.offset);
  const auto distances = std::span(all).first(facts_.interface().lanes);
  for (const uint32_t own : distances)
    for (const uint32_t other : distances) {
      const uint32_t gap = own + site.access.displacement - (other + other_displacement);
      if (gap < kWordBytes || -gap < kWordBytes) return true;
    }
  return false;
}

AccessSite AccessClassifier::site_of(ir::Value at) {
  const ir::Access access(facts_.code()[at]);
  const analyses::Divergence::Fact offset = facts_.divergence()[access.offset];
  AccessSite site = {.at = at, .access = access, .region = facts_.interface().regions[access.region]};
  if (site.is_in(Space::Private)) {
    // The lanes' copies of a private word lie side by side.
    site.stride = kWordBytes;
    site.pattern = offset.is_uniform() ? Pattern::Strided : Pattern::Gathered;
    return site;
  }
  site.has_fixed_distances = !offset.varying;
  // Adjacent words in the workspace move at once, whichever lanes are active.
  const bool moves_at_once = offset.stride == site.access.bytes && !site.is_external();
  const bool leaves_lanes_out = first_idle_lane_ < facts_.interface().lanes && !offset.is_uniform() && !moves_at_once;
  const bool needs_no_check = !offset.varying && site.is_in(Space::Buffer) && is_in_range(site, kMaxElementBytes);
  const uint32_t max_span = needs_no_check ? kMaxUncheckedSpan : limits_.max_span;
  if (offset.pattern != 0 || leaves_lanes_out) {
    if (spans_at_most(site, max_span)) site.pattern = Pattern::Spaced;
    return site;
  }
  site.stride = static_cast<int32_t>(offset.stride);
  const int64_t span = std::abs(int64_t{site.stride}) * (limits_.register_lanes - 1) + kMaxElementBytes;
  if (!offset.varying && span <= max_span) site.pattern = site.stride == 0 ? Pattern::Uniform : Pattern::Strided;
  return site;
}

uint32_t AccessClassifier::footprint(const AccessSite& site, uint32_t bytes) const {
  return site.is_in(Space::Private) ? kWordBytes * facts_.interface().lanes : bytes;
}

bool AccessClassifier::is_in_range(const AccessSite& site, uint32_t bytes) {
  // Whatever a window has within reach of an active lane can be read.
  if (site.is_in(Space::Window)) return true;
  uint32_t size = site.region.size;
  if (site.is_in(Space::Buffer)) {
    const std::vector<uint32_t>& known_sizes = facts_.interface().least_buffer_sizes;
    const std::optional<uint32_t> entry = facts_.literal(site.access.buffer);
    if (!entry || *entry >= known_sizes.size()) return false;
    size = known_sizes[*entry];
  }
  const analyses::Interval offsets = facts_.range_of(site.access.offset, site.at);
  const int64_t displacement = static_cast<int32_t>(site.access.displacement);
  // An address has room for a constant of 31 bits.
  return offsets.low + displacement >= 0 &&
         offsets.high + displacement + footprint(site, bytes) <= std::min<int64_t>(size, INT32_MAX);
}

std::optional<Stretch> AccessClassifier::small_table_of(const AccessSite& site, uint32_t most_bytes) {
  const bool is_table = site.is_in(Space::Table) || site.is_in(Space::Shared);
  if (!is_table || !site.is_gathered() || site.access.bytes != kWordBytes) return std::nullopt;
  Stretch words = {.bytes = site.region.size};
  if (is_in_range(site, kWordBytes)) {
    const analyses::Interval offsets = facts_.range_of(site.access.offset, site.at);
    words.start = (static_cast<uint32_t>(offsets.low) + site.access.displacement) / kWordBytes * kWordBytes;
    words.bytes = static_cast<uint32_t>(offsets.high) + site.access.displacement + kWordBytes - words.start;
  }
  const bool has_whole_words = site.region.size % kWordBytes == 0 && site.region.offset % kWordBytes == 0;
  return has_whole_words && words.bytes != 0 && words.bytes <= most_bytes ? std::optional(words) : std::nullopt;
}

/// Whether what the site reads may be different after that instruction.
bool AccessClassifier::may_change(const ir::Inst& inst, const AccessSite& site) const {
  // No other thread sees what is not external.
  if (inst.op == ir::Op::WaveFence) return site.is_external();
  if (inst.op != ir::Op::WaveStore) return is(inst.op, ir::Trait::Writes);
  const Space written = facts_.interface().regions[ir::Access(inst).region].space;
  return site.is_external() ? written == Space::Buffer || written == Space::Window : site.is_in(written);
}

Neighbours AccessClassifier::take_neighbours(const AccessSite& site, ir::Value load, ir::Value end) {
  const ir::Code& code = facts_.code();
  const ir::Op op = code[load].op;
  const uint32_t neighbourhood = neighbourhood_of(site);
  Neighbours group = {.bytes = site.access.bytes};
  group.loads.push_back(load);
  std::bitset<kMaxElementBytes> has_load_at;
  has_load_at[0] = true;

  end = std::min(end, ir::Value::local(load.index() + kLookAhead));
  for (ir::Value next = load.next(); group.bytes < neighbourhood && next < end; next = next.next()) {
    const ir::Inst& inst = code[next];
    if (op != ir::Op::WaveLoadConstant && may_change(inst, site)) break;
    if (inst.op != op || is_taken(next)) continue;

    const ir::Access other(inst);
    const uint32_t start = other.displacement - site.access.displacement;
    if (!site.access.has_base_of(other) || start >= neighbourhood || has_load_at[start]) continue;
    const bool straddles_words = start % kWordBytes + other.bytes > kWordBytes;
    const bool is_higher_word = other.bytes >= kWordBytes && start >= group.bytes;
    if (straddles_words || (site.is_uniform() && !is_higher_word)) continue;

    has_load_at[start] = true;
    is_taken_[next.index()] = true;
    group.loads.push_back(next);
    group.bytes = std::max(group.bytes, start + other.bytes);
  }
  return group;
}

}  // namespace tepui::cpu

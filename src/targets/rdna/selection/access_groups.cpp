#include "targets/rdna/selection/access_groups.hpp"

#include <algorithm>
#include <bit>

namespace tepui::rdna::selection {
namespace {

using wave::Space;

constexpr size_t kMostOpenRuns = 12;
/// Over how many instructions of wave code an access may move, holding its registers meanwhile.
constexpr uint32_t kVectorReach = 64, kScalarReach = 160;
/// These are in bytes.
constexpr uint32_t kWidestVectorAccess = 16, kWidestScalarLoad = 64;

/// A device address may point into a buffer.
bool may_alias(Space a, Space b) {
  const auto is_device_memory = [](Space space) { return space == Space::Buffer || space == Space::Global; };
  return a == b || (is_device_memory(a) && is_device_memory(b));
}

/// The two must have the same base. Displacements wrap around.
bool overlap(const ir::Access& a, const ir::Access& b) {
  return a.displacement - b.displacement < b.bytes || b.displacement - a.displacement < a.bytes;
}

}  // namespace

void AccessGroups::find(ir::Range instructions) {
  groups_.clear();
  members_.clear();
  members_.reserve(instructions.size());
  first_ = instructions.first;
  group_at_.assign(instructions.size(), machine::kNone);

  for (const Value at : instructions) {
    const Op op = survey_[at].op;
    if (!is_access(op)) {
      if (is(op, ir::Trait::Effect))
        close_runs([&](const Run& run) { return survey_[run[0]].op != Op::WaveLoadConstant; });
    } else if (merges_) {
      add_to_run(at);
    } else {
      add_group(group_of_one({&at, 1}));
    }
  }
  close_runs([](const Run&) { return true; });
}

const AccessGroup* AccessGroups::made_at(Value access) const {
  const uint32_t index = group_at_[access.index() - first_.index()];
  return index == machine::kNone ? nullptr : &groups_[index];
}

// Runs

template <class Predicate>
void AccessGroups::close_runs(Predicate must_close) {
  for (Run& run : open_runs_) {
    if (!must_close(run)) continue;
    cut_into_groups(run);
    run = {};
  }
  std::erase_if(open_runs_, [](const Run& run) { return run.empty(); });
}

void AccessGroups::add_to_run(Value access) {
  const Inst& inst = survey_[access];
  const Run* evicted = open_runs_.size() > kMostOpenRuns ? &open_runs_.front() : nullptr;
  close_runs([&](const Run& run) {
    if (is_alike(run, inst)) return !has_room(run, access);
    return &run == evicted || must_stay_in_order(survey_[run[0]], inst);
  });
  const auto alike = std::ranges::find_if(open_runs_, [&](const Run& run) { return is_alike(run, inst); });
  Run& run = alike != open_runs_.end() ? *alike : open_runs_.emplace_back();
  run.push_back(access);
}

bool AccessGroups::is_alike(const Run& run, const Inst& access) const {
  const Inst& first = survey_[run[0]];
  return first.op == access.op && ir::Access(access).has_base_of(ir::Access(first));
}

bool AccessGroups::has_room(const Run& run, Value access) const {
  const Inst& inst = survey_[access];
  const uint32_t reach = survey_.is_scalar_load(inst) ? kScalarReach : kVectorReach;
  if (run.size() == kLongestRun || access.index() - run[0].index() > reach) return false;
  if (survey_.region(inst).is_coherent) return false;
  const ir::Access added(inst);
  return std::ranges::none_of(run, [&](Value member) { return overlap(added, ir::Access(survey_[member])); });
}

bool AccessGroups::must_stay_in_order(const Inst& a, const Inst& b) const {
  if (a.op != Op::WaveStore && b.op != Op::WaveStore) return false;
  if (a.op == Op::WaveLoadConstant || b.op == Op::WaveLoadConstant) return false;
  return may_alias(survey_.region(a).space, survey_.region(b).space);
}

// Groups

void AccessGroups::cut_into_groups(Run& run) {
  std::ranges::sort(run, {}, [&](Value at) { return static_cast<int32_t>(ir::Access(survey_[at]).displacement); });
  for (std::span<const Value> rest = run; !rest.empty();) {
    const AccessGroup group = longest_group(rest);
    add_group(group);
    rest = rest.subspan(group.members.size());
  }
}

AccessGroup AccessGroups::group_of_one(std::span<const Value> accesses) const {
  const ir::Access first(survey_[accesses.front()]);
  return {.members = accesses.first(1), .displacement = first.displacement, .bytes = first.bytes};
}

/// Gives a group of the first access and as many of the next as can join it.
AccessGroup AccessGroups::longest_group(std::span<const Value> sorted) const {
  AccessGroup group = group_of_one(sorted);
  const Inst& inst = survey_[sorted.front()];
  const ir::Access first(inst);
  const bool stores = inst.op == Op::WaveStore;
  const bool is_scalar = survey_.is_scalar_load(inst);
  const bool is_shared = survey_.region(inst).space == Space::Shared;
  const uint32_t aligned = alignment(inst);

  const std::optional<uint32_t> argument = arguments_.push_constant_offset(inst);
  if (argument && (first.bytes < 4 || arguments_.is_preloaded(*argument))) return group;

  // Bytes and halves merge only into loads of whole, aligned words, from which they are then extracted.
  const bool takes_narrow_members = !stores && !is_scalar && aligned >= 4;
  uint32_t widest = is_scalar ? kWidestScalarLoad : kWidestVectorAccess;
  if (is_shared) widest = std::clamp(aligned, 4U, widest);
  uint32_t end = 0;
  for (size_t i = 0; i < sorted.size(); ++i) {
    const ir::Access next(survey_[sorted[i]]);
    const uint32_t start = next.displacement - first.displacement;
    // A load may skip whole words. It must not read a part of one, which may lie beyond the buffer.
    const bool follows = start == end || (!stores && start % 4 == 0 && end % 4 == 0);
    const bool fits = start < widest && start % next.bytes == 0 && (next.bytes >= 4 || takes_narrow_members);
    if (!follows || !fits || may_straddle_start(first, next)) break;
    end = start + next.bytes;
    // Nothing checks the range of a device address, so its scalar load must not be rounded up.
    const bool reads_too_far = is_scalar && survey_.region(inst).space == Space::Global && !std::has_single_bit(end);
    if (end % 4 != 0 || reads_too_far) continue;
    group.members = sorted.first(i + 1);
    group.bytes = is_scalar ? std::bit_ceil(end) : end;
  }

  // A word of shared memory that is still alone may pair with one that lies further on.
  if (!is_shared || group.members.size() > 1 || first.bytes != 4 || sorted.size() < 2) return group;
  const ir::Access second(survey_[sorted[1]]);
  if (second.bytes != 4 || second.displacement - first.displacement > 4 * kLargestPairOffset) return group;
  return {.members = sorted.first(2), .displacement = first.displacement, .bytes = 8, .is_pair = true};
}

/// Gives the alignment of the address in bytes, up to that of the widest access. A buffer's own start is aligned to a
/// word at least, but nothing is known of a device address.
uint32_t AccessGroups::alignment(const Inst& access) const {
  const wave::Region& region = survey_.region(access);
  if (region.space == Space::Global) return 1;
  const ir::Access place(access);
  const auto fixed_offset = static_cast<uint32_t>(survey_.constant(place.offset).value_or(0));
  int zeros = std::countr_zero((region.offset + place.displacement + fixed_offset) | kWidestVectorAccess);
  if (place.offset.is_local()) zeros = std::min<int>(zeros, survey_.low_zeros(place.offset));
  return 1U << zeros;
}

/// Whether `first` may lie before its array while `next` is in it, as `a[i - 1]` and `a[i]` may. One instruction for
/// both would be out of range as a whole.
bool AccessGroups::may_straddle_start(const ir::Access& first, const ir::Access& next) const {
  const bool looks_back = static_cast<int32_t>(first.borrowed) < 0;
  if (!looks_back || !first.offset.is_local()) return false;
  // The array starts at a multiple of the first's alignment, so it cannot start between two that are closer than that.
  const int zeros = std::min<int>(survey_.low_zeros(first.offset), std::countr_zero(first.borrowed));
  return next.borrowed - first.borrowed >= 1U << zeros;
}

void AccessGroups::add_group(AccessGroup group) {
  const bool stores = survey_[group.members.front()].op == Op::WaveStore;
  const Value place = stores ? std::ranges::max(group.members) : std::ranges::min(group.members);
  group_at_[place.index() - first_.index()] = static_cast<uint32_t>(groups_.size());
  members_.insert(members_.end(), group.members.begin(), group.members.end());
  group.members = std::span(members_).last(group.members.size());
  groups_.push_back(group);
}

}  // namespace tepui::rdna::selection

#include "runtime/host/tuner.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "runtime/host/float_modes.hpp"
#include "support/system/perf_map.hpp"
#include "targets/x86/compile.hpp"

namespace tepui::runtime::host {
namespace {

/// Past this many, the shapes that are left keep the quick code.
constexpr size_t kMostTunedShapes = 32;
constexpr size_t kMostWatchedShapes = 32;
/// A number that has had more values than this is taken to be a counter or an offset.
constexpr size_t kMostValuesOfNumber = 8;
constexpr size_t kAxesOfDispatch = 3;

}  // namespace

Tuner::Tuner(ir::Module wave_code, const wave::Interface& interface, double hot_microseconds, std::string perf_name)
    : wave_code_(std::move(wave_code)),
      interface_(interface),
      inputs_(cpu::input_words(wave_code_, interface_)),
      hot_microseconds_(hot_microseconds),
      perf_name_(std::move(perf_name)),
      keeps_changing_(inputs_.size() + kAxesOfDispatch),
      shape_(keeps_changing_.size()) {}

size_t Tuner::tuned_count() const {
  const std::lock_guard lock(mutex_);
  return tuned_.size();
}

void Tuner::read_shape(const cpu::Arguments& arguments, std::span<const cpu::BufferEntry> table, const Launch& launch) {
  std::ranges::fill(shape_, std::nullopt);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const cpu::InputWord& input = inputs_[i];
    const std::span<const std::byte> bytes =
        input.buffer ? std::span(static_cast<const std::byte*>(table[*input.buffer].data), table[*input.buffer].size)
                     : std::span<const std::byte>(arguments.push_constants);
    if (!keeps_changing_[i] && uint64_t{input.offset} + sizeof(uint32_t) <= bytes.size())
      std::memcpy(&shape_[i].emplace(), &bytes[input.offset], sizeof(uint32_t));
  }
  for (size_t axis = 0; axis < kAxesOfDispatch; ++axis)
    if (!keeps_changing_[inputs_.size() + axis] && launch.base[axis] == 0)
      shape_[inputs_.size() + axis] = launch.groups[axis];
}

bool Tuner::serves(const Profile& profile, std::span<const cpu::BufferEntry> table) const {
  for (size_t i = 0; i < shape_.size(); ++i)
    if (profile.shape[i] && profile.shape[i] != shape_[i]) return false;
  for (size_t entry = 0; entry < profile.least_buffer_sizes.size(); ++entry)
    if (table[entry].size < profile.least_buffer_sizes[entry]) return false;
  return true;
}

void Tuner::forget_changing_numbers() {
  if (tuned_.size() + watched_.size() < kMostValuesOfNumber) return;
  for (size_t i = 0; i < shape_.size(); ++i) {
    if (keeps_changing_[i]) continue;
    std::set<std::optional<uint32_t>> values = {shape_[i]};
    for (const auto* profiles : {&tuned_, &watched_})
      for (const std::shared_ptr<Profile>& profile : *profiles) values.insert(profile->shape[i]);
    if (values.size() <= kMostValuesOfNumber) continue;
    keeps_changing_[i] = true;
    shape_[i].reset();
    for (const std::shared_ptr<Profile>& profile : watched_) profile->shape[i].reset();
  }
}

/// For the latest shape. It is null if there is no room for more code.
std::shared_ptr<Tuner::Profile> Tuner::find_profile(std::span<const cpu::BufferEntry> table) {
  for (const std::shared_ptr<Profile>& profile : tuned_)
    if (serves(*profile, table)) return profile;
  if (tuned_.size() == kMostTunedShapes) return nullptr;

  const auto has_latest_shape = [&](const std::shared_ptr<Profile>& profile) { return profile->shape == shape_; };
  auto found = std::ranges::find_if(watched_, has_latest_shape);
  if (found == watched_.end()) {
    forget_changing_numbers();
    if (watched_.size() == kMostWatchedShapes) watched_.erase(watched_.begin());
    watched_.push_back(std::make_shared<Profile>(
        Profile{.shape = shape_, .least_buffer_sizes = std::vector(interface_.bound_buffer_count, UINT32_MAX)}));
    found = watched_.end() - 1;
  }
  std::vector<uint32_t>& sizes = (*found)->least_buffer_sizes;
  for (size_t entry = 0; entry < sizes.size(); ++entry)
    sizes[entry] = static_cast<uint32_t>(std::min<uint64_t>(sizes[entry], table[entry].size));
  return *found;
}

std::unique_ptr<const Executable> Tuner::tune(const Profile& profile) const {
  cpu::KnownDispatch known = {.least_buffer_sizes = profile.least_buffer_sizes};
  for (size_t i = 0; i < inputs_.size(); ++i)
    if (profile.shape[i]) known.words[inputs_[i]] = *profile.shape[i];
  std::ranges::copy(std::span(profile.shape).last(kAxesOfDispatch), known.groups.begin());

  const FloatModes modes(kDefaultFloatModes);
  ir::Module module = wave_code_;
  cpu::Kernel kernel = {.interface = interface_};
  x86::finish(module, kernel, {.costs = x86::cost_model()},
              {.tunes_for = [&](const ir::Module&, const wave::Interface&) { return known; }});
  auto executable = std::make_unique<const Executable>(kernel);
  if (!perf_name_.empty()) add_to_perf_map(executable->code(), perf_name_ + " (tuned)");
  return executable;
}

bool Tuner::run(const Executable& quick, cpu::Arguments& arguments, std::span<const cpu::BufferEntry> table,
                const Launch& launch) {
  std::unique_lock lock(mutex_);
  read_shape(arguments, table, launch);
  const std::shared_ptr<Profile> profile = find_profile(table);
  if (profile && !profile->tuned && profile->microseconds + quick.expected_microseconds(launch) >= hot_microseconds_) {
    profile->tuned = tune(*profile);
    tuned_.push_back(profile);
    std::erase(watched_, profile);
  }
  const Executable& chosen = profile && profile->tuned ? *profile->tuned : quick;
  lock.unlock();

  const bool has_finished = chosen.run(arguments, launch);
  if (profile && &chosen == &quick) {
    lock.lock();
    profile->microseconds += quick.expected_microseconds(launch);
  }
  return has_finished;
}

}  // namespace tepui::runtime::host

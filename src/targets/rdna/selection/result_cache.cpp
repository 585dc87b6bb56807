#include "targets/rdna/selection/result_cache.hpp"

namespace tepui::rdna::selection {
namespace {

/// For how many instructions of wave code an unused result is held. VGPRs limit the waves that fit, and SGPRs do not.
constexpr uint32_t kVectorLifetime = 48, kScalarLifetime = 400;

}  // namespace

const Source* ResultCache::find(uint64_t key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  Entry& entry = found->second;
  const uint32_t idle = cursor_.at.index() - entry.last_use.index();
  if (idle > (entry.is_vector ? kVectorLifetime : kScalarLifetime)) return nullptr;
  // A VGPR is not held across control flow at all.
  if (entry.is_vector && entry.last_use < cursor_.range.first) return nullptr;
  entry.last_use = cursor_.at;
  return &entry.result;
}

void ResultCache::add(uint64_t key, const Source& result, bool is_vector) {
  entries_[key] = {.result = result, .last_use = cursor_.at, .is_vector = is_vector};
  added_.push_back(key);
}

void ResultCache::roll_back(size_t checkpoint) {
  for (; added_.size() > checkpoint; added_.pop_back()) entries_.erase(added_.back());
}

}  // namespace tepui::rdna::selection

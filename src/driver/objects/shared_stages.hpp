// The shaders of a device's graphics pipelines. Their code is made at a draw, for its state, so pipelines that differ
// only in their fixed-function state share all of it, with or without a pipeline cache.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace tepui::runtime::render {
class Pipeline;
}

namespace tepui::driver {

/// It keeps nothing alive. Any threads may use it at once.
class SharedStages {
 public:
  using Code = std::shared_ptr<const runtime::render::Pipeline>;

  /// Null if no pipeline has them now.
  Code find(const std::string& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found != entries_.end() ? found->second.lock() : nullptr;
  }

  void add(std::string key, const Code& code) {
    const std::lock_guard lock(mutex_);
    // Sweeping each time that the size has doubled takes constant time for each entry.
    if (entries_.size() >= 2 * size_after_sweep_) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
      size_after_sweep_ = entries_.size();
    }
    entries_.insert_or_assign(std::move(key), code);
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string, Code::weak_type> entries_;
  size_t size_after_sweep_ = 0;
};

}  // namespace tepui::driver

// What a Shader keeps between compiles to SPIR-V that differ only in the values of its specialization constants.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "targets/spirv/target.hpp"

namespace tepui {

/// Forms of one module that are optimized with their constants open. Any thread may use it.
class OpenModules {
 public:
  /// What spirv::optimize_for_any_constants() makes of `original`, which is the same at each call.
  const ir::Module& optimized(const ir::Module& original, const passes::Options& options) {
    const Key key{options.level, options.strip_debug, options.strip_nonsemantic, options.preserve_bindings,
                  options.preserve_interface};
    const std::lock_guard lock(mutex_);
    if (const auto found = modules_.find(key); found != modules_.end()) return found->second;
    ir::Module module = original;
    spirv::optimize_for_any_constants(module, options);
    return modules_.emplace(key, std::move(module)).first->second;
  }

 private:
  using Key = std::tuple<passes::Level, bool, bool, bool, bool>;

  std::mutex mutex_;
  std::map<Key, ir::Module> modules_;
};

}  // namespace tepui

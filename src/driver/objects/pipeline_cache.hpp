// A pipeline cache lets equal pipelines of one process share their code. The data that it gives the application is a
// header alone, and the data that it is given is never read: compiling takes milliseconds, and so no machine code comes
// from a file that could be damaged or stale.
#pragma once

#include <mutex>
#include <unordered_map>

#include "driver/base/handles.hpp"
#include "runtime/host/pipeline.hpp"

namespace tepui::driver {

using SharedCode = std::shared_ptr<const runtime::host::Pipeline>;

/// All of a description that its code depends on, as bytes.
std::string cache_key_of(const runtime::host::PipelineDescription& description);

class PipelineCache : public VkPipelineCache_T {
 public:
  /// Null if it is not there.
  SharedCode find(const std::string& key) const;
  void add(std::string key, SharedCode code);
  void add_all_of(const PipelineCache& other);

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string, SharedCode> entries_;
};

}  // namespace tepui::driver

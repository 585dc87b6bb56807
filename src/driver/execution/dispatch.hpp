// The command that runs a compute pipeline.
#pragma once

#include <stdexcept>

#include "driver/base/handles.hpp"
#include "driver/execution/command_list.hpp"
#include "runtime/host/pipeline.hpp"

namespace tepui::driver {

struct Dispatch {
  VkPipeline pipeline;  ///< Only for messages.
  const runtime::host::Pipeline* code;
  std::span<const runtime::host::BoundSet> sets;
  std::span<const std::byte> push_constants;
  std::array<uint32_t, 3> base = {}, groups = {};
  const std::byte* indirect_groups = nullptr;  ///< If not null, `groups` is read from here when the command runs.

  /// Throws a DispatchFailure if the time runs out, a checked access is out of range, or a late compile fails.
  void run(Context& context) const;
};

class DispatchFailure : public std::runtime_error {
 public:
  DispatchFailure(VkPipeline pipeline, const std::string& reason) : runtime_error(reason), pipeline_(pipeline) {}
  VkPipeline pipeline() const { return pipeline_; }

 private:
  VkPipeline pipeline_;
};

/// Writes what was printed, and throws a DispatchFailure if there was a failure.
void report(VkPipeline pipeline, const runtime::host::DispatchResult& result);

}  // namespace tepui::driver

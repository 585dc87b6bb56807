#include "driver/execution/dispatch.hpp"

#include <cstdio>

namespace tepui::driver {

void report(VkPipeline pipeline, const runtime::host::DispatchResult& result) {
  if (!result.printed.empty()) {
    std::fwrite(result.printed.data(), 1, result.printed.size(), stdout);
    std::fflush(stdout);
  }
  if (!result.failure.empty()) throw DispatchFailure(pipeline, result.failure);
}

void Dispatch::run(Context& context) const {
  context.progress.refuse_if_lost();
  if (context.skips_work) return;
  runtime::host::PipelineDispatch dispatch = {.groups = groups,
                                              .base = base,
                                              .sets = sets,
                                              .push_constants = push_constants,
                                              .threads = context.settings.threads,
                                              .timeout_seconds = context.settings.timeout_seconds,
                                              .watchdog = &context.watchdog};
  if (indirect_groups != nullptr) std::memcpy(dispatch.groups.data(), indirect_groups, sizeof dispatch.groups);
  const uint64_t group_count = uint64_t{dispatch.groups[0]} * dispatch.groups[1] * dispatch.groups[2];
  if (group_count == 0) return;

  std::vector<std::span<std::byte>> addressed_buffers;
  if (context.settings.is_checked) addressed_buffers = context.addressed_buffers.all();
  dispatch.addressed_buffers = addressed_buffers;

  runtime::host::DispatchResult result;
  try {
    result = code->dispatch(dispatch);
  } catch (const std::exception& error) {
    result.failure = error.what();
  }
  report(pipeline, result);
  context.compute_invocations += group_count * code->invocations_per_group();
}

}  // namespace tepui::driver

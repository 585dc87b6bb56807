// What one stage tells of its draws: the lines that it prints, and the first access that failed a check.
#pragma once

#include <functional>
#include <mutex>

#include "runtime/render/stage_code.hpp"

namespace tepui::runtime::render {

/// The buffers of one call of a stage, by binding.
using StageBuffers = std::array<cpu::BufferEntry, cpu::stages::kEndOfStageBindings>;

/// Puts into words the three that the stage gave to StageShader::identify().
using InvocationNamer = std::string (*)(const std::array<uint32_t, 3>& id);

class StageReports {
 public:
  /// `code` must outlast it.
  StageReports(const StageCode& code, InvocationNamer name_invocation,
               std::span<const std::span<std::byte>> addressed_buffers);

  /// Adds the buffers for reports, and has `run` call the code, unless an earlier call has failed. `stop` is the flag
  /// in its arguments. Any threads may do this at once.
  void call(StageBuffers buffers, uint32_t& stop, const std::function<void(const StageBuffers&)>& run);

  /// Once all calls have returned.
  void add_to(host::DispatchResult& result) const;

 private:
  const StageCode& code_;
  const InvocationNamer name_invocation_;
  std::vector<cpu::AddressRange> ranges_;
  std::optional<host::Pages> records_;
  std::mutex mutex_;  ///< Guards the failure.
  std::string failure_;
};

}  // namespace tepui::runtime::render

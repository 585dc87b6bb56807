#include "verify/float_modes.hpp"

namespace tepui::verify {
namespace {

// The fields of MXCSR.
constexpr uint32_t kDenormalsAreZero = 0x40, kNoTraps = 0x1f80, kTowardZero = 0x6000, kFlushToZero = 0x8000;

}  // namespace

std::optional<std::string> check_float_modes(Spread& source, const std::function<Contents(runtime::Job)>& run_on_cpu) {
  if (source.trace().fault) return std::nullopt;
  runtime::Job job = source.job();
  const Contents usual = run_on_cpu(job);
  job.callers_mxcsr = kDenormalsAreZero | kNoTraps | kTowardZero | kFlushToZero;
  const Contents got = run_on_cpu(std::move(job));
  const Outputs& outputs = source.outputs();
  for (const OutputCell& cell : outputs.differences(usual, got)) {
    // What nothing has set may be whatever a register last held.
    if (source.is_uninitialized(cell)) continue;
    const auto text = [&](const Contents& contents) {
      return data::text_of(cell.type, outputs.value_of(cell, contents[cell.resource]));
    };
    return format("{} is {} on cpu if the caller flushes denormals and rounds toward zero, and otherwise {}",
                  outputs.name_of(cell), text(got), text(usual));
  }
  return std::nullopt;
}

}  // namespace tepui::verify

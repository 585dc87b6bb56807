// A compute shader that runs on descriptor sets and real pointers, as a Vulkan driver needs it. It knows no Vulkan
// type.
//
// Making a pipeline reads and optimizes the shader, and fails if it cannot be compiled. A shader with images is
// compiled when it is dispatched, for the formats and the sampler states that are bound then.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/host/descriptor_set.hpp"

namespace tepui::runtime::host {

class Watchdog;

/// The size of every subgroup. A workgroup whose size is a multiple of it has only full subgroups.
inline constexpr uint32_t kSubgroupSize = 8;

/// Tuning repeats about half of a compile.
inline constexpr double kUsualTuneAfter = 0.5;

/// The value of one specialization constant. One that the shader lacks is ignored.
struct Specialization {
  uint32_t id = 0;
  std::span<const std::byte> bytes;
};

/// Nothing here needs to outlive the making of the pipeline.
struct PipelineDescription {
  std::string name;  ///< For the perf map.
  std::span<const uint32_t> spirv;
  std::string entry = "main";
  std::span<const Specialization> specializations;
  std::span<const SetLayout* const> sets;  ///< By number. One that the shader does not use may be null.

  /// The first access out of range stops the dispatch. Otherwise such accesses follow the rules of VK_EXT_robustness2.
  bool is_checked = false;
  /// debugPrintfEXT gives text. If not, it does nothing.
  bool prints = true;
  /// Each piece of generated code gets a line in /tmp/perf-PID.map.
  bool writes_perf_map = false;
  /// Dispatches of one shape get tuned code once they have run for this many times as long as the quick code took to
  /// compile: see tuner.hpp.
  double tune_after = kUsualTuneAfter;
};

struct BoundSet {
  std::span<const std::byte> memory;          ///< It is read when the dispatch runs. Empty if no set is bound.
  std::span<const uint32_t> dynamic_offsets;  ///< In the order of bindings, and then of elements.
};

struct PipelineDispatch {
  std::array<uint32_t, 3> groups = {1, 1, 1};
  std::array<uint32_t, 3> base = {};          ///< The ID of the first workgroup.
  std::span<const BoundSet> sets;             ///< By number.
  std::span<const std::byte> push_constants;  ///< The shader reads zeros past their end.

  /// 0 for one on each core, or for the caller's alone if the work is too brief to be worth waking others.
  unsigned threads = 0;
  std::optional<double> timeout_seconds;
  Watchdog* watchdog = nullptr;  ///< If it is null, a time limit starts a thread for this dispatch alone.
  /// Only for a checked pipeline: the buffers that have a device address, in any order.
  std::span<const std::span<std::byte>> addressed_buffers;
};

struct DispatchResult {
  std::string printed;  ///< The lines of debugPrintfEXT, ordered by invocation.
  /// Why the dispatch stopped early, or empty: the time ran out, or a checked access was out of range. It names the
  /// invocation and the source line, but not the pipeline.
  std::string failure;
};

class Pipeline {
 public:
  /// Throws an InputError that names what cannot be compiled, an InternalError, or std::bad_alloc.
  explicit Pipeline(const PipelineDescription& description);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  uint32_t invocations_per_group() const;
  /// How many pieces of tuned code it has made.
  size_t tuned_count() const;

  /// Returns when all the workgroups have run. Any threads may call it at once. All buffers, texels and device
  /// addresses must lie in DeviceMemory. It may compile, and so may throw as the constructor does.
  DispatchResult dispatch(const PipelineDispatch& dispatch) const;

 private:
  class Variants;
  std::unique_ptr<Variants> variants_;
};

}  // namespace tepui::runtime::host

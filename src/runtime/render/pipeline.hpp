// The shaders of a graphics pipeline. It knows no Vulkan type.
//
// Making one reads, optimizes and links the shaders, and fails if one cannot be compiled. Code is made at a draw, for
// the fixed-function state, the formats and the sampler states of that draw, and is kept for the next.
#pragma once

#include "runtime/render/bound_stages.hpp"

namespace tepui::runtime::render {

/// Nothing here needs to outlive the making of the pipeline.
struct ShaderDescription {
  std::span<const uint32_t> spirv;  ///< Empty if the pipeline has no such stage.
  std::string entry = "main";
  std::span<const host::Specialization> specializations;
};

struct PipelineDescription {
  std::string name;  ///< For the perf map.
  ShaderDescription vertex, geometry, fragment;
  std::span<const host::SetLayout* const> sets;  ///< By number. One that no shader uses may be null.
  /// As in host::PipelineDescription. BoundStages::report() has the outcome.
  bool is_checked = false, prints = false;
  bool writes_perf_map = false;
};

class Pipeline {
 public:
  /// Throws an InputError that names what cannot be compiled, an InternalError, or std::bad_alloc.
  explicit Pipeline(const PipelineDescription& description);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// What it gives may outlive the pipeline. Any threads may call it at once. It may compile, and so may throw as the
  /// constructor does. Without `rasterizes`, there is no fragment stage to call.
  std::shared_ptr<const BoundStages> bind(const FixedState& state, const graphics::PixelValues& values,
                                          const Resources& resources, bool rasterizes = true) const;
  /// Whether what such a draw rasterizes is lines.
  bool draws_lines(graphics::Topology topology, graphics::PolygonMode polygon_mode) const;

 private:
  const host::PipelineLayout layout_;
  cpu::stages::Varyings after_vertex_, after_geometry_;
  StageFacts facts_;
  uint32_t locations_read_ = 0;  ///< A bit for each of the vertex shader's.
  std::unique_ptr<StageVariants> vertex_, geometry_, fragment_;
};

}  // namespace tepui::runtime::render

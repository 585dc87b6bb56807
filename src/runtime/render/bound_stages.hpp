// Compiled stages with the resources of one draw, which pass the renderer's work to their code.
#pragma once

#include "runtime/render/stage_code.hpp"
#include "runtime/render/stages.hpp"
#include "runtime/render/time_limit.hpp"

namespace tepui::runtime::render {

/// The memory of the sets must stay as it is until the renderer has been flushed. The rest is copied.
struct Resources {
  std::span<const host::BoundSet> sets;
  std::span<const std::byte> push_constants;
  TimeLimit* time_limit = nullptr;  ///< It too must last until then.
};

/// The code of a stage, with its arguments and its buffer table.
class BoundCode {
 public:
  using StageBuffers = std::array<cpu::BufferEntry, cpu::stages::kEndOfStageBindings>;

  BoundCode() = default;
  /// `code` may be null.
  BoundCode(std::shared_ptr<const StageCode> code, const Resources& resources);

  /// `buffers` are by binding.
  void call(const StageBuffers& buffers) const;

 private:
  std::shared_ptr<const StageCode> code_;
  TimeLimit* time_limit_ = nullptr;
  std::vector<cpu::BufferEntry> storage_;  ///< The Arguments, and after them the table.
};

struct StageCodes {
  std::shared_ptr<const StageCode> vertex, geometry, fragment;
};

class BoundStages final : public Stages {
 public:
  BoundStages(StageFacts facts, StageCodes codes, const FixedState& state, const graphics::PixelValues& values,
              const Resources& resources);

  const StageFacts& facts() const override { return facts_; }
  void shade_vertices(const VertexWork& work) const override;
  void shade_geometry(const GeometryWork& work) const override;
  uint64_t shade_fragments(const FragmentWork& work) const override;

 private:
  StageFacts facts_;
  BoundCode vertex_, geometry_, fragment_;
  graphics::VertexFetch fetch_;
  graphics::PixelValues values_;
};

}  // namespace tepui::runtime::render

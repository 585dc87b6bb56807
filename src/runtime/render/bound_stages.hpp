// Compiled stages with the resources of one draw, which pass the renderer's work to their code.
#pragma once

#include "runtime/render/stage_reports.hpp"
#include "runtime/render/stages.hpp"
#include "runtime/render/time_limit.hpp"

namespace tepui::runtime::render {

/// The memory of the sets must stay as it is until the renderer has been flushed. The rest is copied.
struct Resources {
  std::span<const host::BoundSet> sets;
  std::span<const std::byte> push_constants;
  TimeLimit* time_limit = nullptr;  ///< It too must last until then.
  void* owner = nullptr;            ///< What the time limit tells of the code that it stops.
  /// Only for a checked pipeline: the buffers that have a device address, in any order.
  std::span<const std::span<std::byte>> addressed_buffers;
  /// For code that was compiled with no layout, as host::Bindings has them. They replace the sets and push constants.
  std::span<const cpu::BufferEntry> arguments_and_table;
};

/// The code of a stage, with its arguments and its buffer table.
class BoundCode {
 public:
  /// `code` may be null.
  BoundCode(std::shared_ptr<const StageCode> code, const Resources& resources, InvocationNamer name_invocation);

  void call(const StageBuffers& buffers) const;
  /// Null if the code neither prints nor checks.
  const StageReports* reports() const { return reports_.get(); }

 private:
  std::shared_ptr<const StageCode> code_;
  TimeLimit* time_limit_ = nullptr;
  void* owner_ = nullptr;
  std::unique_ptr<StageReports> reports_;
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

  bool has_reports() const;
  /// Of all that has been drawn with these stages, once the renderer is flushed: the lines of each stage in turn, and
  /// the first stage's fault. After a fault, what has been drawn is undefined.
  host::DispatchResult report() const;

 private:
  StageFacts facts_;
  BoundCode vertex_, geometry_, fragment_;
  graphics::VertexFetch fetch_;
  graphics::PixelValues values_;
};

}  // namespace tepui::runtime::render

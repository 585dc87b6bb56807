// One shader of a graphics pipeline, and the code that has been made of it for the states that it has met.
#pragma once

#include <memory>
#include <mutex>

#include "cpu/stages/bindings.hpp"
#include "cpu/stages/lower.hpp"
#include "passes/runner.hpp"
#include "runtime/host/executable.hpp"
#include "runtime/host/pipeline_layout.hpp"

namespace tepui::runtime::render {

struct StageCode {
  StageCode(const cpu::Kernel& kernel, host::TablePlan table_plan, cpu::stages::AttachmentUse use,
            graphics::Printing messages);

  bool has_reports() const { return !printing.messages.empty() || !checked_sites.empty(); }

  const host::Executable executable;
  const host::TablePlan plan;
  /// The entries of the buffer table that the stage's own buffers take, each with its binding.
  std::vector<std::pair<uint32_t, uint32_t>> stage_entries;
  const cpu::stages::AttachmentUse attachments;
  const graphics::Printing printing;
  const std::vector<cpu::CheckedSite> checked_sites;
};

/// What is compiled into a stage. Each stage looks at one of these, or at none.
struct FixedState {
  graphics::VertexFetch fetch;
  graphics::PixelState pixels;

  bool operator==(const FixedState&) const = default;
};

class StageVariants {
 public:
  using Lowering = std::function<cpu::stages::AttachmentUse(ir::Module&, const FixedState&)>;

  /// `module` is optimized with `options`. Fails if it cannot be compiled. `perf_name` is empty for no perf map.
  StageVariants(ir::Module module, passes::Options options, const host::PipelineLayout& layout, Lowering lowering,
                bool is_checked, std::string perf_name);

  /// For this state and the images that are bound. Any threads may call it at once, and it may compile.
  std::shared_ptr<const StageCode> code_for(const FixedState& state, std::span<const host::BoundSet> sets);

 private:
  struct Variant {
    FixedState state;
    std::vector<cpu::KnownWords> images;  ///< Empty if it serves for any.
    std::shared_ptr<const StageCode> code;
  };

  cpu::GraphicsOptions graphics_options(const FixedState& state, cpu::KnownDescriptors known,
                                        cpu::stages::AttachmentUse& use) const;
  std::shared_ptr<const StageCode> compile(const FixedState& state, const std::vector<cpu::KnownWords>& images) const;

  const ir::Module module_;
  const passes::Options options_;
  const host::PipelineLayout& layout_;
  const Lowering lowering_;
  const bool is_checked_;
  const std::string perf_name_;
  std::vector<cpu::ImageBinding> images_;

  std::mutex mutex_;               ///< Guards what follows.
  std::vector<Variant> variants_;  ///< The last is the one that was used last.
  std::vector<cpu::KnownWords> bound_images_;
};

}  // namespace tepui::runtime::render

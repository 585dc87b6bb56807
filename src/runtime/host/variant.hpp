// One piece of a pipeline's code, with all that it takes to dispatch it.
#pragma once

#include <optional>
#include <vector>

#include "runtime/host/executable.hpp"
#include "runtime/host/pipeline_layout.hpp"
#include "runtime/host/tuner.hpp"

namespace tepui::runtime::host {

class Variant {
 public:
  /// `tuner` may be null.
  Variant(cpu::Kernel kernel, graphics::Printing printing, const PipelineLayout& layout, std::unique_ptr<Tuner> tuner);

  std::span<const std::byte> code() const { return executable_.code(); }
  size_t tuned_count() const { return tuner_ ? tuner_->tuned_count() : 0; }
  DispatchResult dispatch(const PipelineDispatch& dispatch) const;

 private:
  DispatchResult run_with_reports(cpu::Arguments& arguments, std::span<cpu::BufferEntry> table,
                                  const PipelineDispatch& dispatch) const;

  const Executable executable_;
  const TablePlan plan_;
  const graphics::Printing printing_;
  const std::vector<cpu::CheckedSite> checked_sites_;
  const std::unique_ptr<Tuner> tuner_;
};

}  // namespace tepui::runtime::host

#include "runtime/render/stage_reports.hpp"

#include "runtime/printing.hpp"

namespace tepui::runtime::render {

StageReports::StageReports(const StageCode& code, InvocationNamer name_invocation,
                           std::span<const std::span<std::byte>> addressed_buffers)
    : code_(code), name_invocation_(name_invocation), ranges_(cpu::address_ranges(addressed_buffers)) {
  if (!code.printing.messages.empty()) records_.emplace(kPrintBufferBytes);
}

void StageReports::call(StageBuffers buffers, uint32_t& stop, const std::function<void(const StageBuffers&)>& run) {
  if (const std::lock_guard lock(mutex_); !failure_.empty()) return;
  cpu::Fault fault;
  cpu::StageInvocations invocations;
  if (records_) buffers[graphics::kPrintedBinding] = {.data = records_->data(), .size = records_->size()};
  buffers[graphics::kFaultBinding] = {.data = &fault, .size = sizeof fault};
  buffers[graphics::kStopBinding] = {.data = &stop, .size = sizeof stop};
  buffers[graphics::kAddressedBinding] = {.data = ranges_.data(), .size = std::span(ranges_).size_bytes()};
  buffers[graphics::kInvocationsBinding] = {.data = &invocations, .size = sizeof invocations};
  run(buffers);
  if (fault.has_happened == 0) return;

  std::array<uint32_t, 3> id = {};
  for (size_t axis = 0; axis < id.size(); ++axis) id[axis] = invocations.id[axis][fault.local_index];
  const std::lock_guard lock(mutex_);
  if (failure_.empty())
    failure_ = format("{}, in {}", describe_access(fault, code_.checked_sites[fault.site]), name_invocation_(id));
}

void StageReports::add_to(host::DispatchResult& result) const {
  if (records_) result.printed += format_records(code_.printing, records_->bytes());
  if (result.failure.empty()) result.failure = failure_;
}

}  // namespace tepui::runtime::render

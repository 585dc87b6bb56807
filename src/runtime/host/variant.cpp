#include "runtime/host/variant.hpp"

#include <algorithm>
#include <memory_resource>

#include "runtime/printing.hpp"
#include "support/format.hpp"

namespace tepui::runtime::host {
namespace {

/// The arguments of most dispatches fit in this much of the stack.
constexpr size_t kUsualArgumentBytes = 2048;

Launch launch_of(const PipelineDispatch& dispatch) {
  return {.groups = dispatch.groups,
          .threads = dispatch.threads,
          .timeout_seconds = dispatch.timeout_seconds,
          .watchdog = dispatch.watchdog,
          .base = dispatch.base};
}

std::string timeout_message(const PipelineDispatch& dispatch) {
  return format("the dispatch did not finish within the time limit of {} s", dispatch.timeout_seconds.value_or(0));
}

}  // namespace

Variant::Variant(cpu::Kernel kernel, graphics::Printing printing, const PipelineLayout& layout,
                 std::unique_ptr<Tuner> tuner)
    : executable_(kernel),
      plan_(layout, kernel.interface),
      printing_(std::move(printing)),
      checked_sites_(std::move(kernel.checked_sites)),
      tuner_(std::move(tuner)) {}

DispatchResult Variant::dispatch(const PipelineDispatch& dispatch) const {
  alignas(cpu::BufferEntry) std::byte stack[kUsualArgumentBytes];
  std::pmr::monotonic_buffer_resource memory(stack, sizeof stack);
  std::pmr::vector<cpu::BufferEntry> storage(cpu::kEntriesBeforeTable + plan_.entry_count(), &memory);
  cpu::Arguments& arguments = *new (storage.data()) cpu::Arguments;
  const std::span<cpu::BufferEntry> table = std::span(storage).subspan(cpu::kEntriesBeforeTable);

  const size_t push_bytes = std::min(dispatch.push_constants.size(), sizeof arguments.push_constants);
  std::ranges::copy(dispatch.push_constants.first(push_bytes), arguments.push_constants);
  plan_.fill(table, dispatch.sets);

  if (!printing_.messages.empty() || !checked_sites_.empty()) return run_with_reports(arguments, table, dispatch);
  const Launch launch = launch_of(dispatch);
  if (tuner_ ? tuner_->run(executable_, arguments, table, launch) : executable_.run(arguments, launch)) return {};
  return {.failure = timeout_message(dispatch)};
}

/// Gives the code the buffers in which it prints and tells of a fault, and reads them afterwards.
DispatchResult Variant::run_with_reports(cpu::Arguments& arguments, std::span<cpu::BufferEntry> table,
                                         const PipelineDispatch& dispatch) const {
  const wave::Interface& interface = executable_.interface();
  const auto bind = [&](graphics::ReservedBinding binding, std::span<std::byte> bytes) {
    for (const wave::BufferBinding& buffer : interface.buffers)
      if (buffer.set == graphics::kReservedSet && buffer.binding == binding)
        table[buffer.first] = {.data = bytes.data(), .size = bytes.size()};
  };
  std::optional<Pages> records;
  if (!printing_.messages.empty()) bind(graphics::kPrintedBinding, records.emplace(kPrintBufferBytes).bytes());
  cpu::Fault fault;
  std::vector<cpu::AddressRange> ranges = cpu::address_ranges(dispatch.addressed_buffers);
  bind(graphics::kFaultBinding, std::as_writable_bytes(std::span(&fault, 1)));
  bind(graphics::kStopBinding, std::as_writable_bytes(std::span(&arguments.stop, 1)));
  bind(graphics::kAddressedBinding, std::as_writable_bytes(std::span(ranges)));

  const bool has_finished = executable_.run(arguments, launch_of(dispatch));

  DispatchResult result;
  if (records) result.printed = format_records(printing_, records->bytes());
  if (fault.has_happened != 0) {
    result.failure = describe_fault(fault, checked_sites_.at(fault.site), interface.workgroup_size);
  } else if (!has_finished) {
    result.failure = timeout_message(dispatch);
  }
  return result;
}

}  // namespace tepui::runtime::host

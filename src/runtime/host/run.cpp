#include "runtime/host/run.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "runtime/device_steps.hpp"
#include "runtime/host/executable.hpp"
#include "runtime/host/float_modes.hpp"
#include "support/stopwatch.hpp"

namespace tepui::runtime {
namespace {

/// Page-aligned copies of a job's buffers, so that each repetition can start from the job's own contents.
class WorkingCopies {
 public:
  WorkingCopies(Job& job, host::Bindings& bindings) : job_(job), bindings_(bindings) {
    for (const Buffer& buffer : job.buffers) {
      const std::span<std::byte> copy = copies_.emplace_back(buffer.bytes.size()).bytes();
      if (buffer.bind_point) bindings.bind(*buffer.bind_point, copy);
      addresses_.push_back(bindings.give_address(copy));
    }
    const std::span<std::byte> push = bindings.push_constants();
    std::copy_n(job.push_constants.begin(), std::min(job.push_constants.size(), push.size()), push.begin());
  }

  void restore() {
    for (size_t i = 0; i < copies_.size(); ++i) std::ranges::copy(job_.buffers[i].bytes, copies_[i].data());
    for (const Address& address : job_.addresses) {
      const std::span<std::byte> holder =
          address.holder ? copies_[*address.holder].bytes() : bindings_.push_constants();
      write_address(holder, address, addresses_[address.pointee]);
    }
  }

  void write_back() {
    for (size_t i = 0; i < copies_.size(); ++i) std::ranges::copy(copies_[i].bytes(), job_.buffers[i].bytes.begin());
  }

 private:
  Job& job_;
  host::Bindings& bindings_;
  std::vector<host::Pages> copies_;
  std::vector<uint64_t> addresses_;
};

}  // namespace

double repeat_on_copies(const wave::Interface& interface, Job& job, const std::function<void(host::Bindings&)>& run) {
  double fastest = std::numeric_limits<double>::infinity();
  host::Bindings bindings(interface);
  WorkingCopies copies(job, bindings);
  for (unsigned round = 0; round < std::max(job.repeat, 1U); ++round) {
    copies.restore();
    const Stopwatch running;
    run(bindings);
    fastest = std::min(fastest, running.milliseconds());
  }
  copies.write_back();
  return fastest;
}

cpu::KnownDispatch foresee(const Job& job, const ir::Module& module, const wave::Interface& interface) {
  std::vector<std::span<const std::byte>> buffers(interface.bound_buffer_count);
  for (const Buffer& buffer : job.buffers) {
    for (const wave::BufferBinding& binding : interface.buffers) {
      const std::optional<BindPoint>& at = buffer.bind_point;
      if (at && at->set == binding.set && at->binding == binding.binding && at->element < binding.count)
        buffers[binding.first + at->element] = buffer.bytes;
    }
  }
  cpu::KnownDispatch known;
  for (const std::span<const std::byte> bytes : buffers)
    known.least_buffer_sizes.push_back(static_cast<uint32_t>(std::min<uint64_t>(bytes.size(), cpu::kMaxBufferBytes)));
  std::ranges::copy(job.groups, known.groups.begin());

  if (!job.addresses.empty()) return known;  // They are yet to be written among the words.
  for (const cpu::InputWord& word : cpu::input_words(module, interface)) {
    const std::span<const std::byte> bytes = word.buffer ? buffers[*word.buffer] : std::span(job.push_constants);
    if (uint64_t{word.offset} + sizeof(uint32_t) <= bytes.size())
      std::memcpy(&known.words[word], &bytes[word.offset], sizeof(uint32_t));
  }
  return known;
}

Outcome run_on_cpu(const cpu::Kernel& kernel, Job& job) {
  const Stopwatch mapping;
  const host::Executable executable(kernel);
  Outcome outcome = {.compile_ms = mapping.milliseconds()};
  outcome.run_ms = repeat_on_copies(executable.interface(), job, [&](host::Bindings& bindings) {
    const host::FloatModes float_modes(job.callers_mxcsr);
    executable.dispatch(bindings, {job.groups, job.threads, job.timeout_seconds});
  });
  return outcome;
}

}  // namespace tepui::runtime

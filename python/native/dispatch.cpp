#include "dispatch.hpp"

#include <chrono>
#include <deque>
#include <optional>

#include "helper.hpp"
#include "unlocked.hpp"

namespace tepui::python {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenSignalChecks(20);

/// Keeps an object alive, and its memory in place.
class Loan {
 public:
  explicit Loan(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_SIMPLE) != 0) throw nb::python_error();
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { PyBuffer_Release(&view_); }

  std::span<std::byte> bytes() const { return {static_cast<std::byte*>(view_.buf), static_cast<size_t>(view_.len)}; }

 private:
  Py_buffer view_ = {};
};

/// Python runs the handlers of signals only on its main thread, and only when that asks. So another thread dispatches
/// while this one asks. If a handler raises an exception, as that of Ctrl-C does, the shader is stopped.
Result<Finished> dispatch_and_handle_signals(const Kernel& kernel, const Dispatch& work, const StopSource& stop) {
  std::optional<Result<Finished>> result;
  const std::function<void()> run = [&] { result.emplace(kernel.dispatch(work, &stop)); };
  Helper& helper = Helper::take();
  helper.start(run);
  bool has_raised = false;
  while (!without_gil([&] { return helper.wait_for(kTimeBetweenSignalChecks); })) {
    has_raised = has_raised || PyErr_CheckSignals() != 0;
    if (has_raised) stop.request();
  }
  helper.give_back();
  if (has_raised) throw nb::python_error();
  return result.value();
}

}  // namespace

nb::tuple dispatch(const Kernel& kernel, const nb::dict& settings, const nb::list& buffers) {
  Dispatch work = {.threads = nb::cast<unsigned>(settings["threads"])};
  const nb::object groups = settings["groups"];
  for (size_t axis = 0; axis < work.groups.size(); ++axis) work.groups[axis] = nb::cast<uint32_t>(groups[axis]);
  if (!settings["timeout"].is_none()) work.timeout_seconds = nb::cast<double>(settings["timeout"]);
  std::deque<Loan> loans;
  for (const nb::handle buffer : buffers) {
    const nb::object memory = buffer[1];
    work.buffers.push_back({.name = to_string(buffer[0]),
                            .bytes = loans.emplace_back(memory).bytes(),
                            .image = to_string(buffer[2]),
                            .sampler = to_string(buffer[3])});
  }

  const auto stop = nb::cast<StopSource>(settings["stop"]);
  const Result<Finished> result = nb::cast<bool>(settings["on_main_thread"])
                                      ? dispatch_and_handle_signals(kernel, work, stop)
                                      : without_gil([&] { return kernel.dispatch(work, &stop); });
  if (!result && result.error().stopped)
    raise_error(stop.is_requested() ? "Stopped" : "Timeout", result.error().message);
  const Finished& finished = value_of(result);
  return nb::make_tuple(finished.run_ms, to_python(finished.printed), to_python(finished.warnings));
}

}  // namespace tepui::python

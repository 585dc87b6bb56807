// What a dispatch of a Kernel costs beyond its work.
//
//   cmake --build build --target dispatch_bench && build/bench/dispatch_bench
//
// A few microseconds of examples/saxpy.comp run as an ahead-of-time object and as a Kernel. A dispatch across all cores
// is set beside the object's time plus that of waking as many sleeping threads and hearing back from each.
#include <benchmark/benchmark.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "saxpy.h"
#include "support/system/cores.hpp"
#include "tepui/tepui.hpp"

namespace {

constexpr uint32_t kElements = 1 << 14, kGroups = kElements / TEPUI_SAXPY_WORKGROUP_SIZE_X;

struct Data {
  float a = 0;
  std::vector<float> x = std::vector<float>(kElements, 1), y = x;
};

void call_the_object(benchmark::State& state) {
  Data data;
  alignas(64) static std::byte workspace[TEPUI_SAXPY_WORKSPACE_SIZE];
  while (state.KeepRunning()) {
    tepui_saxpy_arguments arguments = {.groups = {kGroups, 1, 1}};
    arguments.buffers[TEPUI_SAXPY_SET0_BINDING0] = {data.x.data(), kElements * sizeof(float)};
    arguments.buffers[TEPUI_SAXPY_SET0_BINDING1] = {data.y.data(), kElements * sizeof(float)};
    tepui_saxpy(&arguments, workspace, 0, kGroups);
  }
}

/// With `rests`, the pool's workers have gone to sleep before each dispatch.
void dispatch_the_kernel(benchmark::State& state, unsigned threads, bool rests) {
  const auto shader = tepui::Shader::from_file(TEPUI_SOURCE_DIR "/examples/saxpy.comp");
  if (!shader) return state.SkipWithError(shader.error().message.c_str());
  const auto kernel = shader->kernel();
  if (!kernel) return state.SkipWithError(kernel.error().message.c_str());
  Data data;
  const tepui::Dispatch dispatch = {.groups = {kGroups, 1, 1},
                                    .buffers = {{"a", std::as_writable_bytes(std::span(&data.a, 1))},
                                                {"x", std::as_writable_bytes(std::span(data.x))},
                                                {"y", std::as_writable_bytes(std::span(data.y))}},
                                    .threads = threads};
  while (state.KeepRunning()) {
    if (rests) {
      state.PauseTiming();
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      state.ResumeTiming();
    }
    const auto finished = kernel->dispatch(dispatch);
    if (!finished) return state.SkipWithError(finished.error().message.c_str());
  }
}

void wake_the_threads(benchmark::State& state) {
  std::mutex mutex;
  std::condition_variable_any called, answered;
  uint64_t round = 0;
  size_t answers = 0;
  std::vector<std::jthread> threads;
  for (unsigned i = 1; i < tepui::available_cores(); ++i)
    threads.emplace_back([&](const std::stop_token& stop) {
      std::unique_lock lock(mutex);
      for (uint64_t seen = 0; called.wait(lock, stop, [&] { return round != seen; }); seen = round) {
        ++answers;
        answered.notify_one();
      }
    });
  while (state.KeepRunning()) {
    state.PauseTiming();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    state.ResumeTiming();
    std::unique_lock lock(mutex);
    answers = 0;
    ++round;
    called.notify_all();
    answered.wait(lock, [&] { return answers == threads.size(); });
  }
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int kRestingIterations = 2000;
  const unsigned cores = tepui::available_cores();
  benchmark::Initialize(&argc, argv);
  benchmark::SetDefaultTimeUnit(benchmark::kMicrosecond);
  benchmark::RegisterBenchmark("object", call_the_object)->UseRealTime();
  benchmark::RegisterBenchmark("kernel, default threads", dispatch_the_kernel, 0, false)->UseRealTime();
  benchmark::RegisterBenchmark("kernel, one thread", dispatch_the_kernel, 1, false)->UseRealTime();
  benchmark::RegisterBenchmark("kernel, all cores", dispatch_the_kernel, cores, false)->UseRealTime();
  benchmark::RegisterBenchmark("kernel, all cores asleep", dispatch_the_kernel, cores, true)
      ->UseRealTime()
      ->Iterations(kRestingIterations);
  benchmark::RegisterBenchmark("waking the threads", wake_the_threads)->UseRealTime()->Iterations(kRestingIterations);
  benchmark::RunSpecifiedBenchmarks();
}

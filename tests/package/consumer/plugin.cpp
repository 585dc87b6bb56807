// Reads, compiles and runs from several threads at once, with one shader that they share and one each.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <tepui/tepui.hpp>
#include <thread>

#if __has_include("support/error.hpp") || __has_include("ir/op.hpp")
#error "Tepui's internal headers are on a user's include path"
#endif

namespace {

constexpr uint32_t kThreads = 4, kGroups = 16, kGroupSize = 64, kCount = kGroups * kGroupSize;

constexpr std::string_view kSource = R"(#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint FACTOR = 1;
layout(binding = 0) buffer Data { uint values[]; };
layout(binding = 1) buffer Sum { uint sum; };
shared uint tile[64];
void main() {
  uint i = gl_GlobalInvocationID.x;
  tile[i % 64] = values[i] * FACTOR;
  barrier();
  values[i] = tile[63 - i % 64];
  atomicAdd(sum, values[i]);
})";

void require(bool condition, const std::string& message) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", message.c_str());
  std::_Exit(1);
}

template <class T>
T value_of(const tepui::Result<T>& result) {
  if (!result) require(false, result.error().message);
  return *result;
}

void run(const tepui::Shader& shader, tepui::Device device, uint32_t factor) {
  std::vector<uint32_t> values(kCount);
  std::iota(values.begin(), values.end(), 0);
  uint32_t sum = 0;
  value_of(shader.run({.device = device,
                       .groups = {kGroups, 1, 1},
                       .buffers = {{"values", std::as_writable_bytes(std::span(values))},
                                   {"sum", std::as_writable_bytes(std::span(&sum, 1))}},
                       .threads = 3},
                      {.specialization = {{0, std::to_string(factor)}}}));
  for (uint32_t i = 0; i < kCount; ++i) require(values[i] == (i ^ (kGroupSize - 1)) * factor, "a value is wrong");
  require(sum == factor * kCount * (kCount - 1) / 2, "the sum is wrong");
}

template <class Work>
void on_each_thread(Work work) {
  std::vector<std::jthread> threads;
  for (uint32_t index = 0; index < kThreads; ++index) threads.emplace_back(work, index);
}

}  // namespace

extern "C" void use_tepui_from_threads() {
  // Nothing has been loaded or initialized when the threads begin.
  std::optional<tepui::Shader> shaders[kThreads];
  on_each_thread([&](uint32_t index) {
    shaders[index] = value_of(tepui::Shader::from_memory(kSource, "reverse.comp", {.validate = true}));
  });
  on_each_thread([&](uint32_t index) {
    using enum tepui::Target;
    for (const tepui::Target target : {Spirv, X86_64, Tgsi, Gfx1030})
      for (const bool assembly : {false, true}) {
        const tepui::CompileOptions options = {.target = target, .assembly = assembly};
        require(value_of(shaders[0]->compile(options)).output == value_of(shaders[index]->compile(options)).output,
                "the outputs differ");
      }
    for (const tepui::Device device : {tepui::Device::Cpu, tepui::Device::Gfx1030}) run(*shaders[0], device, index + 2);
  });
  std::puts("the threads agree");
}

// Code objects that an earlier Tepui wrote still run, although they break the strict rules.
#include <cstring>

#include "common/scratch.hpp"
#include "runtime/emulator/emulator.hpp"

namespace tepui::test {
namespace {

emulator::Kernel stored_kernel(std::string_view name) {
  return emulator::load_kernel(read_file(format("{}/tests/emulator/version1/{}", TEPUI_SOURCE_DIR, name), 1 << 20));
}

TEST(Version1, ComputeShadersRun) {
  emulator::Kernel kernel = stored_kernel("compute.hsaco");
  std::array<uint32_t, 256> words = {};
  runtime::Job job = {.buffers = {{runtime::BindPoint(), runtime::Bytes(sizeof words)}}};
  emulator::run(kernel, job);
  std::memcpy(words.data(), job.buffers[0].bytes.data(), sizeof words);
  for (uint32_t i = 0; i < 128; ++i) EXPECT_EQ(words[128 + i], (127 - i) / 32) << i;

  kernel.is_strict = true;
  EXPECT_TRUE(refuses([&] { emulator::run(kernel, job); }, "s_barrier at"));
}

TEST(Version1, FragmentShadersRun) {
  emulator::Kernel kernel = stored_kernel("fragment.hsaco");
  runtime::Job job;
  job.target = {2, 1};
  emulator::run(kernel, job);
  EXPECT_EQ(job.target->pixels[1], (std::array<float, 4>{0.75, 0.5, 1, 1}));

  kernel.is_strict = true;
  EXPECT_TRUE(refuses([&] { emulator::run(kernel, job); }, "perspective input"));
}

}  // namespace
}  // namespace tepui::test

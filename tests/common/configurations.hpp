// The ways in which Tepui can run a shader, for tests that want the same result from all of them.
#pragma once

#include <span>
#include <string_view>

#include "reader/reader.hpp"
#include "runtime/devices.hpp"
#include "runtime/vulkan/vulkan.hpp"

namespace tepui::test {

struct Configuration {
  std::string_view name;
  std::string_view device;
  passes::Level level;
  uint32_t max_registers = 0;
  uint32_t wave_size = 32, max_vgprs = 0;
  uint32_t lanes = 0;
};

constexpr Configuration kConfigurations[] = {
    {"vulkan -O", "vulkan", passes::Level::Speed},
    {"cpu -O", "cpu", passes::Level::Speed},
    {"cpu -O0", "cpu", passes::Level::None},
    {"cpu -O --max-registers 1", "cpu", passes::Level::Speed, 1},
    {"gfx1030 -O", "gfx1030", passes::Level::Speed},
    {"gfx1030 -O0 --wave 64 --max-vgprs 24", "gfx1030", passes::Level::None, 0, 64, 24},
    {"gfx1030 -O --wave 64 --max-registers 1", "gfx1030", passes::Level::Speed, 1, 64},
};

/// With the IR verified after each pass, and the register allocation checked. Returns the job with its results.
inline runtime::Job run_with(const Configuration& configuration, std::span<const uint32_t> spirv, runtime::Job job,
                             const std::map<uint32_t, std::string>& specializations = {}) {
  targets::Options options;
  options.passes.level = configuration.level;
  options.passes.specializations = specializations;
  options.passes.verify_each = true;
  options.allocation.check = true;
  options.allocation.max_registers = configuration.max_registers;
  options.wave_size = configuration.wave_size;
  options.max_vgprs = configuration.max_vgprs;
  options.lanes = configuration.lanes;
  ir::Module module = reader::read(spirv);
  const analyses::Reflection reflection = runtime::specialize(module, options);
  runtime::device_named(configuration.device).run(module, reflection, options, job);
  return job;
}

/// Runs the very words on the Vulkan device, so that Tepui has no part in the result.
inline runtime::Job run_reference(std::span<const uint32_t> spirv, runtime::Job job) {
  runtime::run_on_vulkan(spirv, analyses::reflect(reader::read(spirv)), job);
  return job;
}

}  // namespace tepui::test

#include "driver/harness/jobs.hpp"

#include "driver/harness/instance.hpp"
#include "reader/reader.hpp"
#include "runtime/devices.hpp"
#include "runtime/vulkan/device.hpp"
#include "runtime/vulkan/vulkan.hpp"

namespace tepui::test {
namespace {

struct OpenDriver {
  DriverInstance instance;
  runtime::vulkan::Device device{vkGetInstanceProcAddr, instance.handle()};
};

}  // namespace

bool has_driver() { return true; }

runtime::Job run_on_driver(std::span<const uint32_t> spirv, runtime::Job job,
                           const std::map<uint32_t, std::string>& specializations) {
  // The device cannot be closed, so the instance stays too.
  static OpenDriver& driver = *new OpenDriver;

  const targets::Options options = {.passes = {.specializations = specializations}};
  ir::Module module = reader::read(spirv);
  const runtime::Specializations constants = runtime::specialization_bytes(module, options);
  runtime::vulkan::run(driver.device, spirv, runtime::specialize(module, options), job, {}, constants);
  const std::string errors = driver.instance.take_violations() + driver.instance.take_driver_errors();
  if (!errors.empty()) fail("{}", errors);
  return job;
}

}  // namespace tepui::test

#include "driver/compile.hpp"

#include "driver/x86_target.hpp"
#include "frontend/frontend.hpp"
#include "passes/pipeline.hpp"
#include "runtime/vulkan/vulkan.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "targets/spirv/writer.hpp"

namespace tepui::driver {
namespace {

spirv::Binary optimized_spirv(ir::Module& module, const Options& options) {
  passes::optimize(module, options.passes);
  return spirv::write(module);
}

Compiled compile_for_spirv(ir::Module& module, const Options& options) {
  const spirv::Binary binary = optimized_spirv(module, options);
  return {options.assembly ? frontend::disassemble(binary.words) : std::string(bytes_of(binary.words)),
          {{"instructions", binary.instructions}}};
}

Runner load_on_vulkan(ir::Module& module, const analyses::Reflection& reflection, const Options& options) {
  return [words = optimized_spirv(module, options).words, reflection](runtime::Job& job) {
    return runtime::run_on_vulkan(words, reflection, job);
  };
}

constexpr TargetInfo kTargets[] = {{"spirv", "spv", "spvasm", compile_for_spirv},
                                   {"x86-64", "o", "s", compile_for_x86}};
constexpr DeviceInfo kDevices[] = {{"cpu", load_on_cpu}, {"vulkan", load_on_vulkan}};

template <class Info>
const Info& find_named(std::span<const Info> table, std::string_view noun, std::string_view name) {
  std::string names;
  for (const Info& info : table) {
    if (info.name == name) return info;
    append_to_list(names, info.name);
  }
  fail("the {} '{}' is not supported (there are: {})", noun, name, names);
}

}  // namespace

std::span<const TargetInfo> targets() { return kTargets; }
std::span<const DeviceInfo> devices() { return kDevices; }

const TargetInfo& target_named(std::string_view name) { return find_named(targets(), "target", name); }
const DeviceInfo& device_named(std::string_view name) { return find_named(devices(), "device", name); }

analyses::Reflection specialize(ir::Module& module, const Options& options) {
  if (!analyses::specialization_constants(module).empty()) {
    passes::optimize(module, {.level = passes::Level::None,
                              .specializations = options.passes.specializations,
                              .freeze_spec_constants = true,
                              .preserve_bindings = true,
                              .preserve_interface = true});
  }
  return analyses::reflect(module, options.passes.entry);
}

Program prepare(ir::Module& module, const DeviceInfo& device, const Options& options) {
  Program program = {specialize(module, options)};
  if (program.reflection.stage == analyses::Stage::Other) fail("only compute and fragment shaders can be run");
  program.run = device.load(module, program.reflection, options);
  return program;
}

}  // namespace tepui::driver

#include "runtime/devices.hpp"

#include "analyses/call_graph.hpp"
#include "ir/check_module.hpp"
#include "passes/pipeline.hpp"
#include "runtime/device_steps.hpp"
#include "runtime/emulator/emulator.hpp"
#include "runtime/graphics_job.hpp"
#include "runtime/host/run.hpp"
#include "runtime/render/picture.hpp"
#include "runtime/vulkan/vulkan.hpp"
#include "support/limits.hpp"
#include "support/named_row.hpp"
#include "support/stopwatch.hpp"
#include "targets/rdna/target.hpp"
#include "targets/spirv/target.hpp"
#include "targets/x86/target.hpp"

namespace tepui::runtime {
namespace {

Outcome compile_and_run_on_cpu(ir::Module& module, const analyses::Reflection& reflection,
                               const targets::Options& options, Job& job) {
  for (const Buffer& buffer : job.buffers)
    if (buffer.bind_point) check_unsized_array(reflection, *buffer.bind_point);
  if (reflection.stage == analyses::Stage::Fragment) return render::draw_picture(module, options, job);
  const Stopwatch stopwatch;
  const auto known = [&](const cpu::ImageBinding& binding) { return describe(job, binding); };
  const auto foresight = [&](const ir::Module& lowered, const wave::Interface& interface) {
    return foresee(job, lowered, interface);
  };
  const x86::CompiledShader shader = x86::compile_shader(module, options, {.known = known}, foresight);
  const double compile_ms = stopwatch.milliseconds();
  const auto run = [&](Job& plain) { return run_on_cpu(shader.kernel, plain); };
  Outcome outcome = shader.graphics ? run_with_buffers(*shader.graphics, job, run) : run(job);
  outcome.compile_ms += compile_ms;
  return outcome;
}

/// A driver inlines all calls and splits variables, and nothing can stop it while it does.
void check_fits_a_driver(const ir::Module& module) {
  ir::check_sizes(module, limits::kScalarsInRegisters);
  std::vector<uint64_t> sizes(module.functions.size());
  for (const ir::Value function : analyses::callees_first(module, analyses::entry_functions(module))) {
    uint64_t& size = sizes[module.function_index(function)];
    for (const ir::Inst& inst : module.function(function).code)
      size += inst.op == ir::Op::FunctionCall ? sizes[module.function_index(inst.operand(0))]
                                              : inst.op != ir::Op::DebugInfo;
    if (size > limits::kInlinedInstructions)
      fail("inlining the calls would give more than the limit of {} instructions", limits::kInlinedInstructions);
  }
}

Outcome compile_and_run_on_vulkan(ir::Module& module, const analyses::Reflection& reflection,
                                  const targets::Options& options, Job& job) {
  const Stopwatch stopwatch;
  const writer::Binary binary = spirv::compile_shader(module, options);
  check_fits_a_driver(module);
  const double compile_ms = stopwatch.milliseconds();
  Outcome outcome = run_on_vulkan(binary.words, reflection, job);
  outcome.compile_ms += compile_ms;
  return outcome;
}

Outcome compile_and_run_on_emulator(ir::Module& module, const analyses::Reflection& reflection,
                                    const targets::Options& options, Job& job) {
  for (const Buffer& buffer : job.buffers)
    if (buffer.bind_point) check_unsized_array(reflection, *buffer.bind_point);
  for (const Image& image : job.images) check_unsized_array(reflection, image.bind_point);
  for (const Sampler& sampler : job.samplers) check_unsized_array(reflection, sampler.bind_point);
  const Stopwatch stopwatch;
  const std::string object = rdna::code_object(rdna::compile_shader(module, options));
  const double compile_ms = stopwatch.milliseconds();
  Outcome outcome = emulator::run(emulator::load_kernel(object), job);
  outcome.compile_ms += compile_ms;
  return outcome;
}

constexpr DeviceInfo kDevices[] = {
    {"cpu", compile_and_run_on_cpu}, {"vulkan", compile_and_run_on_vulkan}, {"gfx1030", compile_and_run_on_emulator}};

}  // namespace

std::span<const DeviceInfo> devices() { return kDevices; }

const DeviceInfo& device_named(std::string_view name) { return row_named(devices(), "device", name); }

std::map<uint32_t, Bytes> specialization_bytes(ir::Module module, const targets::Options& options) {
  std::map<uint32_t, Bytes> values;
  if (options.passes.specializations.empty()) return values;
  passes::optimize(module, {.level = passes::Level::None, .new_defaults = options.passes.specializations});
  for (const ir::Inst& inst : module.globals) {
    const std::optional<ir::Words> id = module.decoration(inst, spv::Decoration::SpecId);
    if (!id || !options.passes.specializations.contains(id->front())) continue;
    const uint32_t truth = inst.op == ir::Op::SpecConstantTrue ? 1 : 0;
    const auto bytes = inst.op == ir::Op::SpecConstant
                           ? std::as_bytes(inst.literals()).first(module.shape(inst.type).bits / 8)
                           : std::as_bytes(std::span<const uint32_t>(&truth, 1));
    values[id->front()] = {bytes.begin(), bytes.end()};
  }
  return values;
}

analyses::Reflection specialize(ir::Module& module, const targets::Options& options) {
  if (!analyses::specialization_constants(module).empty()) {
    passes::optimize(module, {.level = passes::Level::None,
                              .specializations = options.passes.specializations,
                              .new_defaults = options.passes.new_defaults,
                              .freeze_spec_constants = true,
                              .preserve_bindings = true,
                              .preserve_interface = true});
  }
  return analyses::reflect(module, options.passes.entry);
}

}  // namespace tepui::runtime

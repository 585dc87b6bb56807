#include "driver/compile.hpp"

#include "analyses/call_graph.hpp"
#include "driver/rdna_target.hpp"
#include "driver/tgsi_target.hpp"
#include "driver/x86_target.hpp"
#include "frontend/frontend.hpp"
#include "ir/check_module.hpp"
#include "passes/legalize.hpp"
#include "passes/pipeline.hpp"
#include "runtime/vulkan/vulkan.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"
#include "targets/rdna/compile.hpp"
#include "targets/spirv/writer.hpp"
#include "targets/tgsi/compile.hpp"
#include "targets/x86/compile.hpp"

namespace tepui::driver {
namespace {

spirv::Binary optimized_spirv(ir::Module& module, const Options& options) {
  passes::optimize(module, options.passes);
  passes::legalize_for_spirv(module, options.passes);
  spirv::Binary binary =
      spirv::write(module, options.caseless_switches ? spirv::ScopeForm::Switch : spirv::ScopeForm::LoopOfOneTrip);
  try {
    if (!options.validate_for.empty()) frontend::validate(binary.words, options.validate_for);
  } catch (const InputError& error) {
    fail("the output does not pass for {}: {}", options.validate_for, error.what());
  }
  return binary;
}

Compiled compile_for_spirv(ir::Module& module, const Options& options) {
  const spirv::Binary binary = optimized_spirv(module, options);
  return {options.assembly ? frontend::disassemble(binary.words) : std::string(bytes_of(binary.words)),
          {{"instructions", binary.instructions}}};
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

runtime::Outcome compile_and_run_on_vulkan(ir::Module& module, const analyses::Reflection& reflection,
                                           const Options& options, runtime::Job& job) {
  const Stopwatch stopwatch;
  const spirv::Binary binary = optimized_spirv(module, options);
  check_fits_a_driver(module);
  const double compile_ms = stopwatch.milliseconds();
  runtime::Outcome outcome = runtime::run_on_vulkan(binary.words, reflection, job);
  outcome.compile_ms += compile_ms;
  return outcome;
}

constexpr TargetInfo kTargets[] = {{"spirv", "spv", "spvasm", compile_for_spirv},
                                   {"x86-64", "o", "s", compile_for_x86, x86::kSteps},
                                   {"tgsi", "tgsi", "tgsi", compile_for_tgsi, tgsi::kSteps},
                                   {"gfx1030", "hsaco", "s", compile_for_rdna, rdna::kSteps}};
constexpr DeviceInfo kDevices[] = {
    {"cpu", compile_and_run_on_cpu}, {"vulkan", compile_and_run_on_vulkan}, {"gfx1030", compile_and_run_on_emulator}};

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

std::vector<passes::Step> all_steps() {
  std::vector<passes::Step> steps(passes::optimizer_steps().begin(), passes::optimizer_steps().end());
  steps.insert(steps.end(), passes::legalization_steps().begin(), passes::legalization_steps().end());
  for (const TargetInfo& target : targets())
    for (const passes::Step& step : target.steps)
      if (std::ranges::count(steps, step.name, &passes::Step::name) == 0) steps.push_back(step);
  return steps;
}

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

}  // namespace tepui::driver

#include "targets/x86/compile.hpp"

#include "cpu/accumulation.hpp"
#include "cpu/lanes.hpp"
#include "cpu/lower_to_waves.hpp"
#include "cpu/uniform_reads.hpp"
#include "passes/pipeline.hpp"
#include "targets/x86/emit.hpp"
#include "targets/x86/select.hpp"
#include "wave/legalization.hpp"

namespace tepui::x86 {
namespace {

constexpr machine::Bank kBanks[] = {{"general", std::size(kScalarRegisters)}, {"ymm", kVectorRegisterCount}};

/// An invariant that finds no register becomes a memory operand, which costs little. Each loop may hold this many.
constexpr uint32_t kHoistedWords = 32;

std::string_view opcode_name(machine::Opcode opcode) {
#define TEPUI_X86_OPERATION_NAME(name) #name,
  static constexpr std::string_view kOperations[] = {TEPUI_X86_OPERATIONS(TEPUI_X86_OPERATION_NAME)};
  const auto number = static_cast<uint16_t>(opcode);
  return number < kFirstOperation ? name_of(Mnemonic(number - kFirstMnemonic)) : kOperations[number - kFirstOperation];
}

}  // namespace

/// More unrolling than this gains a few percent, and can triple the time to compile. Hoisting waits for wave code.
passes::CostModel cost_model() {
  return {.flat = true,
          .unroll_size = 160,
          .unroll_indexing_size = 400,
          .partial_unroll_size = 32,
          .reduce_strength = true};
}

cpu::Kernel lower(ir::Module& module, const passes::Options& pass_options, const Options& options) {
  passes::Runner runner(module, pass_options);
  const uint32_t lanes = cpu::choose_lanes(module, pass_options.level, kLanes, options.lanes);
  legalize::run(module, pass_options, wave::kLegalization);
  cpu::WaveShader lowered = runner.make(kLower, [&] {
    return cpu::lower_to_waves(
        module,
        {.lanes = lanes, .private_word_stride = kWordBytes * lanes, .shared_in_planes = true, .halves_as_floats = true},
        options.environment);
  });
  cpu::Kernel kernel = {.interface = std::move(lowered.interface), .checked_sites = std::move(lowered.checked_sites)};
  if (kernel.interface.push_constant_size > cpu::kMaxPushConstantBytes)
    fail("the push constants take {} bytes; the limit is {}", kernel.interface.push_constant_size,
         cpu::kMaxPushConstantBytes);
  return kernel;
}

cpu::Kernel compile(ir::Module& module, const passes::Options& pass_options, const Options& options) {
  cpu::Kernel kernel = lower(module, pass_options, options);
  passes::Runner runner(module, pass_options);
  ir::Code& code = module.functions.front().code;
  if (pass_options.level != passes::Level::None) {
    runner.run(kUniformReads, [&] { cpu::remove_uniform_reads(module, code, kernel.interface.lanes); });
    runner.run(passes::kDeadCode, code, pass_options.costs);
  }
  cpu::settle_floats(module, code);
  finish(module, kernel, pass_options, options);
  return kernel;
}

void finish(ir::Module& module, cpu::Kernel& kernel, const passes::Options& pass_options, const Options& options) {
  passes::Runner runner(module, pass_options);
  ir::Code& code = module.functions.front().code;
  if (options.tunes_for && pass_options.level == passes::Level::Speed) {
    cpu::tune(module, kernel.interface, options.tunes_for(module, kernel.interface), pass_options);
    runner.run(passes::kDeadCode, code, pass_options.costs);
  }
  if (pass_options.level != passes::Level::None)
    runner.run(passes::kHoist, code, {.flat = true, .hoisted_components = kHoistedWords});
  kernel.only_accumulates = cpu::only_accumulates(code, kernel.interface);

  SelectedCode selected = runner.make(kSelect, [&] { return select_instructions(module, kernel.interface); });
  machine::AllocationOptions allocation = options.allocation;
  allocation.check |= pass_options.verify_each;
  const auto statistics = runner.make(kAllocate, [&] {
    return machine::allocate_registers(selected.function, {kBanks, opcode_name}, allocation);
  });
  runner.run(kEmit, [&] {
    const EmitOptions emit_options = {.scalar_slots = statistics[kScalarBank].slots,
                                      .vector_slots = statistics[kVectorBank].slots,
                                      .with_assembly = options.with_assembly};
    emit_kernel(selected, emit_options, kernel);
  });
  for (const machine::BankStatistics& bank : statistics) {
    kernel.spills += bank.spills;
    kernel.copies += bank.copies;
  }
}

}  // namespace tepui::x86

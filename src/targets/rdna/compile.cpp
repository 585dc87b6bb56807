#include "targets/rdna/compile.hpp"

#include <algorithm>

#include "analyses/call_graph.hpp"
#include "graphics/printing.hpp"
#include "passes/pipeline.hpp"
#include "targets/rdna/lowering.hpp"
#include "targets/rdna/machine_code.hpp"
#include "targets/rdna/occupancy.hpp"
#include "wave/legalization.hpp"

namespace tepui::rdna {
namespace {

constexpr machine::Bank kBanks[] = {{"sgpr", kSgprs}, {"vgpr", kVgprs, true}};
/// Invariants are hoisted after lowering, when their addresses show. Each loop may hold this many.
constexpr uint32_t kHoistedWords = 12;
/// An If with no more operations than this becomes selects.
constexpr uint32_t kSelectSize = 16;
/// Scheduling leaves this part of the VGPRs unused. Tuples do not pack perfectly, and making room for one takes moves.
constexpr uint32_t kSlackDivisor = 5;

std::string_view opcode_name(machine::Opcode opcode) {
  static constexpr std::string_view kMacros[] = {"start",           "select", "add_carry",   "branch",
                                                 "branch_if_lanes", "jump",   "interpolate", "scan",
                                                 "shuffle",         "fence",  "barrier",     "export"};
  const Mnemonic mnemonic = mnemonic_of({opcode});
  return mnemonic != Mnemonic::none ? info(mnemonic).name
                                    : kMacros[static_cast<size_t>(opcode) - static_cast<size_t>(Macro::Start)];
}

std::vector<machine::BankStatistics> allocate(MachineCode& machine_code, const Occupancy& occupancy, uint32_t lanes,
                                              machine::AllocationOptions options) {
  options.limit = [&](std::span<const machine::BankStatistics> banks) -> uint32_t {
    if (banks.size() == kScalarBank + 1) return 0;
    // An instruction may need a constant or two in registers as well. Moves between slots need a temporary.
    const uint32_t demand = banks[kVectorBank].demand + 1, lane_slots = (banks[kScalarBank].slots + lanes - 1) / lanes;
    const uint32_t for_scans = machine_code.has_scans ? kScanVgprs : 0;
    const bool spills = demand + lane_slots + for_scans > occupancy.limit();
    const uint32_t reserved = lane_slots + std::max<uint32_t>(for_scans, spills),
                   budget = occupancy.budget(demand + reserved);
    if (reserved >= budget) fail("the shader does not fit in {} VGPRs", budget);
    return budget - reserved;
  };
  return machine::allocate_registers(machine_code.function, {kBanks, opcode_name}, options);
}

}  // namespace

passes::CostModel cost_model() {
  return {.flat = true,
          .unroll_size = 200,
          .unroll_indexing_size = 1024,
          .partial_unroll_size = 64,
          .select_size = kSelectSize,
          .unmerged_array_words = kMaxWordsOfVariable};
}

Kernel compile(ir::Module& module, const passes::Options& pass_options, const Options& options) {
  passes::Runner runner(module, pass_options);
  const bool optimizes = pass_options.level != passes::Level::None;
  Kernel kernel;
  if (graphics::prints(module)) runner.run(kLowerPrinting, [&] { kernel.printing = graphics::lower_printing(module); });
  if (analyses::is_fragment_shader(module)) legalize::run(module, pass_options, {legalize::kHelperWrites});
  legalize::run(module, pass_options, wave::kLegalization);
  runner.run(kLower, [&] { kernel.shader = lower(module, options.wave_size); });
  Shader& shader = kernel.shader;
  ir::Code& code = module.functions.front().code;
  // Arms that read only uniform buffers can run needlessly, now that it is known which buffer, and its range is
  // checked.
  if (optimizes) runner.run(passes::kControl, code, {.flat = true, .select_size = kSelectSize, .nested_exits = 0});
  // This drops the inputs and components that are not used, which could otherwise fill the registers at any level.
  runner.run(passes::kDeadCode, code, pass_options.costs);
  if (optimizes) {
    bool changed = runner.run(passes::kHoist, code, {.flat = true, .hoisted_components = kHoistedWords});
    runner.run(kShareNegations, [&] { changed |= share_negations(module, code); });
    if (changed) runner.run(passes::kDeadCode, code, pass_options.costs);
  }

  const bool merges_accesses = runner.is_enabled(kMergeAccesses);
  MachineCode machine_code = runner.make(kSelect, [&] { return select_instructions(module, shader, merges_accesses); });
  const Occupancy occupancy(shader, options.max_vgprs);
  const auto budget = [&](uint32_t needed) {
    const uint32_t most = occupancy.budget(needed + 1);
    return most - std::max(most / kSlackDivisor, 1U) - (machine_code.has_scans ? kScanVgprs : 0);
  };
  if (optimizes) runner.run(kSchedule, [&] { schedule(machine_code.function, budget); });
  machine::AllocationOptions allocation = options.allocation;
  allocation.check |= pass_options.verify_each;
  const std::vector<machine::BankStatistics> banks =
      runner.make(kAllocate, [&] { return allocate(machine_code, occupancy, options.wave_size, allocation); });

  Expansion expansion = runner.make(kExpand, [&] { return expand(machine_code, shader, banks); });
  if (expansion.vgprs > occupancy.limit())
    fail("the shader does not fit in {} VGPRs: it needs {}", occupancy.limit(), expansion.vgprs);
  kernel.instructions = std::move(expansion.instructions);
  runner.run(kTidy, [&] { tidy(kernel.instructions); });
  runner.run(kFuseTests, [&] { fuse_tests(kernel.instructions, options.wave_size); });
  runner.run(kEmit, [&] {
    insert_waits(kernel.instructions, shader);
    if (runner.is_enabled(kClauses)) form_clauses(kernel.instructions);
    kernel.code = assemble(kernel.instructions);
    kernel.offsets_after_fences = offsets_after_fences(machine_code.function, kernel.instructions);
  });

  kernel.vgprs = expansion.vgprs;
  kernel.sgprs = expansion.sgprs;
  kernel.scratch_bytes = expansion.scratch_bytes;
  kernel.waves = occupancy.waves(kernel.vgprs);
  for (const Instruction& instruction : kernel.instructions)
    kernel.instruction_count += instruction.mnemonic != Mnemonic::label;
  for (const machine::BankStatistics& bank : banks) {
    kernel.spills += bank.spills;
    kernel.copies += bank.copies;
  }
  return kernel;
}

}  // namespace tepui::rdna

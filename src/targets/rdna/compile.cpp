#include "targets/rdna/compile.hpp"

#include <algorithm>

#include "graphics/context.hpp"
#include "passes/passes.hpp"
#include "passes/pipeline.hpp"
#include "targets/rdna/lowering.hpp"
#include "targets/rdna/occupancy.hpp"
#include "targets/rdna/program.hpp"

namespace tepui::rdna {
namespace {

constexpr machine::Bank kBanks[] = {{"sgpr", kSgprs}, {"vgpr", kVgprs, true}};
/// Invariants are hoisted after lowering, when their addresses show. Each loop may hold this many.
constexpr uint32_t kHoistedWords = 12;

std::string_view opcode_name(machine::Opcode opcode) {
  static constexpr std::string_view kMacros[] = {"start", "select",      "branch", "branch_if_lanes",
                                                 "jump",  "interpolate", "scan",   "shuffle",
                                                 "fence", "barrier",     "export"};
  const Mnemonic mnemonic = mnemonic_of({opcode});
  return mnemonic != Mnemonic::none ? info(mnemonic).name
                                    : kMacros[static_cast<size_t>(opcode) - static_cast<size_t>(Macro::Start)];
}

std::vector<machine::BankStatistics> allocate(Program& program, const Occupancy& occupancy, uint32_t lanes,
                                              machine::AllocationOptions options) {
  options.limit = [&](std::span<const machine::BankStatistics> banks) -> uint32_t {
    if (banks.size() == kScalarBank + 1) return 0;
    // An instruction may need a constant or two in registers as well. Moves between slots need a temporary.
    const uint32_t demand = banks[kVectorBank].demand + 1, lane_slots = (banks[kScalarBank].slots + lanes - 1) / lanes;
    const uint32_t for_scans = program.has_scans ? kScanVgprs : 0;
    const bool spills = demand + lane_slots + for_scans > occupancy.limit();
    const uint32_t reserved = lane_slots + std::max<uint32_t>(for_scans, spills),
                   budget = occupancy.budget(demand + reserved);
    if (reserved >= budget) fail("the shader does not fit in {} VGPRs", budget);
    return budget - reserved;
  };
  return machine::allocate_registers(program.function, {kBanks, opcode_name}, options);
}

}  // namespace

passes::CostModel cost_model() {
  return {.flat = true,
          .unroll_size = 120,
          .unroll_indexing_size = 1024,
          .select_size = 12,
          .unmerged_array_words = kMaxWordsOfVariable};
}

Kernel compile(ir::Module& module, const passes::Options& pass_options, const Options& options) {
  passes::StageTimer stages(module, pass_options);
  Kernel kernel;
  const auto prints = [&](const ir::Inst& inst) { return graphics::is_printing(module, inst); };
  if (!module.functions.empty() && std::ranges::any_of(module.functions.front().code, prints))
    graphics::lower_printing(module, kernel.printing);
  Shader& shader = kernel.shader = lower(module, options.wave_size);
  stages.end("lower");
  ir::Code& code = module.functions.front().code;
  if (pass_options.level != passes::Level::None && code.contains(ir::Op::Loop)) {
    passes::remove_dead_code(module, code, pass_options.costs);
    passes::hoist_invariants(module, code, {.flat = true, .hoisted_components = kHoistedWords});
  }
  if (pass_options.level != passes::Level::None) share_negations(module, code);
  // Selection relies on this to drop the inputs and components that are not used, so it runs at every level.
  passes::remove_dead_code(module, code, pass_options.costs);
  stages.end("clean");

  Program program = select_instructions(module, shader);
  stages.end("select");
  const Occupancy occupancy(shader, options.max_vgprs);
  if (pass_options.level != passes::Level::None)
    schedule(program.function,
             [&](uint32_t needed) { return occupancy.budget(needed + 1) - 1 - (program.has_scans ? kScanVgprs : 0); });
  stages.end("schedule");
  const std::vector<machine::BankStatistics> banks =
      allocate(program, occupancy, options.wave_size, options.allocation);
  stages.end("allocate");

  Expansion expansion = expand(program, shader, banks);
  if (expansion.vgprs > occupancy.limit())
    fail("the shader does not fit in {} VGPRs: it needs {}", occupancy.limit(), expansion.vgprs);
  kernel.instructions = std::move(expansion.instructions);
  tidy(kernel.instructions);
  insert_waits(kernel.instructions);
  kernel.code = assemble(kernel.instructions);
  stages.end("emit");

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

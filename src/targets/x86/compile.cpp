#include "targets/x86/compile.hpp"

#include <algorithm>

#include "ir/effects.hpp"
#include "passes/pipeline.hpp"
#include "targets/x86/emitter.hpp"
#include "targets/x86/selector.hpp"
#include "wave/legalization.hpp"
#include "wave/lower.hpp"

namespace tepui::x86 {
namespace {

using ir::Op;

constexpr machine::Bank kBanks[] = {{"general", std::size(kScalarRegisters)}, {"ymm", kVectorRegisterCount}};

/// An invariant that finds no register becomes a memory operand, which costs little. Each loop may hold this many.
constexpr uint32_t kHoistedWords = 32;

std::string_view opcode_name(machine::Opcode opcode) {
#define TEPUI_X86_OPERATION_NAME(name) #name,
  static constexpr std::string_view kOperations[] = {TEPUI_X86_OPERATIONS(TEPUI_X86_OPERATION_NAME)};
  const auto number = static_cast<uint16_t>(opcode);
  return number < kFirstOperation ? name_of(Mnemonic(number - kFirstMnemonic)) : kOperations[number - kFirstOperation];
}

/// Whether the subgroup's size can show, or an access may have to find out which buffers its lanes name.
bool works_across_lanes(const ir::Module& module) {
  using enum spv::Capability;
  const auto is_buffer_array = [&](const ir::Inst& inst) {
    if (inst.op != Op::Variable) return false;
    const spv::StorageClass storage = module.storage_class(inst.type);
    return (storage == spv::StorageClass::Uniform || storage == spv::StorageClass::StorageBuffer) &&
           module[module.pointee(inst.type)].op != Op::TypeStruct;
  };
  const auto needs_lanes = [&](const ir::Inst& inst) {
    return (is(inst.op, ir::Trait::Convergent) && inst.op != Op::ControlBarrier) ||
           (inst.type && module.is_pointer(inst.type) && inst.op != Op::Variable && !ir::is_access_chain(inst.op));
  };
  return module.has_capability(GroupNonUniform) || module.has_capability(SubgroupBallotKHR) ||
         std::ranges::any_of(module.globals, is_buffer_array) ||
         std::ranges::any_of(module.functions.front().code, needs_lanes);
}

/// Two registers side by side hide latency, and halve the scalar work and the barriers. They do not pay where the
/// compile is long already, or where they turn plain moves into gathers by covering two rows of the workgroup.
uint32_t choose_lanes(const ir::Module& module, const passes::Options& pass_options, uint32_t wanted) {
  constexpr size_t kMaxInstructions = 2000, kInstructionsForGather = 32;
  if (module.functions.size() != 1 || wanted == kLanes || works_across_lanes(module)) return kLanes;
  if (wanted) return 2 * kLanes;
  const ir::Code& code = module.functions.front().code;
  const size_t size = code.size() - std::ranges::count(code, Op::DebugInfo, &ir::Inst::op);
  const auto [x, y, z] = wave::workgroup_size(module);
  if (pass_options.level != passes::Level::Speed || x * y * z % (2 * kLanes) != 0 || size > kMaxInstructions)
    return kLanes;
  const size_t accesses = std::ranges::count_if(code, [&](const ir::Inst& inst) {
    return (inst.op == Op::Load || inst.op == Op::Store) && !ir::is_read_only(module, code, inst.operand(0));
  });
  return x % (2 * kLanes) != kLanes || accesses * kInstructionsForGather <= size ? 2 * kLanes : kLanes;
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

cpu::Kernel compile(ir::Module& module, const passes::Options& pass_options, const Options& options) {
  passes::Runner runner(module, pass_options);
  const uint32_t lanes = choose_lanes(module, pass_options, options.lanes);
  legalize::run(module, pass_options, wave::kLegalization);
  cpu::Kernel kernel;
  kernel.interface = runner.make(kLower, [&] {
    return wave::lower(module, {.lanes = lanes, .private_word_stride = 4 * lanes, .shared_in_planes = true});
  });
  if (kernel.interface.push_constant_size > cpu::kMaxPushConstantBytes)
    fail("the push constants take {} bytes; the limit is {}", kernel.interface.push_constant_size,
         cpu::kMaxPushConstantBytes);
  if (pass_options.level != passes::Level::None) {
    ir::Code& code = module.functions.front().code;
    runner.run(passes::kDeadCode, code, pass_options.costs);
    runner.run(passes::kHoist, code, {.flat = true, .hoisted_components = kHoistedWords});
  }

  Program program = runner.make(kSelect, [&] { return select_instructions(module, kernel.interface); });
  machine::AllocationOptions allocation = options.allocation;
  allocation.check |= pass_options.verify_each;
  const auto statistics = runner.make(kAllocate, [&] {
    return machine::allocate_registers(program.function, {kBanks, opcode_name}, allocation);
  });
  runner.run(kEmit, [&] {
    const std::array slots{statistics[kScalarBank].slots, statistics[kVectorBank].slots};
    Emitter(program, slots, options.with_assembly, kernel).run();
  });
  for (const machine::BankStatistics& bank : statistics) {
    kernel.spills += bank.spills;
    kernel.copies += bank.copies;
  }
  return kernel;
}

}  // namespace tepui::x86

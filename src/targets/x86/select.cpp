#include "targets/x86/select.hpp"

#include <map>

#include "cpu/stretches.hpp"
#include "targets/x86/select_memory.hpp"
#include "targets/x86/select_operations.hpp"
#include "wave/sweep.hpp"

namespace tepui::x86 {
namespace {

using ir::Op;
using machine::Constraint;

/// What wave::lower_flow() asks of this target.
class Selector final : public wave::FlowTarget {
 public:
  explicit Selector(Forms& forms) : facts_(forms.facts()), builder_(forms.builder()), forms_(forms), memory_(forms) {}

  void select(ir::Range instructions, Vector mask) override {
    const auto counted = first_lanes_.find(mask);
    memory_.start(mask, counted != first_lanes_.end() ? std::optional(counted->second.count) : std::nullopt,
                  instructions.last);
    for (const ir::Value at : instructions) {
      builder_.function().origin = at.index();
      const Op op = facts_.code()[at].op;
      if (op != Op::WaveStore && is(op, ir::Trait::Reads | ir::Trait::Writes)) memory_.flush_stores();
      select_instruction(at, mask);
    }
    memory_.flush_stores();
  }

  Storage mask_storage() override { return {.register_class = kVector, .takes_two = builder_.is_wide()}; }
  Vector constant_mask(bool all_lanes) override { return all_lanes ? builder_.ones() : builder_.zeros(); }
  Vector where(Vector mask, ir::Value condition, bool holds) override {
    const Vector narrowed = forms_.where(mask, condition, holds);
    if (mask != builder_.ones()) return narrowed;
    if (const std::optional<cpu::FirstLanes> lanes = facts_.first_lanes_where(condition, holds))
      first_lanes_[narrowed] = *lanes;
    return narrowed;
  }
  Vector either(Vector a, Vector b) override {
    return a == builder_.zeros() ? b : builder_.binary(Mnemonic::vpor, a, b);
  }
  Vector blend(Vector old, Vector fresh, Vector mask) override { return builder_.blend(old, fresh, mask); }

  Storage phi_storage(ir::Value phi) override {
    if (facts_.has_scalar(phi)) return {.register_class = kScalar};
    return {.register_class = kVector, .takes_two = builder_.is_wide() && facts_.divergence()[phi].varying};
  }

  Vector phi_input(ir::Value phi, ir::Value operand) override {
    return facts_.has_scalar(phi) ? twice(forms_.scalar(operand)) : forms_.vector(operand);
  }

  void bind_phi(ir::Value phi, Vector registers) override {
    if (facts_.has_scalar(phi)) {
      forms_.define(phi, registers[0]);
    } else {
      forms_.define(phi, registers);
    }
  }

  void branch(ir::Value condition, machine::Block holds, machine::Block fails) override {
    branch(as_comparison(forms_, condition), holds, fails);
  }

  void branch_if_any(Vector mask, machine::Block some, machine::Block none) override {
    if (const auto counted = first_lanes_.find(mask); counted != first_lanes_.end()) {
      const machine::Value index = forms_.scalar(counted->second.index);
      return branch({.condition = Condition::Equal, .left = index, .right = builder_.scalar_constant(0)}, some, none);
    }
    if (mask[0] != mask[1]) mask = builder_.binary(Mnemonic::vpor, twice(mask[0]), twice(mask[1]));
    terminate(Operation::BranchIfAny, {mask[0]}, {some, none});
  }

  void jump(machine::Block target, bool is_backward) override {
    terminate(is_backward ? Operation::Repeat : Operation::Jump, {}, {target});
  }

  void finish() override { terminate(Operation::Return, {}, {}); }

 private:
  void select_instruction(ir::Value at, Vector mask) {
    const ir::Inst& inst = facts_.code()[at];
    switch (inst.op) {
      case Op::WaveLoad:
      case Op::WaveLoadConstant:
      case Op::WaveLoadPrivate: memory_.load(at); break;
      case Op::WaveStore: memory_.store(at); break;
      case Op::WaveAtomic: memory_.atomic(at); break;
      case Op::WaveBufferSize: memory_.buffer_size(at); break;
      case Op::WaveBarrier: barrier(at); break;
      case Op::WaveFence: break;  // The processor keeps accesses in the order that Vulkan needs.
      case Op::WaveSystemValue:
        forms_.define(at, builder_.scalar_constant({.value = inst.literal(1), .kind = Constant::System}));
        break;
      case Op::WaveLane: forms_.define(at, builder_.scalar_constant(0)); break;
      case Op::CopyObject:
      case Op::Bitcast: forms_.define_as(at, inst.operand(0)); break;
      default:
        if (!select_float(forms_, at) && !select_integer(forms_, at) && !select_across_lanes(forms_, at, mask))
          throw InternalError(format("no x86-64 instruction for Op{}", name_of(inst.op)));
    }
  }

  void branch(const Comparison& test, machine::Block holds, machine::Block fails) {
    machine::Instruction& added = terminate(
        Operation::Branch, {{test.left, Constraint::Anywhere}, {test.right, Constraint::Anywhere}}, {holds, fails});
    added.modifiers = static_cast<uint16_t>(test.condition);
  }

  /// Other subgroups run during a barrier, and use every register.
  void barrier(ir::Value at) {
    machine::Instruction& added = builder_.function().append(opcode(Operation::Barrier), {}, {});
    added.clobbered_banks = 1 << kScalarBank | 1 << kVectorBank;
    forms_.pass_barrier(at);
  }

  machine::Instruction& terminate(Operation operation, std::initializer_list<machine::Operand> uses,
                                  List<machine::Block> targets) {
    machine::Instruction& added = builder_.function().append(opcode(operation), {}, uses);
    added.terminator = true;
    for (size_t i = 0; i < targets.size(); ++i) added.immediates[i] = targets[i].index();
    return added;
  }

  cpu::WaveFacts& facts_;
  Builder& builder_;
  Forms& forms_;
  MemorySelector memory_;
  std::map<Vector, cpu::FirstLanes> first_lanes_;  ///< For the masks of that form.
};

/// Makes room for what most shaders need, so that the function's arrays seldom grow.
void reserve_room(machine::Function& function, size_t wave_instructions, size_t halves) {
  constexpr size_t kInstructionsForEach = 2, kSpareInstructions = 32, kOperandsForEach = 3;
  const size_t instructions = kInstructionsForEach * wave_instructions * halves + kSpareInstructions;
  function.instructions.reserve(instructions);
  function.values.reserve(instructions);
  function.operands.reserve(kOperandsForEach * instructions);
}

}  // namespace

SelectedCode select_instructions(const ir::Module& module, const wave::Interface& interface) {
  SelectedCode selected;
  cpu::WaveFacts facts(module, interface);
  Builder builder(selected, interface.lanes);
  reserve_room(selected.function, facts.code().size(), builder.halves());
  Forms forms(facts, builder);
  Selector selector(forms);

  wave::lower_flow(facts.code(), facts.divergence(), selector, selected.function);
  wave::sweep(selected.function,
              [](const machine::Instruction& each) { return each.opcode == opcode(Operation::Atomic); });
  selected.stretches = cpu::subgroups_of_stretches(
      facts, selected.function, {.barrier = opcode(Operation::Barrier), .finish = opcode(Operation::Return)});
  if (module.is_traced) forms.record_origins();
  return selected;
}

}  // namespace tepui::x86

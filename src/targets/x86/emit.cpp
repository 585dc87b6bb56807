// Emits the loops over workgroups and subgroups, the blocks between them, and every instruction but memory accesses.
//
// Subgroups are coroutines. At a barrier one records where to resume and jumps to where the next one in the ring
// stopped, so that by the time it runs again all have arrived. Its live values are in its frame's spill slots.
#include <bit>
#include <utility>

#include "support/error.hpp"
#include "targets/x86/emitter.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using machine::Location;

constexpr uint8_t kCalleeSaved[] = {3, 5, 12, 13, 14, 15};
constexpr Argument kResume = at(rbp, offsetof(Frame, resume), 8), kNextFrame = at(rbp, offsetof(Frame, next), 8);
constexpr Argument kSubgroup = at(rbp, offsetof(Frame, subgroup));
constexpr Argument kGroupsLeft = at(r15, offsetof(Workspace, groups_left), 8);
constexpr Argument kSubgroupsLeft = at(r15, offsetof(Workspace, subgroups_left));
constexpr Argument kCallersFloatModes = at(r15, offsetof(Workspace, callers_float_modes));
constexpr Argument kFloatModes = at(r15, offsetof(Workspace, float_modes));
/// In MXCSR: round to nearest, keep denormals, and trap on nothing.
constexpr int32_t kIeeeFloatModes = 0x1f80;
constexpr Argument kStop = at(rbx, offsetof(cpu::Arguments, stop));

constexpr Argument group_id(uint32_t axis) { return at(r15, offsetof(Workspace, group)) + 4L * axis; }
constexpr Argument group_count(uint32_t axis) { return at(rbx, offsetof(cpu::Arguments, groups)) + 4L * axis; }
constexpr uint32_t round_up(uint32_t size, uint32_t unit) { return (size + unit - 1) / unit * unit; }

Argument system_value(wave::SystemValue which) {
  if (which == wave::SystemValue::Subgroup) return kSubgroup;
  if (which == wave::SystemValue::AddressCount) return at(rbx, offsetof(cpu::Arguments, address_count));
  return which <= wave::SystemValue::WorkgroupZ ? group_id(uint32_t(which)) : group_count(uint32_t(which) - 3);
}

}  // namespace

Emitter::Emitter(const Program& program, std::array<uint32_t, 2> slots, bool with_text, cpu::Kernel& kernel)
    : program_(program),
      function_(program.function),
      kernel_(kernel),
      interface_(kernel.interface),
      code_(with_text),
      pooled_(function_.values.size()) {
  vector_slots_ = round_up(sizeof(Frame) + 4 * slots[kScalarBank], 32);
  private_memory_ = vector_slots_ + 32 * slots[kVectorBank];
  // An odd number of cache lines spreads the subgroups' slots over all the cache's sets.
  frame_size_ = round_up(private_memory_ + interface_.private_size, 64) | 64;
  first_frame_ = round_up(sizeof(Workspace) + interface_.shared_size, 64);
  kernel.workspace_size = first_frame_ + size_t{frame_size_} * (interface_.has_barriers ? interface_.subgroups() : 1);
}

void Emitter::run() {
  tables_ = code_.add_to_pool(interface_.tables);
  for (size_t i = 0; i < function_.blocks.size(); ++i) labels_.add(code_.add_label());
  group_ = code_.add_label();
  subgroup_done_ = code_.add_label();
  exit_ = code_.add_label();

  enter();
  emit_blocks();
  leave();
  emit_slow_paths();
  emit_routines();

  kernel_.instructions = code_.instruction_count();
  kernel_.code = code_.take_bytes();
  kernel_.assembly = code_.take_text();
}

void Emitter::enter() {
  for (const uint8_t saved : kCalleeSaved) emit(push, general(saved, 8));
  emit(mov, rbx, rdi);
  emit(mov, r15, rsi);
  emit(vstmxcsr, kCallersFloatModes);
  emit(mov, kFloatModes, immediate(kIeeeFloatModes));
  emit(vldmxcsr, kFloatModes);
  emit(mov, kGroupsLeft, rcx);
  emit(test, rcx, rcx);
  code_.jump_if(Condition::Equal, exit_);
  emit(mov, rax, rdx);
  for (uint32_t axis = 0; axis < 2; ++axis) {
    emit(mov, ecx, group_count(axis));
    emit(xor_, edx, edx);
    emit(div, rcx);
    emit(mov, group_id(axis), edx);
  }
  emit(mov, group_id(2), eax);

  code_.comment("for each workgroup");
  code_.bind(group_);
  emit(lea, rbp, at(r15, first_frame_));
  if (!interface_.has_barriers) return emit(mov, kSubgroup, immediate(0));

  const Label link = code_.add_label();
  emit(mov, kSubgroupsLeft, immediate(interface_.subgroups()));
  emit(lea, rdx, address_of(labels_[function_.layout.front()]));
  emit(xor_, ecx, ecx);
  code_.bind(link);
  emit(mov, kResume, rdx);
  emit(mov, kSubgroup, ecx);
  emit(mov, rax, rbp);
  emit(add, rbp, immediate(frame_size_));
  emit(mov, at(rax, offsetof(Frame, next), 8), rbp);
  emit(add, ecx, immediate(1));
  emit(cmp, ecx, immediate(interface_.subgroups()));
  code_.jump_if(Condition::Below, link);
  emit(lea, rbp, at(r15, first_frame_));
  emit(mov, at(rax, offsetof(Frame, next), 8), rbp);
}

void Emitter::leave() {
  const Label group_done = code_.add_label();
  code_.comment("next subgroup");
  code_.bind(subgroup_done_);
  if (interface_.has_barriers) {
    // A subgroup that has ended stays in the ring, and passes its turn on.
    const Label pass = code_.add_label();
    emit(sub, kSubgroupsLeft, immediate(1));
    code_.jump_if(Condition::Equal, group_done);
    emit(lea, rax, address_of(pass));
    emit(mov, kResume, rax);
    code_.bind(pass);
    emit(mov, rbp, kNextFrame);
    emit(jmp, kResume.sized(0));
  } else if (interface_.subgroups() > 1) {
    emit(mov, eax, kSubgroup);
    emit(add, eax, immediate(1));
    emit(mov, kSubgroup, eax);
    emit(cmp, eax, immediate(interface_.subgroups()));
    code_.jump_if(Condition::Below, labels_[function_.layout.front()]);
  }

  code_.comment("next workgroup");
  code_.bind(group_done);
  emit(sub, kGroupsLeft, immediate(1));
  code_.jump_if(Condition::Equal, exit_);
  emit(cmp, kStop, immediate(0));
  code_.jump_if(Condition::NotEqual, exit_);
  for (uint32_t axis = 0; axis < 3; ++axis) {
    emit(mov, eax, group_id(axis));
    emit(add, eax, immediate(1));
    emit(mov, group_id(axis), eax);
    emit(cmp, eax, group_count(axis));
    code_.jump_if(Condition::Below, group_);
    emit(mov, group_id(axis), immediate(0));
  }

  code_.bind(exit_);
  emit(vldmxcsr, kCallersFloatModes);
  for (size_t i = std::size(kCalleeSaved); i-- > 0;) emit(pop, general(kCalleeSaved[i], 8));
  emit(vzeroupper);
  emit(ret);
}

void Emitter::barrier() {
  const Label resume = code_.add_label();
  code_.comment("barrier");
  emit(lea, rax, address_of(resume));
  emit(mov, kResume, rax);
  emit(mov, rbp, kNextFrame);
  emit(jmp, kResume.sized(0));
  code_.bind(resume);
}

machine::Block Emitter::skip_empty(machine::Block block) const {
  for (;;) {
    const auto instructions = function_.instructions_of(block);
    if (instructions.size() != 1 || instructions[0].opcode != opcode(Operation::Jump)) return block;
    block = machine::Block(instructions[0].immediates[0]);
  }
}

void Emitter::emit_blocks() {
  if (code_.has_text()) kernel_.texts.resize(function_.instructions.size());
  std::vector<machine::Block> blocks = {function_.layout.front()};
  for (const machine::Block block : std::span(function_.layout).subspan(1)) {
    const auto instructions = function_.instructions_of(block);
    if (instructions.size() > 1 || (instructions.size() == 1 && instructions[0].opcode != opcode(Operation::Jump)))
      blocks.push_back(block);
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    next_block_ = i + 1 < blocks.size() ? blocks[i + 1] : machine::Block();
    code_.bind(labels_[blocks[i]]);
    for (const Instruction& instruction : function_.instructions_of(blocks[i])) {
      const size_t begin = code_.text_size();
      emit_instruction(instruction);
      if (code_.has_text()) kernel_.texts[&instruction - function_.instructions.data()] = {begin, code_.text_size()};
    }
  }
}

void Emitter::jump(machine::Block target) {
  if (target = skip_empty(target); target != next_block_) code_.jump(labels_[target]);
}

void Emitter::branch(Condition condition, const Instruction& instruction) {
  machine::Block taken = skip_empty(machine::Block(instruction.immediates[0]));
  machine::Block other = skip_empty(machine::Block(instruction.immediates[1]));
  if (taken == next_block_) {
    std::swap(taken, other);
    condition = opposite(condition);
  }
  code_.jump_if(condition, labels_[taken]);
  jump(other);
}

void Emitter::emit_instruction(const Instruction& instruction) {
  const auto result = [&] { return place(definitions(instruction)[0]); };
  const auto use = [&](size_t index) { return place(uses(instruction)[index]); };
  if (instruction.opcode == machine::Opcode::Move) return move(result(), uses(instruction)[0]);
  if (instruction.opcode == machine::Opcode::Swap) return swap(result(), place(definitions(instruction)[1]));
  TEPUI_ASSERT(instruction.opcode >= machine::Opcode::FirstTarget);
  if (uint16_t(instruction.opcode) < kFirstOperation) return plain(instruction);

  switch (Operation(uint16_t(instruction.opcode) - kFirstOperation)) {
    case Operation::ScalarUnary:
      if (const auto mnemonic = Mnemonic(instruction.modifiers); mnemonic != neg && mnemonic != not_)
        return emit(mnemonic, result(), in_register(use(0), eax));
      move(result(), use(0));
      return emit(Mnemonic(instruction.modifiers), result());
    case Operation::ScalarBinary: return scalar_binary(instruction);
    case Operation::ScalarSelect: {
      compare(use(0), use(1));
      const auto condition = Condition(instruction.modifiers);
      if (result().is(use(2))) return emit(conditional_move(opposite(condition)), result(), in_register(use(3), edx));
      move(result(), use(3));
      return emit(conditional_move(condition), result(), in_register(use(2), edx));
    }
    case Operation::MultiplyHigh:
      emit(mov, eax, use(0));
      emit(imul, rax, in_register(use(1), edx).sized(8));
      emit(shr, rax, immediate(32));
      return move(result(), eax);
    case Operation::Divide:
      emit(mov, eax, use(0));
      emit(mov, ecx, use(1));
      emit(mov, edx, immediate(1));
      emit(test, ecx, ecx);
      emit(cmove, ecx, edx);
      emit(xor_, edx, edx);
      emit(div, ecx);
      return move(result(), eax);
    case Operation::MultiplyAdd: return multiply_add(instruction);
    case Operation::Broadcast:
      if (use(0).kind == Argument::Memory) return emit(vbroadcastss, result(), use(0));
      emit(vmovd, result().sized(16), in_register(use(0), eax));
      return emit(vbroadcastss, result(), result().sized(16));
    case Operation::BufferSize:
      return emit(mov, result(), at(rbx, sizeof(cpu::Arguments) + offsetof(cpu::BufferEntry, size)).indexed(use(0)));
    case Operation::LoadUniform: return load_uniform(instruction);
    case Operation::LoadStrided: return load_strided(instruction);
    case Operation::Gather: return gather(instruction);
    case Operation::StoreUniform: return store_uniform(instruction);
    case Operation::StoreAdjacent: return store_adjacent(instruction);
    case Operation::Scatter: return scatter(instruction);
    case Operation::ScatterAll: return scatter_all(instruction);
    case Operation::Atomic: return atomic(instruction);
    case Operation::Barrier: return barrier();
    case Operation::Jump: return jump(machine::Block(instruction.immediates[0]));
    case Operation::Repeat:
      emit(cmp, kStop, immediate(0));
      code_.jump_if(Condition::Equal, labels_[skip_empty(machine::Block(instruction.immediates[0]))]);
      return code_.jump(exit_);
    case Operation::Branch: compare(use(0), use(1)); return branch(Condition(instruction.modifiers), instruction);
    case Operation::BranchIfAny: emit(vtestps, use(0), use(0)); return branch(Condition::NotEqual, instruction);
    case Operation::Return:
      if (next_block_) code_.jump(subgroup_done_);
      return;
  }
}

void Emitter::plain(const Instruction& instruction) {
  const auto mnemonic = Mnemonic(uint16_t(instruction.opcode) - kFirstMnemonic);
  std::array<Argument, 4> arguments = {place(definitions(instruction)[0])};
  size_t count = 1;
  for (const machine::Operand& use : uses(instruction)) arguments[count++] = source(use);
  if ((instruction.modifiers & kCommutes) && !arguments[1].is_register()) std::swap(arguments[1], arguments[2]);
  if (instruction.modifiers & kHalfResult) arguments[0] = arguments[0].sized(16);
  if (instruction.modifiers & kHalfSource) arguments[count - 1] = arguments[count - 1].sized(16);
  if (mnemonic == vbroadcastss && !arguments[1].is_register()) arguments[1] = arguments[1].sized(4);
  if (instruction.modifiers & kHasImmediate) arguments[count] = immediate(instruction.immediates[0]);
  emit(mnemonic, arguments[0], arguments[1], arguments[2], arguments[3]);
}

/// The result overwrites one of the three sources, and only the last can be in memory: that decides the form.
void Emitter::multiply_add(const Instruction& instruction) {
  const auto form = [&](int index) { return Mnemonic(instruction.modifiers + index); };
  const Argument result = place(definitions(instruction)[0]);
  Argument a = source(uses(instruction)[0]), b = source(uses(instruction)[1]), c = source(uses(instruction)[2]);
  if (!result.is(a) && !result.is(b) && !result.is(c)) {
    Argument& loaded = !a.is_register() ? a : !b.is_register() ? b : c;
    move(result, std::exchange(loaded, result));
  }
  if (result.is(b) || !a.is_register()) std::swap(a, b);
  if (result.is(c)) return emit(form(2), result, a, b);
  if (b.is_register()) return emit(form(1), result, b, c);
  emit(form(0), result, c, b);
}

void Emitter::scalar_binary(const Instruction& instruction) {
  const auto mnemonic = Mnemonic(instruction.modifiers);
  const Argument result = place(definitions(instruction)[0]);
  Argument a = place(uses(instruction)[0]), b = place(uses(instruction)[1]);
  if (mnemonic == shlx || mnemonic == shrx || mnemonic == sarx) {
    if (b.kind != Argument::Immediate) return emit(mnemonic, result, in_register(a, eax), in_register(b, ecx));
    move(result, a);
    return emit(mnemonic == shlx ? shl : mnemonic == shrx ? shr : sar, result, immediate(b.value & 31));
  }
  if (mnemonic != sub && (result.is(b) || a.kind == Argument::Immediate)) std::swap(a, b);
  if (mnemonic == add && a.is_register() && !result.is(a) && b.kind != Argument::Memory)
    return emit(lea, result, b.is_register() ? at(a).indexed(b) : at(a, b.value));
  if (mnemonic == imul && b.kind == Argument::Immediate) b = in_register(b, edx);
  const Argument work = result.is(b) && !result.is(a) ? eax : result;
  move(work, a);
  emit(mnemonic, work, b);
  move(result, work);
}

void Emitter::compare(Argument left, Argument right) {
  if (left.kind == Argument::Immediate || right.kind == Argument::Memory) left = in_register(left, eax);
  emit(cmp, left, right);
}

void Emitter::swap(Argument a, Argument b) {
  const Argument scratch = a.kind == Argument::Vector ? kScratch : eax;
  move(scratch, a);
  move(a, b);
  move(b, scratch);
}

void Emitter::move(Argument to, const machine::Operand& from) {
  const machine::ValueInfo& info = function_.values[from.value];
  if (to.kind == Argument::Vector && from.location.kind == Location::Kind::Constant) {
    const auto [value, kind] = std::bit_cast<Constant>(info.payload);
    if (kind == Constant::Literal && (value == 0 || value == ~0U)) return emit(value ? vpcmpeqd : vpxor, to, to, to);
  }
  move(to, place(from));
}

/// Leaves the flags alone.
void Emitter::move(Argument to, Argument from) {
  if (to.is(from)) return;
  const bool is_vector = to.bytes == 32;
  if (!to.is_register() && !from.is_register() && from.kind != Argument::Immediate) {
    const Argument scratch = is_vector ? kScratch : eax;
    move(scratch, std::exchange(from, scratch));
  }
  if (!is_vector) return emit(mov, to, from);
  emit(from.bytes == 4 ? vbroadcastss : to.is_register() && from.is_register() ? vmovaps : vmovups, to, from);
}

Argument Emitter::place(const machine::Operand& operand) {
  const bool is_vector = function_.values[operand.value].register_class.bank == kVectorBank;
  const uint32_t index = operand.location.index;
  switch (operand.location.kind) {
    case Location::Kind::Register: return is_vector ? ymm(index) : general(kScalarRegisters[index]);
    case Location::Kind::Slot:
      return is_vector ? at(rbp, vector_slots_ + 32 * index, 32) : at(rbp, sizeof(Frame)) + 4L * index;
    default: TEPUI_ASSERT(function_.values[operand.value].is_constant); return constant(operand.value);
  }
}

Argument Emitter::source(const machine::Operand& operand) {
  const Argument argument = place(operand);
  const bool is_vector = function_.values[operand.value].register_class.bank == kVectorBank;
  return is_vector && argument.bytes == 4 ? in_register(argument, kScratch) : argument;
}

Argument Emitter::in_register(Argument argument, Argument scratch) {
  if (argument.is_register()) return argument;
  move(scratch, argument);
  return scratch;
}

Argument Emitter::constant(machine::Value value) {
  const machine::ValueInfo& info = function_.values[value];
  const auto [word, kind] = std::bit_cast<Constant>(info.payload);
  if (kind == Constant::PushConstant) return at(rbx, offsetof(cpu::Arguments, push_constants)) + word;
  if (kind == Constant::System) return system_value(wave::SystemValue(word));
  if (info.register_class.bank == kScalarBank) return immediate(word);
  if (!pooled_[value]) {
    Row splat;
    splat.fill(word);
    pooled_[value] = 1 + code_.add_to_pool(kind == Constant::Row ? program_.rows[word] : splat);
  }
  return in_pool(pooled_[value] - 1);
}

}  // namespace tepui::x86

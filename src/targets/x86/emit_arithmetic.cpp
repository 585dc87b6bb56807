#include "targets/x86/emit_arithmetic.hpp"

#include <utility>

namespace tepui::x86 {
namespace {

using enum Mnemonic;

/// For a shift by a register, the shift that takes an immediate.
std::optional<Mnemonic> shift_by_immediate(Mnemonic mnemonic) {
  switch (mnemonic) {
    case shlx: return shl;
    case shrx: return shr;
    case sarx: return sar;
    default: return std::nullopt;
  }
}

}  // namespace

void emit_plain(Places& places, Mnemonic mnemonic, const machine::Instruction& instruction) {
  std::array<Argument, 4> arguments = {places.result(instruction)};
  size_t count = 1;
  for (const machine::Operand& use : places.function().uses(instruction)) arguments[count++] = places.whole(use);

  // Only the last source can be in memory.
  if ((instruction.modifiers & kCommutes) && !arguments[1].is_register()) std::swap(arguments[1], arguments[2]);
  if (instruction.modifiers & kXmmResult) arguments[0] = arguments[0].sized(kXmmBytes);
  if (instruction.modifiers & kXmmSource) arguments[count - 1] = arguments[count - 1].sized(kXmmBytes);
  if (mnemonic == vbroadcastss && !arguments[1].is_register()) arguments[1] = arguments[1].sized(kWordBytes);
  if (instruction.modifiers & kHasImmediate) arguments[count] = immediate(instruction.immediates[0]);
  places.code().emit(mnemonic, arguments[0], arguments[1], arguments[2], arguments[3]);
}

void emit_comparison(Places& places, const machine::Instruction& instruction) {
  Argument left = places.use(instruction, 0);
  const Argument right = places.use(instruction, 1);
  if (left.kind == Argument::Immediate || right.kind == Argument::Memory) left = places.in_register(left, eax);
  places.code().emit(cmp, left, right);
}

void emit_scalar_unary(Places& places, const machine::Instruction& instruction) {
  const auto mnemonic = Mnemonic(instruction.modifiers);
  const Argument result = places.result(instruction), source = places.use(instruction, 0);
  const bool works_in_place = mnemonic == neg || mnemonic == not_;
  if (works_in_place) {
    places.move(result, source);
    places.code().emit(mnemonic, result);
  } else {
    places.code().emit(mnemonic, result, places.in_register(source, eax));
  }
}

void emit_scalar_binary(Places& places, const machine::Instruction& instruction) {
  Assembler& code = places.code();
  const auto mnemonic = Mnemonic(instruction.modifiers);
  const Argument result = places.result(instruction);
  Argument a = places.use(instruction, 0), b = places.use(instruction, 1);

  if (const std::optional<Mnemonic> by_immediate = shift_by_immediate(mnemonic)) {
    if (b.kind == Argument::Immediate) {
      places.move(result, a);
      code.emit(*by_immediate, result, immediate(b.value & kShiftAmountMask));
    } else {
      code.emit(mnemonic, result, places.in_register(a, eax), places.in_register(b, ecx));
    }
    return;
  }

  // The others overwrite their first operand, and all but `sub` commute.
  if (mnemonic != sub && (result.is(b) || a.kind == Argument::Immediate)) std::swap(a, b);
  const bool lea_saves_a_move = mnemonic == add && a.is_register() && !result.is(a) && b.kind != Argument::Memory;
  if (lea_saves_a_move) {
    code.emit(lea, result, b.is_register() ? at(a).indexed(b) : at(a, b.value));
    return;
  }
  if (mnemonic == imul && b.kind == Argument::Immediate) b = places.in_register(b, edx);
  const bool would_overwrite_b = result.is(b) && !result.is(a);
  const Argument work = would_overwrite_b ? eax : result;
  places.move(work, a);
  code.emit(mnemonic, work, b);
  places.move(result, work);
}

void emit_scalar_select(Places& places, const machine::Instruction& instruction) {
  emit_comparison(places, instruction);
  const auto condition = Condition(instruction.modifiers);
  const Argument result = places.result(instruction);
  const Argument holds = places.use(instruction, 2), fails = places.use(instruction, 3);
  if (result.is(holds)) {
    places.code().emit(conditional_move(opposite(condition)), result, places.in_register(fails, edx));
  } else {
    places.move(result, fails);
    places.code().emit(conditional_move(condition), result, places.in_register(holds, edx));
  }
}

/// Words are zero-extended in their registers, so one 64-bit multiplication gives the whole product.
void emit_multiply_high(Places& places, const machine::Instruction& instruction) {
  Assembler& code = places.code();
  code.emit(mov, eax, places.use(instruction, 0));
  code.emit(imul, rax, places.in_register(places.use(instruction, 1), edx).sized(rax.bytes));
  code.emit(shr, rax, immediate(32));
  places.move(places.result(instruction), eax);
}

void emit_divide(Places& places, const machine::Instruction& instruction) {
  Assembler& code = places.code();
  code.emit(mov, eax, places.use(instruction, 0));
  code.emit(mov, ecx, places.use(instruction, 1));
  // A divisor of zero would trap, so it becomes one.
  code.emit(mov, edx, immediate(1));
  code.emit(test, ecx, ecx);
  code.emit(cmove, ecx, edx);
  code.emit(xor_, edx, edx);
  code.emit(div, ecx);
  places.move(places.result(instruction), eax);
}

/// Computes a * b + c. The instruction overwrites its first operand, and only its third can be in memory. The digits of
/// a form say which operands are a, b and c.
void emit_multiply_add(Places& places, const machine::Instruction& instruction) {
  const auto form_132 = Mnemonic(instruction.modifiers);
  const auto form_213 = Mnemonic(instruction.modifiers + 1);
  const auto form_231 = Mnemonic(instruction.modifiers + 2);
  const auto uses = places.function().uses(instruction);
  const Argument result = places.result(instruction);
  Argument a = places.whole(uses[0]);
  Argument b = places.whole(uses[1]);
  Argument c = places.whole(uses[2]);

  // One source must be in the result's register. If one is in memory, that is the best to put there.
  if (!result.is(a) && !result.is(b) && !result.is(c)) {
    Argument* copied = &c;
    if (!b.is_register()) copied = &b;
    if (!a.is_register()) copied = &a;
    places.move(result, *copied);
    *copied = result;
  }
  if (result.is(b) || !a.is_register()) std::swap(a, b);

  if (result.is(c)) {
    places.code().emit(form_231, result, a, b);
  } else if (b.is_register()) {
    places.code().emit(form_213, result, b, c);
  } else {
    places.code().emit(form_132, result, c, b);
  }
}

void emit_broadcast(Places& places, const machine::Instruction& instruction) {
  const Argument result = places.result(instruction);
  Argument source = places.use(instruction, 0);
  if (source.kind != Argument::Memory) {
    places.code().emit(vmovd, result.sized(kXmmBytes), places.in_register(source, eax));
    source = result.sized(kXmmBytes);
  }
  places.code().emit(vbroadcastss, result, source);
}

}  // namespace tepui::x86

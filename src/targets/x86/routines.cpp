#include "targets/x86/routines.hpp"

#include <algorithm>
#include <bit>

#include "support/error.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using wave::AtomicOperation;

/// Every routine saves these, and may use them.
constexpr Argument kBorrowed[] = {rsi, rdi, r8, r9};
constexpr Argument kBounce = in_workspace(offsetof(WorkspaceHeader, bounce));
constexpr uint8_t kWordScale = std::countr_zero(kWordBytes);

constexpr Argument low_word(Argument argument) { return argument.sized(kWordBytes); }

/// Copies from offset ecx in the region to the bounce buffer, from `position` until that reaches `end`. It goes a word
/// at a time while whole words are in range, and otherwise a byte at a time.
void copy_to_bounce(Assembler& code, Argument position, Argument end) {
  const Label next = code.add_label(), bytewise = code.add_label();
  const Label outside = code.add_label(), copied = code.add_label();
  const auto advance = [&](uint32_t bytes) {
    code.emit(add, ecx, immediate(bytes));  // This wraps, as offsets do.
    code.emit(add, position, immediate(bytes));
  };

  code.bind(next);
  code.emit(lea, rdi, at(rcx, kWordBytes));
  code.emit(cmp, rdi, rdx);
  code.jump_if(Condition::Above, bytewise);
  code.emit(mov, edi, at(rax).indexed(rcx));
  code.emit(mov, kBounce.indexed(position), edi);
  advance(kWordBytes);
  code.jump(copied);

  code.bind(bytewise);
  code.emit(xor_, edi, edi);
  code.emit(cmp, rcx, rdx);
  code.jump_if(Condition::AboveOrEqual, outside);
  code.emit(movzx, edi, at(rax).indexed(rcx).sized(1));
  code.bind(outside);
  code.emit(mov, kBounce.indexed(position).sized(1), edi.sized(1));
  advance(1);

  code.bind(copied);
  code.emit(cmp, position, end);
  code.jump_if(Condition::Below, next);
}

void bounce_routine(Assembler& code, Routine::Kind kind) {
  const bool gathers = kind == Routine::BounceGathered, is_spaced = kind == Routine::BounceSpaced;
  const Argument lowest = is_spaced ? kBounceStride : kOffsets;  // Each is kept in a field that is free.
  const Argument lane = r9, position = rsi, end = r8;
  const Label next_lane = code.add_label();
  code.comment(gathers ? "gather, partly out of range" : "load, partly out of range");
  if (!gathers) code.emit(mov, lowest, ecx);
  code.emit(xor_, lane, lane);

  code.bind(next_lane);
  const Argument lane_offset = kOffsets.indexed(lane, kWordScale);
  code.emit(mov, low_word(position), is_spaced ? lane_offset : kBounceStride);
  if (!is_spaced) code.emit(imul, position, lane);
  if (gathers) {
    code.emit(mov, ecx, lane_offset);
    code.emit(mov, lane_offset, low_word(position));
  } else {
    code.emit(mov, ecx, lowest);
    code.emit(add, ecx, low_word(position));
  }
  code.emit(mov, low_word(end), kBounceBytes);
  code.emit(add, end, position);
  copy_to_bounce(code, position, end);
  code.emit(add, lane, immediate(1));
  code.emit(cmp, lane, immediate(kLanes));
  code.jump_if(Condition::Below, next_lane);

  if (gathers) {
    code.emit(lea, rax, kBounce);
  } else {
    code.emit(lea, rcx, kBounce);
    code.emit(sub, rcx, rax);
  }
}

/// A lane's old value is what memory held, plus the elements of the active lanes below it.
void counter_routine(Assembler& code, const Routine& routine) {
  const Argument sum = edi, element = low_word(r8), offset = r9, zero = low_word(rsi);
  const Label outside = code.add_label(), done = code.add_label();
  code.comment("atomic addition to one word");
  code.emit(xor_, sum, sum);
  code.emit(xor_, zero, zero);
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    code.emit(mov, element, word_at(kElements, lane));
    code.emit(mov, word_at(kElements, lane), sum);
    code.emit(shr, ecx, immediate(1));  // The lane's bit goes to the carry flag.
    code.emit(cmovae, element, zero);
    code.emit(add, sum, element);
  }

  code.emit(mov, low_word(offset), kOffsets);
  code.emit(sub, rdx, immediate(kWordBytes));
  code.emit(cmp, offset, rdx);
  code.jump_if(Condition::Greater, outside);
  if (routine.is_locked) code.emit(lock);
  code.emit(xadd, at(rax).indexed(offset), sum);
  for (uint32_t lane = 0; lane < kLanes; ++lane) code.emit(add, word_at(kElements, lane), sum);
  code.jump(done);

  code.bind(outside);
  for (uint32_t lane = 0; lane < kLanes; ++lane) code.emit(mov, word_at(kElements, lane), zero);
  code.bind(done);
}

/// For a minimum or a maximum, the condition between the old value and the new one that leaves memory as it is.
Condition keeps_old(AtomicOperation operation) {
  switch (operation) {
    case AtomicOperation::SMin: return Condition::LessOrEqual;
    case AtomicOperation::SMax: return Condition::GreaterOrEqual;
    case AtomicOperation::UMin: return Condition::BelowOrEqual;
    default: TEPUI_ASSERT(operation == AtomicOperation::UMax); return Condition::AboveOrEqual;
  }
}

/// The one instruction that does the whole operation, if there is one.
std::optional<Mnemonic> single_instruction(const Routine& routine) {
  if (routine.operation == AtomicOperation::Exchange) return xchg;
  if (!routine.returns_old) return combining(routine.operation);
  return routine.operation == AtomicOperation::Add ? std::optional(xadd) : std::nullopt;
}

/// Applies one lane's element to `target`. cmpxchg expects the old value in rax, and leaves there what it found.
void atomic_step(Assembler& code, const Routine& routine, Argument target, Argument element) {
  const Argument old = rax.sized(routine.bytes), value = rdx.sized(routine.bytes);
  const auto update = [&](Mnemonic mnemonic, Argument with) {
    if (routine.is_locked) code.emit(lock);
    code.emit(mnemonic, target, with);
  };

  if (routine.operation == AtomicOperation::CompareExchange) {
    const Argument comparator = element + (kComparators.value - kElements.value);
    code.emit(mov, old, comparator);
    code.emit(mov, value, element);
    update(cmpxchg, value);
  } else if (const std::optional<Mnemonic> mnemonic = single_instruction(routine)) {
    code.emit(mov, old, element);
    update(*mnemonic, old);
  } else {
    const Label retry = code.add_label(), done = code.add_label();
    code.emit(mov, old, target);
    code.bind(retry);
    code.emit(mov, value, element);
    if (const std::optional<Mnemonic> combine = combining(routine.operation)) {
      code.emit(*combine, value, old);
    } else {
      // A minimum or a maximum seldom changes anything, and then it only reads.
      code.emit(cmp, old, value);
      code.jump_if(keeps_old(routine.operation), done);
    }
    update(cmpxchg, value);
    code.jump_if(Condition::NotEqual, retry);
    code.bind(done);
  }
  if (routine.returns_old) code.emit(mov, element, old);
}

/// A Scatter or an Atomic: a loop over the bits of ecx.
void lanes_routine(Assembler& code, const Routine& routine) {
  constexpr int kMaxScale = 3;  // An index can be multiplied by 8 at most.
  const uint32_t bytes = routine.bytes;
  const Argument start = rsi, lane = rdi, last_offset = r8, offset = r9;
  const Argument target = at(start).indexed(offset).sized(bytes);
  const Argument element = kElements.sized(bytes).indexed(lane, std::min(std::countr_zero(bytes), kMaxScale));
  const Label again = code.add_label(), next = code.add_label(), done = code.add_label();
  const bool stores_several_words = routine.kind == Routine::Scatter && bytes > kWordBytes;
  const Label outside = routine.returns_old || stores_several_words ? code.add_label() : next;

  code.comment(routine.kind == Routine::Atomic ? "atomic, lane by lane" : "store, lane by lane");
  code.emit(mov, start, rax);
  code.emit(lea, last_offset, at(rdx, -int64_t{bytes}));
  code.emit(test, ecx, ecx);
  code.jump_if(Condition::Equal, done);

  code.bind(again);
  code.emit(tzcnt, low_word(lane), ecx);
  code.emit(mov, low_word(offset), kOffsets.indexed(lane, kWordScale));
  code.emit(cmp, offset, last_offset);
  code.jump_if(Condition::Greater, outside);
  if (routine.kind == Routine::Atomic) {
    atomic_step(code, routine, target, element);
  } else if (bytes == kXmmBytes) {
    code.emit(add, lane, lane);  // This makes up for the scale, which is only half the element's size.
    code.emit(vmovups, kXmmScratch, element);
    code.emit(vmovups, target, kXmmScratch);
  } else {
    code.emit(mov, rax.sized(bytes), element);
    code.emit(mov, target, rax.sized(bytes));
  }
  code.bind(next);
  code.emit(blsr, ecx, ecx);
  code.jump_if(Condition::NotEqual, again);

  if (routine.returns_old) {
    code.jump(done);
    code.bind(outside);
    code.emit(mov, element, immediate(0));
    code.jump(next);
  }
  if (stores_several_words) {
    // Those words of the element that are in range are still stored. Their offsets wrap, as all do.
    code.jump(done);
    code.bind(outside);
    code.emit(shl, low_word(lane), immediate(std::countr_zero(bytes)));
    for (uint32_t word = 0; word < bytes / kWordBytes; ++word) {
      const Label skipped = code.add_label();
      code.emit(lea, rax, at(offset, int64_t{kWordBytes} - bytes));
      code.emit(cmp, rax, last_offset);
      code.jump_if(Condition::Greater, skipped);
      code.emit(mov, eax, word_at(kElements, word).indexed(lane));
      code.emit(mov, low_word(target), eax);
      code.bind(skipped);
      code.emit(add, low_word(offset), immediate(kWordBytes));
    }
    code.jump(next);
  }
  code.bind(done);
}

}  // namespace

Label Routines::label_of(const Routine& routine) {
  Label& label = labels_[routine];
  if (!label) label = code_.add_label();
  return label;
}

void Routines::emit_all() {
  for (const auto& [routine, label] : labels_) {
    code_.bind(label);
    for (const Argument borrowed : kBorrowed) code_.emit(push, borrowed);
    switch (routine.kind) {
      case Routine::BounceStrided:
      case Routine::BounceSpaced:
      case Routine::BounceGathered: bounce_routine(code_, routine.kind); break;
      case Routine::Scatter:
      case Routine::Atomic: lanes_routine(code_, routine); break;
      case Routine::Counter: counter_routine(code_, routine); break;
    }
    for (size_t i = std::size(kBorrowed); i-- > 0;) code_.emit(pop, kBorrowed[i]);
    code_.emit(ret);
  }
}

}  // namespace tepui::x86

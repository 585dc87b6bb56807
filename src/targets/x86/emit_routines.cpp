// Emits the routines that take an access a lane or a byte at a time. A kernel has only those that it calls.
// Each gets a region's start in rax and its size in rdx, and keeps every allocated register.
#include <bit>

#include "support/error.hpp"
#include "targets/x86/emitter.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using wave::AtomicOperation;

constexpr Argument kBorrowed[] = {rsi, rdi, r8, r9};
constexpr Argument kBounce = at(r15, offsetof(Workspace, bounce));

}  // namespace

void Emitter::emit_routines() {
  for (const auto& [routine, label] : routines_) {
    code_.bind(label);
    for (const Argument borrowed : kBorrowed) emit(push, borrowed);
    switch (routine.kind) {
      case Routine::BounceStrided: bounce_routine(false); break;
      case Routine::BounceGathered: bounce_routine(true); break;
      case Routine::Counter: counter_routine(); break;
      default: lanes_routine(routine);
    }
    for (size_t i = std::size(kBorrowed); i-- > 0;) emit(pop, kBorrowed[i]);
    emit(ret);
  }
}

/// Copies each lane's element to the bounce buffer, a stride apart. For a strided load the first is at offset ecx, and
/// rcx is set so that rax + rcx is its copy. For a gather they are at the workspace's offsets, and those and rax are
/// set to the copies.
void Emitter::bounce_routine(bool gathers) {
  const Argument lane = r9, position = rsi, end = r8, lane_offset = kOffsets.indexed(lane, 2);
  const Label next_lane = code_.add_label(), next = code_.add_label(), bytewise = code_.add_label();
  const Label outside = code_.add_label(), copied = code_.add_label();
  const auto advance = [&](int bytes) {
    emit(add, ecx, immediate(bytes));  // Wraps, as offsets do.
    emit(add, position, immediate(bytes));
  };
  code_.comment(gathers ? "gather, partly out of range" : "load, partly out of range");
  if (!gathers) emit(mov, kOffsets, ecx);
  emit(xor_, lane, lane);
  code_.bind(next_lane);
  emit(mov, position.sized(4), kBounceStride);
  emit(imul, position, lane);
  emit(mov, ecx, gathers ? lane_offset : kOffsets);
  gathers ? emit(mov, lane_offset, position.sized(4)) : emit(add, ecx, position.sized(4));
  emit(mov, end.sized(4), kBounceBytes);
  emit(add, end, position);

  code_.bind(next);
  emit(lea, rdi, at(rcx, 4));
  emit(cmp, rdi, rdx);
  code_.jump_if(Condition::Above, bytewise);
  emit(mov, edi, at(rax).indexed(rcx));
  emit(mov, kBounce.indexed(position), edi);
  advance(4);
  code_.jump(copied);
  code_.bind(bytewise);
  emit(xor_, edi, edi);
  emit(cmp, rcx, rdx);
  code_.jump_if(Condition::AboveOrEqual, outside);
  emit(movzx, edi, at(rax, 0, 1).indexed(rcx));
  code_.bind(outside);
  emit(mov, kBounce.indexed(position).sized(1), edi.sized(1));
  advance(1);
  code_.bind(copied);
  emit(cmp, position, end);
  code_.jump_if(Condition::Below, next);

  emit(add, lane, immediate(1));
  emit(cmp, lane, immediate(kLanes));
  code_.jump_if(Condition::Below, next_lane);
  emit(lea, gathers ? rax : rcx, kBounce);
  if (!gathers) emit(sub, rcx, rax);
}

/// An atomic addition of words whose offsets are all the same. One locked instruction adds their sum.
void Emitter::counter_routine() {
  const Argument sum = edi, element = r8.sized(4), offset = r9, zero = rsi.sized(4);
  const Label outside = code_.add_label(), done = code_.add_label();
  code_.comment("atomic addition to one word");
  emit(xor_, sum, sum);
  emit(xor_, zero, zero);
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    emit(mov, element, kElements + 4L * lane);
    emit(mov, kElements + 4L * lane, sum);
    emit(shr, ecx, immediate(1));
    emit(cmovae, element, zero);
    emit(add, sum, element);
  }
  emit(mov, offset.sized(4), kOffsets);
  emit(sub, rdx, immediate(4));
  emit(cmp, offset, rdx);
  code_.jump_if(Condition::Greater, outside);
  emit(lock);
  emit(xadd, at(rax).indexed(offset), sum);
  for (uint32_t lane = 0; lane < kLanes; ++lane) emit(add, kElements + 4L * lane, sum);
  code_.jump(done);
  code_.bind(outside);
  for (uint32_t lane = 0; lane < kLanes; ++lane) emit(mov, kElements + 4L * lane, zero);
  code_.bind(done);
}

/// For each lane that has a bit in ecx, stores or combines the workspace's element at the workspace's offset, if that
/// is in range. An atomic that returns the old value replaces the element with that, or with zero.
void Emitter::lanes_routine(const Routine& routine) {
  const uint32_t bytes = routine.bytes;
  const Argument start = rsi, lane = rdi, last = r8, offset = r9;
  const Argument target = at(start, 0, routine.bytes).indexed(offset);
  const Argument element = kElements.sized(bytes).indexed(lane, std::min(std::countr_zero(bytes), 3));
  const Label again = code_.add_label(), next = code_.add_label(), done = code_.add_label();
  const Label outside = routine.returns_old ? code_.add_label() : next;

  code_.comment(routine.kind == Routine::Atomic ? "atomic, lane by lane" : "store, lane by lane");
  emit(mov, start, rax);
  emit(lea, last, at(rdx, -int64_t{bytes}));
  emit(test, ecx, ecx);
  code_.jump_if(Condition::Equal, done);
  code_.bind(again);
  emit(tzcnt, lane.sized(4), ecx);
  emit(mov, offset.sized(4), kOffsets.indexed(lane, 2));
  emit(cmp, offset, last);
  code_.jump_if(Condition::Greater, outside);
  if (routine.kind == Routine::Atomic) {
    atomic_step(routine, target, element);
  } else if (bytes == 16) {
    emit(add, lane, lane);
    emit(vmovups, kScratch.sized(16), element);
    emit(vmovups, target, kScratch.sized(16));
  } else {
    emit(mov, rax.sized(bytes), element);
    emit(mov, target, rax.sized(bytes));
  }
  code_.bind(next);
  emit(blsr, ecx, ecx);
  code_.jump_if(Condition::NotEqual, again);
  if (routine.returns_old) {
    code_.jump(done);
    code_.bind(outside);
    emit(mov, element, immediate(0));
    code_.jump(next);
  }
  code_.bind(done);
}

void Emitter::atomic_step(const Routine& routine, Argument target, Argument element) {
  const AtomicOperation operation = routine.operation;
  const Argument old = rax.sized(routine.bytes), value = rdx.sized(routine.bytes);
  const auto update = [&](Mnemonic mnemonic, Argument with) {
    if (routine.locked) emit(lock);
    emit(mnemonic, target, with);
  };
  const std::optional<Mnemonic> combine = combining(operation);

  if (operation == AtomicOperation::CompareExchange) {
    emit(mov, old, element + (kComparators.value - kElements.value));
    emit(mov, value, element);
    update(cmpxchg, value);
  } else if (operation <= AtomicOperation::Add || (combine && !routine.returns_old)) {
    emit(mov, old, element);
    update(!combine ? xchg : routine.returns_old ? xadd : *combine, old);
  } else {
    // A minimum or a maximum seldom changes anything, and then it only reads.
    constexpr Condition kStays[] = {Condition::LessOrEqual, Condition::GreaterOrEqual, Condition::BelowOrEqual,
                                    Condition::AboveOrEqual};
    const Label retry = code_.add_label(), done = code_.add_label();
    emit(mov, old, target);
    code_.bind(retry);
    emit(mov, value, element);
    combine ? emit(*combine, value, old) : emit(cmp, old, value);
    if (!combine) code_.jump_if(kStays[size_t(operation) - size_t(AtomicOperation::SMin)], done);
    update(cmpxchg, value);
    code_.jump_if(Condition::NotEqual, retry);
    code_.bind(done);
  }
  if (routine.returns_old) emit(mov, element, old);
}

}  // namespace tepui::x86

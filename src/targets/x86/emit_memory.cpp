// Emits memory accesses. Each is one range check for all lanes, then plain moves that ignore the mask where they can.
//
// When the check of a load fails, a routine copies what is in range to the workspace's bounce buffer, with zeros for
// the rest, and the same moves read from there. When that of a store fails, a routine stores the lanes one by one.
// AVX2's gathers and masked stores are not used: on many processors they are slower than these moves.
#include <cstdlib>

#include "support/error.hpp"
#include "targets/x86/emitter.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;

uint32_t element_bytes(const machine::Instruction& access) { return access.modifiers & kElementBytes; }
size_t row_count(uint32_t bytes) { return (bytes + 3) / 4; }

}  // namespace

/// May overwrite rdx.
Emitter::Extent Emitter::extent_of(const Instruction& access) {
  const wave::Region& region = interface_.regions[access.immediates[0]];
  const Argument size = immediate(region.size);
  switch (region.space) {
    case wave::Space::PushConstant: return {at(rbx, offsetof(cpu::Arguments, push_constants)), size};
    case wave::Space::Shared: return {at(r15, sizeof(Workspace)) + region.offset, size};
    case wave::Space::Private: return {at(rbp, private_memory_) + region.offset, size};
    case wave::Space::Table: emit(lea, rdx, in_pool(tables_ + region.offset)); return {at(rdx), size};
    default: TEPUI_ASSERT(region.space == wave::Space::Buffer);
  }
  const Argument which = place(uses(access)[0]), table = at(rbx, sizeof(cpu::Arguments), 8);
  const Argument entry =
      which.kind == Argument::Immediate ? table + which.value : table.indexed(in_register(which, edx));
  return {entry + offsetof(cpu::BufferEntry, data), entry + offsetof(cpu::BufferEntry, size)};
}

void Emitter::load_extent(const Extent& extent) {
  emit(extent.is_fixed() ? lea : mov, rax, extent.start);
  emit(mov, edx, extent.size.sized(4));
}

/// The address of the `span` bytes that start `first` after the access's scalar offset. Jumps to `outside` unless they
/// are all in range. In both cases ecx has their offset. rdx is kept.
Argument Emitter::locate(const Instruction& access, const Extent& extent, int32_t first, uint32_t span, Label outside) {
  const auto displacement = static_cast<int32_t>(access.immediates[1] + first);
  Argument offset = place(uses(access)[1]);
  if (offset.kind != Argument::Immediate) offset = in_register(offset, ecx);
  if (access.modifiers & kInRange)
    return (offset.is_register() ? extent.start.indexed(offset) : extent.start + offset.value) + displacement;

  if (!offset.is_register()) {
    emit(mov, ecx, offset + displacement);
  } else if (displacement || !offset.is(ecx)) {
    displacement ? emit(lea, ecx, at(offset, displacement)) : emit(mov, ecx, offset);
  }
  if (!extent.is_fixed()) {
    emit(lea, rax, at(rcx, span));
    emit(cmp, rax, extent.size);
    code_.jump_if(Condition::Above, outside);
    emit(mov, rax, extent.start);
    return at(rax).indexed(rcx);
  }
  emit(cmp, rcx, extent.size + -int64_t{span});
  code_.jump_if(Condition::Greater, outside);
  return extent.start.indexed(rcx);
}

/// The address of lane 0's element.
Argument Emitter::locate_load(const Instruction& load, int32_t stride) {
  const Extent extent = extent_of(load);
  const uint32_t bytes = element_bytes(load), distance = std::abs(stride), span = distance * (kLanes - 1) + bytes;
  const int32_t first = std::min(stride, 0) * int32_t{kLanes - 1};
  if (load.modifiers & kInRange) return locate(load, extent, 0, span, {});
  const SlowPath slow = {code_.add_label(), code_.add_label(), routine({Routine::BounceStrided}), extent, bytes,
                         distance};
  const Argument address = locate(load, extent, first, span, slow.entry);
  code_.bind(slow.resume);
  slow_paths_.push_back(slow);
  return address + -first;
}

void Emitter::load_uniform(const Instruction& load) {
  const uint32_t bytes = element_bytes(load);
  Argument address = locate_load(load, 0);
  if (bytes < 4) return emit(movzx, place(definitions(load)[0]), address.sized(bytes));
  if (load.definition_count > 1 && address.has_index() && address.index != rcx.number) {
    emit(lea, rax, address);  // A result may be in the offset's register.
    address = at(rax);
  }
  uint32_t words = load.immediates[2];
  for (const machine::Operand& result : definitions(load)) {
    move(place(result), address + 4L * std::countr_zero(words));
    words &= words - 1;
  }
}

void Emitter::load_strided(const Instruction& load) {
  const uint32_t bytes = element_bytes(load);
  const auto stride = static_cast<int32_t>(load.immediates[2]);
  const Argument address = locate_load(load, stride);
  const Operands rows = definitions(load);
  if (stride != static_cast<int32_t>(bytes) || bytes == 16)
    return load_rows(rows, bytes, [&](uint32_t lane) { return address + int64_t{stride} * lane; });
  if (bytes < 8)
    return emit(bytes == 1 ? vpmovzxbd : bytes == 2 ? vpmovzxwd : vmovups, place(rows[0]), address.sized(8 * bytes));
  for (int row = 0; row < 2; ++row) {
    emit(vmovups, place(rows[row]).sized(16), address.sized(16) + 16L * row);
    emit(vinsertf128, place(rows[row]), place(rows[row]), address.sized(16) + (16L * row + 32), immediate(1));
  }
}

void Emitter::gather(const Instruction& load) {
  const Extent extent = extent_of(load);
  const uint32_t bytes = element_bytes(load);
  const Argument offsets = place(uses(load)[1]);
  emit(vmovups, kOffsets.sized(32), offsets);
  Argument start = extent.start;
  if (!extent.is_fixed()) {
    // min(offset, size) + bytes cannot wrap.
    const SlowPath slow = {code_.add_label(), code_.add_label(), routine({Routine::BounceGathered}), extent, bytes, 16};
    const Argument ends = place(definitions(load)[0]);
    Argument element_size = place(uses(load)[2]);
    if (element_size.is(ends)) element_size = constant(uses(load)[2].value);  // The result took over its register.
    emit(vbroadcastss, kScratch, extent.size.sized(4));
    emit(vpminud, ends, offsets, kScratch);
    emit(vpaddd, ends, ends, element_size);
    emit(vpmaxud, ends, ends, kScratch);
    emit(vpcmpeqd, ends, ends, kScratch);
    emit(vmovmskps, eax, ends);
    emit(cmp, eax, immediate(0xff));
    code_.jump_if(Condition::NotEqual, slow.entry);
    emit(mov, rax, extent.start);
    code_.bind(slow.resume);
    slow_paths_.push_back(slow);
    start = at(rax);
  }
  load_rows(definitions(load), bytes, [&](uint32_t lane) {
    emit(mov, ecx, kOffsets + 4L * lane);
    return start.indexed(rcx);
  });
}

/// Loads the lanes' elements one by one. Broadcasts from memory and blends need no shuffle unit.
void Emitter::load_rows(Operands rows, uint32_t bytes, const std::function<Argument(uint32_t lane)>& address) {
  constexpr Mnemonic kBroadcasts[] = {vpbroadcastb, vpbroadcastw, vbroadcastss, vbroadcastsd};
  const auto words = static_cast<uint32_t>(rows.size()), per_half = 4 / words;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const Argument row = place(rows[lane % 4 / per_half]), element = address(lane).sized(bytes);
    const uint32_t position = lane / 4 * 4 + lane % per_half * words;
    if (bytes == 16) {
      position ? emit(vinsertf128, row, row, element, immediate(1)) : emit(vmovups, row.sized(16), element);
    } else {
      emit(kBroadcasts[std::countr_zero(bytes)], position ? kScratch : row, element);
      if (position) emit(vblendps, row, row, kScratch, immediate(((1U << words) - 1) << position));
    }
  }
  if (bytes < 4) emit(vpsrld, place(rows[0]), place(rows[0]), immediate(32 - 8 * bytes));
}

/// Writes the elements in the order of their lanes, with no gaps.
void Emitter::store_rows(Argument address, Operands rows, uint32_t bytes) {
  const Argument first = place(rows[0]), half = kScratch.sized(16);
  if (bytes == 4) return emit(vmovups, address.sized(32), first);
  if (bytes < 4) {
    emit(vpackusdw, kScratch, first, first);
    emit(vpermq, kScratch, kScratch, immediate(0b1000));
    if (bytes == 1) emit(vpackuswb, half, half, half);
    return emit(bytes == 1 ? vmovq : vmovups, address.sized(8 * bytes), half);
  }
  for (size_t i = 0; i < rows.size(); i += 2) {
    for (uint32_t upper = 0; upper < 2; ++upper) {
      emit(vperm2f128, kScratch, place(rows[i]), place(rows[i + 1]), immediate(upper ? 0x31 : 0x20));
      emit(vmovups, address.sized(32) + static_cast<int64_t>(16 * (i + upper * rows.size())), kScratch);
    }
  }
}

void Emitter::store_uniform(const Instruction& store) {
  const uint32_t bytes = element_bytes(store);
  const Label outside = code_.add_label();
  const Argument address = locate(store, extent_of(store), 0, bytes, outside);
  emit(mov, address.sized(bytes), in_register(place(uses(store)[2]), edx).sized(bytes));
  code_.bind(outside);
}

void Emitter::load_mask(const Instruction& store) {
  if (store.modifiers & kAllLanes) return emit(mov, ecx, immediate(0xff));
  emit(vmovmskps, ecx, place(uses(store)[2]));
}

void Emitter::store_adjacent(const Instruction& store) {
  const Extent extent = extent_of(store);
  const uint32_t bytes = element_bytes(store);
  const Operands rows = uses(store).subspan(3);
  const bool masked = !(store.modifiers & kAllLanes);
  // No other thread sees a fixed region, so there the inactive lanes can be written back as they were.
  const bool blends = masked && extent.is_fixed() && bytes == 4;
  const Label slow = code_.add_label(), done = code_.add_label();

  const Argument address = locate(store, extent, 0, kLanes * bytes, slow);
  if (blends) {
    emit(vmovups, kScratch, address.sized(32));
    emit(vblendvps, kScratch, kScratch, place(rows[0]), place(uses(store)[2]));
    emit(vmovups, address.sized(32), kScratch);
  } else {
    if (masked) {
      emit(vpcmpeqd, kScratch, kScratch, kScratch);
      emit(vtestps, place(uses(store)[2]), kScratch);
      code_.jump_if(Condition::AboveOrEqual, slow);  // The carry flag says that every lane is set.
    }
    store_rows(address, rows, bytes);
  }
  code_.bind(done);
  if (!(store.modifiers & kInRange) || (masked && !blends))
    slow_paths_.push_back({slow, done, routine({Routine::Scatter, uint8_t(bytes)}), extent, bytes, bytes, &store});
}

void Emitter::scatter(const Instruction& store) {
  const uint32_t bytes = element_bytes(store);
  emit(vmovups, kOffsets.sized(32), place(uses(store)[1]));
  store_rows(kElements, uses(store).subspan(3), bytes);
  load_extent(extent_of(store));
  load_mask(store);
  code_.call(routine({Routine::Scatter, uint8_t(bytes)}));
}

void Emitter::scatter_all(const Instruction& store) {
  const Argument target = extent_of(store).start.indexed(rcx), value = place(uses(store)[2]);
  const bool is_uniform = value.kind != Argument::Vector;
  emit(vmovups, kOffsets.sized(32), place(uses(store)[1]));
  move(is_uniform ? eax : kElements.sized(32), value);
  for (int64_t lane = 0; lane < kLanes; ++lane) {
    emit(mov, ecx, kOffsets + 4 * lane);
    if (!is_uniform) emit(mov, eax, kElements + 4 * lane);
    emit(Mnemonic(store.immediates[2]), target, eax);
  }
}

void Emitter::atomic(const Instruction& instruction) {
  const uint32_t bytes = element_bytes(instruction);
  const Operands rows = uses(instruction).subspan(3);
  const size_t count = row_count(bytes);
  emit(vmovups, kOffsets.sized(32), place(uses(instruction)[1]));
  store_rows(kElements, rows.first(count), bytes);
  if (rows.size() > count) store_rows(kComparators, rows.subspan(count), bytes);
  const Extent extent = extent_of(instruction);
  load_extent(extent);
  load_mask(instruction);
  const auto operation = wave::AtomicOperation(instruction.immediates[2]);
  const bool locked = !extent.is_fixed();
  const bool counts =
      locked && (instruction.modifiers & kOnePlace) && operation == wave::AtomicOperation::Add && bytes == 4;
  code_.call(routine({counts ? Routine::Counter : Routine::Atomic, uint8_t(bytes), operation, locked,
                      instruction.definition_count != 0}));
  if (instruction.definition_count)
    load_rows(definitions(instruction), bytes, [&](uint32_t lane) { return kElements + int64_t{bytes} * lane; });
}

void Emitter::emit_slow_paths() {
  std::array<uint32_t, 5> steps = {};  // For each element size, one more than where its lanes' offsets are in the pool.
  for (const SlowPath& slow : slow_paths_) {
    code_.bind(slow.entry);
    if (slow.store) {
      uint32_t& pooled = steps[std::countr_zero(slow.bytes)];
      Row row;
      for (uint32_t lane = 0; lane < kLanes; ++lane) row[lane] = lane * slow.bytes;
      if (!pooled) pooled = 1 + code_.add_to_pool(row);
      emit(mov, ecx, place(uses(*slow.store)[1]));
      emit(add, ecx, immediate(slow.store->immediates[1]));
      emit(vmovd, kScratch.sized(16), ecx);
      emit(vbroadcastss, kScratch, kScratch.sized(16));
      emit(vpaddd, kScratch, kScratch, in_pool(pooled - 1));
      emit(vmovups, kOffsets.sized(32), kScratch);
      store_rows(kElements, uses(*slow.store).subspan(3), slow.bytes);
      load_mask(*slow.store);
    } else {
      emit(mov, kBounceBytes, immediate(slow.bytes));
      emit(mov, kBounceStride, immediate(slow.stride));
    }
    load_extent(slow.extent);
    code_.call(slow.routine);
    if (slow.extent.is_fixed() && slow.extent.start.number == rdx.number) emit(mov, rdx, rax);
    code_.jump(slow.resume);
  }
}

Label Emitter::routine(Routine which) {
  Label& label = routines_[which];
  if (!label) label = code_.add_label();
  return label;
}

}  // namespace tepui::x86

#include "targets/x86/emit_memory.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "support/error.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;

/// The use after the offset, in the operations that have no mask.
constexpr size_t kLastUse = memory::kOffset + 1;

uint32_t element_bytes(const machine::Instruction& access) { return access.modifiers & memory::kElementBytes; }
bool needs_check(const machine::Instruction& access) { return !(access.modifiers & memory::kInRange); }
bool may_be_neighbours(const machine::Instruction& access) { return access.modifiers & memory::kUnrelated; }
bool is_packed(const machine::Instruction& load) { return load.modifiers & memory::kPacked; }
bool is_masked(const machine::Instruction& access) { return !(access.modifiers & memory::kAllLanes); }
uint32_t idle_lanes(const machine::Instruction& access) { return access.modifiers >> memory::kIdleLanesShift; }

Row even_steps(uint32_t first, uint32_t stride) {
  Row words;
  for (uint32_t lane = 0; lane < kLanes; ++lane) words[lane] = first + lane * stride;
  return words;
}

}  // namespace

MemoryEmitter::MemoryEmitter(const wave::Interface& interface, const cpu::WorkspaceLayout& layout, Places& places,
                             Routines& routines)
    : interface_(interface),
      layout_(layout),
      places_(places),
      code_(places.code()),
      routines_(routines),
      tables_(code_.add_to_pool(interface.tables)) {}

ElementRows MemoryEmitter::loaded_rows(const Instruction& load) const {
  return {.registers = places_.function().definitions(load), .bytes = element_bytes(load)};
}

ElementRows MemoryEmitter::stored_rows(const Instruction& store) const {
  return {.registers = places_.function().uses(store).subspan(memory::kFirstRow), .bytes = element_bytes(store)};
}

// Addresses and range checks

/// The buffer's entry in its table. May overwrite rax and rdx, and then the entry uses rdx.
Argument MemoryEmitter::entry_of(const Instruction& access) {
  const Argument buffer = places_.use(access, memory::kBuffer);
  if (access.modifiers & memory::kByNumber) {
    const Argument table_starts =
        kBufferTable + int64_t{sizeof(cpu::BufferEntry)} * cpu::first_address_entry(interface_);
    code_.emit(mov, edx, buffer);
    code_.emit(mov, eax, edx);
    code_.emit(shr, eax, immediate(cpu::kTableShift));
    code_.emit(shl, eax, immediate(memory::kBufferEntryShift));
    code_.emit(and_, edx, immediate((1 << cpu::kTableShift) - 1));
    code_.emit(shl, edx, immediate(memory::kBufferEntryShift));
    code_.emit(add, rdx, table_starts.indexed(rax));
    return at(rdx, 0, kPointerBytes);
  }
  if (buffer.kind == Argument::Immediate) return kBufferTable + buffer.value;
  return kBufferTable.indexed(places_.in_register(buffer, edx));
}

void MemoryEmitter::buffer_size(const Instruction& query) {
  const Argument size = entry_of(query) + offsetof(cpu::BufferEntry, size);
  code_.emit(mov, places_.result(query), size.sized(kWordBytes));
}

/// May overwrite rax and rdx, and then the extent uses rdx.
MemoryEmitter::Extent MemoryEmitter::extent_of(const Instruction& access) {
  const wave::Region& region = interface_.regions[access.immediates[memory::kRegion]];
  const Argument size = immediate(region.size);
  switch (region.space) {
    case wave::Space::PushConstant: return {kPushConstants, size};
    case wave::Space::Shared: return {in_workspace(layout_.shared_memory) + region.offset, size};
    case wave::Space::Private: return {in_frame(layout_.private_memory) + region.offset, size};
    case wave::Space::Table:
      // An address in the pool cannot take an index.
      code_.emit(lea, rdx, in_pool(tables_ + region.offset));
      return {at(rdx), size};
    case wave::Space::Window:
      code_.emit(mov, edx, places_.use(access, memory::kBuffer));
      code_.emit(shl, rdx, immediate(32));
      return {.start = at(rdx), .size = immediate(-1), .is_external = true};
    default: TEPUI_ASSERT(region.space == wave::Space::Buffer);
  }
  const Argument entry = entry_of(access);
  return {.start = entry + offsetof(cpu::BufferEntry, data),
          .size = entry + offsetof(cpu::BufferEntry, size),
          .is_external = true};
}

/// Gives the address of the span. If the access needs a check, this jumps to `outside` unless all of the span is in
/// range, and either way ecx has its offset. It keeps rdx.
Argument MemoryEmitter::locate(const Instruction& access, const Extent& extent, Span span, Label outside) {
  const auto displacement = static_cast<int32_t>(access.immediates[memory::kDisplacement] + span.first);
  Argument offset = places_.use(access, memory::kOffset);
  if (offset.kind != Argument::Immediate) offset = places_.in_register(offset, ecx);
  const bool is_window = extent.is_external && !extent.is_buffer();
  if (!needs_check(access) && !is_window) {
    if (extent.is_buffer()) code_.load_rax(extent.start);
    const Argument start = extent.is_buffer() ? at(rax) : extent.start;
    return (offset.is_register() ? start.indexed(offset) : start + offset.value) + displacement;
  }

  // The sum is made in 32 bits, so that it wraps as offsets do.
  if (!offset.is_register()) {
    code_.emit(mov, ecx, offset + displacement);
  } else if (displacement != 0) {
    code_.emit(lea, ecx, at(offset, displacement));
  } else {
    places_.move(ecx, offset);
  }

  if (!needs_check(access)) return extent.start.indexed(rcx);
  if (!extent.is_buffer()) {
    // The test is signed, since the last offset that fits is negative if the span is longer than the region.
    code_.emit(cmp, rcx, immediate(int64_t{extent.size.value} - span.bytes));
    code_.jump_if(Condition::Greater, outside);
    return extent.start.indexed(rcx);
  }
  return locate_in_buffer(extent, span.bytes, outside);
}

/// Gives the address of lane 0's element, in the region or in the bounce buffer.
Argument MemoryEmitter::locate_load(const Instruction& load, int32_t stride) {
  const Extent extent = extent_of(load);
  if (!needs_check(load)) return locate(load, extent, {}, {});

  // With a negative stride, the last lane's element is the lowest.
  constexpr int32_t kLastLane = kLanes - 1;
  const uint32_t distance = std::abs(stride);
  const Span span = {.first = std::min(stride, 0) * kLastLane, .bytes = distance * kLastLane + element_bytes(load)};
  const SlowPath slow = add_bounce_path(load, extent, Routine::BounceStrided, distance);
  const Argument lowest = locate(load, extent, span, slow.entry);
  code_.bind(slow.resume);
  return lowest + -span.first;
}

Argument MemoryEmitter::ramp(uint32_t first, uint32_t stride) { return places_.pooled(even_steps(first, stride)); }

Row MemoryEmitter::distances_of(const Instruction& access) const {
  if (access.opcode == opcode(Operation::StoreAdjacent)) return even_steps(0, element_bytes(access));
  return places_.row(access.immediates[memory::kDetail]);
}

/// For an access with a vector of offsets, leaves each lane's distance from lane 0 in the scratch vector.
void MemoryEmitter::subtract_first_offset(const Instruction& access) {
  const Argument offsets = places_.use(access, memory::kOffset);
  code_.emit(vbroadcastss, kScratch, offsets.sized(kXmmBytes));
  code_.emit(vpsubd, kScratch, offsets, kScratch);
}

/// For the same, gives the address of lane 0. In a buffer it jumps to `outside` unless `bytes` from there are in range.
Argument MemoryEmitter::locate_first_lane(const Instruction& access, const Extent& extent, uint32_t bytes,
                                          Label outside) {
  code_.emit(vmovd, ecx, places_.use(access, memory::kOffset).sized(kXmmBytes));
  return extent.is_buffer() ? locate_in_buffer(extent, bytes, outside) : extent.start.indexed(rcx);
}

/// The same for the offset in ecx.
Argument MemoryEmitter::locate_in_buffer(const Extent& extent, uint32_t bytes, Label outside) {
  code_.emit(lea, rax, at(rcx, bytes));
  code_.emit(cmp, rax, extent.size);
  code_.jump_if(Condition::Above, outside);
  code_.emit(mov, rax, extent.start);
  return at(rax).indexed(rcx);
}

/// Checks every lane's offset in a buffer. Afterwards rax and the workspace's offsets lead to the elements, in the
/// buffer or in the bounce buffer.
void MemoryEmitter::check_gather(const Instruction& load, const Extent& extent) {
  const SlowPath slow = add_bounce_path(load, extent, Routine::BounceGathered, cpu::kMaxElementBytes);
  const Argument size = kScratch, ends = places_.result(load);
  Argument element_size = places_.use(load, kLastUse);
  // The result may have taken over that register.
  if (element_size.is(ends)) element_size = places_.constant(places_.function().uses(load)[kLastUse].value);

  // A lane is in range if min(offset, size) + element_size <= size. The minimum keeps the sum from wrapping.
  code_.emit(vbroadcastss, size, extent.size.sized(kWordBytes));
  code_.emit(vpminud, ends, places_.use(load, memory::kOffset), size);
  code_.emit(vpaddd, ends, ends, element_size);
  code_.emit(vpmaxud, ends, ends, size);
  code_.emit(vpcmpeqd, ends, ends, size);
  code_.emit(vmovmskps, eax, ends);
  code_.emit(cmp, eax, immediate(kAllLaneBits));
  code_.jump_if(Condition::NotEqual, slow.entry);
  code_.emit(mov, rax, extent.start);
  code_.bind(slow.resume);
}

MemoryEmitter::SlowPath MemoryEmitter::add_bounce_path(const Instruction& load, const Extent& extent,
                                                       Routine::Kind kind, uint32_t stride) {
  slow_paths_.push_back({.access = &load,
                         .entry = code_.add_label(),
                         .resume = code_.add_label(),
                         .routine = routines_.label_of({.kind = kind}),
                         .extent = extent,
                         .bounce_stride = stride});
  return slow_paths_.back();
}

// Loads

void MemoryEmitter::load_uniform(const Instruction& load) {
  const uint32_t bytes = element_bytes(load);
  Argument address = locate_load(load, 0);
  if (bytes < kWordBytes) {
    code_.emit(movzx, places_.result(load), address.sized(bytes));
    return;
  }
  // An early result may take over the offset's register, which the later ones still need.
  const auto overwrites_index = [&](const machine::Operand& result) {
    return places_.of(result).is(general(address.index));
  };
  if (load.definition_count > 1 && address.has_index() &&
      std::ranges::any_of(places_.function().definitions(load), overwrites_index)) {
    code_.emit(lea, rax, address);
    address = at(rax);
  }
  const uint32_t wanted_words = load.immediates[memory::kDetail];
  size_t result = 0;
  for (uint32_t word = 0; word * kWordBytes < bytes; ++word)
    if (wanted_words & (1U << word)) places_.move(places_.result(load, result++), word_at(address, word));
}

void MemoryEmitter::load_strided(const Instruction& load) {
  const auto stride = static_cast<int32_t>(load.immediates[memory::kDetail]);
  const Argument first = locate_load(load, stride);
  if (is_packed(load)) return load_packed_halves(code_, places_.result(load), first, even_steps(0, stride));
  load_strided_rows(places_, loaded_rows(load), first, stride);
}

void MemoryEmitter::load_spaced(const Instruction& load) {
  const Extent extent = extent_of(load);
  const Row distances = distances_of(load);
  const Span span = {.bytes = std::ranges::max(distances) + element_bytes(load)};
  const SlowPath slow = needs_check(load) ? add_bounce_path(load, extent, Routine::BounceSpaced, 0) : SlowPath();
  const Argument lowest = locate(load, extent, span, slow.entry);
  if (slow.resume) code_.bind(slow.resume);
  if (is_packed(load)) return load_packed_halves(code_, places_.result(load), lowest, distances);
  load_spaced_rows(places_, loaded_rows(load), lowest, distances);
}

/// If all the elements are in the bytes that one load from lane 0's offset covers, permutes those and jumps to `done`.
void MemoryEmitter::gather_if_compact(const Instruction& load, const Extent& extent, Label done) {
  const uint32_t bytes = element_bytes(load);
  const Label scattered = code_.add_label();
  subtract_first_offset(load);
  code_.emit(vptest, kScratch, ramp(~(kYmmBytes - bytes), 0));
  code_.jump_if(Condition::NotEqual, scattered);

  const Argument source = locate_first_lane(load, extent, kYmmBytes, scattered).sized(kYmmBytes);
  const Argument result = places_.result(load);
  code_.emit(vpsrld, result, kScratch, immediate(std::countr_zero(kWordBytes)));
  code_.emit(vpermd, result, result, source);
  if (bytes < kWordBytes) {
    // Each lane has the word that holds its element, which starts at this bit.
    code_.emit(vpslld, kScratch, kScratch, immediate(std::countr_zero(unsigned{CHAR_BIT})));
    code_.emit(vpand, kScratch, kScratch, ramp(kShiftAmountMask, 0));
    code_.emit(vpsrlvd, result, result, kScratch);
    code_.emit(vpand, result, result, ramp((1U << (CHAR_BIT * bytes)) - 1, 0));
  }
  code_.jump(done);
  code_.bind(scattered);
}

void MemoryEmitter::gather(const Instruction& load) {
  const Extent extent = extent_of(load);
  const Label done = code_.add_label();
  // What follows a region in the workspace can be read too. That is not so for tables and push constants.
  const wave::Space space = interface_.regions[load.immediates[memory::kRegion]].space;
  const bool may_read_more = space != wave::Space::Table && space != wave::Space::PushConstant;
  if (may_be_neighbours(load) && may_read_more && element_bytes(load) <= kWordBytes)
    gather_if_compact(load, extent, done);

  pass_offsets(load);
  if (extent.is_buffer() && needs_check(load)) {
    check_gather(load, extent);
  } else if (extent.is_buffer()) {
    code_.load_rax(extent.start);
  }
  gather_rows(places_, loaded_rows(load), extent.is_buffer() ? at(rax) : extent.start);
  code_.bind(done);
}

void MemoryEmitter::prefetch(const Instruction& hint) {
  const Extent extent = extent_of(hint);
  const Argument first = locate(hint, extent, {}, {});
  for (uint32_t line = 0; line < hint.immediates[memory::kDetail]; ++line)
    code_.emit(prefetcht0, (first + int64_t{line} * kCacheLineBytes).sized(0));
}

// Stores and atomics

void MemoryEmitter::store_uniform(const Instruction& store) {
  const uint32_t bytes = element_bytes(store);
  const Label outside = code_.add_label();
  const Argument address = locate(store, extent_of(store), {.bytes = bytes}, outside);
  const Argument scratch = address.number == rdx.number ? eax : edx;
  const Argument value = places_.in_register(places_.use(store, kLastUse), scratch);
  code_.emit(mov, address.sized(bytes), value.sized(bytes));
  code_.bind(outside);
}

void MemoryEmitter::store_adjacent(const Instruction& store) {
  const Extent extent = extent_of(store);
  const ElementRows rows = stored_rows(store);
  // Where no other thread sees the region, the inactive lanes can be written back as they were.
  const bool blends = is_masked(store) && !extent.is_external && rows.bytes == kWordBytes;
  const bool needs_all_lanes = is_masked(store) && !blends;
  const Label slow = code_.add_label(), done = code_.add_label();

  const Argument address = locate(store, extent, {.bytes = kLanes * rows.bytes}, slow);
  if (needs_all_lanes) require_all_lanes(store, slow);
  if (blends) {
    code_.emit(vmovups, kScratch, address.sized(kYmmBytes));
    code_.emit(vblendvps, kScratch, kScratch, places_.of(rows.registers[0]), places_.use(store, memory::kMask));
    code_.emit(vmovups, address.sized(kYmmBytes), kScratch);
  } else {
    store_rows(places_, rows, address);
  }
  code_.bind(done);

  if (needs_check(store) || needs_all_lanes) add_scatter_path(store, extent, slow, done);
}

void MemoryEmitter::store_spaced(const Instruction& store) {
  const Extent extent = extent_of(store);
  const Row distances = distances_of(store);
  const Label slow = code_.add_label(), done = code_.add_label();
  const Argument lowest = locate(store, extent, {.bytes = std::ranges::max(distances) + element_bytes(store)}, slow);
  if (is_masked(store)) require_all_lanes(store, slow);
  store_spaced_rows(places_, stored_rows(store), lowest, std::span(distances).first(kLanes - idle_lanes(store)));
  code_.bind(done);
  if (needs_check(store) || is_masked(store)) add_scatter_path(store, extent, slow, done);
}

void MemoryEmitter::require_all_lanes(const Instruction& store, Label otherwise) {
  code_.emit(vpcmpeqd, kScratch, kScratch, kScratch);
  code_.emit(vtestps, places_.use(store, memory::kMask), kScratch);
  code_.jump_if(Condition::AboveOrEqual, otherwise);  // The carry flag is clear unless every lane is set.
}

void MemoryEmitter::add_scatter_path(const Instruction& store, const Extent& extent, Label entry, Label resume) {
  const Label routine = routines_.label_of({.kind = Routine::Scatter, .bytes = element_bytes(store)});
  slow_paths_.push_back({.access = &store, .entry = entry, .resume = resume, .routine = routine, .extent = extent});
}

/// If all lanes are active and their elements follow one another, stores them and jumps to `done`.
void MemoryEmitter::scatter_if_adjacent(const Instruction& store, const Extent& extent, Label done) {
  const ElementRows rows = stored_rows(store);
  const Label scattered = code_.add_label();
  subtract_first_offset(store);
  code_.emit(vpcmpeqd, kScratch, kScratch, ramp(0, rows.bytes));
  if (is_masked(store)) code_.emit(vpand, kScratch, kScratch, places_.use(store, memory::kMask));
  code_.emit(vmovmskps, eax, kScratch);
  code_.emit(cmp, eax, immediate(kAllLaneBits));
  code_.jump_if(Condition::NotEqual, scattered);
  store_rows(places_, rows, locate_first_lane(store, extent, kLanes * rows.bytes, scattered));
  code_.jump(done);
  code_.bind(scattered);
}

void MemoryEmitter::scatter(const Instruction& store) {
  const Extent extent = extent_of(store);
  const Label done = code_.add_label();
  if (may_be_neighbours(store) && extent.is_external) scatter_if_adjacent(store, extent, done);

  pass_offsets(store);
  store_rows(places_, stored_rows(store), kElements);
  pass_extent(extent);
  pass_mask(store);
  code_.call(routines_.label_of({.kind = Routine::Scatter, .bytes = element_bytes(store)}));
  code_.bind(done);
}

/// The offsets leave their register two at a time. On Zen 4, taking them one by one into the same register, from there
/// or from memory, makes the stores much slower.
void MemoryEmitter::scatter_all(const Instruction& store) {
  constexpr uint32_t kPairsInHalf = kXmmBytes / sizeof(uint64_t);
  const Argument start = extent_of(store).start;
  const Argument offsets = places_.use(store, memory::kOffset), value = places_.use(store, kLastUse);
  const bool is_uniform = value.kind != Argument::Vector;
  const auto store_lane = [&](uint32_t lane, Argument offset) {
    if (!is_uniform) code_.emit(mov, eax, word_at(kElements, lane));
    code_.emit(Mnemonic(store.immediates[memory::kDetail]), start.indexed(offset), eax);
  };
  places_.move(is_uniform ? eax : kElements.sized(kYmmBytes), value);
  code_.emit(vextractf128, kXmmScratch, offsets, immediate(1));
  for (uint32_t pair = 0; pair < kLanes / 2; ++pair) {
    code_.emit(vpextrq, rdx, pair < kPairsInHalf ? offsets.sized(kXmmBytes) : kXmmScratch,
               immediate(pair % kPairsInHalf));
    code_.emit(mov, ecx, edx);
    code_.emit(shr, rdx, immediate(32));
    store_lane(2 * pair, rcx);
    store_lane(2 * pair + 1, rdx);
  }
}

void MemoryEmitter::atomic(const Instruction& access) {
  const auto [registers, bytes] = stored_rows(access);
  const size_t value_rows = (bytes + kWordBytes - 1) / kWordBytes;
  pass_offsets(access);
  store_rows(places_, {.registers = registers.first(value_rows), .bytes = bytes}, kElements);
  if (registers.size() > value_rows)
    store_rows(places_, {.registers = registers.subspan(value_rows), .bytes = bytes}, kComparators);
  const Extent extent = extent_of(access);
  pass_extent(extent);
  pass_mask(access);

  Routine routine = {.kind = Routine::Atomic,
                     .bytes = bytes,
                     .operation = wave::AtomicOperation(access.immediates[memory::kDetail]),
                     .is_locked = extent.is_external,
                     .returns_old = access.definition_count != 0};
  const bool adds_words = routine.operation == wave::AtomicOperation::Add && bytes == kWordBytes;
  if (adds_words && (access.modifiers & memory::kOnePlace)) routine.kind = Routine::Counter;
  code_.call(routines_.label_of(routine));
  if (routine.returns_old) load_rows_by_lane(places_, loaded_rows(access), kElements, static_cast<int32_t>(bytes));
}

// Calls of routines

void MemoryEmitter::pass_extent(const Extent& extent) {
  code_.emit(extent.is_buffer() ? mov : lea, rax, extent.start);
  code_.emit(mov, edx, extent.size.sized(kWordBytes));
}

void MemoryEmitter::pass_mask(const Instruction& store) {
  if (is_masked(store)) {
    code_.emit(vmovmskps, ecx, places_.use(store, memory::kMask));
  } else {
    code_.emit(mov, ecx, immediate(kAllLaneBits >> idle_lanes(store)));
  }
}

void MemoryEmitter::pass_offsets(const Instruction& access) {
  code_.emit(vmovups, kOffsets.sized(kYmmBytes), places_.use(access, memory::kOffset));
}

/// Works out every lane's offset from the lowest.
void MemoryEmitter::pass_spaced_offsets(const Instruction& store) {
  code_.emit(mov, ecx, places_.use(store, memory::kOffset));
  code_.emit(add, ecx, immediate(store.immediates[memory::kDisplacement]));
  code_.emit(vmovd, kXmmScratch, ecx);
  code_.emit(vbroadcastss, kScratch, kXmmScratch);
  code_.emit(vpaddd, kScratch, kScratch, places_.pooled(distances_of(store)));
  code_.emit(vmovups, kOffsets.sized(kYmmBytes), kScratch);
}

void MemoryEmitter::emit_slow_paths() {
  for (const SlowPath& slow : slow_paths_) {
    const Instruction& access = *slow.access;
    code_.bind(slow.entry);
    const bool is_store = access.definition_count == 0;
    if (is_store) {
      pass_spaced_offsets(access);
      store_rows(places_, stored_rows(access), kElements);
      pass_mask(access);
    } else {
      code_.emit(mov, kBounceBytes, immediate(element_bytes(access)));
      code_.emit(mov, kBounceStride, immediate(slow.bounce_stride));
    }
    if (access.opcode == opcode(Operation::LoadSpaced))
      places_.move(kOffsets.sized(kYmmBytes), places_.pooled(distances_of(access)));
    pass_extent(slow.extent);
    code_.call(slow.routine);
    // A table's address was in rdx, where the code that resumes expects it, until the size took its place.
    const bool is_table = !slow.extent.is_external && slow.extent.start.number == rdx.number;
    if (is_table) code_.emit(mov, rdx, rax);
    code_.jump(slow.resume);
  }
}

}  // namespace tepui::x86

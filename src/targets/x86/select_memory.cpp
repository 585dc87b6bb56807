#include "targets/x86/select_memory.hpp"

#include <algorithm>
#include <bit>
#include <climits>

#include "cpu/kernel.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using machine::Constraint;
using wave::Space;

/// The operand of a WaveStore or a WaveAtomic after its buffer and offset, and the literal with an atomic's operation.
constexpr size_t kValueOperand = 2, kAtomicOperationLiteral = 3;

/// A store needs no bounce buffer, so its span only has to fit in a displacement.
constexpr uint32_t kMaxStoreSpan = cpu::kMaxUncheckedSpan;
/// A store with moves for each lane takes over twice the code of a call, so a shader has only this many.
constexpr uint32_t kMaxSpacedStores = 256;

/// Up to four registers: the rows of an element, or its words.
using Registers = FixedVector<Vector, cpu::kMaxElementBytes / kWordBytes>;

/// Within each 128-bit half, transposes the four words of four registers.
Registers transpose(Builder& builder, const Registers& four) {
  constexpr uint32_t kLowPairs = 0b01'00'01'00, kHighPairs = 0b11'10'11'10;
  Registers result;
  for (const Mnemonic unpack : {vunpcklps, vunpckhps}) {
    const Vector first = builder.binary(unpack, four[0], four[1]);
    const Vector second = builder.binary(unpack, four[2], four[3]);
    result.push_back(builder.with_immediate(vshufps, first, second, kLowPairs));
    result.push_back(builder.with_immediate(vshufps, first, second, kHighPairs));
  }
  return result;
}

/// Puts the low 16 bits of all the words side by side, and then the high 16 bits.
Vector sort_halves(Builder& builder, Vector words) {
  constexpr Row kLowThenHigh = {0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a,
                                0x05040100, 0x0d0c0908, 0x07060302, 0x0f0e0b0a};
  return builder.with_immediate(vpermq, builder.binary(vpshufb, words, builder.row(kLowThenHigh)), kSwapMiddlePairs);
}

Registers rows_to_words(Builder& builder, const Registers& rows) {
  if (rows.size() == 1) return rows;
  if (rows.size() == 4) return transpose(builder, rows);
  Registers words;
  words.push_back(builder.with_immediate(vshufps, rows[0], rows[1], kEvenWords));
  words.push_back(builder.with_immediate(vshufps, rows[0], rows[1], kOddWords));
  return words;
}

Registers words_to_rows(Builder& builder, const Registers& words) {
  if (words.size() == 1) return words;
  if (words.size() == 4) return transpose(builder, words);
  Registers rows;
  rows.push_back(builder.binary(vunpcklps, words[0], words[1]));
  rows.push_back(builder.binary(vunpckhps, words[0], words[1]));
  return rows;
}

}  // namespace

MemorySelector::MemorySelector(Forms& forms)
    : facts_(forms.facts()),
      builder_(forms.builder()),
      forms_(forms),
      classifier_(facts_, {.register_lanes = kLanes, .max_span = kMaxSpan}),
      streams_(facts_) {}

void MemorySelector::start(Vector mask, std::optional<uint32_t> first_lanes, ir::Value end) {
  mask_ = mask;
  first_lanes_ = first_lanes;
  classifier_.set_first_idle_lane(first_lanes.value_or(facts_.interface().lanes));
  end_ = end;
}

// Loads

void MemorySelector::load(ir::Value at) {
  if (classifier_.is_taken(at)) return;
  const Site site = classifier_.site_of(at);

  // A word of the push constants at a known offset needs no load: instructions can read it where it is.
  const std::optional<uint32_t> offset = facts_.literal(site.access.offset);
  if (offset && site.is_in(Space::PushConstant) && site.access.bytes == kWordBytes &&
      classifier_.is_in_range(site, kWordBytes)) {
    const Constant word = {.value = *offset + site.access.displacement, .kind = Constant::PushConstant};
    forms_.define(at, builder_.scalar_constant(word));
    return;
  }

  const cpu::Neighbours group = classifier_.take_neighbours(site, at, end_);
  if (site.is_uniform()) {
    load_uniform(site, group);
  } else if (const std::optional<cpu::Stretch> words = classifier_.small_table_of(site, 2 * kYmmBytes)) {
    forms_.define(at, look_up(site, *words));
  } else {
    load_by_lane(site, group);
  }
}

void MemorySelector::load_uniform(const Site& site, const cpu::Neighbours& group) {
  FixedVector<machine::Operand, kMaxElementWords> results;
  uint32_t wanted_words = 0;
  for (const ir::Value load : group.loads) {
    results.push_back(builder_.function().add_value(facts_.has_scalar(load) ? kScalar : kVector));
    const uint32_t start = ir::Access(facts_.code()[load]).displacement - site.access.displacement;
    wanted_words |= 1U << (start / kWordBytes);
  }
  machine::Instruction& added =
      append_access(Operation::LoadUniform, site, group.bytes, forms_.scalar(site.access.offset), results, {});
  added.immediates[memory::kDetail] = wanted_words;

  for (size_t i = 0; i < group.loads.size(); ++i) {
    if (facts_.has_scalar(group.loads[i])) {
      forms_.define(group.loads[i], results[i].value);
    } else {
      forms_.define(group.loads[i], twice(results[i].value));
    }
  }
}

/// Loads one element for each lane that covers all of the group, and then cuts each load's bytes out of it.
void MemorySelector::load_by_lane(const Site& site, const cpu::Neighbours& group) {
  uint32_t bytes = std::bit_ceil(group.bytes);
  // Reading too much of a buffer is harmless, and with no gaps between small elements it takes fewer moves.
  if (site.has_stride(kWordBytes) || site.has_stride(2 * kWordBytes)) {
    const uint32_t without_gaps = std::max<uint32_t>(bytes, site.stride);
    if (site.is_external() || classifier_.is_in_range(site, without_gaps)) bytes = without_gaps;
  }
  prefetch(site, bytes);
  const Registers words = rows_to_words(builder_, load_rows(site, bytes));

  const uint32_t bytes_in_word = std::min(bytes, kWordBytes);
  for (const ir::Value load : group.loads) {
    const ir::Access part(facts_.code()[load]);
    const uint32_t start = part.displacement - site.access.displacement;
    const uint32_t bytes_below = start % kWordBytes;
    const bool has_bytes_above = bytes_below + part.bytes < bytes_in_word;
    Vector word = words[start / kWordBytes];
    if (bytes_below != 0) word = builder_.with_immediate(vpsrld, word, CHAR_BIT * bytes_below);
    if (has_bytes_above) word = builder_.binary(vpand, word, builder_.splat((1U << (CHAR_BIT * part.bytes)) - 1));
    forms_.define(load, word);
  }
  add_packed_halves(site, group, bytes, words);
}

/// Gives loads of 16 bits the form that a conversion to floats takes. If it does, the words go unused.
void MemorySelector::add_packed_halves(const Site& site, const cpu::Neighbours& group, uint32_t bytes,
                                       const Rows& words) {
  if (bytes == kHalfBytes && group.loads.size() == 1 && can_load_packed(site))
    forms_.define_halves(site.at, forms_.vector(site.at), load_rows(site, bytes, memory::kPacked)[0]);
  if (bytes < kWordBytes) return;

  std::array<Vector, kMaxElementWords> sorted;
  for (const ir::Value load : group.loads) {
    const ir::Access part(facts_.code()[load]);
    const uint32_t start = part.displacement - site.access.displacement;
    if (part.bytes != kHalfBytes || start % kHalfBytes != 0) continue;
    Vector& both = sorted[start / kWordBytes];
    if (!exists(both)) both = sort_halves(builder_, words[start / kWordBytes]);
    const bool is_low = start % kWordBytes == 0;
    forms_.define_halves(load, forms_.vector(load),
                         is_low ? both : builder_.with_immediate(vperm2f128, both, both, kBothHighHalves));
  }
}

bool MemorySelector::can_load_packed(const Site& site) const {
  if (site.pattern != cpu::Pattern::Spaced) return site.has_stride(kHalfBytes);
  for (size_t half = 0; half < builder_.halves(); ++half) {
    const cpu::Spacing spacing = classifier_.spacing_of(site, half);
    const auto is_at_an_end = [&](uint32_t distance) { return distance == 0 || distance == spacing.furthest(); };
    if (!std::ranges::all_of(spacing.distances, is_at_an_end)) return false;
  }
  return true;
}

/// Has all the words that the lanes may read in one or two registers, and permutes those.
Vector MemorySelector::look_up(const Site& site, cpu::Stretch words) {
  const auto row_from = [&](uint32_t start) {
    if (site.is_in(Space::Table)) {
      const auto table = std::span(facts_.interface().tables)
                             .subspan(site.region.offset / kWordBytes, site.region.size / kWordBytes)
                             .subspan(start / kWordBytes);
      Row row{};
      std::ranges::copy(table.first(std::min(table.size(), row.size())), row.begin());
      return builder_.row(row);
    }
    // What follows a region in the workspace can be read too.
    const machine::Value row = builder_.function().add_value(kVector);
    machine::Instruction& added =
        append_access(Operation::LoadStrided, site, kWordBytes, builder_.scalar_constant(0), {row}, {});
    added.modifiers |= memory::kInRange;
    added.immediates[memory::kDisplacement] = start;
    added.immediates[memory::kDetail] = kWordBytes;
    return twice(row);
  };
  Vector places = lane_offsets(site, kWordBytes, Direction::Read);
  if (words.start != 0) places = builder_.binary(vpsubd, places, builder_.splat(words.start));
  const Vector indices = builder_.with_immediate(vpsrld, places, std::countr_zero(kWordBytes));
  const Vector from_first = builder_.binary(vpermd, indices, row_from(words.start));
  if (words.bytes <= kYmmBytes) return from_first;
  const Vector is_in_second = builder_.binary(vpcmpgtd, places, builder_.splat(kYmmBytes - 1));
  return builder_.blend(from_first, builder_.binary(vpermd, indices, row_from(words.start + kYmmBytes)), is_in_second);
}

MemorySelector::Rows MemorySelector::load_rows(const Site& site, uint32_t bytes, uint16_t modifiers) {
  const bool is_spaced = site.pattern == cpu::Pattern::Spaced;
  const Operation with_one_offset = is_spaced ? Operation::LoadSpaced : Operation::LoadStrided;
  const Operation operation = site.is_gathered() ? Operation::Gather : with_one_offset;
  const bool checks_each_lane =
      site.is_gathered() && site.is_in(Space::Buffer) && !classifier_.is_in_range(site, bytes);
  Vector offset =
      site.is_gathered() ? lane_offsets(site, bytes, Direction::Read) : twice(forms_.scalar(site.access.offset));
  // What inactive lanes hold must not send the load down the slow path.
  if (checks_each_lane && !all_lanes_are_active()) offset = builder_.binary(vpand, offset, mask_);
  // Nothing checks a window, so there they read what an active lane does.
  if (site.is_gathered() && site.is_in(Space::Window) && !all_lanes_are_active()) {
    const machine::Value active = builder_.scalar_binary(add, first_active_lane_of(site.access.offset),
                                                         builder_.scalar_constant(site.access.displacement));
    offset = builder_.blend(builder_.spread(active, 0), offset, mask_);
  }

  Rows rows;
  for (uint32_t start = 0; start < bytes; start += kWordBytes) rows.push_back({});
  for (size_t half = 0; half < builder_.halves(); ++half) {
    FixedVector<machine::Operand, kMaxElementWords> results;
    for (Vector& row : rows) {
      const machine::Value result = builder_.function().add_value(kVector);
      row = {half == 0 ? result : row[0], result};
      results.push_back(result);
    }
    const machine::Operand element_size = {builder_.splat(bytes)[0], Constraint::Anywhere};
    FixedVector<machine::Operand, 1> more_uses;
    if (checks_each_lane) more_uses.push_back(element_size);
    machine::Instruction& added = append_access(operation, site, bytes, offset[half], results, more_uses);
    added.modifiers |= modifiers;
    if (is_spaced) {
      set_spacing(added, site, half);
    } else {
      added.immediates[memory::kDisplacement] += half * kLanes * site.stride;
      added.immediates[memory::kDetail] = site.stride;
    }
  }
  return rows;
}

/// Asks for what a later workgroup will access here.
void MemorySelector::prefetch(const Site& site, uint32_t bytes) {
  constexpr uint32_t kMostLines = 8;
  const std::optional<uint32_t> ahead = streams_.distance_ahead(site);
  if (!ahead) return;
  const uint32_t span = site.is_gathered() ? bytes : site.stride * (facts_.interface().lanes - 1) + bytes;
  const uint32_t lines = (span + kCacheLineBytes - 1) / kCacheLineBytes;
  if (lines > kMostLines) return;
  machine::Instruction& added =
      append_access(Operation::Prefetch, site, bytes, forms_.scalar(site.access.offset), {}, {});
  added.modifiers |= memory::kInRange;
  added.immediates[memory::kDisplacement] += *ahead;
  added.immediates[memory::kDetail] = lines;
}

// Stores

void MemorySelector::store(ir::Value at) {
  const Site site = classifier_.site_of(at);
  const bool is_held = may_have_neighbours(site);
  if (!is_held || !may_join_held_stores(site)) flush_stores();

  const ir::Value value = facts_.code()[at].operand(kValueOperand);
  if (is_held) {
    held_stores_.push_back(at);
  } else if (site.is_uniform()) {
    store_uniform(site, value);
  } else {
    store_rows(site, Rows({{forms_.vector(value)}}), site.access.bytes);
  }
}

/// Where the lanes' words are not side by side, later stores may fill in the gaps.
bool MemorySelector::may_have_neighbours(const Site& site) {
  if (site.is_uniform() || site.access.bytes != kWordBytes || site.has_stride(kWordBytes)) return false;
  // In shared memory, only a store with a move for each lane takes elements of more than a word.
  const bool has_room = spaced_stores_ + held_stores_.size() < kMaxSpacedStores;
  return site.is_external() ||
         (site.is_in(Space::Shared) && all_lanes_are_active() && has_room &&
          classifier_.spans_at_most(site, kMaxStoreSpan) && classifier_.is_in_range(site, kWordBytes));
}

/// The held stores are made in the order of their displacements, so a store out of that order must overlap none.
bool MemorySelector::may_join_held_stores(const Site& site) const {
  if (held_stores_.empty() || held_stores_.size() == kMaxHeldStores) return false;
  const ir::Access last(facts_.code()[held_stores_[held_stores_.size() - 1]]);
  if (site.is_external())
    return site.access.has_base_of(last) && held_stores_.size() < kMaxElementWords &&
           site.access.displacement == last.displacement + kWordBytes;
  if (site.access.region != last.region || !facts_.are_equal(site.access.offset, last.offset)) return false;
  return std::ranges::none_of(held_stores_, [&](ir::Value held) {
    return classifier_.overlaps(site, ir::Access(facts_.code()[held]).displacement);
  });
}

void MemorySelector::flush_stores() {
  if (held_stores_.empty()) return;
  machine::Function& function = builder_.function();
  const uint32_t origin = function.origin;
  const auto displacement_of = [&](ir::Value store) { return ir::Access(facts_.code()[store]).displacement; };
  std::ranges::sort(held_stores_, {}, [&, first = displacement_of(held_stores_[0])](ir::Value store) {
    return static_cast<int32_t>(displacement_of(store) - first);
  });
  for (std::span<const ir::Value> rest = held_stores_; !rest.empty();) {
    size_t adjacent = 1;
    while (adjacent < std::min(rest.size(), kMaxElementWords) &&
           displacement_of(rest[adjacent]) == displacement_of(rest[adjacent - 1]) + kWordBytes)
      ++adjacent;
    // An element's size is a power of two, so three words go as two and then one.
    const std::span<const ir::Value> stores = rest.first(std::bit_floor(adjacent));
    rest = rest.subspan(stores.size());
    function.origin = stores.front().index();
    Registers words;
    for (const ir::Value store : stores) words.push_back(forms_.vector(facts_.code()[store].operand(kValueOperand)));
    const auto bytes = static_cast<uint32_t>(kWordBytes * words.size());
    store_rows(classifier_.site_of(stores.front()), words_to_rows(builder_, words), bytes);
  }
  held_stores_ = {};
  function.origin = origin;
}

/// All lanes store to one place, and any active one may win.
void MemorySelector::store_uniform(const Site& site, ir::Value value) {
  const bool lane_zero_serves = facts_.is_uniform(value) || all_lanes_are_active();
  const machine::Value winner = lane_zero_serves ? forms_.scalar(value) : first_active_lane_of(value);
  append_access(Operation::StoreUniform, site, site.access.bytes, forms_.scalar(site.access.offset), {},
                {{winner, Constraint::Anywhere}});
}

machine::Value MemorySelector::first_active_lane_of(ir::Value value) {
  const auto within_half = [&](size_t half) {
    const machine::Value lane = builder_.scalar_unary(tzcnt, builder_.ballot(twice(mask_[half])));
    return builder_.first_lane(builder_.binary(vpermd, builder_.spread(lane, 0), twice(forms_.vector(value)[half])));
  };
  const machine::Value from_low_half = within_half(0);
  if (!builder_.is_wide()) return from_low_half;
  const Comparison low_half_is_active = {
      .condition = Condition::NotEqual, .left = builder_.ballot(twice(mask_[0])), .right = builder_.scalar_constant(0)};
  return builder_.choose(low_half_is_active, from_low_half, within_half(1));
}

void MemorySelector::store_rows(const Site& site, const Rows& rows, uint32_t bytes) {
  const bool knows_lanes = all_lanes_are_active() || first_lanes_;
  const bool may_be_spaced = (site.is_external() || knows_lanes) && spaced_stores_ < kMaxSpacedStores;
  prefetch(site, bytes);
  if (site.has_stride(bytes)) {
    const Vector offset = twice(forms_.scalar(site.access.offset));
    append_masked(site, {.operation = Operation::StoreAdjacent, .bytes = bytes, .offset = offset, .rows = rows});
  } else if (may_be_spaced && classifier_.spans_at_most(site, kMaxStoreSpan)) {
    ++spaced_stores_;
    const Vector offset = twice(forms_.scalar(site.access.offset));
    append_masked(site, {.operation = Operation::StoreSpaced, .bytes = bytes, .offset = offset, .rows = rows});
  } else if (site.is_external() || bytes < kWordBytes) {
    const Vector offset = lane_offsets(site, bytes, Direction::Write);
    append_masked(site, {.operation = Operation::Scatter, .bytes = bytes, .offset = offset, .rows = rows});
  } else {
    scatter_all(site, mov, rows[0]);
  }
}

/// Outside buffers the lanes that must not store are sent to the region's spare word, so no mask is needed.
void MemorySelector::scatter_all(const Site& site, Mnemonic combine, Vector values) {
  Vector offset = lane_offsets(site, kWordBytes, Direction::Write);
  if (!all_lanes_are_active()) offset = builder_.blend(spare_word(site), offset, mask_);
  for (size_t half = 0; half < builder_.halves() && active_lanes_in(half) != 0; ++half) {
    machine::Instruction& added =
        append_access(Operation::ScatterAll, site, kWordBytes, offset[half], {}, {values[half]});
    added.immediates[memory::kDetail] = uint32_t(combine);
  }
}

// Atomics

void MemorySelector::atomic(ir::Value at) {
  const ir::Inst& inst = facts_.code()[at];
  const Site site = classifier_.site_of(at);
  const auto operation = wave::AtomicOperation(inst.literal(kAtomicOperationLiteral));
  const uint32_t bytes = site.access.bytes;
  const bool is_double = bytes > kWordBytes, is_used = facts_.is_used(at);

  // One thread runs a whole workgroup, so shared memory needs no lock.
  const std::optional<Mnemonic> combine = combining(operation);
  if (combine && !is_used && site.is_in(Space::Shared) && bytes == kWordBytes) {
    const ir::Value value = inst.operand(kValueOperand);
    scatter_all(site, *combine, facts_.is_uniform(value) ? twice(forms_.scalar(value)) : forms_.vector(value));
    return;
  }

  Rows rows, results;
  for (const ir::Value operand : inst.operands().subspan(kValueOperand)) {
    rows.push_back(forms_.vector(operand));
    if (is_double) rows.push_back(forms_.second_row(operand));
  }
  for (uint32_t start = 0; is_used && start < bytes; start += kWordBytes) {
    const machine::Value low = builder_.function().add_value(kVector);
    results.push_back({low, builder_.is_wide() ? builder_.function().add_value(kVector) : low});
  }
  append_masked(site, {.operation = Operation::Atomic,
                       .bytes = bytes,
                       .offset = lane_offsets(site, bytes, Direction::Write),
                       .rows = rows,
                       .results = results,
                       .detail = uint32_t(operation)});
  if (!is_used) return;
  if (is_double) {
    forms_.define_double(at, results[0], results[1]);
  } else {
    forms_.define(at, results[0]);
  }
}

// What all accesses share

std::optional<uint32_t> MemorySelector::active_lanes_in(size_t half) const {
  if (all_lanes_are_active()) return kLanes;
  if (!first_lanes_) return std::nullopt;
  const auto lanes_before = static_cast<uint32_t>(half * kLanes);
  return std::clamp(*first_lanes_, lanes_before, lanes_before + kLanes) - lanes_before;
}

/// Each lane's offset. A buffer's are checked later, against its size. Any other region has a fixed size, and here the
/// offsets are confined to it: a read to its last element, and a write to the spare word after it.
Vector MemorySelector::lane_offsets(const Site& site, uint32_t bytes, Direction direction) {
  Vector offsets = forms_.vector(site.access.offset);
  if (site.access.displacement != 0)
    offsets = builder_.binary(vpaddd, offsets, builder_.splat(site.access.displacement));
  if (site.is_external()) return offsets;

  const bool writes = direction == Direction::Write;
  const uint32_t limit = writes ? site.region.size : site.region.size - classifier_.footprint(site, bytes);
  if (!classifier_.is_in_range(site, bytes)) offsets = builder_.binary(vpminud, offsets, builder_.splat(limit));
  if (site.is_in(Space::Private)) offsets = builder_.binary(vpaddd, offsets, builder_.ramp(0, kWordBytes));
  return offsets;
}

Vector MemorySelector::spare_word(const Site& site) {
  return builder_.ramp(site.region.size, site.is_in(Space::Private) ? kWordBytes : 0);
}

MemorySelector::BufferOperand MemorySelector::buffer_operand(ir::Value buffer) {
  static_assert(sizeof(cpu::BufferEntry) == 1U << memory::kBufferEntryShift);
  const std::optional<uint32_t> number = facts_.literal(buffer);
  if (number && *number >> cpu::kTableShift == 0)
    return {.value = builder_.scalar_constant(*number << memory::kBufferEntryShift)};
  if (facts_.interface().has_outer_entries) return {.value = forms_.scalar(buffer), .modifiers = memory::kByNumber};
  return {.value =
              builder_.scalar_binary(shlx, forms_.scalar(buffer), builder_.scalar_constant(memory::kBufferEntryShift))};
}

void MemorySelector::buffer_size(ir::Value at) {
  const BufferOperand buffer = buffer_operand(facts_.code()[at].operand(0));
  forms_.define(at,
                builder_.on_scalars(Operation::BufferSize, {{buffer.value, Constraint::Anywhere}}, buffer.modifiers));
}

machine::Instruction& MemorySelector::append_access(Operation operation, const Site& site, uint32_t bytes,
                                                    machine::Value offset, List<machine::Operand> results,
                                                    List<machine::Operand> more_uses) {
  machine::Function& function = builder_.function();
  const bool has_scalar_offset = function.values[offset].register_class == kScalar;
  FixedVector<machine::Operand, memory::kFirstRow + kMaxElementWords> uses;
  const BufferOperand buffer = site.is_in(Space::Window) ? BufferOperand{.value = forms_.scalar(site.access.buffer)}
                                                         : buffer_operand(site.access.buffer);
  uses.push_back({buffer.value, Constraint::Anywhere});
  // A move with no range check is one instruction, and a run of them would each fetch a spilled offset again.
  const bool is_bare_move = !function.values[offset].is_constant && classifier_.is_in_range(site, bytes);
  uses.push_back({offset, has_scalar_offset && !is_bare_move ? Constraint::Anywhere : Constraint::Register});
  for (const machine::Operand& use : more_uses) uses.push_back(use);

  machine::Instruction& added = function.append(opcode(operation), results, uses);
  added.modifiers = static_cast<uint16_t>(bytes | buffer.modifiers);
  if (classifier_.is_in_range(site, bytes)) added.modifiers |= memory::kInRange;
  if (facts_.divergence()[site.access.offset].varying) added.modifiers |= memory::kUnrelated;
  added.immediates[memory::kRegion] = site.access.region;
  added.immediates[memory::kDisplacement] = site.access.displacement;
  return added;
}

void MemorySelector::set_spacing(machine::Instruction& access, const Site& site, size_t half) {
  const cpu::Spacing spacing = classifier_.spacing_of(site, half);
  Row distances;
  std::ranges::copy(spacing.distances, distances.begin());
  access.immediates[memory::kDisplacement] += static_cast<uint32_t>(spacing.lowest);
  access.immediates[memory::kDetail] = builder_.row_number(distances);
}

void MemorySelector::append_masked(const Site& site, const Masked& access) {
  for (size_t half = 0; half < builder_.halves(); ++half) {
    const std::optional<uint32_t> active = active_lanes_in(half);
    if (active == 0 && access.results.empty()) break;
    const bool needs_mask = access.operation == Operation::StoreSpaced ? !active : active != kLanes;
    FixedVector<machine::Operand, 1 + kMaxElementWords> uses;
    // A constant that is never read needs no register.
    uses.push_back(
        {(needs_mask ? mask_ : builder_.ones())[half], needs_mask ? Constraint::Register : Constraint::Anywhere});
    for (const Vector& row : access.rows) uses.push_back(row[half]);
    FixedVector<machine::Operand, kMaxElementWords> results;
    for (const Vector& row : access.results) results.push_back(row[half]);

    machine::Instruction& added =
        append_access(access.operation, site, access.bytes, access.offset[half], results, uses);
    if (!needs_mask) added.modifiers |= memory::kAllLanes | (kLanes - *active) << memory::kIdleLanesShift;
    if (site.is_uniform()) added.modifiers |= memory::kOnePlace;
    if (access.operation == Operation::StoreSpaced) {
      set_spacing(added, site, half);
    } else {
      added.immediates[memory::kDisplacement] += half * kLanes * access.bytes;
      added.immediates[memory::kDetail] = access.detail;
    }
  }
}

}  // namespace tepui::x86

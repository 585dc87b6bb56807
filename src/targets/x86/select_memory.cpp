// Selects memory accesses by the form of their offset: one broadcast if it is uniform, plain moves if it steps evenly
// from lane to lane, and a move for each lane otherwise. Accesses to up to 16 neighbouring bytes are made together,
// and transposed in registers.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "cpu/kernel.hpp"
#include "targets/x86/selector.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using ir::Op;
using wave::AtomicOperation;
using wave::Space;

constexpr uint32_t kMaxElementBytes = 16;
/// How many instructions ahead a load looks for its neighbours.
constexpr uint32_t kLookAhead = 96;

}  // namespace

Selector::Site Selector::site_of(const Inst& inst) {
  const ir::Access access(inst);
  const analyses::Divergence::Fact offset = divergence_[access.offset];
  const wave::Region& region = interface_.regions[access.region];
  if (region.space == Space::Private) return {access, region, offset.is_uniform(), 4};
  const auto stride = static_cast<int32_t>(offset.stride);
  const bool is_short = std::abs(int64_t{stride}) * (kLanes - 1) + kMaxElementBytes <= kMaxSpan;
  return {access, region, !offset.varying && is_short, stride};
}

bool Selector::is_in_range(const Site& site, uint32_t bytes) {
  if (site.region.space == Space::Buffer || site.stride < 0) return false;
  const uint64_t span = site.region.space == Space::Private ? 4 * interface_.lanes : bytes;
  return uint64_t{bounds_.of(site.access.offset)} + site.access.displacement + span <= site.region.size;
}

machine::Value Selector::table_offset(const Site& site) {
  static_assert(sizeof(cpu::BufferEntry) == 16);
  if (const auto index = literal(site.access.buffer)) return scalar_constant(*index * 16);
  return on_scalars(shlx, scalar(site.access.buffer), scalar_constant(4));
}

/// Each lane's offset. In a fixed region they are confined: for a store, to the spare word, where inactive lanes go
/// too.
Selector::Vector Selector::offsets(const Site& site, uint32_t bytes, bool drops_inactive) {
  Vector result = vector(site.access.offset);
  if (site.access.displacement) result = binary(vpaddd, result, splat(site.access.displacement));
  if (site.region.space == Space::Buffer) return result;
  const bool is_private = site.region.space == Space::Private, is_masked = drops_inactive && mask_ != ones_;
  const uint32_t last = site.region.size - (drops_inactive ? 0 : is_private ? 4 * interface_.lanes : bytes);
  if (is_masked) result = blend(splat(last), result, mask_);
  if (!is_in_range(site, bytes)) result = binary(vpminud, result, splat(last));
  return is_private ? binary(vpaddd, result, ramp(0, 4)) : result;
}

machine::Instruction& Selector::append_access(Operation operation, const Site& site, uint32_t bytes,
                                              machine::Value offset, List<machine::Operand> results,
                                              List<machine::Operand> more_uses) {
  const bool is_scalar = function_.values[offset].register_class == kScalar;
  FixedVector<machine::Operand, 8> uses;
  uses.push_back({table_offset(site), Constraint::Anywhere});
  uses.push_back({offset, is_scalar ? Constraint::Anywhere : Constraint::Register});
  for (const machine::Operand& use : more_uses) uses.push_back(use);
  machine::Instruction& added = function_.append(opcode(operation), results, uses);
  added.modifiers = static_cast<uint16_t>(bytes | (is_in_range(site, bytes) ? kInRange : 0));
  added.immediates[0] = site.access.region;
  added.immediates[1] = site.access.displacement;
  return added;
}

/// Between rows and words. For four, the same shuffles go both ways.
Selector::Rows Selector::transposed(const Rows& rows, bool to_words) {
  if (rows.size() == 1) return rows;
  if (rows.size() == 2 && to_words)
    return Rows({{with_immediate(vshufps, rows[0], rows[1], kEvenWords),
                  with_immediate(vshufps, rows[0], rows[1], kOddWords)}});
  if (rows.size() == 2) return Rows({{binary(vunpcklps, rows[0], rows[1]), binary(vunpckhps, rows[0], rows[1])}});
  Rows result;
  for (const Mnemonic unpack : {vunpcklps, vunpckhps}) {
    const Vector first = binary(unpack, rows[0], rows[1]), second = binary(unpack, rows[2], rows[3]);
    for (const uint32_t pairs : {0b01'00'01'00, 0b11'10'11'10})
      result.push_back(with_immediate(vshufps, first, second, pairs));
  }
  return result;
}

/// The load at `at`, and later ones before `end` of the bytes just above it.
Selector::Neighbours Selector::neighbours(const Site& site, Value at, Value end) {
  // Where lanes' elements would overlap, separate loads are cheaper.
  uint32_t window = site.region.space == Space::Buffer ? kMaxElementBytes : 0;
  if (site.is_strided && site.stride != 0) window = std::min<uint32_t>(std::abs(site.stride), kMaxElementBytes);
  if (site.is_uniform() && site.access.bytes < 4) window = 0;

  Neighbours group = {.bytes = site.access.bytes};
  group.loads.push_back(at);
  uint32_t starts = 1;
  const auto joins = [&](const ir::Access& other) {
    const uint32_t first = other.displacement - site.access.displacement;
    if (!site.access.has_base_of(other) || first >= window || first % 4 + other.bytes > 4 || (starts >> first & 1))
      return false;
    if (site.is_uniform() && (other.bytes < 4 || first < group.bytes)) return false;
    starts |= 1U << first;
    group.bytes = std::max(group.bytes, first + other.bytes);
    return true;
  };
  end = std::min(end, Value::local(at.index() + kLookAhead));
  for (Value next = at.next(); group.bytes < window && next < end; next = next.next()) {
    const Inst& inst = code_[next];
    if (is(inst.op, ir::Trait::Writes) && code_[at].op != Op::WaveLoadConstant) break;
    if (inst.op != code_[at].op || forms_[next.index()].vector[0]) continue;
    if (joins(ir::Access(inst))) group.loads.push_back(next);
  }
  return group;
}

void Selector::load(Value at, Value end) {
  if (forms_[at.index()].vector[0]) return;
  const Site site = site_of(code_[at]);
  const ir::Access& access = site.access;
  if (const auto offset = literal(access.offset);
      offset && site.region.space == Space::PushConstant && access.bytes == 4 && is_in_range(site, 4))
    return define(at, Constant{*offset + access.displacement, Constant::PushConstant});

  const Neighbours group = neighbours(site, at, end);
  if (site.is_uniform()) return load_uniform(site, group.loads, group.bytes);

  // Reading too much is harmless, and with no gaps between the elements it takes fewer moves.
  const bool fills_gaps =
      site.region.space == Space::Buffer && site.is_strided && (site.stride == 4 || site.stride == 8);
  const uint32_t bytes = std::max<uint32_t>(std::bit_ceil(group.bytes), fills_gaps ? site.stride : 1);
  const Rows words = transposed(load_lanes(site, bytes), true);
  for (const Value member : group.loads) {
    const ir::Access part(code_[member]);
    const uint32_t first = part.displacement - access.displacement;
    Vector word = words[first / 4];
    if (first % 4) word = with_immediate(vpsrld, word, first % 4 * 8);
    if (first % 4 + part.bytes < std::min(bytes, 4U)) word = binary(vpand, word, splat((1U << 8 * part.bytes) - 1));
    define(member, word);
  }
}

/// The members are in ascending order.
void Selector::load_uniform(const Site& site, List<Value> members, uint32_t bytes) {
  FixedVector<machine::Operand, 4> results;
  uint32_t words = 0;
  for (const Value member : members) {
    results.push_back(function_.add_value(has_scalar(member) ? kScalar : kVector));
    words |= 1U << (ir::Access(code_[member]).displacement - site.access.displacement) / 4;
  }
  append_access(Operation::LoadUniform, site, bytes, scalar(site.access.offset), results, {}).immediates[2] = words;
  for (size_t i = 0; i < members.size(); ++i)
    has_scalar(members[i]) ? define(members[i], results[i].value) : define(members[i], twice(results[i].value));
}

Selector::Rows Selector::load_lanes(const Site& site, uint32_t bytes) {
  Vector offset = site.is_strided ? twice(scalar(site.access.offset)) : offsets(site, bytes, false);
  // What inactive lanes hold must not send the load down the slow path.
  const bool is_checked = !site.is_strided && site.region.space == Space::Buffer;
  if (is_checked && mask_ != ones_) offset = binary(vpand, offset, mask_);

  Rows rows;
  for (uint32_t word = 0; word < bytes; word += 4) rows.push_back({});
  for (size_t half = 0; half < halves(); ++half) {
    FixedVector<machine::Operand, 4> results;
    for (Vector& each : rows) results.push_back(each[1] = each[half] = function_.add_value(kVector));
    const machine::Operand size = {splat(bytes)[0], Constraint::Anywhere};
    machine::Instruction& added = append_access(site.is_strided ? Operation::LoadStrided : Operation::Gather, site,
                                                bytes, offset[half], results, {&size, is_checked ? 1U : 0U});
    added.immediates[1] += half * kLanes * site.stride;
    added.immediates[2] = site.stride;
  }
  return rows;
}

void Selector::store(Value at) {
  const Site site = site_of(code_[at]);
  const ir::Access& access = site.access;
  if (!pending_stores_.empty()) {
    const ir::Access first(code_[pending_stores_[0]]);
    const bool follows =
        access.has_base_of(first) && access.displacement == first.displacement + 4 * pending_stores_.size();
    if (!follows || access.bytes < 4 || pending_stores_.size() == 4) flush_stores();
  }
  const Value value = code_[at].operand(2);
  if (site.is_uniform()) {
    store_uniform(site, value);
  } else if (site.region.space == Space::Buffer && access.bytes == 4 && !(site.is_strided && site.stride == 4)) {
    pending_stores_.push_back(at);
  } else {
    store_lanes(site, Rows({{vector(value)}}), access.bytes);
  }
}

/// All lanes store to one place, and any active one may win.
void Selector::store_uniform(const Site& site, Value value) {
  machine::Value winner;
  if (divergence_[value].is_uniform() || mask_ == ones_) {
    winner = scalar(value);
  } else {
    const auto first_active = [&](size_t half) {
      const machine::Value lane = on_scalars(tzcnt, ballot(twice(mask_[half])));
      const Vector picked = binary(vpermd, spread(lane, 0), twice(vector(value)[half]));
      return append(opcode(vmovd), kScalar, {picked[0]}, kHalfSource);
    };
    winner = first_active(0);
    if (is_wide_)
      winner = choose({Condition::NotEqual, ballot(twice(mask_[0])), scalar_constant(0)}, winner, first_active(1));
  }
  append_access(Operation::StoreUniform, site, site.access.bytes, scalar(site.access.offset), {},
                {{winner, Constraint::Anywhere}});
}

void Selector::flush_stores() {
  const uint32_t origin = function_.origin;
  for (size_t first = 0; first < pending_stores_.size();) {
    function_.origin = pending_stores_[first].index();
    const Site site = site_of(code_[pending_stores_[first]]);
    Rows words;
    for (size_t count = std::bit_floor(pending_stores_.size() - first); count > 0; --count)
      words.push_back(vector(code_[pending_stores_[first++]].operand(2)));
    store_lanes(site, transposed(words, false), static_cast<uint32_t>(4 * words.size()));
  }
  pending_stores_ = {};
  function_.origin = origin;
}

void Selector::store_lanes(const Site& site, const Rows& rows, uint32_t bytes) {
  if (site.is_strided && site.stride == static_cast<int32_t>(bytes))
    return append_masked(Operation::StoreAdjacent, site, bytes, twice(scalar(site.access.offset)), rows);
  if (site.region.space == Space::Buffer || bytes < 4)
    return append_masked(Operation::Scatter, site, bytes, offsets(site, bytes, true), rows);
  scatter_all(site, mov, rows[0]);
}

void Selector::scatter_all(const Site& site, Mnemonic combine, Vector values) {
  const Vector offset = offsets(site, 4, true);
  for (size_t half = 0; half < halves(); ++half)
    append_access(Operation::ScatterAll, site, 4, offset[half], {}, {values[half]}).immediates[2] = uint32_t(combine);
}

void Selector::append_masked(Operation operation, const Site& site, uint32_t bytes, Vector offset, List<Vector> rows,
                             List<Vector> results, uint32_t immediate) {
  for (size_t half = 0; half < halves(); ++half) {
    FixedVector<machine::Operand, 5> uses;
    FixedVector<machine::Operand, 2> definitions;
    uses.push_back({mask_[half], mask_ == ones_ ? Constraint::Anywhere : Constraint::Register});
    for (const Vector& each : rows) uses.push_back(each[half]);
    for (const Vector& each : results) definitions.push_back(each[half]);
    machine::Instruction& added = append_access(operation, site, bytes, offset[half], definitions, uses);
    if (mask_ == ones_) added.modifiers |= kAllLanes;
    if (site.is_uniform()) added.modifiers |= kOnePlace;
    added.immediates[1] += half * kLanes * bytes;
    added.immediates[2] = immediate;
  }
}

void Selector::atomic(Value at) {
  const Inst& inst = code_[at];
  const Site site = site_of(inst);
  const auto operation = AtomicOperation(inst.literal(3));
  const uint32_t bytes = site.access.bytes;
  const bool is_used = use_counts_[at.index()] != 0;

  // One thread runs a whole workgroup, so shared memory needs no lock.
  if (const auto combine = combining(operation);
      combine && !is_used && site.region.space == Space::Shared && bytes == 4) {
    const Value value = inst.operand(2);
    return scatter_all(site, *combine, divergence_[value].is_uniform() ? twice(scalar(value)) : vector(value));
  }
  Rows rows, results;
  for (const Value operand : inst.operands().subspan(2)) {
    rows.push_back(vector(operand));
    if (bytes == 8) rows.push_back(second(operand));
  }
  for (uint32_t word = 0; is_used && word < bytes; word += 4) {
    const machine::Value first = function_.add_value(kVector);
    results.push_back({first, is_wide_ ? function_.add_value(kVector) : first});
  }
  append_masked(Operation::Atomic, site, bytes, offsets(site, bytes, true), rows, results, uint32_t(operation));
  if (is_used) define(at, results[0], bytes == 8 ? results[1] : Vector());
}

}  // namespace tepui::x86

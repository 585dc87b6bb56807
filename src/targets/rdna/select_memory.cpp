// Loads, stores and atomics in each space. The hardware checks the range of buffers and of shared memory. Offsets into
// scratch and the push constants are clamped.
#include <algorithm>
#include <bit>

#include "targets/rdna/selector.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using wave::Space;
using enum Mnemonic;

struct SpaceInfo {
  Mnemonic load, atomic;
  uint32_t largest_immediate;
};
// In the order of wave::Space.
constexpr SpaceInfo kSpaces[] = {{buffer_load_ubyte, buffer_atomic_swap, 4095},
                                 {global_load_ubyte, global_atomic_swap, 2047},
                                 {global_load_ubyte, none, 2047},
                                 {buffer_load_ubyte, none, 4095},
                                 {ds_read_u8, ds_wrxchg_rtn_b32, 65535},
                                 {scratch_load_ubyte, none, 2047}};
constexpr uint32_t kLoadsToStores = 6, kNarrowToWideAtomics = 10, kLargestScalarImmediate = 0xfffff,
                   kLargestPairOffset = 255;

const SpaceInfo& info_of(Space space) { return kSpaces[static_cast<size_t>(space)]; }
uint32_t size_index(uint32_t bytes) { return bytes < 4 ? bytes - 1 : 1 + bytes / 4; }

}  // namespace

bool Selector::is_scalar_load(const Inst& inst) const {
  const ir::Access access(inst);
  return inst.op == Op::WaveLoadConstant && is_uniform(access.offset) && access.bytes == 4;
}

/// In bytes, of the address. A buffer's own start is aligned to a word at least.
uint32_t Selector::alignment(const Inst& inst, uint32_t displacement) {
  const Value offset = ir::Access(inst).offset;
  const uint32_t fixed = displacement + region(inst).offset + static_cast<uint32_t>(constant(offset).value_or(0));
  const uint32_t zeros = offset.is_local() ? std::min<uint32_t>(facts(offset).zeros, 4) : 4;
  return region(inst).space == Space::Global ? 1 : 1U << std::countr_zero(fixed | 1U << zeros);
}

Source Selector::add_offset(Value offset, uint32_t addend, bool is_scalar) {
  const Source source = get(offset);
  if (source.is_constant())
    return collect({Source::constant(source.bits + addend)}, is_scalar ? kScalarBank : kVectorBank);
  if (addend == 0) return is_scalar ? to_scalar(source) : to_vector(source);
  return keep(is_scalar ? Kept::ScalarSum : Kept::VectorSum, source.value.index(), addend, [&] {
    return is_scalar ? scalar(s_add_u32, {source, Source::constant(addend)})
                     : vector(v_add_nc_u32, {source, Source::constant(addend)});
  });
}

/// A buffer's range check does not wrap around, so the register that an immediate is added to must not be negative.
/// This gives as much of the displacement as every address with its indices in range is sure to reach.
uint32_t Selector::assured_immediate(const Inst& inst, uint32_t displacement, uint32_t largest_immediate) {
  const ir::Access access(inst);
  const uint32_t total = displacement + region(inst).offset, least = total - access.borrowed;
  const uint32_t immediate = least <= INT32_MAX ? least & largest_immediate : 0;
  // What falls on the zero bits of the offset makes no carry.
  const auto offset_zeros = static_cast<uint32_t>((uint64_t{1} << facts(access.offset).zeros) - 1);
  const uint32_t low_bits = (total - immediate) & offset_zeros & largest_immediate;
  return immediate + low_bits <= largest_immediate ? immediate + low_bits : immediate;
}

Selector::Address Selector::address(const Inst& inst, uint32_t displacement, uint32_t largest_immediate) {
  const ir::Access access(inst);
  const wave::Region& place = region(inst);
  const bool is_scalar = is_scalar_load(inst), is_fixed = !access.offset.is_local();
  const auto fixed_offset = static_cast<uint32_t>(constant(access.offset).value_or(0));
  const bool may_wrap = uint64_t{bounds_.of(access.offset)} + displacement + place.offset > UINT32_MAX;
  Address result;
  if (place.space == Space::Buffer) result.base = descriptor(access.buffer, 4);
  if (place.space == Space::Table) result.base = argument(shader_.tables_offset(), 4);
  if (place.space == Space::PushConstant) result.base = arguments_;

  const bool is_unchecked = place.space == Space::Private || place.space == Space::PushConstant;
  if (is_unchecked && (may_wrap || bounds_.of(access.offset) + displacement > place.size)) {
    const bool on_scalar_unit = is_scalar || (place.space == Space::Private && is_uniform(access.offset));
    const std::array sources = {add_offset(access.offset, displacement, on_scalar_unit), Source::constant(place.size)};
    Source offset = on_scalar_unit ? scalar(s_min_u32, sources) : vector(v_min_u32, sources);
    result.immediate = place.offset;
    if (place.offset > largest_immediate) {
      const std::array terms = {offset, Source::constant(std::exchange(result.immediate, 0))};
      offset = on_scalar_unit ? scalar(s_add_u32, terms) : vector(v_add_nc_u32, terms);
    }
    (on_scalar_unit && !is_scalar ? result.base : result.offset) = offset;
    return result;
  }

  const uint32_t total = displacement + place.offset + fixed_offset;
  const bool has_descriptor = place.space == Space::Buffer || place.space == Space::Table;
  result.immediate = has_descriptor && may_wrap && !is_fixed ? assured_immediate(inst, displacement, largest_immediate)
                                                             : total & largest_immediate;
  const bool can_omit = place.space != Space::Shared && (is_scalar || info_of(place.space).load != global_load_ubyte);
  if (!is_fixed || total != result.immediate || !can_omit)
    result.offset = add_offset(access.offset, total - result.immediate - fixed_offset, is_scalar);
  if (place.space != Space::Global) return result;

  const Source base = get(access.buffer);
  if (is_uniform(access.buffer)) {
    result.base = collect({base}, kScalarBank);
  } else if (is_fixed && total == result.immediate) {
    result.offset = to_vector(base);
  } else {
    result.offset = keep(Kept::Address, base.value.index(), result.offset.value.index(), [&] {
      const FixedVector<Source, 16> words = split(base);
      const Source carry = fresh(kScalarBank, mask_size_), low = fresh(kVectorBank);
      append(v_add_co_u32, {low, carry}, {words[0], result.offset});
      return collect({low, vector(v_add_co_ci_u32, {Source(), words[1], carry})}, kVectorBank);
    });
  }
  return result;
}

/// Chooses the instruction, and sets `place` to its address.
std::pair<Mnemonic, Selector::Extras> Selector::vector_access(const Piece& piece, Address& place) {
  const Inst& inst = code_[members_[piece.first_member]];
  const bool stores = inst.op == Op::WaveStore;
  const SpaceInfo& space = info_of(region(inst).space);
  if (!piece.is_pair) {
    place = address(inst, piece.displacement, space.largest_immediate);
    const uint16_t cache = region(inst).is_coherent && !stores ? modifier::kGlc | modifier::kDlc : 0;
    return {space.load + (size_index(piece.bytes) + (stores ? kLoadsToStores : 0)), {cache, place.immediate}};
  }
  const uint32_t distance = (ir::Access(code_[members_[piece.first_member + 1]]).displacement - piece.displacement) / 4;
  place = address(inst, piece.displacement, 4 * kLargestPairOffset);
  if (place.immediate / 4 + distance > kLargestPairOffset) place = address(inst, piece.displacement, 0);
  return {stores ? ds_write2_b32 : ds_read2_b32, {0, place.immediate / 4, place.immediate / 4 + distance}};
}

void Selector::load(const Piece& piece) {
  const std::span<const Value> members(members_.data() + piece.first_member, piece.member_count);
  const Inst& inst = code_[members[0]];
  const Space space = region(inst).space;
  if (const std::optional<uint32_t> offset = push_constant_offset(inst); offset && members.size() == 1)
    return bind_part(members[0], argument(*offset / 4 * 4, 1), *offset % 4 * 8);

  Source result;
  if (is_scalar_load(inst)) {
    result = load_scalars(space == Space::PushConstant ? s_load_dword : s_buffer_load_dword,
                          address(inst, piece.displacement, kLargestScalarImmediate), piece.bytes / 4);
  } else {
    Address place;
    const auto [mnemonic, extras] = vector_access(piece, place);
    const std::array sources = {place.base, place.offset};
    result = fresh(kVectorBank, (piece.bytes + 3) / 4);
    append(opcode_of(mnemonic), {result}, std::span(sources).subspan(space == Space::Shared), extras).immediates[2] |=
        inst.op == Op::WaveLoadConstant ? kReadsConstants : 0;
  }
  if (members.size() == 1) return bind(members[0], result);
  const FixedVector<Source, 16> words = split(result);
  for (size_t i = 0; i < members.size(); ++i) {
    const uint32_t start =
        piece.is_pair ? static_cast<uint32_t>(4 * i) : ir::Access(code_[members[i]]).displacement - piece.displacement;
    bind_part(members[i], words[start / 4], start % 4 * 8);
  }
}

void Selector::bind_part(Value load, Source word, uint32_t first_bit) {
  const uint32_t bits = 8 * ir::Access(code_[load]).bytes;
  if (bits == 32) return bind(load, word);
  facts(load).container = word;
  facts(load).first_bit = static_cast<uint8_t>(first_bit);
  facts(load).deferred = 1;
}

/// A load of 8 or 16 bits that was merged into that of a word.
Source Selector::extract_part(Value load) {
  const Facts& part = facts(load);
  const uint32_t bits = 8 * ir::Access(code_[load]).bytes;
  if (!is_vector(part.container))
    return scalar(s_bfe_u32, {part.container, Source::constant(bits << 16 | part.first_bit)});
  return vector(v_bfe_u32, {part.container, Source::constant(part.first_bit), Source::constant(bits)});
}

void Selector::store(const Piece& piece) {
  FixedVector<Source, 4> data;
  for (uint32_t i = 0; i < piece.member_count; ++i) {
    const Value value = code_[members_[piece.first_member + i]].operand(2);
    const Source low_bits = piece.bytes < 4 ? half(value) : Source::absent();
    data.push_back(low_bits.size != 0 && low_bits.modifiers == 0 ? low_bits : get(value));
  }
  Address place;
  const auto [mnemonic, extras] = vector_access(piece, place);
  if (piece.is_pair)
    append(opcode_of(mnemonic), {}, {place.offset, to_vector(data[0]), to_vector(data[1])}, extras);
  else if (info(mnemonic).format == Format::Ds)
    append(opcode_of(mnemonic), {}, {place.offset, collect(data, kVectorBank)}, extras);
  else
    append(opcode_of(mnemonic), {}, {place.base, place.offset, collect(data, kVectorBank)}, extras);
}

/// For buffers and images, where the old value replaces the data, which is the third source.
Source Selector::atomic_in_place(Value at, Mnemonic mnemonic, List<Source> sources, Extras extras) {
  if (facts(at).uses == 0) return append(opcode_of(mnemonic), {}, sources, extras), Source();
  const Source result = fresh(kVectorBank, sources[2].size);
  extras.modifiers |= modifier::kGlc;
  extras.control |= kHasEffect;
  function_.uses(append(opcode_of(mnemonic), {result}, sources, extras))[2].constraint = machine::Constraint::Tied;
  if (result.size == size_of(at)) return result;
  const FixedVector<Source, 16> words = split(result);
  return collect({words.begin(), size_of(at)}, kVectorBank);
}

Source Selector::atomic(Value at) {
  const Inst& inst = code_[at];
  const ir::Access access(inst);
  const Space space = region(inst).space;
  const Mnemonic mnemonic = info_of(space).atomic + (inst.literal(3) + (access.bytes == 8 ? kNarrowToWideAtomics : 0));
  const Address place = address(inst, access.displacement, info_of(space).largest_immediate);
  FixedVector<Source, 2> data;
  for (const Value value : inst.operands().subspan(2)) data.push_back(to_vector(get(value)));
  if (space == Space::Buffer)
    return atomic_in_place(at, mnemonic, {place.base, place.offset, collect(data, kVectorBank)},
                           {.immediate = place.immediate});

  const Source result = fresh(kVectorBank, size_of(at));
  if (space == Space::Global) {
    append(opcode_of(mnemonic), {result}, {place.base, place.offset, collect(data, kVectorBank)},
           {modifier::kGlc, place.immediate, kHasEffect});
  } else {
    // Here the comparator comes first.
    const std::array sources = {place.offset, data[data.size() - 1], data[0]};
    append(opcode_of(mnemonic), {result}, {sources.data(), 1 + data.size()}, {0, place.immediate, kHasEffect});
  }
  return result;
}

}  // namespace tepui::rdna

#include "targets/rdna/selection/addresses.hpp"

namespace tepui::rdna::selection {
namespace {

using wave::Space;
using enum Mnemonic;

/// Whether the space's vector instructions take an address even if there is nothing to add to the immediate.
bool needs_vector_offset(Space space) {
  return space == Space::Shared || space == Space::Global || space == Space::PushConstant;
}

}  // namespace

Address Addresses::of(const Inst& access, uint32_t largest_immediate) {
  const ir::Access place(access);
  const wave::Region& region = survey_.region(access);
  const Source base = fixed_base(access);
  const uint64_t furthest = uint64_t{survey_.upper_bound(place.offset)} + place.displacement;
  const bool may_wrap = furthest + region.offset > UINT32_MAX;
  const bool is_unchecked = region.space == Space::Private || region.space == Space::PushConstant;
  if (is_unchecked && (may_wrap || furthest > region.size)) return clamped(access, base, largest_immediate);

  const bool is_fixed = !place.offset.is_local();
  const auto fixed_offset = static_cast<uint32_t>(survey_.constant(place.offset).value_or(0));
  const uint32_t constant_part = region.offset + place.displacement + fixed_offset;
  const bool has_descriptor = region.space == Space::Buffer || region.space == Space::Table;
  Address address = {.base = base, .immediate = constant_part & largest_immediate};
  if (has_descriptor && may_wrap && !is_fixed) address.immediate = assured_immediate(access, largest_immediate);

  const bool is_scalar = survey_.is_scalar_load(access);
  const bool has_only_immediate = is_fixed && constant_part == address.immediate;
  if (!has_only_immediate || (!is_scalar && needs_vector_offset(region.space))) {
    const uint32_t addend = constant_part - address.immediate - fixed_offset;
    address.offset = add_to_offset(place.offset, addend, is_scalar ? kScalarBank : kVectorBank);
  }
  return region.space == Space::Global ? with_device_address(place.buffer, address, has_only_immediate) : address;
}

/// Gives the descriptor or the address that the kernel's arguments have for the space, if they have one.
Source Addresses::fixed_base(const Inst& access) {
  switch (survey_.region(access).space) {
    case Space::Buffer: return arguments_.descriptor(ir::Access(access).buffer, kBufferWords);
    case Space::Table: return arguments_.descriptor_of_tables();
    case Space::PushConstant: return arguments_.address();
    default: return Source::absent();
  }
}

/// An access that is out of range goes to the spare room just after its region.
Address Addresses::clamped(const Inst& access, Source base, uint32_t largest_immediate) {
  const ir::Access place(access);
  const wave::Region& region = survey_.region(access);
  // A scratch instruction can take a uniform offset in an SGPR, in the place of a base.
  const bool is_scratch_base = region.space == Space::Private && survey_.is_uniform(place.offset);
  const bool is_scalar = survey_.is_scalar_load(access) || is_scratch_base;

  Source offset = add_to_offset(place.offset, place.displacement, is_scalar ? kScalarBank : kVectorBank);
  const std::array limited = {offset, Source::constant(region.size)};
  offset = is_scalar ? writer_.scalar(s_min_u32, limited) : writer_.vector(v_min_u32, limited);
  uint32_t immediate = region.offset;
  if (immediate > largest_immediate) {
    const std::array terms = {offset, Source::constant(immediate)};
    offset = is_scalar ? writer_.scalar(s_add_u32, terms) : writer_.vector(v_add_nc_u32, terms);
    immediate = 0;
  }
  if (is_scratch_base) return {.base = offset, .immediate = immediate};
  return {.base = base, .offset = offset, .immediate = immediate};
}

/// A global instruction takes either a base in SGPRs and an offset of 32 bits, or a whole address in VGPRs.
Address Addresses::with_device_address(Value pointer, Address relative, bool has_only_immediate) {
  const Source base = values_.get(pointer);
  Address address = relative;
  if (survey_.is_uniform(pointer)) {
    address.base = writer_.in_register(base, kScalarBank);
  } else if (has_only_immediate) {
    address.offset = writer_.to_vector(base);
  } else {
    const uint64_t key =
        ResultCache::key(ResultCache::Kind::Address, base.value.index(), relative.offset.value.index());
    address.offset = writer_.cached(key, [&] {
      const Tuple words = writer_.split(base);
      const Source carry = writer_.fresh_mask();
      const Source low = writer_.fresh(kVectorBank);
      writer_.append(v_add_co_u32, {low, carry}, {words[0], relative.offset});
      const Source high = writer_.vector(v_add_co_ci_u32, {kZero, words[1], carry});
      return writer_.collect({low, high}, kVectorBank);
    });
  }
  return address;
}

/// A buffer's range check does not wrap around, so the register that an immediate is added to must not be negative.
/// This gives as much of the displacement as every address with its indices in range is sure to reach.
uint32_t Addresses::assured_immediate(const Inst& access, uint32_t largest_immediate) const {
  const ir::Access place(access);
  const uint32_t constant_part = survey_.region(access).offset + place.displacement;
  const uint32_t lowest_address = constant_part - place.borrowed;
  const uint32_t immediate = lowest_address <= INT32_MAX ? lowest_address & largest_immediate : 0;
  // What falls on the zero bits of the offset makes no carry, so that can go into the immediate too.
  const auto zero_bits = static_cast<uint32_t>((uint64_t{1} << survey_.low_zeros(place.offset)) - 1);
  const uint32_t low_bits = (constant_part - immediate) & zero_bits & largest_immediate;
  return immediate + low_bits <= largest_immediate ? immediate + low_bits : immediate;
}

/// Gives the sum in a register of that bank.
Source Addresses::add_to_offset(Value offset, uint32_t addend, uint8_t bank) {
  const Source source = values_.get(offset);
  if (source.is_constant()) return writer_.in_register(Source::constant(source.bits + addend), bank);
  const bool is_scalar = bank == kScalarBank;
  if (addend == 0) return is_scalar ? writer_.to_scalar(source) : writer_.to_vector(source);
  const ResultCache::Kind kind = is_scalar ? ResultCache::Kind::ScalarSum : ResultCache::Kind::VectorSum;
  return writer_.cached(ResultCache::key(kind, source.value.index(), addend), [&] {
    const std::array terms = {source, Source::constant(addend)};
    return is_scalar ? writer_.scalar(s_add_u32, terms) : writer_.vector(v_add_nc_u32, terms);
  });
}

}  // namespace tepui::rdna::selection

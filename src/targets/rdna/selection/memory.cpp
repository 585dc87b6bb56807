#include "targets/rdna/selection/memory.hpp"

#include <algorithm>

#include "targets/rdna/intrinsics.hpp"

namespace tepui::rdna::selection {
namespace {

using wave::Space;
using enum Mnemonic;

struct SpaceInfo {
  Space space;
  Mnemonic first_load, first_atomic;
  uint32_t largest_immediate;
};
constexpr SpaceInfo kSpaces[] = {{Space::Buffer, buffer_load_ubyte, buffer_atomic_swap, 4095},
                                 {Space::Global, global_load_ubyte, global_atomic_swap, 2047},
                                 {Space::PushConstant, global_load_ubyte, none, 2047},
                                 {Space::Table, buffer_load_ubyte, none, 4095},
                                 {Space::Shared, ds_read_u8, ds_wrxchg_rtn_b32, 65535},
                                 {Space::Private, scratch_load_ubyte, none, 2047}};
constexpr uint32_t kLargestScalarImmediate = 0xfffff;
/// For each space, mnemonics.inc lists the loads of 1, 2, 4, 8, 12 and 16 bytes and then the stores. It lists the
/// atomics of 32 bits in the order of wave::AtomicOperation, and then those of 64.
constexpr uint32_t kLoadsToStores = 6, kNarrowToWideAtomics = 10;

const SpaceInfo& info_of(Space space) {
  const SpaceInfo* info = std::ranges::find(kSpaces, space, &SpaceInfo::space);
  TEPUI_ASSERT(info != std::end(kSpaces));
  return *info;
}

Mnemonic vector_mnemonic(const SpaceInfo& space, uint32_t bytes, bool stores) {
  const Mnemonic load = space.first_load + (bytes < 4 ? bytes - 1 : 1 + bytes / 4);
  return stores ? load + kLoadsToStores : load;
}

}  // namespace

void MemorySelector::access(const AccessGroup& group) {
  if (survey_[group.members.front()].op == Op::WaveStore)
    store(group);
  else
    load(group);
}

/// Chooses the instruction, and appends what computes its address.
MemorySelector::VectorAccess MemorySelector::plan_vector_access(const AccessGroup& group) {
  if (group.is_pair) return plan_pair(group);
  const Inst& first = survey_[group.members.front()];
  const bool stores = first.op == Op::WaveStore;
  const wave::Region& region = survey_.region(first);
  const SpaceInfo& space = info_of(region.space);
  const Address address = addresses_.of(first, space.largest_immediate);
  const uint16_t cache_bits = region.is_coherent && !stores ? modifier::kGlc | modifier::kDlc : 0;
  return {.mnemonic = vector_mnemonic(space, group.bytes, stores),
          .address = address,
          .extras = {.modifiers = cache_bits, .immediate = address.immediate}};
}

MemorySelector::VectorAccess MemorySelector::plan_pair(const AccessGroup& pair) {
  const Inst& first = survey_[pair.members[0]];
  const uint32_t words_apart = (ir::Access(survey_[pair.members[1]]).displacement - pair.displacement) / 4;
  Address address = addresses_.of(first, 4 * kLargestPairOffset);
  if (address.immediate / 4 + words_apart > kLargestPairOffset) address = addresses_.of(first, 0);
  const uint32_t first_word = address.immediate / 4;
  return {.mnemonic = first.op == Op::WaveStore ? ds_write2_b32 : ds_read2_b32,
          .address = address,
          .extras = {.immediate = first_word, .control = first_word + words_apart}};
}

// Loads

void MemorySelector::load(const AccessGroup& group) {
  const Value first = group.members.front();
  const bool is_alone = group.members.size() == 1;
  if (const std::optional<uint32_t> offset = arguments_.push_constant_offset(survey_[first]); offset && is_alone) {
    bind_part(first, arguments_.load(*offset / 4 * 4, 1), *offset % 4);
    return;
  }
  const Source loaded = survey_.is_scalar_load(survey_[first]) ? load_scalar_words(group) : load_vector_words(group);
  if (is_alone) {
    values_.bind(first, loaded);
    return;
  }
  const Tuple words = writer_.split(loaded);
  for (uint32_t i = 0; i < group.members.size(); ++i) {
    const Value member = group.members[i];
    const uint32_t start = group.is_pair ? 4 * i : ir::Access(survey_[member]).displacement - group.displacement;
    bind_part(member, words[start / 4], start % 4);
  }
}

Source MemorySelector::load_scalar_words(const AccessGroup& group) {
  const Inst& first = survey_[group.members.front()];
  const Space space = survey_.region(first).space;
  const Mnemonic one_word = space == Space::PushConstant || space == Space::Global ? s_load_dword : s_buffer_load_dword;
  const Source loaded = load_scalars(writer_, one_word, addresses_.of(first, kLargestScalarImmediate), group.bytes / 4);
  if (first.op == Op::WaveLoad) writer_.function().instructions.back().immediates[kControlWord] = kReadsVariables;
  return loaded;
}

Source MemorySelector::load_vector_words(const AccessGroup& group) {
  auto [mnemonic, address, extras] = plan_vector_access(group);
  if (survey_[group.members.front()].op == Op::WaveLoadConstant) extras.control |= kReadsConstants;
  const Source result = writer_.fresh(kVectorBank, (group.bytes + 3) / 4);
  if (info(mnemonic).format == Format::Ds)
    writer_.append(mnemonic, {result}, {address.offset}, extras);
  else
    writer_.append(mnemonic, {result}, {address.base, address.offset}, extras);
  return result;
}

void MemorySelector::bind_part(Value load, Source word, uint32_t first_byte) {
  if (ir::Access(survey_[load]).bytes == 4)
    values_.bind(load, word);
  else
    values_.defer_extraction(load, {.word = word, .first_bit = static_cast<uint8_t>(8 * first_byte)});
}

Source MemorySelector::extract_part(Value load) {
  const auto [word, first_bit] = *values_.container(load);
  const uint32_t width = 8 * ir::Access(survey_[load]).bytes;
  if (!writer_.is_vector(word)) return writer_.scalar(s_bfe_u32, {word, scalar_bit_field(first_bit, width)});
  return writer_.vector(v_bfe_u32, {word, Source::constant(first_bit), Source::constant(width)});
}

// Stores and atomics

void MemorySelector::store(const AccessGroup& group) {
  FixedVector<Source, 4> data;
  for (const Value member : group.members) {
    Value stored = survey_[member].operand(2);
    const Inst& masked = survey_[stored];
    if (group.bytes == 1 && masked.op == Op::BitwiseAnd && survey_.constant(masked.operand(1)) == UINT8_MAX)
      stored = masked.operand(0);
    data.push_back(group.bytes < 4 ? values_.get_low_bits(stored) : values_.get(stored));
  }
  const auto [mnemonic, address, extras] = plan_vector_access(group);
  if (group.is_pair)
    writer_.append(mnemonic, {}, {address.offset, writer_.to_vector(data[0]), writer_.to_vector(data[1])}, extras);
  else if (info(mnemonic).format == Format::Ds)
    writer_.append(mnemonic, {}, {address.offset, writer_.collect(data, kVectorBank)}, extras);
  else
    writer_.append(mnemonic, {}, {address.base, address.offset, writer_.collect(data, kVectorBank)}, extras);
}

Source MemorySelector::atomic(Value at) {
  const Inst& inst = survey_[at];
  const Space space = survey_.region(inst).space;
  const uint32_t operation = inst.literal(3);
  const bool is_wide = ir::Access(inst).bytes == 8;
  const Mnemonic mnemonic = info_of(space).first_atomic + operation + (is_wide ? kNarrowToWideAtomics : 0);
  const Address address = addresses_.of(inst, info_of(space).largest_immediate);
  // The data are the value, and then any comparator.
  FixedVector<Source, 2> data;
  for (const Value operand : inst.operands().subspan(2)) data.push_back(writer_.to_vector(values_.get(operand)));

  Extras extras = {.immediate = address.immediate};
  if (space == Space::Buffer)
    return atomic_in_place(at, mnemonic, {address.base, address.offset, writer_.collect(data, kVectorBank)}, extras);

  if (space == Space::Global && survey_.uses(at).count == 0) {
    writer_.append(mnemonic, {}, {address.base, address.offset, writer_.collect(data, kVectorBank)}, extras);
    return {};
  }
  const Source result = writer_.fresh(kVectorBank, survey_.size_of(at));
  extras.control = kHasEffect;
  if (space == Space::Global) {
    extras.modifiers = modifier::kGlc;
    writer_.append(mnemonic, {result}, {address.base, address.offset, writer_.collect(data, kVectorBank)}, extras);
  } else if (data.size() == 2) {
    // In shared memory the comparator comes first.
    writer_.append(mnemonic, {result}, {address.offset, data[1], data[0]}, extras);
  } else {
    writer_.append(mnemonic, {result}, {address.offset, data[0]}, extras);
  }
  return result;
}

Source MemorySelector::atomic_in_place(Value at, Mnemonic mnemonic, List<Source> sources, Extras extras) {
  constexpr size_t kData = 2;
  if (survey_.uses(at).count == 0) {
    writer_.append(mnemonic, {}, sources, extras);
    return {};
  }
  const Source result = writer_.fresh(kVectorBank, sources[kData].size);
  // On an atomic, glc asks for the old value.
  extras.modifiers |= modifier::kGlc;
  extras.control |= kHasEffect;
  const machine::Instruction& added = writer_.append(mnemonic, {result}, sources, extras);
  writer_.function().uses(added)[kData].constraint = machine::Constraint::Tied;

  // The registers of a comparator are no part of the value.
  const uint8_t size = survey_.size_of(at);
  if (result.size == size) return result;
  const Tuple words = writer_.split(result);
  return writer_.collect({words.begin(), size}, kVectorBank);
}

void MemorySelector::fence(const Inst& inst) {
  const uint32_t scope = parameter(inst, 0), acquires = parameter(inst, 1);
  const Source loaded = inst.operand_count != 0 ? values_.get(inst.operand(0)) : Source::absent();
  writer_.append(Macro::Fence, {}, {loaded}, {.immediate = scope, .control = acquires});
}

}  // namespace tepui::rdna::selection

#include "targets/rdna/selection/arguments.hpp"

#include <algorithm>
#include <bit>

#include "targets/rdna/intrinsics.hpp"
#include "targets/rdna/selection/hardware_inputs.hpp"

namespace tepui::rdna::selection {
namespace {

using enum Mnemonic;

/// The budget of SGPRs for what is loaded at the start, and the most that one load gives.
constexpr uint32_t kPreloadedWords = 60, kWordsPerLoad = 16;

}  // namespace

Source load_scalars(Writer& writer, Mnemonic one_word, const Address& address, uint32_t words) {
  const Source result = writer.fresh(kScalarBank, words);
  const Mnemonic mnemonic = one_word + static_cast<uint32_t>(std::countr_zero(words));
  writer.append(mnemonic, {result}, {address.base, address.offset}, {.immediate = address.immediate});
  return result;
}

/// Lists the arguments that are read at fixed offsets, in the order of those.
std::vector<Arguments::Argument> Arguments::find_used() const {
  std::vector<Argument> used;
  const auto use_descriptor = [&](Value entry, uint32_t words) {
    if (const std::optional<uint64_t> index = survey_.constant(entry))
      used.push_back({.offset = shader_.entry_offset(static_cast<uint32_t>(*index)), .words = words});
  };
  for (const Inst& inst : survey_.code()) {
    if (is_intrinsic(inst, Intrinsic::Image)) {
      const auto mnemonic = Mnemonic(parameter(inst, 0));
      use_descriptor(inst.operand(0), info(mnemonic).format == Format::Mubuf ? kBufferWords : kImageWords);
      if (takes_sampler(mnemonic)) use_descriptor(inst.operand(1), kSamplerWords);
    } else if (inst.op == Op::WaveSystemValue) {
      if (const std::optional<uint32_t> axis = group_count_axis(inst))
        used.push_back({.offset = group_count_offset(*axis), .words = 1});
    } else if (is_access(inst.op) || inst.op == Op::WaveAtomic) {
      if (survey_.region(inst).space == wave::Space::Buffer) use_descriptor(ir::Access(inst).buffer, kBufferWords);
      if (const std::optional<uint32_t> offset = push_constant_offset(inst))
        used.push_back({.offset = *offset / 4 * 4, .words = 1});
    }
  }
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  return used;
}

void Arguments::preload(Source address) {
  address_ = address;
  const std::vector<Argument> used = find_used();
  size_t within_budget = 0;
  for (uint32_t words = 0; within_budget < used.size(); ++within_budget) {
    words += used[within_budget].words;
    if (words > kPreloadedWords) break;
  }

  for (std::span<const Argument> rest(used.data(), within_budget); !rest.empty();) {
    const uint32_t start = rest.front().offset;
    const auto fits_in_load = [&](const Argument& argument) {
      // A descriptor must keep its alignment within the tuple that is loaded.
      const bool is_aligned = argument.words == 1 || start % kEntryBytes == 0;
      return is_aligned && argument.offset - start + 4 * argument.words <= 4 * kWordsPerLoad;
    };
    const auto count = static_cast<size_t>(std::ranges::find_if_not(rest, fits_in_load) - rest.begin());
    preload_together(rest.first(count));
    rest = rest.subspan(count);
  }
}

/// Makes one load, and splits its result into the arguments and the words between them.
void Arguments::preload_together(std::span<const Argument> arguments) {
  const uint32_t start = arguments.front().offset;
  const uint32_t words = std::bit_ceil((arguments.back().offset - start) / 4 + arguments.back().words);
  const Source loaded = load_scalars(writer_, s_load_dword, {.base = address_, .immediate = start}, words);

  const auto unused_words = [&](uint32_t count) {
    const auto size = static_cast<uint8_t>(count);
    return Source{.value = writer_.function().add_value({.bank = kScalarBank, .size = size}), .size = size};
  };
  FixedVector<machine::Operand, kWordsPerLoad> parts;
  auto next = arguments.begin();
  for (uint32_t offset = start; offset < start + 4 * words;) {
    const bool is_argument = next != arguments.end() && next->offset == offset;
    const uint32_t unused_end = next != arguments.end() ? next->offset : start + 4 * words;
    const Source part = is_argument ? writer_.fresh(kScalarBank, next->words) : unused_words((unused_end - offset) / 4);
    if (is_argument) {
      preloaded_[offset] = part;
      ++next;
    }
    parts.push_back(part.value);
    offset += 4 * part.size;
  }
  const machine::Operand tuple = loaded.value;
  writer_.function().append(machine::Opcode::Split, parts, std::span(&tuple, 1));
}

std::optional<uint32_t> Arguments::push_constant_offset(const Inst& access) const {
  const wave::Region& region = survey_.region(access);
  if (region.space != wave::Space::PushConstant) return std::nullopt;
  const ir::Access place(access);
  const std::optional<uint64_t> offset = survey_.constant(place.offset);
  if (!offset) return std::nullopt;
  return std::min(static_cast<uint32_t>(*offset) + place.displacement, region.size);
}

Source Arguments::load(uint32_t offset, uint32_t words) {
  const auto preloaded = preloaded_.find(offset);
  if (preloaded != preloaded_.end() && preloaded->second.size == words) return preloaded->second;
  return writer_.cached(ResultCache::key(ResultCache::Kind::Argument, words, offset), [&] {
    return load_scalars(writer_, s_load_dword, {.base = address_, .immediate = offset}, words);
  });
}

Source Arguments::descriptor(Value entry, uint32_t words) {
  const uint32_t empty_entry = shader_.interface.bound_buffer_count;
  if (const std::optional<uint64_t> index = survey_.constant(entry))
    return load(shader_.entry_offset(static_cast<uint32_t>(std::min<uint64_t>(*index, empty_entry))), words);
  return writer_.cached(ResultCache::key(ResultCache::Kind::Descriptor, words, entry.bits()), [&] {
    Source index = values_.get(entry);
    if (survey_.upper_bound(entry) > empty_entry)
      index = writer_.scalar(s_min_u32, {index, Source::constant(empty_entry)});
    const Source offset = writer_.scalar(s_mul_i32, {index, Source::constant(kEntryBytes)});
    const Address address = {.base = address_, .offset = offset, .immediate = shader_.entry_offset(0)};
    return load_scalars(writer_, s_load_dword, address, words);
  });
}

}  // namespace tepui::rdna::selection

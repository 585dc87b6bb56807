// The kernel's arguments. As many as fit a budget of SGPRs are loaded at the start, in few wide loads. The others are
// loaded where they are needed.
#include <algorithm>
#include <bit>

#include "targets/rdna/selector.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using enum Mnemonic;

constexpr uint32_t kPreloadedWords = 60, kWidestLoad = 16;

}  // namespace

void Selector::load_arguments() {
  std::vector<std::pair<uint32_t, uint32_t>> wanted;  // Offsets, and sizes in words.
  const auto want_entry = [&](Value entry, uint32_t words) {
    if (const auto index = constant(entry))
      wanted.emplace_back(shader_.entry_offset(static_cast<uint32_t>(*index)), words);
  };
  for (const Inst& inst : code_) {
    if (is_intrinsic(inst, Intrinsic::Image)) {
      const auto mnemonic = Mnemonic(parameter(inst, 0));
      want_entry(inst.operand(0), info(mnemonic).format == Format::Mubuf ? 4 : 8);
      if (takes_sampler(mnemonic)) want_entry(inst.operand(1), 4);
    } else if (inst.op == Op::WaveSystemValue && inst.literal(1) - 3 < 3) {
      wanted.emplace_back(shader_.group_counts_offset() + 4 * (inst.literal(1) - 3), 1);
    } else if (is_access(inst.op) || inst.op == Op::WaveAtomic) {
      if (region(inst).space == wave::Space::Buffer) want_entry(inst.operand(0), 4);
      if (const std::optional<uint32_t> offset = push_constant_offset(inst)) wanted.emplace_back(*offset / 4 * 4, 1);
    }
  }
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  uint32_t total = 0;
  std::erase_if(wanted, [&](const auto& each) { return (total += each.second) > kPreloadedWords; });

  for (size_t first = 0, last = 0; first < wanted.size(); first = last) {
    // Descriptors need their alignment within the tuple.
    const uint32_t start = wanted[first].first;
    const auto fits = [&](const auto& each) {
      return each.first - start + 4 * each.second <= 4 * kWidestLoad && (each.second == 1 || start % kEntryBytes == 0);
    };
    while (last < wanted.size() && fits(wanted[last])) ++last;
    const uint32_t words = std::bit_ceil((wanted[last - 1].first - start) / 4 + wanted[last - 1].second);
    const machine::Operand tuple = load_scalars(s_load_dword, {.base = arguments_, .immediate = start}, words).value;
    FixedVector<machine::Operand, kWidestLoad> parts;
    for (uint32_t word = 0, next = static_cast<uint32_t>(first); word < words;) {
      const bool is_wanted = next < last && wanted[next].first == start + 4 * word;
      const Source part = fresh(kScalarBank, is_wanted ? wanted[next++].second : 1);
      if (is_wanted) loaded_arguments_[start + 4 * word] = part;
      parts.push_back(part.value);
      word += part.size;
    }
    function_.append(machine::Opcode::Split, parts, std::span(&tuple, 1));
  }
}

/// Among the arguments, for a load of a push constant at a fixed place.
std::optional<uint32_t> Selector::push_constant_offset(const Inst& inst) const {
  const ir::Access access(inst);
  const std::optional<uint64_t> offset = constant(access.offset);
  if (region(inst).space != wave::Space::PushConstant || !offset) return std::nullopt;
  return std::min(static_cast<uint32_t>(*offset) + access.displacement, region(inst).size);
}

Source Selector::load_scalars(Mnemonic first, Address address, uint32_t words) {
  const Source result = fresh(kScalarBank, words);
  append(opcode_of(first + static_cast<uint32_t>(std::countr_zero(words))), {result}, {address.base, address.offset},
         {.immediate = address.immediate});
  return result;
}

Source Selector::argument(uint32_t offset, uint32_t words) {
  if (const auto loaded = loaded_arguments_.find(offset);
      loaded != loaded_arguments_.end() && loaded->second.size == words)
    return loaded->second;
  return keep(Kept::Argument, words, offset,
              [&] { return load_scalars(s_load_dword, {.base = arguments_, .immediate = offset}, words); });
}

Source Selector::descriptor(Value entry, uint32_t words) {
  const uint32_t count = shader_.interface.bound_buffer_count;
  if (const auto index = constant(entry))
    return argument(shader_.entry_offset(static_cast<uint32_t>(std::min<uint64_t>(*index, count))), words);
  return keep(Kept::Descriptor, words, entry.bits(), [&] {
    Source index = get(entry);
    if (bounds_.of(entry) > count) index = scalar(s_min_u32, {index, Source::constant(count)});
    const Source offset = scalar(s_mul_i32, {index, Source::constant(kEntryBytes)});
    return load_scalars(s_load_dword, {arguments_, offset, shader_.entry_offset(0)}, words);
  });
}

}  // namespace tepui::rdna

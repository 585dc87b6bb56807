#include "cpu/tuning/known_dispatch.hpp"

#include <algorithm>

#include "cpu/workspace.hpp"
#include "ir/wave.hpp"

namespace tepui::cpu {

std::optional<InputWord> input_word_of(const ir::Module& module, const wave::Interface& interface,
                                       const ir::Inst& inst) {
  if (inst.op != ir::Op::WaveLoadConstant || module.shape(inst.type).kind != ir::Kind::Int) return std::nullopt;
  const ir::Access access(inst);
  const std::optional<uint64_t> buffer = module.scalar_bits(access.buffer), offset = module.scalar_bits(access.offset);
  if (!buffer || !offset || access.bytes != kWordBytes) return std::nullopt;

  const uint32_t place = static_cast<uint32_t>(*offset) + access.displacement;
  const wave::Region& region = interface.regions[access.region];
  if (region.space == wave::Space::PushConstant && uint64_t{place} + kWordBytes <= region.size)
    return InputWord{.offset = place};
  if (region.space == wave::Space::Buffer && *buffer < interface.bound_buffer_count)
    return InputWord{.buffer = static_cast<uint32_t>(*buffer), .offset = place};
  return std::nullopt;
}

std::vector<InputWord> input_words(const ir::Module& module, const wave::Interface& interface) {
  // Each dispatch reads them all. A shader that has more is probably reading a table.
  constexpr size_t kMostWords = 96;
  std::vector<InputWord> words;
  for (const ir::Inst& inst : module.functions.front().code) {
    const std::optional<InputWord> word = input_word_of(module, interface, inst);
    if (word && words.size() < kMostWords && std::ranges::find(words, *word) == words.end()) words.push_back(*word);
  }
  return words;
}

}  // namespace tepui::cpu

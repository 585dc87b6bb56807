#include "machine/sparse_bit_sets.hpp"

namespace tepui::machine {

void SparseBitSets::store(uint32_t set, WorkingBitSet& working) {
  Run shared{.first = last_whole_.first};
  Run own{.first = static_cast<uint32_t>(words_.size())};
  working.drain([&](BitWord word) {
    const bool extends_prefix =
        own.count == 0 && shared.count < last_whole_.count && words_[shared.first + shared.count] == word;
    if (extends_prefix) {
      ++shared.count;
    } else {
      words_.push_back(word);
      ++own.count;
    }
  });

  constexpr uint32_t kMostOwnWords = 4;
  if (own.count <= kMostOwnWords) {
    sets_[set] = {.shared = shared, .own = own};
    return;
  }
  // The sets have drifted from the last whole one. This one is made whole, for those that follow to share.
  words_.insert(words_.begin() + own.first, shared.count, BitWord());
  std::copy_n(words_.begin() + shared.first, shared.count, words_.begin() + own.first);
  last_whole_ = {.first = own.first, .count = shared.count + own.count};
  sets_[set] = {.shared = last_whole_};
}

bool SparseBitSets::contains(uint32_t set, uint32_t bit) const {
  const BitWord wanted = BitWord::of_bit(bit);
  const std::span<const BitWord> own = words(sets_[set].own);
  const bool is_before_own = own.empty() || wanted.index < own[0].index;
  const std::span<const BitWord> run = is_before_own ? words(sets_[set].shared) : own;
  const auto word = std::ranges::lower_bound(run, wanted.index, {}, &BitWord::index);
  return word != run.end() && word->index == wanted.index && (word->bits & wanted.bits) != 0;
}

uint32_t SparseBitSets::count(uint32_t set) const {
  uint32_t total = 0;
  for_each_word(set, [&](BitWord word) { total += static_cast<uint32_t>(std::popcount(word.bits)); });
  return total;
}

}  // namespace tepui::machine

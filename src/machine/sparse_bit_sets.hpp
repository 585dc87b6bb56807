// Many bit sets over one wide range, each of which is sparse and much like the one stored before it, as the live-in
// sets of consecutive blocks are. A set is built in a WorkingBitSet, and then stored in SparseBitSets.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace tepui::machine {

/// Bits 64 × index to 64 × index + 63 of a set.
struct BitWord {
  uint32_t index = 0;
  uint64_t bits = 0;

  static BitWord of_bit(uint32_t bit) { return {.index = bit / 64, .bits = uint64_t{1} << bit % 64}; }
  bool operator==(const BitWord&) const = default;
};

/// A dense bit set that is emptied and read in time proportional to what was put in it.
class WorkingBitSet {
 public:
  explicit WorkingBitSet(size_t bit_count) : words_(bit_count / 64 + 1) { touched_.reserve(words_.size()); }

  bool contains(uint32_t bit) const { return (words_[bit / 64] >> bit % 64 & 1) != 0; }
  void insert(BitWord word) {
    if (words_[word.index] == 0) touched_.push_back(word.index);
    words_[word.index] |= word.bits;
  }
  void insert(uint32_t first, uint32_t count) {
    for (uint32_t bit = first; bit < first + count; ++bit) insert(BitWord::of_bit(bit));
  }
  void erase(uint32_t first, uint32_t count) {
    for (uint32_t bit = first; bit < first + count; ++bit) words_[bit / 64] &= ~BitWord::of_bit(bit).bits;
  }

  /// Empties the set, visiting its non-zero words in ascending order.
  template <class Visit>
  void drain(Visit visit) {
    std::ranges::sort(touched_);
    for (uint32_t index : touched_) {
      if (words_[index] != 0) visit(BitWord{.index = index, .bits = words_[index]});
      words_[index] = 0;
    }
    touched_.clear();
  }

 private:
  std::vector<uint64_t> words_;
  std::vector<uint32_t> touched_;  ///< Includes the index of every non-zero word, perhaps more than once.
};

/// A set keeps only its non-zero words, in ascending order. They are a prefix of the last set that was stored whole,
/// and then a few of its own. So thousands of values that are live through thousands of blocks are stored about once.
class SparseBitSets {
 public:
  /// The sets start empty.
  explicit SparseBitSets(size_t set_count) : sets_(set_count) { words_.reserve(set_count); }

  /// Replaces the set with the contents of `working`, which is left empty.
  void store(uint32_t set, WorkingBitSet& working);

  bool contains(uint32_t set, uint32_t bit) const;
  uint32_t count(uint32_t set) const;

  template <class Visit>
  void for_each_word(uint32_t set, Visit visit) const {
    for (const BitWord& word : words(sets_[set].shared)) visit(word);
    for (const BitWord& word : words(sets_[set].own)) visit(word);
  }
  template <class Visit>
  void for_each_bit(uint32_t set, Visit visit) const {
    for_each_word(set, [&](BitWord word) {
      for (uint64_t rest = word.bits; rest != 0; rest &= rest - 1)
        visit(word.index * 64 + static_cast<uint32_t>(std::countr_zero(rest)));
    });
  }
  void add_to(WorkingBitSet& working, uint32_t set) const {
    for_each_word(set, [&](BitWord word) { working.insert(word); });
  }

 private:
  /// A stretch of words_.
  struct Run {
    uint32_t first = 0, count = 0;
  };
  struct Set {
    Run shared, own;
  };

  std::span<const BitWord> words(Run run) const { return {words_.data() + run.first, run.count}; }

  std::vector<Set> sets_;
  std::vector<BitWord> words_;
  Run last_whole_;
};

}  // namespace tepui::machine

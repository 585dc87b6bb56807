// Makes each machine constant once, so that its uses share it.
#pragma once

#include <map>
#include <vector>

#include "targets/x86/selected_code.hpp"

namespace tepui::x86 {

class Constants {
 public:
  explicit Constants(SelectedCode& code) : code_(code) {}

  machine::Value word(machine::RegisterClass register_class, Constant constant);
  machine::Value row(const Row& words);
  /// Its index in SelectedCode::rows.
  uint32_t number_of(const Row& words);

 private:
  static constexpr size_t kFirstTableSize = 128;

  /// The entry of `words_` that holds the constant, or the empty one where it belongs.
  machine::Value& find(machine::RegisterClass register_class, uint64_t payload);
  void grow();

  SelectedCode& code_;
  /// A hash table with linear probing, at most half full. Its size is a power of two.
  std::vector<machine::Value> words_ = std::vector<machine::Value>(kFirstTableSize);
  size_t word_count_ = 0;
  std::map<Row, machine::Value> rows_;
};

}  // namespace tepui::x86

#include "targets/x86/constants.hpp"

#include <bit>
#include <utility>

namespace tepui::x86 {

machine::Value Constants::word(machine::RegisterClass register_class, Constant constant) {
  if (2 * word_count_ > words_.size()) grow();
  const auto payload = std::bit_cast<uint64_t>(constant);
  machine::Value& entry = find(register_class, payload);
  if (!entry) {
    entry = code_.function.add_constant(register_class, payload);
    ++word_count_;
  }
  return entry;
}

machine::Value Constants::row(const Row& words) {
  machine::Value& entry = rows_[words];
  if (!entry) {
    const Constant constant = {.value = static_cast<uint32_t>(code_.rows.size()), .kind = Constant::Row};
    code_.rows.push_back(words);
    entry = code_.function.add_constant(kVector, std::bit_cast<uint64_t>(constant));
  }
  return entry;
}

uint32_t Constants::number_of(const Row& words) {
  const machine::Value constant = row(words);
  return std::bit_cast<Constant>(code_.function.values[constant].payload).value;
}

machine::Value& Constants::find(machine::RegisterClass register_class, uint64_t payload) {
  // Fibonacci hashing: the high bits of the product depend on the whole key.
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t key = payload * 2 + register_class.bank;
  for (uint64_t probe = key * kGoldenRatio >> 32;; ++probe) {
    machine::Value& entry = words_[probe & (words_.size() - 1)];
    if (!entry) return entry;
    const machine::ValueInfo& info = code_.function.values[entry];
    if (info.payload == payload && info.register_class == register_class) return entry;
  }
}

void Constants::grow() {
  constexpr size_t kGrowth = 4;
  const std::vector<machine::Value> old = std::exchange(words_, std::vector<machine::Value>(kGrowth * words_.size()));
  for (const machine::Value value : old) {
    if (!value) continue;
    const machine::ValueInfo& info = code_.function.values[value];
    find(info.register_class, info.payload) = value;
  }
}

}  // namespace tepui::x86

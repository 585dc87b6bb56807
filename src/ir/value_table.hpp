// A hash set of instructions, keyed by what they compute, from which the newest entries can be taken off again.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/code.hpp"

namespace tepui::ir {

/// An instruction that is not in any code yet.
struct Expression {
  Op op;
  Type type;
  Values operands;
  Words literals;
  Flags flags = Flags::None;

  uint32_t hash() const {
    constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
    uint64_t hash = (static_cast<uint64_t>(op) << 32 | type.index()) * kMultiplier;
    for (const Value operand : operands) hash = (hash ^ operand.bits()) * kMultiplier;
    for (const uint32_t literal : literals) hash = (hash ^ literal) * kMultiplier;
    return static_cast<uint32_t>(hash >> 32);
  }

  bool matches(const Inst& inst) const {
    if (op != inst.op || type != inst.type || flags != inst.flags || operands.size() != inst.operand_count ||
        literals.size() != inst.literal_count)
      return false;
    // The hashes agree by now, so it is not worth stopping early, or calling memcmp.
    uint32_t differences = 0;
    for (size_t index = 0; index < operands.size(); ++index)
      differences |= operands[index].bits() ^ inst.operand(index).bits();
    for (size_t index = 0; index < literals.size(); ++index) differences |= literals[index] ^ inst.literal(index);
    return differences == 0;
  }
};

inline Expression expression_of(const Inst& inst) {
  return {inst.op, inst.type, inst.operands(), inst.literals(), inst.flags};
}

class ValueTable {
 public:
  explicit ValueTable(size_t expected_size) : buckets_(2 * expected_size + 2, kEnd) { entries_.reserve(expected_size); }

  /// The newest entry that computes `expression`. The entries are instructions of `code`.
  Value find(const Code& code, const Expression& expression, uint32_t hash) const {
    for (uint32_t at = buckets_[bucket(hash)]; at != kEnd; at = entries_[at].next)
      if (entries_[at].hash == hash && expression.matches(code[entries_[at].value])) return entries_[at].value;
    return {};
  }

  [[gnu::always_inline]] void insert(Value value, uint32_t hash) {
    if (entries_.size() * 2 >= buckets_.size()) grow();
    entries_.push_back({value, hash, buckets_[bucket(hash)]});
    buckets_[bucket(hash)] = static_cast<uint32_t>(entries_.size() - 1);
  }

  size_t size() const { return entries_.size(); }

  void shrink_to(size_t size) {
    for (; entries_.size() > size; entries_.pop_back()) buckets_[bucket(entries_.back().hash)] = entries_.back().next;
  }

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;
  struct Entry {
    Value value;
    uint32_t hash, next;
  };

  size_t bucket(uint32_t hash) const { return (uint64_t{hash} * buckets_.size()) >> 32; }

  [[gnu::noinline]] void grow() {
    buckets_.assign(buckets_.size() * 4, kEnd);
    for (uint32_t at = 0; at < entries_.size(); ++at)
      entries_[at].next = std::exchange(buckets_[bucket(entries_[at].hash)], at);
  }

  std::vector<Entry> entries_;
  std::vector<uint32_t> buckets_;
};

}  // namespace tepui::ir

// Registers, classes, and the p and q of Runeson and Nyström. Sets of registers are bit vectors.
#include <algorithm>
#include <bit>
#include <stdexcept>

#include "support/format.hpp"
#include "tepui/regalloc.hpp"

namespace tepui::regalloc {
namespace {

size_t word_count(size_t bits) { return (bits + 63) / 64; }
void set(std::vector<uint64_t>& bits, Register index) { bits[index / 64] |= uint64_t{1} << index % 64; }

bool contains(const std::vector<uint64_t>& bits, Register index) { return (bits[index / 64] >> index % 64 & 1) != 0; }

/// The most bits of `counted` that lie from `before` below a bit of `at` to `after` above it.
uint32_t most_near(const std::vector<uint64_t>& counted, const std::vector<uint64_t>& at, uint32_t before,
                   uint32_t after, uint32_t count) {
  uint32_t most = 0, in_window = 0;
  for (Register last = 0; last < count && most <= before + after; ++last) {
    in_window += contains(counted, last);
    if (last > before + after) in_window -= contains(counted, last - before - after - 1);
    if (last >= after && contains(at, last - after)) most = std::max(most, in_window);
  }
  return most;
}

uint32_t count_set(const std::vector<uint64_t>& bits) {
  uint32_t count = 0;
  for (uint64_t word : bits) count += static_cast<uint32_t>(std::popcount(word));
  return count;
}

}  // namespace

RegisterSet::RegisterSet(uint32_t count, std::span<const std::pair<Register, Register>> conflicts)
    : conflicts_(count), has_conflicts_(!conflicts.empty()) {
  for (const auto& [a, b] : conflicts) {
    conflicts_.at(a).push_back(b);
    conflicts_.at(b).push_back(a);
  }
}

Class RegisterSet::add_class(std::span<const Register> members) {
  Bits bits(word_count(conflicts_.size()));
  for (Register member : members) {
    if (member >= conflicts_.size()) throw std::out_of_range(format("there is no register {}", member));
    set(bits, member);
  }
  return add(1, std::move(bits));
}

Class RegisterSet::add_tuple_class(uint32_t size, uint32_t alignment) {
  if (size == 0 || alignment == 0 || size > conflicts_.size())
    throw std::out_of_range(format("there is no tuple of {} registers aligned to {}", size, alignment));
  Bits bits(word_count(conflicts_.size()));
  for (size_t first = 0; first + size <= conflicts_.size(); first += alignment) set(bits, static_cast<Register>(first));
  return add(size, std::move(bits));
}

Class RegisterSet::add(uint32_t size, Bits members) {
  const uint32_t p = count_set(members);
  ClassInfo& added = classes_.emplace_back(ClassInfo{size, p, std::move(members), {}});
  for (ClassInfo& other : classes_) {
    added.q.push_back(most_blocked(added, other));
    if (&other != &added) other.q.push_back(most_blocked(other, added));
  }
  return static_cast<Class>(classes_.size() - 1);
}

uint32_t RegisterSet::most_blocked(const ClassInfo& of, const ClassInfo& by) const {
  if (!has_conflicts_) return most_near(of.members, by.members, of.size - 1, by.size - 1, count());
  uint32_t most = 0;
  Bits bits(by.members.size());
  for (Register member = 0; member < conflicts_.size(); ++member) {
    if (!contains(by.members, member)) continue;
    std::ranges::fill(bits, 0);
    block(bits, member, by.size);
    keep_unblocked_members(bits, of);
    most = std::max(most, of.p - count_set(bits));
  }
  return most;
}

void RegisterSet::keep_unblocked_members(Bits& blocked, const ClassInfo& of) {
  // A blocked register also blocks the tuples that start up to size - 1 below it.
  for (uint32_t spread = 1; spread < of.size; ++spread)
    for (size_t i = 0; i < blocked.size(); ++i)
      blocked[i] |= blocked[i] >> 1 | (i + 1 < blocked.size() ? blocked[i + 1] << 63 : 0);
  for (size_t i = 0; i < blocked.size(); ++i) blocked[i] = of.members[i] & ~blocked[i];
}

}  // namespace tepui::regalloc

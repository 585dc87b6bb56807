// Registers, classes, and the p and q of Runeson and Nyström, which colour.cpp explains. A set of registers, or of the
// tuples that start at them, is a bit vector.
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

struct Tuples {
  uint64_t size, alignment;
};

/// The most tuples of one class that a tuple of another can overlap, in a file of `count` registers.
uint32_t most_overlapped(Tuples of, Tuples by, uint64_t count) {
  // Clear of the bottom of the file, the numbers repeat with the period of the two alignments.
  const uint64_t last_to_try = std::min(count - by.size, of.size + of.alignment * by.alignment);
  uint64_t most = 0;
  for (uint64_t first = 0; first <= last_to_try; first += by.alignment) {
    // The tuples that overlap this one start at the multiples of their alignment between these two.
    const uint64_t lowest = first - std::min(first, of.size - 1);
    const uint64_t highest = std::min(first + by.size - 1, count - of.size);
    const uint64_t starts_below_lowest = (lowest + of.alignment - 1) / of.alignment;
    const uint64_t starts_up_to_highest = highest / of.alignment + 1;
    most = std::max(most, starts_up_to_highest - starts_below_lowest);
  }
  return static_cast<uint32_t>(most);
}

uint32_t count_set(const std::vector<uint64_t>& bits) {
  uint32_t count = 0;
  for (uint64_t word : bits) count += static_cast<uint32_t>(std::popcount(word));
  return count;
}

}  // namespace

RegisterSet::RegisterSet(uint32_t count, std::span<const std::pair<Register, Register>> conflicts)
    : count_(count), conflicts_(conflicts.empty() ? 0 : count) {
  for (const auto& [a, b] : conflicts) {
    conflicts_.at(a).push_back(b);
    conflicts_.at(b).push_back(a);
  }
}

Class RegisterSet::add_class(std::span<const Register> members) {
  Bits bits(word_count(count_));
  for (Register member : members) {
    if (member >= count_) throw std::out_of_range(format("there is no register {}", member));
    set(bits, member);
  }
  return add(/*size=*/1, /*alignment=*/std::nullopt, std::move(bits));
}

Class RegisterSet::add_tuple_class(uint32_t size, uint32_t alignment) {
  if (size == 0 || alignment == 0 || size > count_)
    throw std::out_of_range(format("there is no tuple of {} registers aligned to {}", size, alignment));
  Bits bits(word_count(count_));
  size_t first = 0;
  for (size_t index = 0; index < bits.size(); ++index) {
    const size_t end = std::min<size_t>(64 * (index + 1), count_ - size + 1);
    uint64_t word = 0;
    for (; first < end; first += alignment) word |= uint64_t{1} << first % 64;
    bits[index] = word;
  }
  return add(size, alignment, std::move(bits));
}

Class RegisterSet::add(uint32_t size, std::optional<uint32_t> alignment, Bits members) {
  const uint32_t p = count_set(members);
  ClassInfo& added =
      classes_.emplace_back(ClassInfo{.size = size, .p = p, .alignment = alignment, .members = std::move(members)});
  for (ClassInfo& other : classes_) {
    added.q.push_back(most_blocked(added, other));
    if (&other != &added) other.q.push_back(most_blocked(other, added));
  }
  return static_cast<Class>(classes_.size() - 1);
}

uint32_t RegisterSet::most_blocked(const ClassInfo& of, const ClassInfo& by) const {
  if (conflicts_.empty() && of.alignment && by.alignment)
    return most_overlapped({.size = of.size, .alignment = *of.alignment}, {.size = by.size, .alignment = *by.alignment},
                           count_);

  // Irregular registers have no formula, so each member is tried.
  uint32_t most = 0;
  Bits bits(by.members.size());
  for (Register member = 0; member < count_; ++member) {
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
  for (uint32_t spread = 1; spread < of.size; ++spread) {
    for (size_t i = 0; i < blocked.size(); ++i) {
      const uint64_t from_next_word = i + 1 < blocked.size() ? blocked[i + 1] << 63 : 0;
      blocked[i] |= blocked[i] >> 1 | from_next_word;
    }
  }
  for (size_t i = 0; i < blocked.size(); ++i) blocked[i] = of.members[i] & ~blocked[i];
}

}  // namespace tepui::regalloc

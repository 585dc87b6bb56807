// The allocator's handle for what it gives registers to, and sets of those.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "machine/function.hpp"

namespace tepui::machine {

/// A value of one bank, or after spilling one stay of a value in a register.
using Name = Handle<struct NameTag>;

/// Inserts, erases and tests in constant time. Members are in the order of their insertion until one is erased.
class NameSet {
 public:
  explicit NameSet(size_t name_count) : index_(name_count, kNone) {
    constexpr size_t kUsualSize = 64;
    members_.reserve(std::min(name_count, kUsualSize));
  }

  bool contains(Name name) const { return index_[name] != kNone; }
  bool empty() const { return members_.empty(); }
  size_t size() const { return members_.size(); }
  std::span<const Name> members() const { return members_; }
  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }

  /// The name must not be a member.
  void insert(Name name) {
    index_[name] = static_cast<uint32_t>(members_.size());
    members_.push_back(name);
  }
  /// The name must be a member. The last member takes its place.
  void erase(Name name) {
    const Name last = members_.back();
    members_[index_[name]] = last;
    index_[last] = index_[name];
    index_[name] = kNone;
    members_.pop_back();
  }
  void clear() {
    for (Name name : members_) index_[name] = kNone;
    members_.clear();
  }

 private:
  Table<Name, uint32_t> index_;  ///< In members_.
  std::vector<Name> members_;
};

}  // namespace tepui::machine

// Assignment's picture of the registers at one point: which names are live, and where each one is.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "machine/bank_view.hpp"

namespace tepui::machine {

/// Several names may hold one register, where a copy has left them equal.
class RegisterFile {
 public:
  RegisterFile(const BankView& view, uint32_t register_count)
      : view_(view),
        register_count_(register_count),
        live_(view.names.size()),
        first_register_(view.names.size(), kNone) {}

  uint32_t register_count() const { return register_count_; }
  const NameSet& live() const { return live_; }
  bool is_live(Name name) const { return live_.contains(name); }
  bool is_free(uint32_t index) const { return holder_counts_[index] == 0; }

  /// Where the name is. For one that is not live, where it last was.
  uint32_t register_of(Name name) const { return first_register_[name]; }
  /// Records where a name is without holding the registers for it, because it is read there and then dead.
  void note_register(Name name, uint32_t first) { first_register_[name] = first; }

  /// Whether the registers from `first` on, which may be kNone, are free and of the name's class.
  bool has_room(Name name, uint32_t first) const {
    const NameInfo& info = view_.names[name];
    if (first == kNone || first + info.size > register_count_) return false;
    const bool is_aligned = (first & (info.alignment - 1U)) == 0;
    if (!is_aligned) return false;
    for (uint32_t i = first; i < first + info.size; ++i)
      if (!is_free(i)) return false;
    return true;
  }

  void occupy(Name name, uint32_t first) {
    first_register_[name] = first;
    live_.insert(name);
    for (uint16_t& count : holder_counts_of(name)) ++count;
  }
  void release(Name name) {
    live_.erase(name);
    for (uint16_t& count : holder_counts_of(name)) --count;
  }
  void release_all() {
    live_.clear();
    std::fill_n(holder_counts_.begin(), register_count_, 0);
  }

 private:
  static constexpr size_t kLargestBank = 256;

  std::span<uint16_t> holder_counts_of(Name name) {
    return {&holder_counts_[first_register_[name]], view_.names[name].size};
  }

  const BankView& view_;
  uint32_t register_count_;
  NameSet live_;
  Table<Name, uint32_t> first_register_;
  std::array<uint16_t, kLargestBank> holder_counts_{};
};

}  // namespace tepui::machine

#include "machine/packing.hpp"

#include <algorithm>
#include <vector>

namespace tepui::machine {
namespace {

enum class Strategy { KeepPresent, MoveBlockers, Repack };

class Packer {
 public:
  Packer(std::span<PackedItem> items, uint32_t register_count) : taken_(register_count) {
    for (PackedItem& item : items) order_.push_back(&item);
    std::ranges::stable_sort(order_, std::greater<>(), [](const PackedItem* item) {
      return std::tuple(item->phases == PackedItem::Throughout, item->alignment, item->size);
    });
  }

  bool attempt(Strategy strategy) {
    std::ranges::fill(taken_, 0);
    for (PackedItem* item : order_) {
      item->first_register = kNone;
      if (item->is_fixed) take(*item, item->wish);
    }
    if (strategy == Strategy::MoveBlockers) {
      for (PackedItem* item : order_)
        if (item->is_new && !place_at(*item, item->wish) && !place_anywhere(*item)) return false;
    }
    if (strategy != Strategy::Repack) {
      for (const bool is_new : {false, true})
        for (PackedItem* item : order_)
          if (item->is_new == is_new) place_at(*item, item->wish);
    }
    return std::ranges::all_of(order_, [&](PackedItem* item) { return place_anywhere(*item); });
  }

 private:
  void take(PackedItem& item, uint32_t first) {
    item.first_register = first;
    for (uint32_t i = first; i < first + item.size; ++i) taken_[i] |= item.phases;
  }

  bool place_at(PackedItem& item, uint32_t first) {
    if (item.first_register != kNone) return true;
    if (first == kNone || first % item.alignment != 0 || first + item.size > taken_.size()) return false;
    for (uint32_t i = first; i < first + item.size; ++i)
      if ((taken_[i] & item.phases) != 0) return false;
    take(item, first);
    return true;
  }

  /// Items of one phase go from the top, so that both phases can use all that the others leave.
  bool place_anywhere(PackedItem& item) {
    const auto count = static_cast<uint32_t>(taken_.size());
    for (uint32_t i = 0; i < count; ++i)
      if (place_at(item, item.phases == PackedItem::Throughout ? i : count - 1 - i)) return true;
    return false;
  }

  std::vector<uint8_t> taken_;
  std::vector<PackedItem*> order_;
};

}  // namespace

bool pack(std::span<PackedItem> items, uint32_t register_count) {
  Packer packer(items, register_count);
  return packer.attempt(Strategy::KeepPresent) || packer.attempt(Strategy::MoveBlockers) ||
         packer.attempt(Strategy::Repack);
}

}  // namespace tepui::machine

#include "machine/packing.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

namespace tepui::machine {
namespace {

/// Each strategy starts afresh, and they are in order of how much they are likely to move.
class Packer {
 public:
  Packer(std::span<PackedItem> items, uint32_t register_count) : taken_in_(register_count) {
    for (PackedItem& item : items) hardest_first_.push_back(&item);
    std::ranges::stable_sort(hardest_first_, std::greater<>(), [](const PackedItem* item) {
      return std::tuple(item->phases == PackedItem::Throughout, item->alignment, item->size);
    });
  }

  /// The present items stay where they can, and the new ones fill the holes.
  bool keep_present_items() {
    start_with_fixed_items();
    grant_wishes(/*is_new=*/false);
    grant_wishes(/*is_new=*/true);
    return place_the_rest();
  }

  /// The new items choose first, and the present ones that were in their way move.
  bool move_blockers() {
    start_with_fixed_items();
    for (PackedItem* item : hardest_first_)
      if (item->is_new && !is_placed(*item) && !try_place(*item, item->wish) && !place_anywhere(*item)) return false;
    grant_wishes(/*is_new=*/false);
    return place_the_rest();
  }

  bool repack() {
    start_with_fixed_items();
    return place_the_rest();
  }

 private:
  static bool is_placed(const PackedItem& item) { return item.first_register != kNone; }

  void start_with_fixed_items() {
    std::ranges::fill(taken_in_, 0);
    for (PackedItem* item : hardest_first_) {
      item->first_register = kNone;
      if (item->is_fixed) place(*item, item->wish);
    }
  }

  void grant_wishes(bool is_new) {
    for (PackedItem* item : hardest_first_)
      if (item->is_new == is_new && !is_placed(*item)) try_place(*item, item->wish);
  }

  bool place_the_rest() {
    for (PackedItem* item : hardest_first_)
      if (!is_placed(*item) && !place_anywhere(*item)) return false;
    return true;
  }

  void place(PackedItem& item, uint32_t first) {
    item.first_register = first;
    for (uint32_t i = first; i < first + item.size; ++i) taken_in_[i] |= item.phases;
  }

  bool try_place(PackedItem& item, uint32_t first) {
    if (first == kNone || first % item.alignment != 0 || first + item.size > taken_in_.size()) return false;
    for (uint32_t i = first; i < first + item.size; ++i)
      if ((taken_in_[i] & item.phases) != 0) return false;
    place(item, first);
    return true;
  }

  /// Items that are held throughout go from the bottom, and the others from the top. So the items of each phase can use
  /// all the room that the first kind leaves.
  bool place_anywhere(PackedItem& item) {
    const auto count = static_cast<uint32_t>(taken_in_.size());
    const bool from_bottom = item.phases == PackedItem::Throughout;
    for (uint32_t i = 0; i < count; ++i)
      if (try_place(item, from_bottom ? i : count - 1 - i)) return true;
    return false;
  }

  std::vector<uint8_t> taken_in_;  ///< For each register, the phases in which it is taken.
  std::vector<PackedItem*> hardest_first_;
};

}  // namespace

bool pack(std::span<PackedItem> items, uint32_t register_count) {
  Packer packer(items, register_count);
  return packer.keep_present_items() || packer.move_blockers() || packer.repack();
}

}  // namespace tepui::machine

// Sorts primitives and clears by the tiles that they may touch, and keeps their order.
//
// A small one is listed in each of its tiles. A large one is listed once for its layer, and each tile looks through
// those. So the memory is in proportion to the primitives, however large they are.
#pragma once

#include <compare>
#include <vector>

#include "runtime/render/renderer.hpp"

namespace tepui::runtime::render {

/// A primitive of a batch, or a clear. They compare in the order in which they were given.
struct Binned {
  uint32_t command = 0, primitive = 0;

  auto operator<=>(const Binned&) const = default;
};

struct TilePlace {
  uint32_t layer = 0, x = 0, y = 0;  ///< In tiles.
};

class Bins {
 public:
  /// Empties them. All bounds will lie within `area`.
  void reset(const graphics::Rectangle& area);
  /// They must come in order.
  void add(Binned entry, uint32_t layer, const graphics::Rectangle& bounds);
  /// After the last add(): each tile that may have something, once.
  std::span<const TilePlace> close();

  /// Replaces `entries` by those of the tile, and returns the part of it that they can touch. Any threads may call it.
  graphics::Rectangle collect(TilePlace place, std::vector<Binned>& entries) const;

 private:
  struct Bin {
    std::vector<Binned> entries;
    graphics::Rectangle bounds;  ///< Of all the entries.
  };
  struct Large {
    Binned entry;
    graphics::Rectangle bounds;
  };
  struct Layer {
    std::vector<Bin> bins;  ///< Empty until the layer has a small entry.
    std::vector<Large> large;
  };

  size_t index_of(uint32_t x, uint32_t y) const { return size_t{y} * columns_ + x; }

  uint32_t columns_ = 0, rows_ = 0;
  std::vector<Layer> layers_;
  std::vector<TilePlace> places_;
};

}  // namespace tepui::runtime::render

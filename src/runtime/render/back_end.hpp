// Draws one tile: finds the blocks that each of its primitives covers, and has the fragment stage shade them in order.
#pragma once

#include <variant>

#include "runtime/render/bins.hpp"
#include "runtime/render/front_end.hpp"
#include "runtime/render/tile.hpp"

namespace tepui::runtime::render {

using Command = std::variant<Batch, Clear>;

/// Each thread has one.
class BackEnd {
 public:
  void draw_tile(const Target& target, std::span<const Command> commands, const Bins& bins, TilePlace place,
                 Counters& counters);

 private:
  /// Shades the runs so far, which are of this batch. Returns the samples that the fragment stage counted.
  uint64_t shade(const Batch& batch, TilePlace place);

  Tile tile_;
  std::vector<Binned> entries_;
  std::vector<cpu::stages::Run> runs_;
  std::vector<cpu::stages::Block> blocks_;
};

}  // namespace tepui::runtime::render

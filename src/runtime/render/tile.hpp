// One thread's copy of a tile of the attachments, in the form that the fragment stage reads: see
// cpu::stages::tile_index().
//
// An attachment is copied in when it is first needed, unless a clear covers it, and copied back if it may have changed.
// One that is only cleared is never held at all.
#pragma once

#include "runtime/render/arena.hpp"
#include "runtime/render/renderer.hpp"

namespace tepui::runtime::render {

class Tile {
 public:
  /// `region` lies within one tile, and holds all the pixels that will be touched.
  void begin(const Target& target, uint32_t layer, const graphics::Rectangle& region);
  void clear(const Clear& clear);
  /// Gives the words of the attachments that a bit of `used` names.
  const std::array<std::span<uint32_t>, cpu::stages::kAttachments>& open(uint32_t used, uint32_t written);
  void finish();

 private:
  enum class Direction : uint8_t { In, Out };

  /// Where a row of the region lies in memory.
  std::span<std::byte> row_of(uint32_t attachment, uint32_t sample, int32_t y) const;
  void hold(uint32_t attachment);
  void fill_words(uint32_t attachment);
  void fill_texels(uint32_t attachment) const;
  void copy(uint32_t attachment, Direction direction);

  const Target* target_ = nullptr;
  uint32_t layer_ = 0;
  graphics::Rectangle region_;
  // These have a bit for each attachment.
  uint32_t held_ = 0, changed_ = 0;
  uint32_t awaits_clear_ = 0;  ///< All of the region is to become its `clear_texels_`, which has not been written yet.
  std::array<decltype(Clear::texel), cpu::stages::kAttachments> clear_texels_;
  std::array<std::span<uint32_t>, cpu::stages::kAttachments> words_;
  Arena arena_;
};

}  // namespace tepui::runtime::render

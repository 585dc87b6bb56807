#include "runtime/render/tile.hpp"

namespace tepui::runtime::render {
namespace {

using cpu::stages::tile_index;

uint32_t words_in_texel(const Surface& surface) {
  return std::max<uint32_t>(layout_of(surface.format).bytes() / sizeof(uint32_t), 1);
}

/// One row of one sample of a tile.
struct TileRow {
  uint32_t* first;  ///< The first word of its first pixel.
  size_t block_words;

  /// `x` counts from the tile's left edge. The next word of the texel is kLanes further.
  uint32_t* at(uint32_t x) const { return first + x / cpu::stages::kBlockWidth * block_words + (x & 1) + (x & 2) * 2; }
};

TileRow tile_row(std::span<uint32_t> words, uint32_t y, uint32_t sample, uint32_t samples, uint32_t texel_words) {
  const uint32_t block = y % cpu::stages::kTileSize / cpu::stages::kBlockHeight * cpu::stages::kBlocksInRow;
  return {.first = &words[tile_index(block, sample, 0, samples, texel_words) + y % 2 * 2],
          .block_words = tile_index(1, 0, 0, samples, texel_words)};
}

/// `texels` are those from the tile's left edge.
template <size_t kBytes, bool kIsIn>
void copy_row(TileRow row, std::byte* texels, uint32_t x, uint32_t end) {
  constexpr size_t kWordBytes = std::min(kBytes, sizeof(uint32_t));
  const auto move = [](uint32_t* word, std::byte* memory, size_t bytes) {
    if constexpr (kIsIn)
      std::memcpy(word, memory, bytes);
    else
      std::memcpy(memory, word, bytes);
  };
  const auto move_texel = [&](uint32_t column) {
    if constexpr (kIsIn && kBytes < sizeof(uint32_t)) *row.at(column) = 0;
    for (size_t word = 0; word < kBytes / kWordBytes; ++word)
      move(row.at(column) + word * cpu::stages::kLanes, texels + column * kBytes + word * kWordBytes, kWordBytes);
  };
  if constexpr (kBytes == sizeof(uint32_t)) {
    // Two pixels side by side in a quad are side by side in the tile too.
    for (; x < end && x % cpu::stages::kBlockWidth != 0; ++x) move_texel(x);
    for (uint32_t* block = row.at(x); x + cpu::stages::kBlockWidth <= end;
         x += cpu::stages::kBlockWidth, block += row.block_words) {
      move(block, texels + x * kBytes, 2 * kBytes);
      move(block + 4, texels + (x + 2) * kBytes, 2 * kBytes);
    }
  }
  for (; x < end; ++x) move_texel(x);
}

using RowCopier = void (*)(TileRow, std::byte*, uint32_t, uint32_t);

/// By the logarithm of a texel's bytes.
template <bool kIsIn>
constexpr RowCopier kRowCopiers[] = {copy_row<1, kIsIn>, copy_row<2, kIsIn>, copy_row<4, kIsIn>, copy_row<8, kIsIn>,
                                     copy_row<16, kIsIn>};

}  // namespace

void Tile::begin(const Target& target, uint32_t layer, const graphics::Rectangle& region) {
  target_ = &target;
  layer_ = layer;
  region_ = region;
  held_ = 0;
  changed_ = 0;
  words_ = {};
  arena_.reset();
}

void Tile::allocate(uint32_t attachment) {
  const uint32_t texel_words = words_in_texel(target_->attachments[attachment]);
  words_[attachment] =
      arena_.take<uint32_t>(tile_index(cpu::stages::kBlocksInTile, 0, 0, target_->samples, texel_words));
  held_ |= 1U << attachment;
}

void Tile::copy(uint32_t attachment, Direction direction) {
  const Surface& surface = target_->attachments[attachment];
  const uint32_t bytes = layout_of(surface.format).bytes();
  const uint32_t texel_words = words_in_texel(surface);
  const RowCopier copier =
      (direction == Direction::In ? kRowCopiers<true> : kRowCopiers<false>)[std::countr_zero(bytes)];
  const uint32_t tile_left = region_.left / cpu::stages::kTileSize * cpu::stages::kTileSize;
  for (uint32_t sample = 0; sample < target_->samples; ++sample) {
    std::byte* const plane =
        surface.texels + layer_ * surface.layer_bytes + sample * surface.sample_bytes + size_t{tile_left} * bytes;
    for (int32_t y = region_.top; y < region_.bottom; ++y)
      copier(tile_row(words_[attachment], y, sample, target_->samples, texel_words), plane + y * surface.row_bytes,
             region_.left - tile_left, region_.right - tile_left);
  }
}

const std::array<std::span<uint32_t>, cpu::stages::kAttachments>& Tile::open(uint32_t used, uint32_t written) {
  for (uint32_t missing = (used | written) & ~held_; missing != 0; missing &= missing - 1) {
    const uint32_t attachment = std::countr_zero(missing);
    // The code checks its accesses, so one that is not attached can be left empty.
    if (target_->attachments[attachment].texels == nullptr) continue;
    allocate(attachment);
    copy(attachment, Direction::In);
  }
  changed_ |= written & held_;
  return words_;
}

void Tile::clear(const Clear& clear) {
  const graphics::Rectangle part = intersection(clear.area, region_);
  if (part.is_empty()) return;
  const uint32_t bit = 1U << clear.attachment;
  if (part == region_ && (held_ & bit) == 0) allocate(clear.attachment);
  const std::span<uint32_t> words = open(bit, bit)[clear.attachment];
  const uint32_t texel_words = words_in_texel(target_->attachments[clear.attachment]);
  if (part == region_) {  // What lies outside the region is never copied back.
    const auto first_word_of_row = [&](uint32_t y) {
      return tile_index(y / cpu::stages::kBlockHeight * cpu::stages::kBlocksInRow, 0, 0, target_->samples, texel_words);
    };
    const uint32_t end = first_word_of_row((part.bottom - 1) % cpu::stages::kTileSize + cpu::stages::kBlockHeight);
    for (uint32_t at = first_word_of_row(part.top % cpu::stages::kTileSize); at < end; at += cpu::stages::kLanes)
      std::fill_n(&words[at], cpu::stages::kLanes, uint32_t{clear.texel[at / cpu::stages::kLanes & (texel_words - 1)]});
    return;
  }
  for (uint32_t sample = 0; sample < target_->samples; ++sample) {
    for (int32_t y = part.top; y < part.bottom; ++y) {
      const TileRow row = tile_row(words, y, sample, target_->samples, texel_words);
      for (int32_t x = part.left; x < part.right; ++x)
        for (size_t word = 0; word < texel_words; ++word)
          row.at(x % cpu::stages::kTileSize)[word * cpu::stages::kLanes] = clear.texel[word];
    }
  }
}

void Tile::finish() {
  for (; changed_ != 0; changed_ &= changed_ - 1) copy(std::countr_zero(changed_), Direction::Out);
}

}  // namespace tepui::runtime::render

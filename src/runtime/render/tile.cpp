#include "runtime/render/tile.hpp"

#include <emmintrin.h>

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
      auto* const in_memory = reinterpret_cast<__m128i*>(texels + x * kBytes);
      auto *const left = reinterpret_cast<__m128i*>(block), *const right = reinterpret_cast<__m128i*>(block + 4);
      if constexpr (kIsIn) {
        const __m128i four = _mm_loadu_si128(in_memory);
        _mm_storeu_si64(left, four);
        _mm_storeu_si64(right, _mm_unpackhi_epi64(four, four));
      } else {
        _mm_storeu_si128(in_memory, _mm_unpacklo_epi64(_mm_loadu_si64(left), _mm_loadu_si64(right)));
      }
    }
  }
  for (; x < end; ++x) move_texel(x);
}

/// The rows of a tile lie far apart, so the processor does not see the next one coming.
constexpr int32_t kRowsFetchedAhead = 6;

void fetch_ahead(std::span<const std::byte> row) {
  constexpr size_t kCacheLine = 64;
  for (size_t at = 0; at < row.size(); at += kCacheLine) {
#ifdef __GNUC__
    __builtin_prefetch(&row[at]);  // g++ 12 may refuse the intrinsic at -O0.
#else
    _mm_prefetch(reinterpret_cast<const char*>(&row[at]), _MM_HINT_T0);
#endif
  }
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
  awaits_clear_ = 0;
  words_ = {};
  arena_.reset();
}

std::span<std::byte> Tile::row_of(uint32_t attachment, uint32_t sample, int32_t y) const {
  const Surface& surface = target_->attachments[attachment];
  const size_t bytes = layout_of(surface.format).bytes();
  return {surface.texels + layer_ * surface.layer_bytes + sample * surface.sample_bytes + y * surface.row_bytes +
              region_.left * bytes,
          (region_.right - region_.left) * bytes};
}

void Tile::copy(uint32_t attachment, Direction direction) {
  const Surface& surface = target_->attachments[attachment];
  const uint32_t bytes = layout_of(surface.format).bytes();
  const uint32_t texel_words = words_in_texel(surface);
  const RowCopier copier =
      (direction == Direction::In ? kRowCopiers<true> : kRowCopiers<false>)[std::countr_zero(bytes)];
  const uint32_t first = region_.left % cpu::stages::kTileSize, end = first + (region_.right - region_.left);
  for (uint32_t sample = 0; sample < target_->samples; ++sample) {
    const std::span<std::byte> top_row = row_of(attachment, sample, region_.top);
    std::byte* row = top_row.data();
    for (int32_t y = region_.top; y < region_.bottom; ++y, row += surface.row_bytes) {
      if (y + kRowsFetchedAhead < region_.bottom)
        fetch_ahead({row + kRowsFetchedAhead * surface.row_bytes, top_row.size()});
      copier(tile_row(words_[attachment], y, sample, target_->samples, texel_words), row - size_t{first} * bytes, first,
             end);
    }
  }
}

/// What lies outside the region is never copied back, so whole rows of blocks are filled.
void Tile::fill_words(uint32_t attachment) {
  const uint32_t texel_words = words_in_texel(target_->attachments[attachment]);
  const auto first_word_of_row = [&](uint32_t y) {
    return tile_index(y / cpu::stages::kBlockHeight * cpu::stages::kBlocksInRow, 0, 0, target_->samples, texel_words);
  };
  const uint32_t end = first_word_of_row((region_.bottom - 1) % cpu::stages::kTileSize + cpu::stages::kBlockHeight);
  const auto texel = clear_texels_[attachment];
  for (uint32_t at = first_word_of_row(region_.top % cpu::stages::kTileSize); at < end; at += cpu::stages::kLanes)
    std::fill_n(&words_[attachment][at], cpu::stages::kLanes, texel[at / cpu::stages::kLanes & (texel_words - 1)]);
}

void Tile::fill_texels(uint32_t attachment) const {
  const Surface& surface = target_->attachments[attachment];
  const size_t bytes = layout_of(surface.format).bytes();
  std::array<std::byte, cpu::stages::kTileSize * sizeof(Clear::texel)> texels;
  std::memcpy(texels.data(), clear_texels_[attachment].data(), bytes);
  for (size_t filled = bytes; filled < cpu::stages::kTileSize * bytes; filled *= 2)
    std::memcpy(&texels[filled], texels.data(), filled);
  for (uint32_t sample = 0; sample < target_->samples; ++sample) {
    const std::span<std::byte> top_row = row_of(attachment, sample, region_.top);
    for (int32_t down = 0; down < region_.bottom - region_.top; ++down)
      std::memcpy(top_row.data() + down * surface.row_bytes, texels.data(), top_row.size());
  }
}

void Tile::hold(uint32_t attachment) {
  const uint32_t bit = 1U << attachment;
  const uint32_t texel_words = words_in_texel(target_->attachments[attachment]);
  if (words_[attachment].empty())
    words_[attachment] =
        arena_.take<uint32_t>(tile_index(cpu::stages::kBlocksInTile, 0, 0, target_->samples, texel_words));
  if ((awaits_clear_ & bit) != 0) {
    fill_words(attachment);
    changed_ |= bit;
  } else {
    copy(attachment, Direction::In);
  }
  held_ |= bit;
  awaits_clear_ &= ~bit;
}

const std::array<std::span<uint32_t>, cpu::stages::kAttachments>& Tile::open(uint32_t used, uint32_t written) {
  for (uint32_t missing = (used | written) & ~held_; missing != 0; missing &= missing - 1) {
    const uint32_t attachment = std::countr_zero(missing);
    // The code checks its accesses, so one that is not attached can be left empty.
    if (target_->attachments[attachment].texels != nullptr) hold(attachment);
  }
  changed_ |= written & held_;
  return words_;
}

void Tile::clear(const Clear& clear) {
  const graphics::Rectangle part = intersection(clear.area, region_);
  if (part.is_empty()) return;
  const uint32_t bit = 1U << clear.attachment;
  if (part == region_) {
    clear_texels_[clear.attachment] = clear.texel;
    awaits_clear_ |= bit;
    held_ &= ~bit;
    changed_ &= ~bit;
    return;
  }
  const std::span<uint32_t> words = open(bit, bit)[clear.attachment];
  const uint32_t texel_words = words_in_texel(target_->attachments[clear.attachment]);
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
  for (; awaits_clear_ != 0; awaits_clear_ &= awaits_clear_ - 1) fill_texels(std::countr_zero(awaits_clear_));
}

}  // namespace tepui::runtime::render

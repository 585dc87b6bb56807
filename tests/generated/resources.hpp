// The resources that operations name in their text. Every program that has one has the same.
#pragma once

#include <cstdint>

namespace tepui::generated {

/// `lists` is an array of buffers, each a word `strays` and then `items[]`. See count_stray_descriptors() for `strays`.
inline constexpr uint32_t kListsBinding = 7;
inline constexpr uint32_t kListCount = 2;
constexpr uint32_t list_length(uint32_t list) { return 4 + 5 * list; }
constexpr uint32_t list_item(uint32_t list, uint32_t index) { return 1000 * list + 17 * index + 3; }

/// `gate` is the word that loops wait on. The shader never writes it.
inline constexpr uint32_t kGateBinding = 8;

/// `planes` is an array of storage images. Invocation i owns the texel (i % kPlaneRow, i / kPlaneRow) of each.
inline constexpr uint32_t kPlanesBinding = 9;
inline constexpr uint32_t kPlaneCount = 3;
inline constexpr uint32_t kPlaneRow = 16;
constexpr uint32_t plane_width(uint32_t plane) { return kPlaneRow + plane; }
constexpr uint32_t plane_height(uint32_t plane) { return 6 + 2 * plane; }

/// `pictures` is an array of square sampled images, which repeat and are not filtered.
inline constexpr uint32_t kPicturesBinding = 10;
inline constexpr uint32_t kPictureCount = 2;
inline constexpr uint32_t kPictureLevels = 2;
constexpr uint32_t picture_side(uint32_t level) { return 8 >> level; }
constexpr uint32_t picture_texel(uint32_t picture, uint32_t level, uint32_t x, uint32_t y) {
  return 5000 * picture + 300 * level + 16 * (y % picture_side(level)) + x % picture_side(level);
}

}  // namespace tepui::generated

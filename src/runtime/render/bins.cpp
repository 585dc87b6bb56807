#include "runtime/render/bins.hpp"

namespace tepui::runtime::render {
namespace {

/// A primitive whose bounds touch more tiles is large.
constexpr int32_t kMostTilesOfSmall = 16;
constexpr auto kTilePixels = static_cast<int32_t>(cpu::stages::kTileSize);

graphics::Rectangle tiles_under(const graphics::Rectangle& pixels) {
  return {.left = pixels.left / kTilePixels,
          .top = pixels.top / kTilePixels,
          .right = (pixels.right + kTilePixels - 1) / kTilePixels,
          .bottom = (pixels.bottom + kTilePixels - 1) / kTilePixels};
}

/// `a` may be empty.
graphics::Rectangle around(const graphics::Rectangle& a, const graphics::Rectangle& b) {
  if (a.is_empty()) return b;
  return {.left = std::min(a.left, b.left),
          .top = std::min(a.top, b.top),
          .right = std::max(a.right, b.right),
          .bottom = std::max(a.bottom, b.bottom)};
}

}  // namespace

void Bins::reset(const graphics::Rectangle& area) {
  for (const TilePlace& place : places_) {
    std::vector<Bin>& bins = layers_[place.layer].bins;
    if (bins.empty()) continue;
    Bin& bin = bins[index_of(place.x, place.y)];
    bin.entries.clear();
    bin.bounds = {};
  }
  places_.clear();
  for (Layer& layer : layers_) layer.large.clear();
  const graphics::Rectangle tiles = tiles_under(area);
  if (static_cast<uint32_t>(tiles.right) <= columns_ && static_cast<uint32_t>(tiles.bottom) <= rows_) return;
  columns_ = std::max<uint32_t>(columns_, tiles.right);
  rows_ = std::max<uint32_t>(rows_, tiles.bottom);
  layers_.clear();
}

void Bins::add(Binned entry, uint32_t layer_index, const graphics::Rectangle& bounds) {
  if (layer_index >= layers_.size()) layers_.resize(layer_index + 1);
  Layer& layer = layers_[layer_index];
  const graphics::Rectangle tiles = tiles_under(bounds);
  if ((tiles.right - tiles.left) * (tiles.bottom - tiles.top) > kMostTilesOfSmall) {
    layer.large.push_back({.entry = entry, .bounds = bounds});
    return;
  }
  if (layer.bins.empty()) layer.bins.resize(index_of(0, rows_));
  for (uint32_t y = tiles.top; y < static_cast<uint32_t>(tiles.bottom); ++y) {
    for (uint32_t x = tiles.left; x < static_cast<uint32_t>(tiles.right); ++x) {
      Bin& bin = layer.bins[index_of(x, y)];
      if (bin.entries.empty()) places_.push_back({.layer = layer_index, .x = x, .y = y});
      bin.entries.push_back(entry);
      bin.bounds = around(bin.bounds, bounds);
    }
  }
}

std::span<const TilePlace> Bins::close() {
  for (uint32_t index = 0; index < layers_.size(); ++index) {
    const Layer& layer = layers_[index];
    graphics::Rectangle bounds;
    for (const Large& large : layer.large) bounds = around(bounds, large.bounds);
    const graphics::Rectangle tiles = tiles_under(bounds);
    for (uint32_t y = tiles.top; y < static_cast<uint32_t>(tiles.bottom); ++y)
      for (uint32_t x = tiles.left; x < static_cast<uint32_t>(tiles.right); ++x)
        if (layer.bins.empty() || layer.bins[index_of(x, y)].entries.empty())
          places_.push_back({.layer = index, .x = x, .y = y});
  }
  return places_;
}

graphics::Rectangle Bins::collect(TilePlace place, std::vector<Binned>& entries) const {
  const Layer& layer = layers_[place.layer];
  const int32_t left = static_cast<int32_t>(place.x) * kTilePixels, top = static_cast<int32_t>(place.y) * kTilePixels;
  const graphics::Rectangle tile = {.left = left, .top = top, .right = left + kTilePixels, .bottom = top + kTilePixels};
  std::span<const Binned> small;
  graphics::Rectangle touched;
  if (!layer.bins.empty()) {
    const Bin& bin = layer.bins[index_of(place.x, place.y)];
    small = bin.entries;
    touched = intersection(bin.bounds, tile);
  }
  entries.clear();
  for (const Large& large : layer.large) {
    const graphics::Rectangle part = intersection(large.bounds, tile);
    if (part.is_empty()) continue;
    for (; !small.empty() && small.front() < large.entry; small = small.subspan(1)) entries.push_back(small.front());
    entries.push_back(large.entry);
    touched = around(touched, part);
  }
  entries.insert(entries.end(), small.begin(), small.end());
  return touched;
}

}  // namespace tepui::runtime::render

#include "runtime/render/back_end.hpp"

namespace tepui::runtime::render {
namespace {

/// The blocks are shaded once there are this many, so that their list stays in the cache.
constexpr size_t kBlocksForOneCall = 1024;

/// The elements, with room after them for the margin that the stages may read.
template <class T>
std::span<const T> with_margin(std::vector<T>& elements) {
  const size_t needed = elements.size() + kMargin / sizeof(T);
  if (elements.capacity() < needed) elements.reserve(2 * needed);
  return elements;
}

}  // namespace

uint64_t BackEnd::shade(const Batch& batch, TilePlace place) {
  if (runs_.empty()) return 0;
  const Stages& stages = *batch.state->stages;
  const StageFacts& facts = stages.facts();
  const uint64_t samples =
      stages.shade_fragments({.vertices = batch.vertices,
                              .primitives = batch.primitives,
                              .runs = with_margin(runs_),
                              .blocks = with_margin(blocks_),
                              .tile_x = place.x * cpu::stages::kTileSize,
                              .tile_y = place.y * cpu::stages::kTileSize,
                              .view = batch.view,
                              .tiles = tile_.open(facts.attachments_used, facts.attachments_written)});
  runs_.clear();
  blocks_.clear();
  return samples;
}

void BackEnd::draw_tile(const Target& target, std::span<const Command> commands, const Bins& bins, TilePlace place,
                        Counters& counters) {
  const graphics::Rectangle region = bins.collect(place, entries_);
  tile_.begin(target, place.layer, region);
  runs_.clear();
  blocks_.clear();
  Sampling sampling = {.count = target.samples};
  for (size_t at = 0; at < entries_.size(); ++at) {
    const Binned entry = entries_[at];
    const Batch* const batch = std::get_if<Batch>(&commands[entry.command]);
    if (batch == nullptr) {
      tile_.clear(std::get<Clear>(commands[entry.command]));
      continue;
    }
    const size_t blocks_before = blocks_.size();
    if (runs_.empty()) {
      sampling.mask = batch->state->raster.sample_mask;
      sampling.places = batch->state->stages->facts().sample_places;
    }
    add_blocks(batch->shapes[entry.primitive], region, sampling, blocks_);
    if (blocks_.size() != blocks_before)
      runs_.push_back({.primitive = entry.primitive, .end = static_cast<uint32_t>(blocks_.size())});
    const bool ends_batch = at + 1 == entries_.size() || entries_[at + 1].command != entry.command;
    if (!ends_batch && blocks_.size() < kBlocksForOneCall) continue;
    counters.fragment_invocations += blocks_.size() * cpu::stages::kLanes * target.samples;
    counters.samples_passed += shade(*batch, place);
  }
  tile_.finish();
}

}  // namespace tepui::runtime::render

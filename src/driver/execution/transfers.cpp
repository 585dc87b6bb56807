#include "driver/execution/transfers.hpp"

#include "graphics/block_compression.hpp"
#include "runtime/host/pool.hpp"
#include "support/system/cores.hpp"

namespace tepui::driver {
namespace {

/// A thread takes about this much at a time, which is worth waking one for.
constexpr size_t kPieceBytes = size_t{512} << 10;
/// More threads than this get no more from the memory.
constexpr size_t kMostCopyingThreads = 4;

/// Calls `work(first, count)` for pieces of the items, on several threads if there are enough of them.
template <class Work>
void share_out(const Settings& settings, size_t items, size_t item_bytes, Work work) {
  const size_t piece = std::max<size_t>(kPieceBytes / item_bytes, 1);
  if (items < 2 * piece) return work(0, items);
  static const unsigned cores = available_cores();
  const size_t allowed = settings.threads != 0 ? settings.threads : cores;
  const size_t threads = std::min({allowed, items / piece, kMostCopyingThreads});
  std::atomic<size_t> next = 0;
  runtime::host::work_together(static_cast<unsigned>(threads - 1), [&] {
    for (size_t first = next.fetch_add(piece); first < items; first = next.fetch_add(piece)) {
      work(first, std::min(piece, items - first));
    }
  });
}

bool has_no_gaps(const Rows& side, const CopyBox& box) {
  return (box.rows == 1 || side.row_pitch == box.row_bytes) &&
         (box.slices == 1 || side.slice_pitch == box.row_bytes * box.rows);
}

}  // namespace

void CopyBox::copy(const Settings& settings) const {
  if (has_no_gaps(source, *this) && has_no_gaps(destination, *this)) {
    return share_out(settings, row_bytes * rows * slices, 1, [&](size_t first, size_t count) {
      std::memcpy(destination.first + first, source.first + first, count);
    });
  }
  const auto row_of = [&](const Rows& side, size_t index) {
    return side.first + index / rows * side.slice_pitch + index % rows * side.row_pitch;
  };
  share_out(settings, size_t{rows} * slices, row_bytes, [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) std::memcpy(row_of(destination, i), row_of(source, i), row_bytes);
  });
}

void DecodeBox::copy(const Settings& settings) const {
  const size_t side = plane.side, bands = (height + side - 1) / side, square_row = side * texel_bytes;
  const size_t element_bytes = graphics::layout_of(plane.element).bytes(), row_bytes = size_t{width} * texel_bytes;
  share_out(settings, bands * slices, side * row_bytes, [&](size_t first, size_t count) {
    std::array<std::byte, graphics::kBlockTexels * sizeof(graphics::Texel)> square = {};
    for (size_t i = first; i < first + count; ++i) {
      const size_t slice = i / bands, band = i % bands, rows = std::min(side, height - band * side);
      const std::byte* element = elements.first + slice * elements.slice_pitch + band * elements.row_pitch;
      std::byte* top = texels.first + slice * texels.slice_pitch + band * side * texels.row_pitch;
      for (size_t x = 0; x < row_bytes; x += square_row, element += element_bytes) {
        const size_t bytes = std::min(square_row, row_bytes - x);
        for (size_t y = 0; y < rows; ++y) std::memcpy(&square[y * square_row], top + y * texels.row_pitch + x, bytes);
        plane.decode(element, square.data());
        for (size_t y = 0; y < rows; ++y) std::memcpy(top + y * texels.row_pitch + x, &square[y * square_row], bytes);
      }
    }
  });
}

void FillBytes::run(Context& context) const {
  // Copying a block of many patterns is as quick as memset, for a pattern of any size.
  std::array<std::byte, 4096> block;
  const size_t block_bytes = std::min(block.size() / pattern_bytes * pattern_bytes, destination.size());
  for (size_t at = 0; at < block_bytes; at += pattern_bytes) std::memcpy(&block[at], pattern.data(), pattern_bytes);

  share_out(context.settings, destination.size() / pattern_bytes, pattern_bytes, [&](size_t first, size_t count) {
    const std::span<std::byte> piece = destination.subspan(first * pattern_bytes, count * pattern_bytes);
    for (size_t at = 0; at < piece.size(); at += block_bytes) {
      std::memcpy(&piece[at], block.data(), std::min(block_bytes, piece.size() - at));
    }
  });
}

}  // namespace tepui::driver

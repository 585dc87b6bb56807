#include "driver/execution/resolve.hpp"

#include "driver/execution/conversion.hpp"
#include "driver/execution/transfers.hpp"

namespace tepui::driver {

void Resolve::run(Context& context) const {
  using runtime::render::Surface;
  if (area.is_empty() || layers == 0) return;
  const graphics::TexelLayout& layout = layout_of(source.format);
  const auto width = static_cast<uint32_t>(area.right - area.left);
  const auto height = static_cast<uint32_t>(area.bottom - area.top);
  const auto left = static_cast<uint32_t>(area.left + shift.x), top = static_cast<uint32_t>(area.top + shift.y);

  // Vulkan does not allow a source of one sample, but programs fall back to it from a count that is not offered.
  const bool has_one_sample = source.layer_bytes == source.sample_bytes;
  if (mode != VK_RESOLVE_MODE_AVERAGE_BIT || layout.is_integer() || has_one_sample) {
    const auto rows_of = [&](const Surface& surface, size_t x, size_t y) {
      return Rows{
          .first = surface.texels + first_layer * surface.layer_bytes + y * surface.row_bytes + x * layout.bytes(),
          .row_pitch = surface.row_bytes,
          .slice_pitch = surface.layer_bytes};
    };
    return CopyBox{.source = rows_of(source, area.left, area.top),
                   .destination = rows_of(destination, left, top),
                   .row_bytes = size_t{width} * layout.bytes(),
                   .rows = height,
                   .slices = layers}
        .run(context);
  }

  const auto grid_of = [&](const Surface& surface, uint32_t samples) {
    return TexelGrid{
        .texels = surface.texels + first_layer * surface.layer_bytes,
        .format = surface.format,
        .extent = {static_cast<uint32_t>(surface.row_bytes / layout.bytes()),
                   static_cast<uint32_t>(surface.layer_bytes / samples / surface.row_bytes), layers * samples}};
  };
  ConvertTexels{.source = grid_of(source, graphics::kMaxSamples),
                .destination = grid_of(destination, 1),
                .way = ConvertTexels::Source::MeanOfSamples,
                .mapping = {.corner = {left, top, 0},
                            .extent = {width, height, layers},
                            .start = {static_cast<float>(area.left), static_cast<float>(area.top), 0}}}
      .run(context);
}

}  // namespace tepui::driver

// Images and samplers from what users have and write, and images back to arrays.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "analyses/reflection.hpp"
#include "data/array_files.hpp"
#include "runtime/job.hpp"

namespace tepui::data {

/// Width, height and depth. The last that an array or cube image has counts its layers.
using Extent = std::array<uint32_t, 3>;

/// `W`, `WxH` or `WxHxD`.
std::optional<Extent> parse_extent(std::string_view text);

/// What a file and the shader leave open.
struct ImageSettings {
  std::optional<graphics::TexelFormat> format;
  std::optional<Extent> extent;
  bool mipmaps = false;
};

/// From a list such as `rgba16f,64x64,mips`, or `nearest,clamp`.
ImageSettings parse_image_settings(std::string_view list);
void apply_sampler_settings(std::string_view list, runtime::Sampler& sampler);

/// Repeats and filters linearly, as far as the resource's type allows.
runtime::Sampler default_sampler(const analyses::Resource& resource);

// These leave the bind point to the caller, and make one level.
runtime::Image zero_image(const analyses::Resource& resource, const ImageSettings& settings);
/// The image that `size` bytes of raw texels would make, without them.
runtime::Image describe_raw_texels(const analyses::Resource& resource, const ImageSettings& settings, size_t size);
runtime::Image image_from_bytes(const analyses::Resource& resource, const ImageSettings& settings,
                                std::string_view bytes);
/// Unsigned numbers of 8 and 16 bits count from 0 to 1 in any but an integer format, and signed ones from -1 to 1 in a
/// signed normalized format. A `picture` has the shape (height, width, 4),
/// with any layers one below the other.
runtime::Image image_from_array(const analyses::Resource& resource, const ImageSettings& settings, const Array& array,
                                bool picture);

/// Adds the smaller levels, each the average of the one before.
void add_mipmaps(runtime::Image& image);
void turn_upside_down(runtime::Image& image);

/// The first level, of shape ([layers or depth,] height, width, channels).
Array array_from_image(const runtime::Image& image);
/// The first level as RGBA of 1 or 2 bytes a sample, with one channel shown as grey.
Array picture_from_image(const runtime::Image& image, uint32_t sample_bytes = 1);

}  // namespace tepui::data

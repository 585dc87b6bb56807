#include "runtime/graphics_job.hpp"

#include <algorithm>

#include "runtime/device_steps.hpp"
#include "runtime/printing.hpp"
#include "support/error.hpp"

namespace tepui::runtime {
namespace {

using cpu::ImageBinding;
using graphics::Descriptor;

template <class T>
Bytes bytes_of(const std::vector<T>& elements) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(elements));
  return {bytes.begin(), bytes.end()};
}

bool belongs_to(const ImageBinding& binding, BindPoint bind_point) {
  return bind_point.set == binding.set && bind_point.binding == binding.binding &&
         (binding.count == 0 || bind_point.element < binding.count);
}

void describe_image(const Image& image, const ImageBinding& binding, Descriptor& descriptor) {
  const graphics::TexelLayout& layout = layout_of(image.format);
  check_image_format(image, binding.name, binding.format, binding.is_integer);
  if (binding.is_storage && layout.encoding == graphics::Encoding::Srgb)
    fail("the storage image '{}' cannot be sRGB", binding.name);
  if (binding.is_storage && layout.encoding == graphics::Encoding::SharedExponent)
    fail("the storage image '{}' cannot have a shared exponent", binding.name);
  if (image.levels > graphics::kMaxLevels)
    fail("'{}' has {} levels, and the limit is {}", binding.name, image.levels, graphics::kMaxLevels);

  descriptor.image =
      graphics::image_words(image.layout(), {.format = image.format, .levels = image.levels, .layers = image.layers});
}

void describe_sampler(const Sampler& sampler, const ImageBinding& binding, Descriptor& descriptor) {
  if (binding.compares && !sampler.compare)
    fail("the shader compares depths with '{}', whose sampler has no comparison", binding.name);
  descriptor.sampler = graphics::sampler_words({.mag_filter = sampler.filter,
                                                .min_filter = sampler.filter,
                                                .mip_filter = sampler.mip_filter,
                                                .wrap = {sampler.wrap, sampler.wrap, sampler.wrap},
                                                .border = sampler.border,
                                                .compare = sampler.compare.value_or(Compare::Never)});
}

}  // namespace

std::vector<Descriptor> descriptor_table(const Job& job, std::span<const ImageBinding> bindings) {
  std::vector<Descriptor> table;
  for (const ImageBinding& binding : bindings) {
    auto entry = [&](BindPoint bind_point) -> Descriptor& {
      const uint64_t index = binding.first + uint64_t{bind_point.element} * binding.stride;
      if (index >= cpu::kMaxDescriptors) fail("element {} of '{}' is past the limit", bind_point.element, binding.name);
      if (index >= table.size()) table.resize(index + 1);
      return table[index];
    };
    for (const Image& image : job.images)
      if (binding.has_image && belongs_to(binding, image.bind_point))
        describe_image(image, binding, entry(image.bind_point));
    for (const Sampler& sampler : job.samplers)
      if (belongs_to(binding, sampler.bind_point)) describe_sampler(sampler, binding, entry(sampler.bind_point));
  }
  return table;
}

cpu::KnownWords describe(const Job& job, const ImageBinding& binding) {
  if (binding.count != 1) return {};
  ImageBinding alone = binding;
  alone.first = 0;
  const std::vector<Descriptor> table = descriptor_table(job, {&alone, 1});
  return cpu::KnownWords::all_of(table.empty() ? Descriptor() : table.front());
}

Outcome run_with_buffers(const cpu::GraphicsBindings& bindings, Job& job, const std::function<Outcome(Job&)>& device) {
  Job plain{.groups = job.groups,
            .buffers = job.buffers,
            .addresses = job.addresses,
            .push_constants = job.push_constants,
            .threads = job.threads,
            .repeat = job.repeat,
            .timeout_seconds = job.timeout_seconds,
            .callers_mxcsr = job.callers_mxcsr};
  auto add_reserved = [&](graphics::ReservedBinding binding, Bytes bytes) {
    plain.buffers.push_back({BindPoint{graphics::kReservedSet, binding}, std::move(bytes)});
    return plain.buffers.size() - 1;
  };

  std::vector<std::pair<Image*, size_t>> images;
  for (Image& image : job.images) {
    if (std::ranges::none_of(bindings.images,
                             [&](const ImageBinding& binding) { return belongs_to(binding, image.bind_point); }))
      continue;
    images.emplace_back(&image, plain.buffers.size());
    // Small texels may be read a word at a time.
    plain.buffers.emplace_back(Buffer{image.bind_point, image.texels}).bytes.resize((image.texels.size() + 3) / 4 * 4);
  }
  add_reserved(graphics::kDescriptorsBinding, bytes_of(descriptor_table(job, bindings.images)));
  const size_t printed =
      add_reserved(graphics::kPrintedBinding, Bytes(bindings.printing.messages.empty() ? 0 : kPrintBufferBytes));

  size_t pixels = 0;
  if (bindings.is_fragment) {
    const Target& target = clear_target(job);
    pixels = add_reserved(graphics::kPixelsBinding, bytes_of(target.pixels));
    add_reserved(graphics::kTargetSizeBinding, bytes_of(std::vector{target.width, target.height}));
    auto tiles = [](uint32_t side) { return (side + cpu::kTileSide - 1) / cpu::kTileSide; };
    plain.groups = {tiles(target.width), tiles(target.height), 1};
  }

  Outcome outcome = device(plain);
  for (size_t i = 0; i < job.buffers.size(); ++i) job.buffers[i] = std::move(plain.buffers[i]);
  for (const auto& [image, index] : images)
    std::copy_n(plain.buffers[index].bytes.begin(), image->texels.size(), image->texels.begin());
  if (bindings.is_fragment)
    std::ranges::copy(plain.buffers[pixels].bytes, std::as_writable_bytes(std::span(job.target->pixels)).begin());
  if (!bindings.printing.messages.empty())
    outcome.printed = format_records(bindings.printing, plain.buffers[printed].bytes);
  return outcome;
}

}  // namespace tepui::runtime

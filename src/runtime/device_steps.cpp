#include "runtime/device_steps.hpp"

#include <cstring>

#include "graphics/draw_state.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace tepui::runtime {

Target& clear_target(Job& job) {
  constexpr uint64_t kMaxPixels = uint64_t{1} << 27;
  if (!job.target) fail("a fragment shader needs a target to draw into");
  Target& target = *job.target;
  if (uint64_t{target.width} * target.height > kMaxPixels)
    fail("a target of {}x{} is past the limit of {} pixels", target.width, target.height, kMaxPixels);
  target.pixels.clear();
  target.pixels.reserve(target.formats.size() * target.pixel_count());
  for (const TexelFormat format : target.formats)
    target.pixels.insert(target.pixels.end(), target.pixel_count(),
                         std::bit_cast<std::array<float, 4>>(graphics::background_of(format)));
  return target;
}

TexelFormat target_format(analyses::ScalarKind kind) {
  if (kind == analyses::ScalarKind::Float) return TexelFormat::Rgba32Float;
  return kind == analyses::ScalarKind::Sint ? TexelFormat::Rgba32Sint : TexelFormat::Rgba32Uint;
}

void keep_outputs(const analyses::Reflection& reflection, uint32_t last_location, Target& target) {
  for (const analyses::Varying& output : reflection.outputs) {
    if (output.location > last_location || output.location >= graphics::kMaxColorTargets) continue;
    if (output.location >= target.formats.size()) target.formats.resize(output.location + 1, TexelFormat::Rgba32Float);
    target.formats[output.location] = target_format(output.scalar.kind);
  }
}

void check_image_format(const Image& image, std::string_view name, std::optional<TexelFormat> declared,
                        bool holds_integers) {
  const graphics::TexelLayout& layout = layout_of(image.format);
  if (declared && *declared != image.format)
    fail("'{}' is declared as {}, but its image is {}", name, layout_of(*declared).name, layout.name);
  if (holds_integers != layout.is_integer())
    fail("'{}' holds {}, but its image is {}", name, holds_integers ? "integers" : "floats", layout.name);
}

void check_unsized_array(const analyses::Reflection& reflection, BindPoint bind_point) {
  if (bind_point.element < limits::kUnsizedDescriptors) return;
  for (const analyses::Resource& resource : reflection.resources)
    if (resource.used && resource.count == 0 && resource.set == bind_point.set &&
        resource.binding == bind_point.binding)
      fail("element {} of '{}' is bound, and on this device an array with no size has {}", bind_point.element,
           resource.name, limits::kUnsizedDescriptors);
}

void write_address(std::span<std::byte> holder, const Address& address, uint64_t value) {
  if (holder.size() < sizeof value || address.offset > holder.size() - sizeof value)
    fail("an address at offset {} does not fit in {} bytes", address.offset, holder.size());
  std::memcpy(&holder[address.offset], &value, sizeof value);
}

void fail_timeout(double seconds) { fail("the shader did not finish within the timeout of {} s", seconds); }

}  // namespace tepui::runtime

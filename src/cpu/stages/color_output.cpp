#include "cpu/stages/color_output.hpp"

namespace tepui::cpu::stages {
namespace {

using graphics::BlendFactor;
using graphics::BlendOp;
using graphics::Encoding;

constexpr size_t kAlpha = 3;

/// The curved part is a polynomial in the fourth root, and is within 0.00002. `x` is from 0 to 1.
Scalar linear_to_srgb(Scalar x) {
  constexpr float kCoefficients[] = {-0.0653806922F, 0.283334533F, -0.573328143F,
                                     1.25503749F,    0.161582616F, -0.061245803F};
  constexpr double kEndOfLinearPart = 0.0031308, kSlope = 12.92;
  const Scalar root = sqrt(sqrt(x));
  Scalar sum = x.like(kCoefficients[0]);
  for (const float coefficient : std::span(kCoefficients).subspan(1)) sum = fma(sum, root, coefficient);
  return select(x > kEndOfLinearPart, sum, x * kSlope);
}

/// To the format's range, with 0 for a NaN.
Scalar clamp_to(Encoding encoding, Scalar x) {
  if (encoding == Encoding::Float) return x;
  if (encoding == Encoding::Snorm) return select(test(ir::Op::FOrdEqual, x, x), clamp(x, -1, 1), 0);
  return min(x.scalars().selects_extremes ? max(x, 0) : apply(ir::Op::NMax, x, 0), 1);
}

struct BlendInputs {
  Vector source, second, destination, constant;
};

Scalar blend_factor(BlendFactor factor, const BlendInputs& inputs, size_t channel) {
  const Scalar one = inputs.source[0].like(1);
  switch (factor) {
    case BlendFactor::Zero: return one.like(0);
    case BlendFactor::One: return one;
    case BlendFactor::SourceColor: return inputs.source[channel];
    case BlendFactor::DestinationColor: return inputs.destination[channel];
    case BlendFactor::SourceAlpha: return inputs.source[kAlpha];
    case BlendFactor::DestinationAlpha: return inputs.destination[kAlpha];
    case BlendFactor::ConstantColor: return inputs.constant[channel];
    case BlendFactor::ConstantAlpha: return inputs.constant[kAlpha];
    case BlendFactor::SecondColor: return inputs.second[channel];
    case BlendFactor::SecondAlpha: return inputs.second[kAlpha];
    case BlendFactor::SourceAlphaSaturate:
      return channel == kAlpha ? one : min(inputs.source[kAlpha], one - inputs.destination[kAlpha]);
    default:
      return one - blend_factor(BlendFactor(static_cast<uint8_t>(factor) - 1), inputs,
                                channel);  // Each follows its opposite.
  }
}

Scalar blend_channel(const graphics::BlendEquation& equation, const BlendInputs& inputs, size_t channel) {
  const Scalar source = inputs.source[channel], destination = inputs.destination[channel];
  if (equation.op == BlendOp::Min) return min(source, destination);
  if (equation.op == BlendOp::Max) return max(source, destination);
  // A factor of zero drops even an infinity.
  const auto weighed = [&](Scalar value, BlendFactor factor) {
    return factor == BlendFactor::Zero ? value.like(0) : value * blend_factor(factor, inputs, channel);
  };
  const Scalar from_source = weighed(source, equation.source);
  const Scalar from_destination = weighed(destination, equation.destination);
  if (equation.op == BlendOp::Add) return from_source + from_destination;
  return equation.op == BlendOp::Subtract ? from_source - from_destination : from_destination - from_source;
}

/// A VkLogicOp is a table of truth: a bit for each of the four ways that the two bits can be, from both set to neither.
Scalar apply_logic_op(uint8_t op, Scalar source, Scalar destination) {
  Scalar result = source.like(0);
  for (uint32_t row = 0; row < 4; ++row) {
    if ((op >> row & 1) == 0) continue;
    const Scalar source_fits = row < 2 ? source : ~source;
    result = result | (source_fits & (row % 2 == 0 ? destination : ~destination));
  }
  return result;
}

}  // namespace

void write_color(ImageContext& context, const BlockMemory& memory, const graphics::PixelState& state, uint32_t target,
                 const SourceColors& colors, Scalar sample, Scalar passes) {
  const graphics::ColorTarget& settings = state.colors[target];
  const graphics::TexelLayout& layout = layout_of(*settings.format);
  const graphics::FormatWords format = graphics::format_words(*settings.format);
  const ImageBinding no_binding;
  const DescriptorVariable known_format = {.binding = no_binding,
                                           .known = KnownWords::all_of({.image = {.format = format}})};
  const Image codec(context, known_format, context.word(0),
                    {.is_float = !layout.is_integer(), .is_signed = layout.encoding == Encoding::Sint});
  const uint32_t texel_words = std::max<uint32_t>(layout.bytes() / sizeof(uint32_t), 1);
  const auto place = [&](uint32_t word) {
    return TileWord{.attachment = target, .sample = sample, .word = word, .texel_words = texel_words};
  };
  const auto word_of_channel = [&](size_t channel) {
    return channel < layout.channels() ? layout.first_bit(static_cast<uint32_t>(channel)) / 32 : 0;
  };
  const auto color_of = [&](const std::array<Scalar, 4>& words) {
    return make_vector(kChannels, [&](size_t channel) {
      if (layout.is_integer()) return words[channel] ? words[channel] : context.word(0);
      return words[channel] ? clamp_to(layout.encoding, as_float(words[channel]))
                            : context.real(channel == kAlpha ? 1 : 0);
    });
  };

  Vector color = color_of(colors.first);
  if (settings.blends && !layout.is_integer() && !state.logic_op) {
    BlendInputs inputs = {.source = color, .second = color_of(colors.second)};
    inputs.destination = codec.decode(
        make_vector(kChannels, [&](size_t channel) { return memory.load(place(word_of_channel(channel))); }));
    inputs.constant = make_vector(kChannels, [&](size_t channel) {
      return clamp_to(layout.encoding,
                      as_float(memory.shader().parameter(offsetof(FragmentParameters, values.blend_constants) +
                                                         channel * sizeof(float))));
    });
    color = make_vector(kChannels, [&](size_t channel) {
      return blend_channel(channel == kAlpha ? settings.alpha : settings.color, inputs, channel);
    });
  }
  if (layout.encoding == Encoding::Srgb)
    for (size_t channel = 0; channel < kAlpha; ++channel) color[channel] = linear_to_srgb(clamp(color[channel], 0, 1));

  const Vector fields = codec.encode(color);
  for (uint32_t word = 0; word < texel_words; ++word) {
    Scalar bits = context.word(0);
    uint32_t written = 0, kept = 0;
    for (uint32_t channel = 0; channel < layout.channels(); ++channel) {
      if (word_of_channel(channel) != word) continue;
      bits = bits | (fields[channel] & format.mask[channel]) << format.shift[channel];
      uint32_t& side = (settings.write_mask >> channel & 1) != 0 ? written : kept;
      side |= format.mask[channel] << format.shift[channel];
    }
    if (written == 0) continue;
    const Scalar stored = memory.load(place(word));
    if (state.logic_op && layout.encoding != Encoding::Float && layout.encoding != Encoding::Srgb)
      bits = apply_logic_op(*state.logic_op, bits, stored);
    if (kept != 0) bits = (bits & written) | (stored & kept);
    memory.store_where(passes, place(word), bits);
  }
}

}  // namespace tepui::cpu::stages

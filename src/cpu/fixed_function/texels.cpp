#include "cpu/fixed_function/texels.hpp"

#include <bit>

namespace tepui::cpu {
namespace {

using ir::Op;

constexpr uint32_t kQuadBytes = 16;
static_assert(sizeof(Descriptor) % kQuadBytes == 0 && offsetof(ImageWords, format) == 0);

/// An arm for choose() that applies a formula to each channel.
template <class Formula>
auto each_channel(Formula formula) {
  return [formula] { return make_vector(kChannels, formula); };
}

Scalar sign_extend(Scalar field, Scalar mask) {
  const Scalar sign = mask ^ (mask >> 1);
  return (field ^ sign) - sign;
}

/// The curved part is a polynomial that is fitted to the 8-bit codes, and gives exactly 1 for the last.
Scalar srgb_to_linear(Scalar x) {
  constexpr float kCoefficients[] = {-0.112776178F, 0.391328537F,  -0.607906378F,  0.801120006F,
                                     0.492426848F,  0.0349463411F, 0.000860929489F};
  constexpr double kEndOfLinearPart = 0.04045, kSlope = 1 / 12.92;
  Scalar sum = x.like(kCoefficients[0]);
  for (const float coefficient : std::span(kCoefficients).subspan(1)) sum = fma(sum, x, coefficient);
  return select(x > kEndOfLinearPart, sum, x * kSlope);
}

Scalar half_to_float(ImageContext& context, Scalar bits) {
  const ir::Type pair = context.module.vector_type(context.scalars.float_type, 2);
  return context.split(context.builder.emit(Op::UnpackHalf2x16, pair, {bits.value()}))[0];
}

Scalar float_to_half(ImageContext& context, Scalar x) {
  const ir::Value pair = context.join(context.module.vector_type(x.type(), 2), vector_of({x, x.like(0)}));
  return context.scalars.emit(Op::PackHalf2x16, context.scalars.word_type, {context.scalar(pair)});
}

}  // namespace

Scalar DescriptorView::index_of(size_t offset, uint32_t bytes) const {
  const DescriptorPlace& place = variable_.place;
  const uint32_t stride = place.stride / bytes;
  const auto first = static_cast<uint32_t>((place.offset + offset) / bytes);
  return element_ * stride + first;
}

Scalar DescriptorView::word(size_t offset, size_t index) const {
  const auto number = static_cast<uint32_t>(offset / 4 + index);
  if (variable_.known.is_known[number]) return context_.word(variable_.known.values[number]);
  const BufferView quads{.binding = variable_.place.buffer, .element = context_.words_type(4)};
  const ir::Value quad = context_.load(context_.pointer(quads, index_of(size_t{4} * number, kQuadBytes)));
  return context_.scalar(context_.builder.extract(quad, number % 4));
}

Scalar DescriptorView::level_start(Scalar level) const {
  if (level.constant() == 0u) return level;
  const BufferView words{.binding = variable_.place.buffer, .element = context_.scalars.word_type};
  const Scalar first = index_of(offsetof(Descriptor, image) + offsetof(ImageWords, level_start), 4);
  return context_.scalar(context_.load(context_.pointer(words, (level & (graphics::kMaxLevels - 1)) + first)));
}

Vector Image::extent(Scalar level) const {
  return make_vector(shape_.dimensions, [&](size_t axis) {
    const Scalar full = descriptor_.of_image(offsetof(ImageWords, extent), axis);
    return level.constant() == 0u ? full : max(full >> (level & 31), min(full, 1));
  });
}

/// Where an image with one sample stands in for a multisampled one, that sample serves for all.
Scalar Image::sample_of(const Position& position) const { return select(samples_log2() > 0, position.sample, 0); }

Scalar Image::contains(const Position& position) const {
  const Vector size = extent(position.level);
  Scalar inside = position.level.constant() == 0u ? context_.scalars.truth(true) : position.level < levels();
  for (size_t axis = 0; axis < size.size(); ++axis) inside = inside & (position.texel[axis] < size[axis]);
  if (position.sample) inside = inside & (sample_of(position) < samples());
  return position.layer ? inside & (position.layer < layers()) : inside;
}

Scalar Image::index_of(const Position& position) const {
  const Vector size = extent(position.level);
  Scalar index = position.layer ? position.layer : context_.word(0);
  if (position.sample) index = (index << samples_log2()) + sample_of(position);
  for (size_t axis = size.size(); axis-- > 1;) index = index * size[axis] + position.texel[axis];
  const Scalar row_pitch = descriptor_.of_image(offsetof(ImageWords, row_pitch));
  const Scalar row = row_pitch.constant() == 0u ? size[0] : max(size[0], row_pitch);
  return index * row + descriptor_.level_start(position.level) + position.texel[0];
}

ir::Value Image::pointer(Scalar index, ir::Type type, uint32_t stride) const {
  const BufferView texels = {.set = binding_.set,
                             .binding = binding_.binding,
                             .element = type,
                             .read_only = !binding_.is_storage,
                             .count = binding_.count,
                             .is_coherent = shape_.is_coherent,
                             .stride = stride};
  return context_.pointer(texels, index, element_);
}

/// Two words hold two channels of 32 bits, of which the second has no shift, or else four of 16 bits.
Vector Image::channel_words_of_two(Scalar low, Scalar high) const {
  return vector_of({low, select(equal(shift(1), 0), high, low), high, high});
}

/// For each channel, the word that holds it.
Vector Image::load_channel_words(Scalar index) const {
  auto load = [&](Scalar at, ir::Type type) { return context_.split(context_.load(pointer(at, type))); };
  const Scalar bytes = texel_bytes();
  auto small = [&] {
    Scalar word;
    if (bytes.constant() == 0u) {
      word = bytes;  // The descriptor is null.
    } else if (const std::optional<uint64_t> size = bytes.constant()) {
      word = load(index, context_.module.int_type(8 * static_cast<uint32_t>(*size)))[0];
    } else {
      const Scalar offset = index * bytes;
      word = load(offset >> 2, context_.scalars.word_type)[0] >> ((offset & 3) << 3);
    }
    return vector_of({word, word, word, word});
  };
  auto pair = [&] {
    const Vector words = load(index, context_.words_type(2));
    return channel_words_of_two(words[0], words[1]);
  };
  return choose(bytes < 8, small,
                [&] { return choose(bytes < 16, pair, [&] { return load(index, context_.words_type(4)); }); });
}

void Image::store_channel_words(Scalar index, const Vector& words) const {
  auto store_if = [&](uint32_t bytes, const std::function<Vector()>& parts) {
    when(equal(texel_bytes(), bytes), [&] {
      const ir::Type type = bytes < 4 ? context_.module.int_type(8 * bytes) : context_.words_type(bytes / 4);
      context_.store(pointer(index, type), context_.join(type, parts()));
    });
  };
  for (const uint32_t bytes : {1, 2, 4})
    store_if(bytes, [&] { return vector_of({words[0] | words[1] | words[2] | words[3]}); });
  store_if(8, [&] {
    const Scalar has_two_channels = equal(shift(1), 0);
    return vector_of({select(has_two_channels, words[0], words[0] | words[1]),
                      select(has_two_channels, words[1], words[2] | words[3])});
  });
  store_if(16, [&] { return words; });
}

Vector Image::decode_floats(const Vector& fields, Scalar first_word) const {
  // A product here must not be fused into the shader's next sum, or equal texels would have a difference.
  const wave::PreciseScope precise(context_.scalars);
  auto normalized = [&] {
    const Vector unorm = make_vector(kChannels, [&](size_t i) { return to_float(fields[i]) * as_float(scale(i)); });
    return choose(is_enumerator(conversion(), Conversion::Srgb),
                  each_channel([&](size_t i) { return i < 3 ? srgb_to_linear(unorm[i]) : unorm[i]; }),
                  [&] { return unorm; });
  };
  const auto bits = each_channel([&](size_t i) { return as_float(fields[i]); });
  const auto snorm =
      each_channel([&](size_t i) { return max(to_float(sign_extend(fields[i], mask(i))) * as_float(scale(i)), -1); });
  const auto small_float = each_channel([&](size_t i) { return half_to_float(context_, fields[i] << scale(i)); });
  const auto shared_exponent = each_channel([&](size_t i) {
    constexpr int kFloatBias = 127, kFloatFractionBits = 23;
    const Scalar exponent =
        (first_word >> graphics::kSharedExponentShift) + (kFloatBias - graphics::kSharedExponentBias);
    return to_float(fields[i]) * as_float(exponent << kFloatFractionBits);
  });
  return choose(is_enumerator(conversion(), Conversion::None), bits, [&] {
    return choose(is_enumerator(conversion(), Conversion::SmallFloat), small_float, [&] {
      return choose(is_enumerator(conversion(), Conversion::Snorm), snorm, [&] {
        return choose(is_enumerator(conversion(), Conversion::SharedExponent), shared_exponent, normalized);
      });
    });
  });
}

Vector Image::read(const Position& position, Scalar inside) const {
  const Vector words = load_channel_words(index_of(position));
  return decode(inside ? make_vector(kChannels, [&](size_t i) { return select(inside, words[i], 0); }) : words);
}

uint32_t Image::most_paired_texels() const {
  const uint64_t bytes = texel_bytes().constant().value_or(0);
  return bytes == 4 || bytes == 8 ? static_cast<uint32_t>(kQuadBytes / bytes) : 0;
}

FixedVector<Vector, 4> Image::load_pairs(std::span<const Position> texels) const {
  const uint32_t texel_words = texel_bytes().constant() == sizeof(uint32_t) ? 1 : 2;
  FixedVector<Scalar, 4> indices;
  for (const Position& texel : texels) indices.push_back(index_of(texel));
  const auto load_in_runs_of = [&](uint32_t run) {
    const auto stride = static_cast<uint32_t>(texel_words * sizeof(uint32_t));
    Vector words;
    for (size_t first = 0; first < texels.size(); first += run)
      for (const Scalar word :
           context_.split(context_.load(pointer(indices[first], context_.words_type(run * texel_words), stride))))
        words.push_back(word);
    return words;
  };
  const Vector words = choose(
      equal(texels[0].texel[0] + 1, texels[1].texel[0]), [&] { return load_in_runs_of(2); },
      [&] { return load_in_runs_of(1); });
  FixedVector<Vector, 4> loaded;
  for (size_t i = 0; i < texels.size(); ++i)
    loaded.push_back(texel_words == 1 ? vector_of({words[i], words[i], words[i], words[i]})
                                      : channel_words_of_two(words[2 * i], words[2 * i + 1]));
  return loaded;
}

bool Image::decodes_linearly() const {
  for (size_t channel = 0; channel < kChannels; ++channel)
    if (!shift(channel).constant() || !mask(channel).constant() || !scale(channel).constant()) return false;
  return conversion().constant() == static_cast<uint32_t>(Conversion::Unorm);
}

Vector Image::decode_mixed(std::span<const Vector> texels, const std::function<Scalar(Vector)>& mix) const {
  const wave::PreciseScope precise(context_.scalars);
  return make_vector(kChannels, [&](size_t channel) {
    const auto bits = static_cast<uint32_t>(*mask(channel).constant()),
               place = static_cast<uint32_t>(*shift(channel).constant());
    if (bits == 0) return context_.real(channel + 1 == kChannels ? 1 : 0);  // A missing alpha is one.
    // A field is converted where it lies, unless it would be taken for negative.
    const uint32_t moved = (bits << place) > INT32_MAX ? place : 0;
    const Scalar mean = mix(make_vector(
        texels.size(), [&](size_t i) { return to_float(texels[i][channel] >> moved & bits << (place - moved)); }));
    return mean * (as_float(scale(channel)) * (1.0 / (1U << (place - moved))));
  });
}

Vector Image::decode(const Vector& words) const {
  const Vector fields = make_vector(kChannels, [&](size_t i) { return words[i] >> shift(i) & mask(i); });
  Vector texel = shape_.is_float ? decode_floats(fields, words[0]) : make_vector(kChannels, [&](size_t i) {
    return shape_.is_signed ? sign_extend(fields[i], mask(i)) : fields[i];
  });
  const Scalar alpha = as_word(texel[3]) | descriptor_.of_image(offsetof(FormatWords, missing_alpha));
  texel[3] = shape_.is_float ? as_float(alpha) : alpha;
  return texel;
}

Vector Image::swizzled(const Vector& texel) const {
  using graphics::Swizzle;
  const Vector swizzle =
      make_vector(kChannels, [&](size_t i) { return descriptor_.of_image(offsetof(ImageWords, swizzle), i); });
  const auto reordered = each_channel([&](size_t i) {
    Scalar result = select(is_enumerator(swizzle[i], Swizzle::One), texel[i].like(1), 0);
    for (uint32_t source = 0; source < kChannels; ++source)
      result = select(equal(swizzle[i], static_cast<uint32_t>(Swizzle::Red) + source), texel[source], result);
    return select(is_enumerator(swizzle[i], Swizzle::Identity), texel[i], result);
  });
  return choose((swizzle[0] | swizzle[1] | swizzle[2] | swizzle[3]) > 0, reordered, [&] { return texel; });
}

Vector Image::encode(const Vector& texel) const {
  if (!shape_.is_float) {
    return make_vector(kChannels, [&](size_t i) {
      if (mask(i).constant() == UINT32_MAX) return texel[i];
      if (!shape_.is_signed) return min(texel[i], mask(i));
      return apply(Op::SMax, apply(Op::SMin, texel[i], mask(i) >> 1), ~(mask(i) >> 1));
    });
  }
  const auto bits = each_channel([&](size_t i) { return as_word(texel[i]); });
  const auto small_float = each_channel([&](size_t i) {
    const Scalar has_no_sign = scale(i) > 0;
    return float_to_half(context_, select(has_no_sign & (texel[i] < 0), texel[i].like(0), texel[i])) >> scale(i);
  });
  const auto normalized = each_channel([&](size_t i) {
    const Scalar is_signed = is_enumerator(conversion(), Conversion::Snorm);
    const Scalar clamped = clamp(texel[i], select(is_signed, context_.real(-1), 0), 1);
    return to_word(apply(Op::RoundEven, clamped * to_float(mask(i) >> count(is_signed))));
  });
  return choose(is_enumerator(conversion(), Conversion::None), bits,
                [&] { return choose(is_enumerator(conversion(), Conversion::SmallFloat), small_float, normalized); });
}

void Image::write(const Position& position, const Vector& texel) const {
  const Vector fields = encode(texel);
  store_channel_words(index_of(position),
                      make_vector(kChannels, [&](size_t i) { return (fields[i] & mask(i)) << shift(i); }));
}

}  // namespace tepui::cpu

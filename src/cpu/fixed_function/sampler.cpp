#include "cpu/fixed_function/sampler.hpp"

namespace tepui::cpu {
namespace {

using graphics::Border, graphics::Compare, graphics::Filter, graphics::Wrap;
using ir::Op;

/// For a normal number above zero. It is exact at powers of two and within 0.0002 between them, which is less than a
/// level of detail is kept to. An infinity or a NaN gives at least 128.
Scalar rough_log2(Scalar x) {
  constexpr uint32_t kFractionBits = 23, kBias = 127, kOne = kBias << kFractionBits;
  const Scalar above_one = as_float((as_word(x) & ((1U << kFractionBits) - 1)) | kOne) - 1;
  const Scalar linear = to_float((as_word(x) >> kFractionBits) - kBias) + above_one;
  const Scalar bulge = fma(fma(above_one, 0.0803073F, -0.236693F), above_one, 0.438073F);
  return fma(fma(above_one, -above_one, above_one), bulge, linear);
}

/// The face of a cube that a direction points at.
class Face {
 public:
  Face() = default;
  /// A tie goes to z, and then to y.
  explicit Face(const Vector& direction)
      : is_z_(~(abs(direction[2]) < max(abs(direction[0]), abs(direction[1])))),
        is_y_(~is_z_ & ~(abs(direction[1]) < abs(direction[0]))),
        sign_(select(pick(direction[0], direction[1], direction[2]) < 0, direction[0].like(-1), 1)) {}

  /// The faces are in the order +x, -x, +y, -y, +z, -z.
  Scalar index() const { return (count(is_z_) << 2) + (count(is_y_) << 1) + count(sign_ < 0); }

  /// The components of `v` across the face, down it, and out through it.
  Vector to_face(const Vector& v) const {
    return vector_of(
        {pick(-sign_ * v[2], v[0], sign_ * v[0]), select(is_y_, sign_ * v[2], -v[1]), sign_ * pick(v[0], v[1], v[2])});
  }
  Vector to_direction(Scalar across, Scalar down) const {
    return vector_of(
        {pick(sign_, across, sign_ * across), select(is_y_, sign_, -down), pick(-sign_ * across, sign_ * down, sign_)});
  }
  /// Where the direction meets the face, from 0 to 1 along each side.
  Vector coordinate(const Vector& direction) const {
    const Vector local = to_face(direction);
    return make_vector(2, [&](size_t axis) { return fma(local[axis] / local[2], 0.5, 0.5); });
  }
  Vector derivative(const Vector& direction, const Vector& change) const {
    const Vector local = to_face(direction), step = to_face(change);
    return make_vector(2,
                       [&](size_t axis) { return (step[axis] - local[axis] / local[2] * step[2]) / local[2] * 0.5; });
  }

 private:
  Scalar pick(Scalar x, Scalar y, Scalar z) const { return select(is_z_, z, select(is_y_, y, x)); }

  Scalar is_z_, is_y_, sign_;
};

class Sampling {
 public:
  Sampling(const Image& image, const DescriptorView& sampler, const Lookup& lookup)
      : context_(image.context()), image_(image), sampler_(sampler), lookup_(lookup), coordinate_(lookup.coordinate) {
    const bool is_cube = image.shape().is_cube;
    if (is_cube) {
      face_ = Face(lookup.coordinate);
      coordinate_ = face_.coordinate(lookup.coordinate);
    }
    if (lookup.layer) {
      const Scalar last = (is_cube ? apply(Op::UDiv, image.layers(), kCubeFaces) : image.layers()) - 1;
      layer_ = to_word(clamp(apply(Op::RoundEven, lookup.layer), 0, to_float(last))) * (is_cube ? kCubeFaces : 1);
    }
  }

  Vector sample() const {
    if (!may_stretch()) return sample_at(coordinate_, needed_level_of_detail());
    const Footprint footprint = find_footprint();
    const Scalar lod = needed_level_of_detail(), zero = context_.real(0);
    const Scalar probes = apply(Op::Ceil, footprint.stretch), share = zero.like(1) / probes;
    return repeat(to_word(probes), false, vector_of({zero, zero, zero, zero}), [&](Scalar probe, const Vector& sum) {
      // The probes are in the middles of equal parts of the longer axis.
      const Scalar along = fma(to_float(probe) + 0.5, share, -0.5);
      const Vector colour = sample_at(
          make_vector(2, [&](size_t axis) { return fma(footprint.longer[axis], along, coordinate_[axis]); }), lod);
      return make_vector(kChannels, [&](size_t i) { return fma(colour[i], share, sum[i]); });
    });
  }

  Vector gather(uint32_t component) const {
    const Level level = make_level(coordinate_, context_.word(0), context_.scalars.truth(true));
    const Scalar zero = image_.shape().is_float ? context_.real(0) : context_.word(0);
    const Vector texels = repeat(
        context_.word(4), unrolls(), vector_of({zero, zero, zero, zero}), [&](Scalar index, const Vector& found) {
          // The order is (0, 1), (1, 1), (1, 0), (0, 0).
          Vector step = vector_of({to_float((index + 1) >> 1 & 1), to_float(count(index < 2))});
          for (size_t i = 0; i < 4 && !lookup_.offsets[i].empty(); ++i)
            step = make_vector(2, [&](size_t axis) {
              return select(equal(index, static_cast<double>(i)), lookup_.offsets[i][axis], step[axis]);
            });
          return vector_of({found[1], found[2], found[3], image_.swizzled(tap(level, step))[component]});
        });
    return image_.shape().is_cube && image_.shape().is_float ? with_mean_at_corner(texels, level) : texels;
  }

  /// With its biases, and before any clamping.
  Scalar level_of_detail() const {
    Scalar lod = lookup_.lod;
    if (!lod) {
      const Footprint footprint = find_footprint();
      Scalar squared = footprint.squared_length;
      if (footprint.stretch) squared = squared / (footprint.stretch * footprint.stretch);
      lod = rough_log2(squared) * 0.5;  // Halving the logarithm takes the square root.
    }
    const Scalar sampler_bias = state(offsetof(SamplerWords, lod_bias));
    if (lookup_.bias) lod = lod + lookup_.bias;
    return sampler_bias.constant() == 0u ? lod : lod + as_float(sampler_bias);
  }

  /// The clamped level of detail, or zero where neither the level nor the filter depends on it.
  Scalar needed_level_of_detail() const {
    const auto clamped = [&] {
      Scalar lod = level_of_detail();
      const Scalar clamps = state(offsetof(SamplerWords, clamps_lod)) > 0;
      const auto limit = [&](size_t field) { return as_float(state(field)); };
      if (lookup_.min_lod) lod = max(lod, lookup_.min_lod);
      const Scalar within = clamp(lod, limit(offsetof(SamplerWords, min_lod)), limit(offsetof(SamplerWords, max_lod)));
      return vector_of({select(clamps, within, lod)});
    };
    const Scalar is_needed = may_have_levels() | (state(offsetof(SamplerWords, magnifies_otherwise)) > 0);
    return choose(is_needed, clamped, [&] { return vector_of({context_.real(0)}); })[0];
  }

  /// The level is a whole number, unless levels are blended.
  Scalar level_at(Scalar lod) const {
    auto among_levels = [&] {
      const Scalar level = clamp(in_fixed_point(lod), 0, to_float(max(image_.levels(), 1) - 1));
      const bool may_blend = image_.shape().is_float;
      const Scalar blends = blends_levels() & context_.scalars.truth(may_blend);
      return vector_of({select(blends, level, apply(Op::Ceil, level + 0.5) - 1)});
    };
    return choose(may_have_levels(), among_levels, [&] { return vector_of({context_.real(0)}); })[0];
  }

 private:
  /// Where the lookup falls in one level. Texel coordinates stay floats until they are wrapped.
  struct Level {
    Scalar index, is_linear;
    Vector size, first_texel, fraction;
  };

  /// Where a tap falls, before and after it is clamped to the level.
  struct TexelPlace {
    Position position;
    Vector wrapped, clamped;
  };

  /// What a pixel covers in the first level.
  struct Footprint {
    Scalar squared_length;  ///< Of its longer axis, in texels.
    // These two are there only if the filter may be anisotropic.
    Vector longer;   ///< That axis, in the units of the coordinate.
    Scalar stretch;  ///< How many times longer it is than the other, within the sampler's limit.
  };

  bool may_stretch() const {
    return !lookup_.lod && image_.shape().is_float && coordinate_.size() == 2 &&
           state(offsetof(SamplerWords, max_anisotropy)).constant() != 0u;
  }

  Footprint find_footprint() const {
    constexpr double kLeastNormalFloat = 0x1p-126;
    const Vector extent = image_.extent(context_.word(0));
    const auto on_image = [&](const Vector& change) {
      return image_.shape().is_cube ? face_.derivative(lookup_.coordinate, change) : change;
    };
    const auto squared_length = [&](const Vector& change) {
      Scalar sum = context_.real(0);
      for (size_t axis = 0; axis < extent.size(); ++axis) {
        const Scalar texels = change[axis] * to_float(extent[axis]);
        sum = fma(texels, texels, sum);
      }
      return sum;
    };
    const Vector dx = on_image(lookup_.dx), dy = on_image(lookup_.dy);
    const Scalar along_x = squared_length(dx), along_y = squared_length(dy);
    Footprint footprint = {.squared_length = max(max(along_x, along_y), kLeastNormalFloat)};
    if (!may_stretch()) return footprint;

    // Probes less than a texel apart would add nothing. A NaN gives one probe, which stays at the coordinate.
    const Scalar ratio = sqrt(footprint.squared_length / max(min(along_x, along_y), 1));
    const Scalar limit = as_float(state(offsetof(SamplerWords, max_anisotropy)));
    const Scalar is_stretched = (ratio > 1) & (limit > 1);
    footprint.stretch = select(is_stretched, min(ratio, limit), 1);
    footprint.longer = make_vector(
        2, [&](size_t axis) { return select(is_stretched, select(along_x > along_y, dx[axis], dy[axis]), 0); });
    return footprint;
  }

  Vector sample_at(const Vector& coordinate, Scalar lod) const {
    const Scalar level = level_at(lod), first = floor(level);
    if (!image_.shape().is_float) return tap_nearest(to_word(first));
    const Scalar linear = filters_linearly(lod);
    const Scalar blends = may_have_levels() & blends_levels();
    const Scalar zero = context_.real(0), fraction = select(blends, level - first, 0);
    return repeat(count(blends) + 1, unrolls(), vector_of({zero, zero, zero, zero}),
                  [&](Scalar second, const Vector& sum) {
                    const Scalar weight = select(second > 0, fraction, zero.like(1) - fraction);
                    return choose(
                        equal(second, 0) | (fraction > 0),
                        [&] { return filter(make_level(coordinate, to_word(first) + second, linear), weight, sum); },
                        [&] { return sum; });
                  });
  }

  /// Three faces meet at a cube's corner, so one of the four texels around it is missing.
  static Scalar is_past_edge(const Level& level, size_t axis, Scalar step) {
    const Scalar texel = level.first_texel[axis] + step;
    return (texel < 0) | (texel > level.size[axis] - 1);
  }

  /// The weight that a linear filter gives to that missing texel.
  static Scalar weight_of_corner(const Level& level) {
    const auto past_edge = [&](size_t axis) {
      const Scalar far = level.fraction[axis];
      return select(is_past_edge(level, axis, far.like(0)), far.like(1) - far,
                    select(is_past_edge(level, axis, far.like(1)), far, 0));
    };
    return select(level.is_linear, past_edge(0) * past_edge(1), 0);
  }

  /// Gives the missing texel of a gather the mean of the others.
  static Vector with_mean_at_corner(const Vector& texels, const Level& level) {
    constexpr std::array<double, 2> kSteps[] = {{0, 1}, {1, 1}, {1, 0}, {0, 0}};
    return make_vector(texels.size(), [&](size_t i) {
      const Scalar is_missing =
          is_past_edge(level, 0, texels[i].like(kSteps[i][0])) & is_past_edge(level, 1, texels[i].like(kSteps[i][1]));
      return select(is_missing, (texels[(i + 1) % 4] + texels[(i + 2) % 4] + texels[(i + 3) % 4]) / 3, texels[i]);
    });
  }

  /// Code for a known state is told if there is only one level, so it need not ask.
  Scalar may_have_levels() const {
    return unrolls() && !image_.levels().constant() ? context_.scalars.truth(true) : image_.levels() > 1;
  }
  bool unrolls() const { return image_.conversion().constant().has_value(); }
  Scalar state(size_t field, size_t index = 0) const { return sampler_.of_sampler(field, index); }
  Scalar blends_levels() const { return is_enumerator(state(offsetof(SamplerWords, mip_filter)), Filter::Linear); }

  Scalar filters_linearly(Scalar lod) const {
    const Scalar other = select(lod > 0, context_.word(0), state(offsetof(SamplerWords, magnifies_otherwise)));
    return is_enumerator(state(offsetof(SamplerWords, filter)) ^ other, Filter::Linear);
  }

  Scalar wraps(size_t axis, Wrap mode) const {
    constexpr uint32_t kModeMask = (1U << SamplerWords::kWrapBits) - 1;
    const Scalar modes = state(offsetof(SamplerWords, wrap));
    const Scalar own = axis == 0 ? modes : modes ^ (modes >> static_cast<double>(axis * SamplerWords::kWrapBits));
    return is_enumerator(own & kModeMask, mode);
  }

  Scalar in_fixed_point(Scalar x) const { return context_.mark(x, Precision::FixedPoint); }

  Level make_level(const Vector& coordinate, Scalar index, Scalar linear) const {
    Level level{.index = index, .is_linear = linear};
    const Vector extent = image_.extent(index);
    for (size_t axis = 0; axis < extent.size(); ++axis) {
      const Scalar size = to_float(extent[axis]);
      const Scalar scale = select(state(offsetof(SamplerWords, is_unnormalized)) > 0, size.like(1), size);
      const Scalar at = in_fixed_point(fma(coordinate[axis], scale, select(linear, context_.real(-0.5F), 0)));
      const Scalar first = floor(at);
      level.size.push_back(size);
      level.first_texel.push_back(lookup_.offset.empty() ? first : first + lookup_.offset[axis]);
      level.fraction.push_back(select(linear, at - first, 0));
    }
    return level;
  }

  /// Integers are never filtered.
  Vector tap_nearest(Scalar index) const {
    const Level level = make_level(coordinate_, index, context_.scalars.truth(false));
    return tap(level, level.fraction);
  }

  static Vector add_share(const Vector& sum, const Vector& texel, Scalar share) {
    return make_vector(kChannels, [&](size_t i) { return fma(texel[i], share, sum[i]); });
  }

  /// `is_far` picks the second of the two texels along the axis.
  static Scalar share_along(const Level& level, size_t axis, Scalar is_far) {
    const Scalar fraction = level.fraction[axis];
    return select(is_far, fraction, fraction.like(1) - fraction);
  }

  /// Filters along the first `axes`, at `step` from the level's first texel along the others. It mixes two values at a
  /// time, whose shares add up to exactly 1, so equal texels give their own value: an opaque image stays opaque.
  Vector filter_axes(const Level& level, size_t axes, Vector step) const {
    if (axes == 0) return tap(level, step);
    const Scalar zero = context_.real(0), taps = select(level.is_linear, context_.word(2), 1);
    if (taps.constant() == 2u && (1U << axes) <= image_.most_paired_texels()) return filter_pairs(level, axes, step);
    const size_t axis = axes - 1;
    return repeat(taps, unrolls(), vector_of({zero, zero, zero, zero}), [&](Scalar number, const Vector& sum) {
      step[axis] = to_float(number);
      return add_share(sum, filter_axes(level, axis, step), in_fixed_point(share_along(level, axis, number > 0)));
    });
  }

  /// The same, for texels that are loaded together.
  Vector filter_pairs(const Level& level, size_t axes, Vector step) const {
    FixedVector<TexelPlace, 4> places;
    FixedVector<Position, 4> positions;
    for (uint32_t number = 0; number < 1U << axes; ++number) {
      for (size_t axis = 0; axis < axes; ++axis) step[axis] = context_.real(static_cast<float>(number >> axis & 1));
      places.push_back(locate(level, step));
      positions.push_back(places[number].position);
    }
    const FixedVector<Vector, 4> texels = image_.load_pairs(positions);
    const auto shares = [&](bool is_far) {
      return make_vector(
          axes, [&](size_t axis) { return in_fixed_point(share_along(level, axis, context_.scalars.truth(is_far))); });
    };
    const Vector near = shares(false), far = shares(true);
    const auto mix = [&](Vector values) {
      for (size_t axis = 0; axis < axes; ++axis) {
        values = make_vector(values.size() / 2, [&](size_t pair) {
          return fma(values[2 * pair + 1], far[axis], values[2 * pair] * near[axis]);
        });
      }
      return values[0];
    };
    if (image_.decodes_linearly() && has_border().constant() == 0u && !lookup_.reference)
      return image_.decode_mixed(texels, mix);
    FixedVector<Vector, 4> colours;
    for (size_t i = 0; i < texels.size(); ++i) colours.push_back(as_seen(image_.decode(texels[i]), places[i]));
    return make_vector(kChannels, [&](size_t channel) {
      return mix(make_vector(colours.size(), [&](size_t i) { return colours[i][channel]; }));
    });
  }

  /// The texel that is missing at a corner gives its share to the other three.
  Vector filter_cube(const Level& level) const {
    const Scalar zero = context_.real(0), taps = select(level.is_linear, context_.word(4), 1);
    return repeat(taps, unrolls(), vector_of({zero, zero, zero, zero}), [&](Scalar number, const Vector& sum) {
      const Scalar is_right = (number & 1) > 0, is_below = (number & 2) > 0;
      const Vector step = vector_of({select(is_right, zero.like(1), 0), select(is_below, zero.like(1), 0)});
      const Scalar is_missing = level.is_linear & is_past_edge(level, 0, step[0]) & is_past_edge(level, 1, step[1]);
      const Scalar own = share_along(level, 1, is_below) * share_along(level, 0, is_right);
      const Scalar share = select(is_missing, zero, fma(weight_of_corner(level), 1.0 / 3, own));
      return add_share(sum, tap(level, step), in_fixed_point(share));
    });
  }

  /// Adds the filtered level to `sum`.
  Vector filter(const Level& level, Scalar weight, const Vector& sum) const {
    const Vector no_step = make_vector(coordinate_.size(), [&](size_t) { return context_.real(0); });
    const Vector colour = image_.shape().is_cube ? filter_cube(level) : filter_axes(level, no_step.size(), no_step);
    return add_share(sum, colour, in_fixed_point(weight));
  }

  /// Applies the wrap mode, all but the clamping that ends each of them.
  Scalar wrap(size_t axis, Scalar texel, Scalar size) const {
    const Scalar mirrors = wraps(axis, Wrap::MirroredRepeat);
    auto periodic = [&] {
      const Scalar period = select(mirrors, size * 2, size);
      const Scalar within = fma(floor((texel + 0.5) * (period.like(1) / period)), -period, texel);
      return vector_of({select(mirrors, min(within, period - 1 - within), within)});
    };
    auto mirrored_once = [&] {
      return vector_of({select(wraps(axis, Wrap::MirrorClampToEdge), max(texel, texel.like(-1) - texel), texel)});
    };
    return choose(wraps(axis, Wrap::Repeat) | mirrors, periodic, mirrored_once)[0];
  }

  Scalar has_border() const {
    Scalar any = context_.scalars.truth(false);
    for (size_t axis = 0; axis < coordinate_.size(); ++axis) any = any | wraps(axis, Wrap::ClampToBorder);
    return any;
  }

  /// Gives a cube's texel and then its face. A texel past an edge becomes the one on the next face that its centre
  /// points at.
  Vector cross_edges(const Vector& texel, const Level& level) const {
    auto reproject = [&] {
      auto centre = [&](size_t axis) { return fma(texel[axis], 2, 1) / level.size[0] - 1; };
      const Vector direction = face_.to_direction(centre(0), centre(1));
      const Face face(direction);
      const Vector at = face.coordinate(direction);
      return vector_of({floor(at[0] * level.size[0]), floor(at[1] * level.size[0]), face.index()});
    };
    return choose(level.is_linear, reproject, [&] { return vector_of({texel[0], texel[1], face_.index()}); });
  }

  Vector with_border(const Vector& colour, const Vector& texel, const Vector& clamped) const {
    Scalar inside = context_.scalars.truth(true);
    for (size_t axis = 0; axis < clamped.size(); ++axis)
      inside = inside & (equal(texel[axis], clamped[axis]) | ~wraps(axis, Wrap::ClampToBorder));
    const Scalar border = state(offsetof(SamplerWords, border));
    return make_vector(kChannels, [&](size_t i) {
      const Scalar is_one =
          i < 3 ? is_enumerator(border, Border::OpaqueWhite) : ~is_enumerator(border, Border::TransparentBlack);
      const Scalar bits = state(offsetof(SamplerWords, custom_border), i);
      const Scalar custom = image_.shape().is_float ? as_float(bits) : bits;
      return select(inside | equal(image_.mask(i), 0), colour[i], select(is_one, colour[i].like(1), custom));
    });
  }

  Scalar compare(Scalar depth) const {
    const Scalar reference = select(is_enumerator(image_.conversion(), Conversion::Unorm),
                                    clamp(lookup_.reference, 0, 1), lookup_.reference);
    auto accepts = [&](Compare order) {
      return (state(offsetof(SamplerWords, compare)) & static_cast<uint32_t>(order)) > 0;
    };
    const Scalar passes = (accepts(Compare::Less) & (reference < depth)) |
                          (accepts(Compare::Equal) & equal(reference, depth)) |
                          (accepts(Compare::Greater) & (reference > depth));
    return select(passes, depth.like(1), 0);
  }

  /// Finds the texel that is `step` from the level's first.
  TexelPlace locate(const Level& level, const Vector& step) const {
    const bool is_cube = image_.shape().is_cube;
    const Vector unwrapped =
        make_vector(step.size(), [&](size_t axis) { return level.first_texel[axis] + step[axis]; });
    const Vector texel =
        is_cube ? cross_edges(unwrapped, level)
                : make_vector(step.size(), [&](size_t axis) { return wrap(axis, unwrapped[axis], level.size[axis]); });
    const Vector clamped =
        make_vector(step.size(), [&](size_t axis) { return clamp(texel[axis], 0, level.size[axis] - 1); });
    Scalar layer = layer_;
    if (is_cube) {
      const Scalar face = texel[2];
      layer = layer_ ? layer_ + face : face;
    }

    const Vector words = make_vector(step.size(), [&](size_t axis) { return to_word(clamped[axis]); });
    return {.position = {.texel = words, .layer = layer, .level = level.index}, .wrapped = texel, .clamped = clamped};
  }

  /// What the filter sees of a texel, after the border and the comparison.
  Vector as_seen(const Vector& texel, const TexelPlace& place) const {
    Vector colour = texel;
    if (!image_.shape().is_cube)
      colour = choose(
          has_border(), [&] { return with_border(texel, place.wrapped, place.clamped); }, [&] { return texel; });
    if (lookup_.reference) colour[0] = compare(colour[0]);
    return colour;
  }

  Vector tap(const Level& level, const Vector& step) const {
    const TexelPlace place = locate(level, step);
    return as_seen(image_.read(place.position), place);
  }

  ImageContext& context_;
  const Image& image_;
  const DescriptorView& sampler_;
  const Lookup& lookup_;
  Vector coordinate_;  ///< For a cube, on its face.
  Face face_;
  Scalar layer_;
};

/// The sample has Cr, Y' and Cb where red, green and blue would be. `conversion` is ImageWords::ycbcr.
Vector ycbcr_to_rgb(const Vector& sample, Scalar conversion) {
  using graphics::YcbcrModel;
  constexpr double kLargest = 255, kBlack = 16, kGrey = 128, kLumaSteps = 219, kChromaSteps = 224;
  const Scalar model = conversion & (ImageWords::kNarrowRange - 1),
               is_narrow = (conversion & ImageWords::kNarrowRange) > 0;
  const Scalar luma = select(is_narrow, fma(sample[1], kLargest / kLumaSteps, -kBlack / kLumaSteps), sample[1]);
  const Scalar chroma_scale = select(is_narrow, luma.like(kLargest / kChromaSteps), 1);
  const Scalar cr = (sample[0] - kGrey / kLargest) * chroma_scale, cb = (sample[2] - kGrey / kLargest) * chroma_scale;

  // The shares of red and of blue in the luma.
  const auto by_model = [&](double bt709, double bt601, double bt2020) {
    return select(is_enumerator(model, YcbcrModel::Bt709), luma.like(bt709),
                  select(is_enumerator(model, YcbcrModel::Bt601), luma.like(bt601), bt2020));
  };
  const Scalar of_red = by_model(0.2126, 0.299, 0.2627), of_blue = by_model(0.0722, 0.114, 0.0593);
  const Scalar red = fma(fma(of_red, -2, 2), cr, luma), blue = fma(fma(of_blue, -2, 2), cb, luma);
  const Scalar green = (luma - of_red * red - of_blue * blue) / (luma.like(1) - of_red - of_blue);
  const Scalar keeps = is_enumerator(model, YcbcrModel::Identity);
  return vector_of({select(keeps, cr, red), select(keeps, luma, green), select(keeps, cb, blue), sample[3]});
}

}  // namespace

Vector sample(const Image& image, const DescriptorView& sampler, const Lookup& lookup) {
  const Vector colour = image.swizzled(Sampling(image, sampler, lookup).sample());
  const ImageShape& shape = image.shape();
  if (!shape.is_float || shape.dimensions != 2 || shape.is_cube || lookup.reference) return colour;
  return choose(
      image.ycbcr() > 0, [&] { return ycbcr_to_rgb(colour, image.ycbcr()); }, [&] { return colour; });
}

Vector gather(const Image& image, const DescriptorView& sampler, const Lookup& lookup, uint32_t component) {
  return Sampling(image, sampler, lookup).gather(component);
}

Vector query_lod(const Image& image, const DescriptorView& sampler, const Lookup& lookup) {
  const Sampling sampling(image, sampler, lookup);
  return vector_of({sampling.level_at(sampling.needed_level_of_detail()), sampling.level_of_detail()});
}

}  // namespace tepui::cpu

// Code that finds, reads and writes the texels of an image in any format. Where the format is not known until the
// dispatch, it branches on the descriptor, which is usually the same in all lanes.
#pragma once

#include <cstddef>

#include "cpu/fixed_function/passes.hpp"

namespace tepui::cpu {

using graphics::Conversion, graphics::Descriptor, graphics::FormatWords, graphics::ImageWords, graphics::SamplerWords;

inline constexpr uint32_t kChannels = 4, kCubeFaces = 6;

/// The rewrite that lowers images.
struct ImageContext : Context {
  explicit ImageContext(ir::Module& target) : Context(target) {
    scalars.selects_extremes = scalars.has_float_controls();
  }

  /// Says that a GPU may hold `x` less exactly, if the caller of lower_graphics() asked to be told.
  Scalar mark(Scalar x, Precision precision) {
    return marks_precision ? scalars.emit(ir::Op::TargetValue, x.type(), {x}, {UINT32_MAX, uint32_t(precision)}) : x;
  }

  bool marks_precision = false;
};

/// A variable of images or samplers, with what is known of its descriptors and where the rest is.
struct DescriptorVariable {
  const ImageBinding& binding;
  KnownWords known;
  DescriptorPlace place;
};

/// One descriptor, as code sees it: constants for what is known, and loads for the rest.
class DescriptorView {
 public:
  DescriptorView(ImageContext& context, const DescriptorVariable& variable, Scalar element)
      : context_(context), variable_(variable), element_(element) {}

  /// The word at `offset` in the ImageWords, or the one `index` words later.
  Scalar of_image(size_t offset, size_t index = 0) const { return word(offsetof(Descriptor, image) + offset, index); }
  /// The same for the SamplerWords.
  Scalar of_sampler(size_t offset, size_t index = 0) const {
    return word(offsetof(Descriptor, sampler) + offset, index);
  }
  Scalar level_start(Scalar level) const;

 private:
  Scalar word(size_t offset, size_t index) const;
  /// Counts from the start of the buffer, in units of `bytes`, to `offset` in the descriptor.
  Scalar index_of(size_t offset, uint32_t bytes) const;

  ImageContext& context_;
  const DescriptorVariable& variable_;
  Scalar element_;
};

struct ImageShape {
  uint32_t dimensions = 2;  ///< 2 for a cube.
  bool is_cube = false, is_arrayed = false, is_multisampled = false;
  bool is_subpass = false;  ///< It is read at the fragment's own pixel and layer.
  bool is_float = true, is_signed = false;
  bool is_coherent = false;  ///< Also set if it is volatile. No access may be merged with another.
};

/// A texel's place. All are words; the layer of a cube counts faces.
struct Position {
  Vector texel;
  Scalar layer, level, sample;
};

class Image {
 public:
  Image(ImageContext& context, const DescriptorVariable& variable, Scalar element, ImageShape shape)
      : context_(context),
        binding_(variable.binding),
        element_(element),
        descriptor_(context, variable, element),
        shape_(shape) {}

  ImageContext& context() const { return context_; }
  const ImageShape& shape() const { return shape_; }
  Vector extent(Scalar level) const;
  Scalar layers() const { return descriptor_.of_image(offsetof(ImageWords, layers)); }
  Scalar levels() const { return descriptor_.of_image(offsetof(ImageWords, levels)); }
  /// It is 0 for a null descriptor, as are the other counts.
  Scalar samples() const { return min(levels(), 1) << samples_log2(); }
  Scalar conversion() const { return descriptor_.of_image(offsetof(FormatWords, conversion)); }
  Scalar ycbcr() const { return descriptor_.of_image(offsetof(ImageWords, ycbcr)); }
  Scalar mask(size_t channel) const { return descriptor_.of_image(offsetof(FormatWords, mask), channel); }

  Scalar contains(const Position& position) const;
  /// Four floats or words. Where `inside` is given and false, the texel's bits read as zeros.
  Vector read(const Position& position, Scalar inside = {}) const;
  /// How many texels load_pairs() can take at once: four or two if they are known to be one word or two, and else none.
  uint32_t most_paired_texels() const;
  /// For each texel, the word that holds each channel. Each pair lies in one row, and all have the same two columns. A
  /// pair costs about as much as one texel if those are neighbours.
  FixedVector<Vector, 4> load_pairs(std::span<const Position> texels) const;
  /// Whether decode_mixed() can be used: decoding is known to be a multiplication.
  bool decodes_linearly() const;
  /// A weighted mean of what load_pairs() gives, which `mix` finds for each channel before that is scaled.
  Vector decode_mixed(std::span<const Vector> texels, const std::function<Scalar(Vector)>& mix) const;
  /// A texel from the word that holds each channel.
  Vector decode(const Vector& words) const;
  /// Each channel's field, which may have stray bits above its mask. It leaves the curve of sRGB to the caller.
  Vector encode(const Vector& texel) const;
  /// Puts the channels of a texel in the order that the view gives them.
  Vector swizzled(const Vector& texel) const;
  void write(const Position& position, const Vector& texel) const;
  /// A pointer to the texel, whose size must be that of `type`.
  ir::Value pointer(const Position& position, ir::Type type) const { return pointer(index_of(position), type); }

 private:
  Scalar samples_log2() const { return descriptor_.of_image(offsetof(ImageWords, samples_log2)); }
  Scalar texel_bytes() const { return descriptor_.of_image(offsetof(FormatWords, texel_bytes)); }
  Scalar shift(size_t channel) const { return descriptor_.of_image(offsetof(FormatWords, shift), channel); }
  Scalar scale(size_t channel) const { return descriptor_.of_image(offsetof(FormatWords, scale), channel); }

  Scalar sample_of(const Position& position) const;
  Scalar index_of(const Position& position) const;
  ir::Value pointer(Scalar index, ir::Type type, uint32_t stride = 0) const;
  Vector channel_words_of_two(Scalar low, Scalar high) const;
  Vector load_channel_words(Scalar index) const;
  void store_channel_words(Scalar index, const Vector& words) const;
  Vector decode_floats(const Vector& fields, Scalar first_word) const;

  ImageContext& context_;
  const ImageBinding& binding_;
  Scalar element_;
  DescriptorView descriptor_;
  ImageShape shape_;
};

}  // namespace tepui::cpu
